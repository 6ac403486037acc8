//! Comparisons of whole vectors, with one bit for each lane.

#[cfg(target_arch = "x86_64")]
use pulp::{
    cast,
    x86::{V3, V4},
};

use crate::Lane;

/// One bit for each of up to 32 values that is at most its bound, the first in the lowest bit.
///
/// Call it within [`simd`](crate::simd()). The compiler would break a plain loop over bits into many small vectors.
///
/// ```
/// assert_eq!(histotope_linalg::lanes_within(&[1.0, 5.0, 2.0], &[2.0; 3]), 0b101);
/// ```
#[inline(always)]
pub fn lanes_within<T: Lane, const N: usize>(values: &[T; N], bounds: &[T; N]) -> u32 {
    const { assert!(N <= 32, "a mask has 32 bits") };
    T::at_most(values, bounds)
}

#[inline(always)]
fn one_by_one<T: PartialOrd, const N: usize>(values: &[T; N], bounds: &[T; N]) -> u32 {
    (0..N).fold(0, |lanes, lane| lanes | u32::from(values[lane] <= bounds[lane]) << lane)
}

/// Inlined beside the vector forms, this would break up the vectors that all three are given.
#[cfg(target_arch = "x86_64")]
#[cold]
#[inline(never)]
fn without_avx<T: PartialOrd, const N: usize>(values: [T; N], bounds: [T; N]) -> u32 {
    one_by_one(&values, &bounds)
}

/// The lanes of a mask, lowest first.
#[inline(always)]
pub fn lanes_of(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then_some(mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

pub(crate) trait Masks: PartialOrd + Sized {
    #[inline(always)]
    fn at_most<const N: usize>(values: &[Self; N], bounds: &[Self; N]) -> u32 {
        one_by_one(values, bounds)
    }
}

macro_rules! masks {
    ($float:ty, $lanes:literal, $with_avx:ident, $wide:ident, $narrow:ident, $signs:ident) => {
        impl Masks for $float {
            #[cfg(target_arch = "x86_64")]
            #[inline(always)]
            fn at_most<const N: usize>(values: &[Self; N], bounds: &[Self; N]) -> u32 {
                if !N.is_multiple_of($lanes) {
                    return one_by_one(values, bounds);
                }
                let Some(simd) = V4::try_new() else {
                    return match V3::try_new() {
                        Some(simd) => $with_avx(simd, values, bounds),
                        None => without_avx(*values, *bounds),
                    };
                };
                let (values, bounds) = (values.as_chunks::<$lanes>(), bounds.as_chunks::<$lanes>());
                let mut mask = 0;
                for (at, (&values, &bounds)) in values.0.iter().zip(bounds.0).enumerate() {
                    mask |= u32::from(simd.$wide(cast(values), cast(bounds)).0) << (at * $lanes);
                }
                mask
            }
        }

        #[cfg(target_arch = "x86_64")]
        #[inline(always)]
        fn $with_avx<const N: usize>(simd: V3, values: &[$float; N], bounds: &[$float; N]) -> u32 {
            const HALF: usize = $lanes / 2;
            let (values, bounds) = (values.as_chunks::<HALF>(), bounds.as_chunks::<HALF>());
            let mut mask = 0;
            for (at, (&values, &bounds)) in values.0.iter().zip(bounds.0).enumerate() {
                let within = simd.$narrow(cast(values), cast(bounds));
                mask |= (simd.avx.$signs(cast(within)) as u32) << (at * HALF);
            }
            mask
        }
    };
}

masks!(f32, 16, singles_with_avx, cmp_le_f32x16, cmp_le_f32x8, _mm256_movemask_ps);
masks!(f64, 8, doubles_with_avx, cmp_le_f64x8, cmp_le_f64x4, _mm256_movemask_pd);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_lane_has_its_own_bit() {
        let values: [f32; 32] = std::array::from_fn(|lane| (lane * 7 % 32) as f32);
        for bound in [-1.0, 0.0, 13.0, f32::INFINITY, f32::NAN] {
            let mask = lanes_within(&values, &[bound; 32]);
            assert!(lanes_of(mask).eq((0..32).filter(|&lane| values[lane] <= bound)));
            assert_eq!(lanes_within(&values.map(f64::from), &[bound.into(); 32]), mask);
            assert_eq!(one_by_one(&values, &[bound; 32]), mask);
            #[cfg(target_arch = "x86_64")]
            if let Some(simd) = V3::try_new() {
                assert_eq!(singles_with_avx(simd, &values, &[bound; 32]), mask);
                assert_eq!(
                    doubles_with_avx(simd, &values.map(f64::from), &[bound.into(); 32]),
                    mask
                );
            }
        }
    }
}
