//! One step of Adam (Kingma and Ba 2015), with weight decay added to the gradient.

use candle_core::Tensor;
use histotope_core::State;
use histotope_linalg::simd;
use ndarray::Array2;
use rayon::prelude::*;

#[cfg(feature = "cuda")]
use super::cuda;
use super::kernels::CHUNK;
use super::stored_matrix;

const MEAN_MEMORY: f32 = 0.9;
const VARIANCE_MEMORY: f32 = 0.999;
const EPSILON: f32 = 1e-8;
/// Decay drives unused weights to zero. Products of values below this would be subnormal, and slow.
const NEGLIGIBLE: f32 = 1e-15;

/// The settings of one update.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Adam {
    pub(crate) rate: f32,
    /// Multiplies the gradient, to clip it.
    pub(crate) scale: f32,
    pub(crate) decay: f32,
    /// How many updates these values have had before.
    pub(crate) age: usize,
}

/// Running averages of a gradient and of its square.
#[derive(Clone, Debug)]
pub(crate) struct Moments<T> {
    pub(crate) mean: T,
    pub(crate) variance: T,
}

impl<T> Moments<T> {
    pub(crate) fn try_map<U, E>(&self, map: impl Fn(&T) -> Result<U, E>) -> Result<Moments<U>, E> {
        Ok(Moments { mean: map(&self.mean)?, variance: map(&self.variance)? })
    }
}

impl Moments<Array2<f32>> {
    pub(crate) fn store_in(self, state: State) -> State {
        state.with("mean", self.mean).with("variance", self.variance)
    }

    pub(crate) fn stored_in(state: &State, dim: (usize, usize)) -> histotope_core::Result<Self> {
        let matrix = |name| stored_matrix(state, name, dim);
        Ok(Self { mean: matrix("mean")?, variance: matrix("variance")? })
    }
}

impl Adam {
    /// The rate and the factor on the variance's root that undo the moments' start at zero.
    fn corrections(self) -> (f32, f32) {
        let filled = |memory: f32| 1.0 - f64::from(memory).powf(self.age as f64 + 1.0);
        (self.rate / filled(MEAN_MEMORY) as f32, filled(VARIANCE_MEMORY).sqrt().recip() as f32)
    }

    /// Updates `values` and `moments` in one pass.
    pub(crate) fn apply(self, values: &mut [f32], gradient: &[f32], moments: Moments<&mut [f32]>) {
        let (rate, widening) = self.corrections();
        let flush = |value: f32| if value.abs() < NEGLIGIBLE { 0.0 } else { value };
        let chunks = (
            values.par_chunks_mut(CHUNK),
            gradient.par_chunks(CHUNK),
            moments.mean.par_chunks_mut(CHUNK),
            moments.variance.par_chunks_mut(CHUNK),
        );
        chunks.into_par_iter().for_each(|(values, gradient, means, variances)| {
            simd(
                #[inline(always)]
                move || {
                    let moments = means.iter_mut().zip(variances);
                    for ((value, slope), (mean, variance)) in
                        values.iter_mut().zip(gradient).zip(moments)
                    {
                        let slope = flush(self.scale * slope + self.decay * *value);
                        *mean = flush(MEAN_MEMORY * *mean + (1.0 - MEAN_MEMORY) * slope);
                        *variance = (VARIANCE_MEMORY * *variance
                            + (1.0 - VARIANCE_MEMORY) * slope * slope)
                            .max(NEGLIGIBLE * NEGLIGIBLE);
                        *value =
                            flush(*value - rate * *mean / (widening * variance.sqrt() + EPSILON));
                    }
                },
            );
        });
    }

    /// Queues [`apply`](Self::apply) on an NVIDIA card, where subnormal values cost nothing.
    #[cfg(feature = "cuda")]
    pub(crate) fn launch(
        self,
        values: &cuda::Matrix,
        gradient: &cuda::Matrix,
        Moments { mean, variance }: &Moments<cuda::Matrix>,
    ) -> cuda::Result<()> {
        let (Self { scale, decay, .. }, (rate, widening)) = (self, self.corrections());
        let (beta1, beta2, count) = (MEAN_MEMORY, VARIANCE_MEMORY, values.len());
        values.for_each(
            "adam",
            &[
                values, mean, variance, gradient, &scale, &decay, &rate, &widening, &beta1, &beta2,
                &EPSILON, &count,
            ],
        )
    }

    /// The plain form of [`apply`](Self::apply). It returns the new values.
    pub(crate) fn apply_plain(
        self,
        values: &Tensor,
        gradient: &Tensor,
        moments: &mut Moments<Tensor>,
    ) -> candle_core::Result<Tensor> {
        let (rate, widening) = self.corrections();
        let blend = |old: &Tensor, new: &Tensor, memory: f32| {
            (old * f64::from(memory))? + (new * f64::from(1.0 - memory))?
        };
        let slope = ((gradient * f64::from(self.scale))? + (values * f64::from(self.decay))?)?;
        moments.mean = blend(&moments.mean, &slope, MEAN_MEMORY)?;
        moments.variance = blend(&moments.variance, &slope.sqr()?, VARIANCE_MEMORY)?;
        let spread = moments.variance.sqrt()?.affine(widening.into(), EPSILON.into())?;
        values - ((&moments.mean / spread)? * f64::from(rate))?
    }
}
