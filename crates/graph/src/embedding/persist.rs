//! An index is stored as its points and settings, from which it is rebuilt exactly.

use histotope_core::{Error, Persist, Result, State};
use ndarray::Array2;

use crate::{NearestNeighbours, NeighbourIndex, Search};

const SEARCHES: [Search; 3] = [Search::Auto, Search::Exact, Search::Approximate];

impl Persist for NeighbourIndex {
    fn to_state(&self) -> State {
        let NearestNeighbours { k, search, recall, seed, .. } = self.settings;
        State::new()
            .with("points", self.points.view().mapv(|value| value / self.scale))
            .with("k", k)
            .with("search", SEARCHES.iter().take_while(|&&other| other != search).count())
            .with("recall", recall)
            .with("seed", seed.0)
    }

    fn from_state(state: &State) -> Result<Self> {
        let search: usize = state.get("search")?;
        State::ensure("search", search < SEARCHES.len())?;
        let settings = NearestNeighbours::new(state.get("k")?)
            .search(SEARCHES[search])
            .recall(state.get("recall")?)
            .seed(state.get("seed")?);
        let at_odds = |_| Error::State { name: "points".into(), fault: "at odds with the others" };
        settings.fit(state.get::<Array2<f32>>("points")?.view()).map_err(at_odds)
    }
}
