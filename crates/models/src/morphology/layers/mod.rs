//! The layers of ResNet-50, stated once, with a form for each device.

pub(crate) mod cpu;
#[cfg(feature = "cuda")]
pub(crate) mod cuda;
pub(crate) mod plain;

use ndarray::Array2;

/// A convolution with its batch normalisation folded in.
pub(crate) struct Convolution<T = Array2<f32>> {
    /// (Rows × columns × input channels of the window) × output channels.
    pub(crate) weights: T,
    /// 1 × output channels.
    pub(crate) bias: T,
    pub(crate) size: usize,
    pub(crate) stride: usize,
}

/// Square images, with the channels of a pixel side by side.
pub(crate) struct Maps<T> {
    /// Pixels × channels.
    pub(crate) values: T,
    pub(crate) count: usize,
    pub(crate) side: usize,
}

impl<T> Maps<T> {
    /// The pixels that are left at this stride.
    fn pixels_at(&self, stride: usize) -> usize {
        self.count * self.side.div_ceil(stride).pow(2)
    }

    /// Those pixels, with their new values.
    pub(crate) fn followed_by<U>(&self, values: U, stride: usize) -> Maps<U> {
        Maps { values, count: self.count, side: self.side.div_ceil(stride) }
    }
}

/// What becomes of a convolution's result.
pub(crate) enum Finish<T> {
    Keep,
    Rectify,
    /// It is added to these values, and the sum is rectified.
    AddAndRectify(T),
}

impl<T> Finish<T> {
    /// What lower results are raised to.
    fn least(&self) -> f32 {
        if matches!(self, Self::Keep) { f32::NEG_INFINITY } else { 0.0 }
    }
}

/// A convolution on some device, and the pooling that goes with it.
pub(crate) trait Layer {
    type Values;
    type Error;

    fn apply(
        &self,
        input: &Maps<Self::Values>,
        finish: Finish<Self::Values>,
    ) -> Result<Maps<Self::Values>, Self::Error>;

    /// The largest of each 3 × 3 pixels, at stride 2. No value is negative, so zeros can pad.
    fn pool(input: &Maps<Self::Values>) -> Result<Maps<Self::Values>, Self::Error>;

    /// Images × channels: the mean over each image's pixels.
    fn means(input: &Maps<Self::Values>) -> Result<Array2<f32>, Self::Error>;
}

pub(crate) struct Block<L> {
    pub(crate) narrow: L,
    pub(crate) spatial: L,
    pub(crate) widen: L,
    pub(crate) shortcut: Option<L>,
}

pub(crate) struct Layers<L> {
    pub(crate) stem: L,
    pub(crate) blocks: Vec<Block<L>>,
}

impl<L> Layers<L> {
    pub(crate) fn try_map<M, E>(&self, map: impl Fn(&L) -> Result<M, E>) -> Result<Layers<M>, E> {
        let block = |block: &Block<L>| {
            Ok(Block {
                narrow: map(&block.narrow)?,
                spatial: map(&block.spatial)?,
                widen: map(&block.widen)?,
                shortcut: block.shortcut.as_ref().map(&map).transpose()?,
            })
        };
        let blocks = self.blocks.iter().map(block).collect::<Result<_, _>>()?;
        Ok(Layers { stem: map(&self.stem)?, blocks })
    }
}

impl<L: Layer> Layers<L> {
    /// One row of features for each image.
    pub(crate) fn describe(&self, images: &Maps<L::Values>) -> Result<Array2<f32>, L::Error> {
        self.finish(self.begin(images, 0)?, 0)
    }

    /// The maps after the stem and this many blocks.
    fn begin(&self, images: &Maps<L::Values>, blocks: usize) -> Result<Maps<L::Values>, L::Error> {
        Self::through(&self.blocks[..blocks], L::pool(&self.stem.apply(images, Finish::Rectify)?)?)
    }

    /// The features, from the maps after this many blocks.
    fn finish(&self, trunk: Maps<L::Values>, blocks: usize) -> Result<Array2<f32>, L::Error> {
        L::means(&Self::through(&self.blocks[blocks..], trunk)?)
    }

    fn through(
        blocks: &[Block<L>],
        mut trunk: Maps<L::Values>,
    ) -> Result<Maps<L::Values>, L::Error> {
        for block in blocks {
            let narrowed = block.narrow.apply(&trunk, Finish::Rectify)?;
            let filtered = block.spatial.apply(&narrowed, Finish::Rectify)?;
            if let Some(shortcut) = &block.shortcut {
                trunk = shortcut.apply(&trunk, Finish::Keep)?;
            }
            trunk = block.widen.apply(&filtered, Finish::AddAndRectify(trunk.values))?;
        }
        Ok(trunk)
    }
}
