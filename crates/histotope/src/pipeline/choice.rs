//! The models and clustering methods that have names.

use std::fmt;
use std::str::FromStr;

use histotope_core::Error;
use serde::{Deserialize, Serialize};

/// Defines an enum whose variants are written by their names in settings and on the command line.
macro_rules! named {
    ($(#[$meta:meta])* $choice:ident as $setting:literal {
        $($(#[doc = $doc:literal])* $(#[cfg($cfg:meta)])? $variant:ident = $name:literal,)+
    }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum $choice {
            $($(#[doc = $doc])* $(#[cfg($cfg)])? #[serde(rename = $name)] $variant,)+
        }

        impl $choice {
            /// Every choice in this build; the first is the default.
            pub const ALL: &[Self] = &[$($(#[cfg($cfg)])? Self::$variant,)+];

            /// The name in settings and on the command line.
            pub fn name(self) -> &'static str {
                match self {
                    $($(#[cfg($cfg)])? Self::$variant => $name,)+
                }
            }
        }

        impl Default for $choice {
            fn default() -> Self {
                Self::ALL[0]
            }
        }

        impl fmt::Display for $choice {
            fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str(self.name())
            }
        }

        impl FromStr for $choice {
            type Err = Error;

            fn from_str(name: &str) -> Result<Self, Error> {
                Self::ALL.iter().copied().find(|choice| choice.name() == name).ok_or_else(|| {
                    let names: Vec<_> = Self::ALL.iter().map(|choice| choice.name()).collect();
                    Error::Parameter { name: $setting, found: format!("{name:?}"), expected: format!("one of {names:?}") }
                })
            }
        }
    };
}

named! {
    /// How spots are embedded.
    Model as "model" {
        /// Principal components smoothed at several scales, without training.
        Diffusion = "diffusion",
        /// The graph attention autoencoder of STAGATE.
        #[cfg(feature = "neural")]
        Gate = "gate",
        /// GATE with multiscale self-expression and self-supervision.
        #[cfg(feature = "neural")]
        Stmsgal = "stmsgal",
        /// Expression, position and, on request, histology, fused by their topology.
        #[cfg(feature = "neural")]
        Must = "must",
    }
}

named! {
    /// How the embedding is divided into domains.
    Method as "clusterer" {
        /// A consensus of many Gaussian mixtures, which also gives each spot a confidence.
        Consensus = "consensus",
        /// One Gaussian mixture, in the manner of R's mclust.
        Mclust = "mclust",
        /// Leiden communities of the embedding's neighbour graph.
        Leiden = "leiden",
        /// Louvain communities of the embedding's neighbour graph.
        Louvain = "louvain",
        /// Spectral clustering of the embedding's neighbour graph.
        Spectral = "spectral",
        /// k-means.
        Kmeans = "kmeans",
    }
}
