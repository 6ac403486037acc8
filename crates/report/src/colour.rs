//! Colours for domains and for amounts.

use std::fmt;

/// Red, green and blue in sRGB. Displays as `#rrggbb`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Colour(pub [u8; 3]);

impl Colour {
    pub(crate) const WHITE: Self = Self::hex(0xffffff);
    pub(crate) const INK: Self = Self::hex(0x1f2933);
    pub(crate) const MUTED: Self = Self::hex(0x66727f);
    pub(crate) const RULE: Self = Self::hex(0xe4e7eb);
    /// A spot without a domain or a value.
    pub(crate) const MISSING: Self = Self::hex(0xcfd2d6);
    pub(crate) const ACCENT: Self = Self::hex(0x2f6fb5);

    const fn hex(code: u32) -> Self {
        Self([(code >> 16) as u8, (code >> 8) as u8, code as u8])
    }

    /// Black or white, whichever can be read on this colour.
    pub(crate) fn contrasting(self) -> Self {
        if self.oklab()[0] > 0.66 { Self::INK } else { Self::WHITE }
    }

    /// Coordinates in Ottosson's Oklab, in which distance follows what the eye sees.
    fn oklab(self) -> [f32; 3] {
        let mix = |weights: [[f32; 3]; 3], [a, b, c]: [f32; 3]| {
            weights.map(|row| row[0] * a + row[1] * b + row[2] * c)
        };
        let linear = self.0.map(|level| match f32::from(level) / 255.0 {
            level if level <= 0.04045 => level / 12.92,
            level => ((level + 0.055) / 1.055).powf(2.4),
        });
        let cones = [[0.4122, 0.5363, 0.0514], [0.2119, 0.6807, 0.1074], [0.0883, 0.2817, 0.63]];
        let axes = [[0.2105, 0.7936, -0.0041], [1.978, -2.4286, 0.4506], [0.0259, 0.7828, -0.8087]];
        mix(axes, mix(cones, linear).map(f32::cbrt))
    }
}

impl fmt::Display for Colour {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let [red, green, blue] = self.0;
        write!(out, "#{red:02x}{green:02x}{blue:02x}")
    }
}

/// The colour of each of `count` domains. A domain's colour does not depend on `count`.
///
/// After ten chosen colours, each is the one farthest from all before it (Glasbey et al. 2007).
///
/// ```
/// use histotope_report::palette;
///
/// assert_eq!(palette(30)[..7], palette(7));
/// assert_eq!(palette(1)[0].to_string(), "#2f6fb5");
/// ```
pub fn palette(count: usize) -> Vec<Colour> {
    const DISTINCT: usize = 256;
    const FIRST: [u32; 10] = [
        0x2f6fb5, 0xf28e1c, 0x2f9e55, 0xd1303a, 0xa070d6, 0x7a4a2b, 0xf78fc2, 0xe8d53a, 0x4fcbe0,
        0x232a70,
    ];
    let mut colours = FIRST.map(Colour::hex).to_vec();
    if count > colours.len() {
        let level = |step: usize| (15 + 20 * (step % 12)) as u8;
        let grid = (0..12 * 12 * 12).map(|at| Colour([at, at / 12, at / 144].map(level)));
        // Each candidate with its distance from the nearest colour in use.
        let mut candidates: Vec<_> =
            grid.map(|colour| (colour, colour.oklab(), f32::MAX)).collect();
        candidates.retain(|(_, [light, a, b], _)| (0.3..0.9).contains(light) && a.hypot(*b) > 0.04);
        let mut taken = [&colours[..], &[Colour::WHITE, Colour::MISSING]].concat();
        while colours.len() < count.min(DISTINCT) {
            for used in taken.drain(..).map(Colour::oklab) {
                candidates
                    .iter_mut()
                    .for_each(|(_, lab, gap)| *gap = gap.min(distance(*lab, used)));
            }
            taken.extend(candidates.iter().max_by(|a, b| a.2.total_cmp(&b.2)).map(|best| best.0));
            colours.extend(&taken);
        }
    }
    colours.into_iter().cycle().take(count).collect()
}

fn distance(first: [f32; 3], second: [f32; 3]) -> f32 {
    first.iter().zip(second).map(|(a, b)| (a - b) * (a - b)).sum::<f32>().sqrt()
}

/// The stops of the scale for amounts, which darken evenly from pale yellow to deep violet.
pub(crate) const RAMP: [Colour; 7] = [
    Colour::hex(0xfcf0bd),
    Colour::hex(0xfbc572),
    Colour::hex(0xf58f52),
    Colour::hex(0xde5458),
    Colour::hex(0xab2f6e),
    Colour::hex(0x6b1d73),
    Colour::hex(0x26124f),
];

/// The colour at `share` of the way along [`RAMP`].
pub(crate) fn ramp(share: f32) -> Colour {
    let along = share.clamp(0.0, 1.0) * (RAMP.len() - 1) as f32;
    let stop = (along as usize).min(RAMP.len() - 2);
    Colour(std::array::from_fn(|channel| {
        let [from, to] = [stop, stop + 1].map(|stop| f32::from(RAMP[stop].0[channel]));
        (from + (to - from) * (along - stop as f32) + 0.5) as u8
    }))
}

/// The values at the two ends of [`RAMP`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Scale {
    pub(crate) low: f32,
    pub(crate) high: f32,
}

impl Scale {
    pub(crate) const UNIT: Self = Self { low: 0.0, high: 1.0 };

    /// From the lowest finite value to the 99th percentile of those above it, so that a few
    /// outliers do not wash out the rest.
    pub(crate) fn fitting(values: impl IntoIterator<Item = f32>) -> Self {
        let mut values: Vec<_> = values.into_iter().filter(|value| value.is_finite()).collect();
        let low = values.iter().copied().reduce(f32::min).unwrap_or(0.0);
        values.retain(|&value| value > low);
        let high = match values.len() {
            0 => low + low.abs().max(1.0),
            count => *values.select_nth_unstable_by(count * 99 / 100, f32::total_cmp).1,
        };
        Self { low, high }
    }

    /// Where `value` lies, from 0 to 1; `None` for NaN.
    pub(crate) fn share(self, value: f32) -> Option<f32> {
        (!value.is_nan()).then(|| ((value - self.low) / (self.high - self.low)).clamp(0.0, 1.0))
    }

    pub(crate) fn colour(self, value: f32) -> Colour {
        self.share(value).map_or(Colour::MISSING, ramp)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thirty_domains_differ_from_each_other_and_from_the_background() {
        let colours = [palette(30), vec![Colour::WHITE, Colour::MISSING]].concat();
        for (index, first) in colours.iter().enumerate() {
            for second in &colours[..index] {
                // About 0.02 is the least difference that can be seen.
                assert!(distance(first.oklab(), second.oklab()) > 0.1, "{first} and {second}");
            }
        }
    }

    #[test]
    fn the_ramp_only_darkens() {
        let lightness = (0..=50).map(|step| ramp(step as f32 / 50.0).oklab()[0]);
        assert!(lightness.is_sorted_by(|lighter, darker| lighter > darker));
    }
}
