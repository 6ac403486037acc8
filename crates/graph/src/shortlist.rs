//! The nearest few of the candidates seen so far.

/// Up to this length it is quicker to rewrite a whole list than to find a place in it.
const SHORT: usize = 24;

/// A point at some distance. Candidates are ordered by distance, then by index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Candidate(u64);

impl Candidate {
    /// An empty place, after every real candidate.
    pub(crate) const NONE: Self = Self::new(f32::INFINITY, u32::MAX);

    /// The bits of a float that is not negative are ordered as the float is.
    #[inline(always)]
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

    /// The nearer and the farther of two. The top bit is never set, and every SIMD compares signed numbers.
    #[inline(always)]
    pub(crate) fn sorted(self, other: Self) -> (Self, Self) {
        let (a, b) = (self.0 as i64, other.0 as i64);
        (Self(a.min(b) as u64), Self(a.max(b) as u64))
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

    /// The squared distance past which an offer is sure to fail.
    #[inline]
    pub(crate) fn bound(&self) -> f32 {
        self.0[self.0.len() - 1].square()
    }

    /// Gives `candidate` its place, if it earns one.
    #[inline]
    pub(crate) fn offer(&mut self, candidate: Candidate) {
        let mut place = self.0.len() - 1;
        if candidate >= self.0[place] {
            return;
        }
        if place < SHORT {
            // Each place takes the middle of the one before, the candidate and itself. That needs no
            // branch, and no place waits for another.
            let mut before = Candidate(0);
            for kept in &mut self.0 {
                (before, *kept) = (*kept, before.max(candidate).min(*kept));
            }
            return;
        }
        while place > 0 && candidate < self.0[place - 1] {
            self.0[place] = self.0[place - 1];
            place -= 1;
        }
        self.0[place] = candidate;
    }

    /// The candidates, nearest first.
    pub(crate) fn iter(&self) -> impl Iterator<Item = Candidate> + Clone {
        self.0.iter().copied().take_while(|&candidate| candidate != Candidate::NONE)
    }
}
