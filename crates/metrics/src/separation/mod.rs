//! How well groups are separated in an embedding.

mod centroid;
mod groups;
mod moments;
mod s_dbw;
mod silhouette;

pub use centroid::{calinski_harabasz, davies_bouldin};
pub use s_dbw::{Centre, SDbw, SDbwVariant};
pub use silhouette::Silhouette;
