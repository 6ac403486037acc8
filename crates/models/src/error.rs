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

    /// The job needs more memory than is free.
    #[error(
        "{what} needs about {:.1} GiB of memory, but {:.1} GiB is available; {remedy}",
        gibibytes(*.needed),
        gibibytes(*.available)
    )]
    Memory {
        /// The part of the job.
        what: &'static str,
        /// The estimate, in bytes.
        needed: u64,
        /// What the system has free, in bytes.
        available: u64,
        /// How to need less.
        remedy: &'static str,
    },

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

    /// An [`Encoder`](crate::Encoder) from another crate failed.
    #[error(transparent)]
    Foreign(Box<dyn std::error::Error + Send + Sync>),
}

fn gibibytes(bytes: u64) -> f64 {
    bytes as f64 / f64::from(1 << 30)
}
