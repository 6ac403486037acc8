//! The nearest few of the candidates seen so far.

/// Up to this length it is quicker to rewrite a whole list than to find a place in it.
const SHORT: usize = 24;

/// A point at some distance. Candidates are ordered by distance, then by index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Candidate(u64);

impl Candidate {
    /// An empty place, after every real candidate.
    const NONE: Self = Self::new(f32::INFINITY, u32::MAX);

    /// The bits of a float that is not negative are ordered as the float is.
    #[inline]
    pub(crate) const fn new(square: f32, index: u32) -> Self {
        Self((square.to_bits() as u64) << 32 | index as u64)
    }

    /// The squared distance.
    #[inline]
    pub(crate) fn square(self) -> f32 {
        f32::from_bits((self.0 >> 32) as u32)
    }

    #[inline]
    pub(crate) fn index(self) -> u32 {
        self.0 as u32
    }
}

/// The best candidates, in order. The outcome does not depend on the order of the offers.
#[derive(Clone, Debug)]
pub(crate) struct Shortlist(Vec<Candidate>);

impl Shortlist {
    /// An empty list with `places` places, at least one.
    pub(crate) fn new(places: usize) -> Self {
        Self(vec![Candidate::NONE; places])
    }

    pub(crate) fn clear(&mut self) {
        self.0.fill(Candidate::NONE);
    }

    /// The squared distance past which an offer is sure to fail.
    #[inline]
    pub(crate) fn bound(&self) -> f32 {
        self.0[self.0.len() - 1].square()
    }

    /// Gives `candidate` its place, if it earns one.
    #[inline]
    pub(crate) fn offer(&mut self, candidate: Candidate) -> bool {
        let mut place = self.0.len() - 1;
        if candidate >= self.0[place] {
            return false;
        }
        if place < SHORT {
            // Passing the larger of each pair along takes no branch that could be mispredicted.
            self.0.iter_mut().fold(candidate, |carried, kept| {
                let larger = carried.max(*kept);
                *kept = carried.min(*kept);
                larger
            });
            return true;
        }
        while place > 0 && candidate < self.0[place - 1] {
            self.0[place] = self.0[place - 1];
            place -= 1;
        }
        self.0[place] = candidate;
        true
    }

    /// The candidates, nearest first.
    pub(crate) fn iter(&self) -> impl Iterator<Item = Candidate> + Clone {
        self.0.iter().copied().take_while(|&candidate| candidate != Candidate::NONE)
    }
}
