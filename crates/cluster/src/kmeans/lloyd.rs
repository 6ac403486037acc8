//! Lloyd's iteration.

use histotope_core::{Monitor, Seed};
use ndarray::{Array2, Axis, s};
use rayon::prelude::*;

use super::seeding::spread_centres;
use crate::Result;
use crate::clusterer::fill_empty_groups;
use crate::panels::{
    Panels, Part, Strip, WIDTH, highest, split_panel, squared_distances, sum, transform,
};

/// The map, for [`transform`], from a point x to c·x − ½‖c‖², which is highest for its nearest centre c.
pub(super) fn nearness(centres: &Array2<f64>) -> Array2<f32> {
    Array2::from_shape_fn((centres.ncols() + 1, centres.nrows()), |(column, group)| {
        let centre = centres.row(group);
        centre.get(column).map_or_else(|| -0.5 * centre.dot(&centre), |&value| value) as f32
    })
}

/// One start of k-means.
pub(crate) struct Lloyd<'a> {
    panels: &'a Panels,
    centres: Array2<f64>,
    groups: Vec<u32>,
    tasks: Vec<Task>,
}

struct Task {
    scores: Vec<Strip>,
    /// Each cluster's sum of points, then its size. Only points that change cluster touch it.
    /// Points begin in a last row that is no cluster.
    sums: Array2<f64>,
}

impl<'a> Lloyd<'a> {
    pub(crate) fn seeded(panels: &'a Panels, clusters: usize, seed: Seed) -> Result<Self> {
        let task = |_| Task {
            scores: vec![Strip::ZERO; clusters],
            sums: Array2::zeros((clusters + 1, panels.columns() + 1)),
        };
        Ok(Self {
            panels,
            centres: spread_centres(panels, clusters, seed)?,
            groups: vec![clusters as u32; panels.len()],
            tasks: (0..panels.tasks().len()).map(task).collect(),
        })
    }

    /// Iterates, and tells whether the centres settled.
    pub(crate) fn run(
        &mut self,
        max_iterations: usize,
        tolerance: f64,
        monitor: &Monitor,
    ) -> Result<bool> {
        let threshold = if tolerance > 0.0 { tolerance * self.mean_variance() } else { 0.0 };
        for _ in 0..max_iterations {
            monitor.check()?;
            self.assign();
            if self.move_centres() <= threshold {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The total sum of squares less the inertia.
    pub(super) fn explained(&self) -> f64 {
        let sizes = self.totals().index_axis_move(Axis(1), self.panels.columns());
        (&self.centres * &self.centres).sum_axis(Axis(1)).dot(&sizes)
    }

    pub(super) fn into_centres(self) -> Array2<f64> {
        self.centres
    }

    pub(crate) fn into_groups(self) -> Vec<u32> {
        self.groups
    }

    /// The points are centred, so this is their mean square.
    fn mean_variance(&self) -> f64 {
        let origin = vec![0.0; self.panels.columns()];
        let square = |panel| sum(&squared_distances(split_panel(panel).0, &origin, |_| 1.0));
        let sums: Vec<f64> = self.panels.tasks().map(|task| task.map(square).sum()).collect();
        sums.iter().sum::<f64>() / (self.panels.len() * origin.len()) as f64
    }

    fn assign(&mut self) {
        let nearness = nearness(&self.centres);
        let groups = self.groups.par_chunks_mut(self.panels.task_size() * WIDTH);
        let tasks = self.panels.tasks().zip(groups).zip(&mut self.tasks);
        tasks.for_each(|((panels, groups), task)| {
            for (panel, groups) in panels.zip(groups.chunks_mut(WIDTH)) {
                transform(&mut task.scores, &nearness, panel, Part::Whole);
                task.relabel(panel, groups, &highest(&task.scores));
            }
        });
    }

    fn totals(&self) -> Array2<f64> {
        let zeros = Array2::zeros((self.centres.nrows(), self.panels.columns() + 1));
        self.tasks.iter().fold(zeros, |totals, task| totals + task.sums.slice(s![..-1, ..]))
    }

    /// Moves each centre to the mean of its points, and returns the sum of the squared moves.
    fn move_centres(&mut self) -> f64 {
        let (mut totals, columns) = (self.totals(), self.panels.columns());
        if totals.column(columns).iter().any(|&size| size == 0.0) {
            self.refill();
            totals = self.totals();
        }
        let mut moved = 0.0;
        for (mut centre, totals) in self.centres.rows_mut().into_iter().zip(totals.rows()) {
            for (value, total) in centre.iter_mut().zip(&totals) {
                let mean = total / totals[columns];
                moved += (mean - std::mem::replace(value, mean)).powi(2);
            }
        }
        moved
    }

    /// Gives each empty cluster the point that is farthest from its own centre.
    fn refill(&mut self) {
        let mut filled = self.groups.clone();
        fill_empty_groups(&mut filled, self.centres.nrows(), |point, group, _| {
            let pairs = self.panels.point(point).zip(self.centres.row(group));
            pairs.map(|(value, centre)| (f64::from(value) - centre).powi(2)).sum()
        });
        for (point, (group, new)) in self.groups.iter_mut().zip(filled).enumerate() {
            self.tasks[0].transfer(self.panels.point(point).chain([1.0]), group, new);
        }
    }
}

impl Task {
    fn relabel(&mut self, panel: &[Strip], groups: &mut [u32], nearest: &[u32; WIDTH]) {
        // Late in a run, most runs of points are unchanged, which one wide comparison shows.
        for (run, (groups, nearest)) in groups.chunks_mut(16).zip(nearest.chunks(16)).enumerate() {
            if groups.iter().zip(nearest).fold(0, |differ, (old, new)| differ | (old ^ new)) == 0 {
                continue;
            }
            for (at, (group, &new)) in groups.iter_mut().zip(nearest).enumerate() {
                self.transfer(panel.iter().map(|strip| strip[run * 16 + at]), group, new);
            }
        }
    }

    #[inline]
    fn transfer(&mut self, point: impl Iterator<Item = f32>, group: &mut u32, new: u32) {
        if *group == new {
            return;
        }
        let width = self.sums.ncols();
        let sums = self.sums.as_slice_mut().expect("the layout is standard");
        let row = |group: u32| group as usize * width..(group as usize + 1) * width;
        let [from, to] = sums.get_disjoint_mut([row(*group), row(new)]).expect("the rows differ");
        for ((from, to), value) in from.iter_mut().zip(to).zip(point) {
            *from -= f64::from(value);
            *to += f64::from(value);
        }
        *group = new;
    }
}
