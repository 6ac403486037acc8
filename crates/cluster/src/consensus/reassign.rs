//! Giving each spot the group that is likeliest for it over all views.

use histotope_core::{Labels, Monitor};
use ndarray::Array2;
use rayon::prelude::*;

use super::views::Features;
use crate::{GaussianMixture, MixtureModel, Result};

/// Labels for all spots from those of the sample, whose spots keep theirs so that no group empties.
pub(super) fn extend(
    views: &[Features],
    sample: &[usize],
    groups: &Labels,
    monitor: &Monitor,
) -> Result<Labels> {
    let mut all = likeliest(views, sample, groups, monitor)?;
    sample.iter().zip(groups.iter().flatten()).for_each(|(&spot, group)| all[spot] = group);
    Ok(Labels::numbered(all, groups.group_count())?)
}

/// Moves each spot to its likeliest domain, unless that would empty a domain.
pub(super) fn settle(
    views: &[Features],
    sample: &[usize],
    domains: Labels,
    monitor: &Monitor,
) -> Result<Labels> {
    let settled = Labels::numbered(
        likeliest(views, sample, &domains.select(sample)?, monitor)?,
        domains.group_count(),
    )?;
    Ok(if settled.sizes().contains(&0) { domains } else { settled })
}

/// The group with the highest mean posterior, from one linear discriminant on each view.
fn likeliest(
    views: &[Features],
    sample: &[usize],
    groups: &Labels,
    monitor: &Monitor,
) -> Result<Vec<usize>> {
    let discriminant = GaussianMixture::new(groups.group_count()).max_iterations(1);
    let fit = |view: &Features| {
        Ok(discriminant.fit_from(view.rows(sample).view(), groups)?.model().clone())
    };
    let models: Vec<MixtureModel> = views.par_iter().map(fit).collect::<Result<_>>()?;
    Features::map_runs(views, monitor, |_, rows| {
        let mut sums = Array2::<f32>::zeros((rows[0].nrows(), groups.group_count()));
        for (model, rows) in models.iter().zip(rows) {
            sums += &model.posteriors(rows.view())?;
        }
        let best = |sums: ndarray::ArrayView1<f32>| {
            (1..sums.len())
                .fold(0, |best, group| if sums[group] > sums[best] { group } else { best })
        };
        Ok(sums.outer_iter().map(best).collect())
    })
}
