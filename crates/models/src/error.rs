//! The faults that an encoder can meet.

/// A `Result` with this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an encoder could not be fitted or applied.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The data or settings are at fault, or the work was cancelled.
    #[error(transparent)]
    Core(#[from] histotope_core::Error),

    /// Principal components could not be found.
    #[error(transparent)]
    Preprocess(#[from] histotope_preprocess::Error),

    /// Neighbours could not be found.
    #[error(transparent)]
    Graph(#[from] histotope_graph::Error),

    /// Spots could not be clustered.
    #[error(transparent)]
    Cluster(#[from] histotope_cluster::Error),

    /// A value grew past the range of `f32`.
    #[error("the {what} is no longer finite; normalise the expression, or lower the learning rate")]
    Overflow {
        /// What it was.
        what: &'static str,
    },

    /// The device's feature was off when this crate was built.
    #[error(
        "the device {device} is not built in; use the CPU, or build with `--features {device}`"
    )]
    DeviceNotBuilt {
        /// The name of the device, and of its feature.
        device: &'static str,
    },

    /// The machine has no such device, or its driver fails.
    #[error("no {device} device can be opened ({cause}); check its driver, or use the CPU")]
    DeviceAbsent {
        /// The name of the device.
        device: &'static str,
        /// What the driver said.
        cause: Box<dyn std::error::Error + Send + Sync>,
    },

    /// An accelerator failed at work, as it does when out of memory.
    #[error("the device failed: {0}")]
    Device(Box<dyn std::error::Error + Send + Sync>),

    /// The checkpoint belongs to another run.
    #[error("the checkpoint is of other data, settings or seed; remove it to start afresh")]
    ForeignCheckpoint,

    /// A section has no image to cut patches from.
    #[error(
        "the section {section:?} has no image; give it one with its scale, or leave the image out"
    )]
    NoImage {
        /// Its name.
        section: String,
    },

    /// A spot's patch would show nothing of the image.
    #[error(
        "the spot {spot:?} lies at pixel ({x:.0}, {y:.0}), outside the image of {width} × {height}; \
         check the image's scale"
    )]
    OutsideImage {
        /// Its name.
        spot: String,
        /// Its column.
        x: f64,
        /// Its row.
        y: f64,
        /// The image's columns.
        width: usize,
        /// The image's rows.
        height: usize,
    },

    /// A model that was fitted with image features is given spots without.
    #[error(
        "the model was fitted with image features, but these spots have none; give the same kind"
    )]
    NoImageFeatures,

    /// The pretrained weights are not on this machine, and cannot be fetched.
    #[error(
        "the weights of ResNet-50 cannot be downloaded ({cause}); get model.safetensors from \
         https://huggingface.co/timm/resnet50.a1_in1k and name it with --image-weights or the \
         setting `morphology.weights`, or leave the image out"
    )]
    NoWeights {
        /// What went wrong.
        cause: String,
    },

    /// A file of weights cannot be used.
    #[error("{} cannot be read as a safetensors file of ResNet-50 ({cause}); replace it", file.display())]
    Weights {
        /// The file.
        file: std::path::PathBuf,
        /// What went wrong.
        cause: String,
    },

    /// An [`Encoder`](crate::Encoder) from another crate failed.
    #[error(transparent)]
    Foreign(Box<dyn std::error::Error + Send + Sync>),
}
