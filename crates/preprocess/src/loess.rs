//! Local quadratic regression on one predictor (Cleveland and Grosse, 1991).
//!
//! As in scikit-misc, the local fits are made only at the cuts of a tree of median splits,
//! and are joined by cubic Hermite interpolation.

use rayon::prelude::*;

/// A cell is split while it holds more than this share of a neighbourhood.
const CELL: f64 = 0.2;

/// The local fit at one cut.
struct Vertex {
    at: f64,
    value: f64,
    slope: f64,
}

/// The smoothed `y` of each finite `[x, y]`, from neighbourhoods of `span` of the points.
pub(crate) fn loess(points: &[[f64; 2]], span: f64) -> Vec<f64> {
    let mut sorted = points.to_vec();
    sorted.sort_unstable_by(|a, b| a[0].total_cmp(&b[0]).then(a[1].total_cmp(&b[1])));
    let xs: Vec<_> = sorted.iter().map(|point| point[0]).collect();
    let (Some(&first), Some(&last)) = (xs.first(), xs.last()) else { return Vec::new() };

    let margin = 0.005 * (last - first).max(1e-10 * first.abs().max(last.abs()) + 1e-30);
    let mut cuts = vec![first - margin, last + margin];
    split(&xs, (xs.len() as f64 * span * CELL) as usize, &mut cuts);
    cuts.sort_unstable_by(f64::total_cmp);
    cuts.dedup();

    let neighbours = ((xs.len() as f64 * span) as usize).clamp(1, xs.len());
    let mut distinct = xs.clone();
    distinct.dedup();
    let fit = |&at: &f64| {
        // Rare genes share their means. A quadratic needs three different ones with some weight.
        let widest = 2.0 * (at - first).max(last - at).max(margin);
        let least = nth_distance(&distinct, at, 3).map_or(widest, |third| 1.1 * third);
        fit_at(&sorted, at, nth_distance(&xs, at, neighbours).unwrap_or(widest).max(least))
    };
    let vertices: Vec<_> = cuts.par_iter().map(fit).collect();
    points.iter().map(|&[x, _]| interpolate(&vertices, x)).collect()
}

/// Adds the medians that divide the sorted `xs` into cells of at most `capacity`. Ties stay together.
fn split(xs: &[f64], capacity: usize, cuts: &mut Vec<f64>) {
    if xs.len() <= capacity {
        return;
    }
    let middle = xs.len().div_ceil(2);
    let outwards = (0..middle).flat_map(|offset| [middle + offset, middle - offset]);
    let boundary = outwards.take_while(|&at| at < xs.len()).find(|&at| xs[at - 1] != xs[at]);
    cuts.push(xs[boundary.unwrap_or(middle) - 1]);
    if let Some(at) = boundary {
        split(&xs[..at], capacity, cuts);
        split(&xs[at..], capacity, cuts);
    }
}

/// The distance from `at` to the `n`-th nearest of the sorted `xs`.
fn nth_distance(xs: &[f64], at: f64, n: usize) -> Option<f64> {
    xs.windows(n).map(|window| (at - window[0]).max(window[n - 1] - at)).reduce(f64::min)
}

/// Weighted least squares by orthogonal polynomials, leaving out degrees that the points cannot support.
fn fit_at(sorted: &[[f64; 2]], at: f64, radius: f64) -> Vertex {
    let near = &sorted[sorted.partition_point(|point| point[0] <= at - radius)..];
    let near = &near[..near.partition_point(|point| point[0] < at + radius)];
    let weighted = near.iter().map(|&[x, y]| {
        let u = (x - at) / radius;
        (u, y, (1.0 - u.abs().powi(3)).max(0.0).powi(3))
    });
    let sums = |terms: &dyn Fn(f64, f64) -> [f64; 3]| {
        weighted.clone().fold([0.0; 3], |sums, (u, y, weight)| {
            let terms = terms(u, y);
            std::array::from_fn(|index| sums[index] + weight * terms[index])
        })
    };
    let [total, sum_u, sum_y] = sums(&|u, y| [1.0, u, y]);
    let (centre, level) = (sum_u / total, sum_y / total);
    let ratio = |above: f64, below: f64| if below > 1e-14 * total { above / below } else { 0.0 };

    let [spread, skew, along] = sums(&|u, y| {
        let v = u - centre;
        [v * v, v * v * v, v * (y - level)]
    });
    let (linear, lean) = (ratio(along, spread), ratio(skew, spread));
    let parabola = |v: f64| v * (v - lean) - spread / total;
    let [norm, along, _] = sums(&|u, y| {
        let height = parabola(u - centre);
        [height * height, height * (y - level), 0.0]
    });
    let quadratic = ratio(along, norm);
    Vertex {
        at,
        value: level - linear * centre + quadratic * parabola(-centre),
        slope: (linear - quadratic * (2.0 * centre + lean)) / radius,
    }
}

fn interpolate(vertices: &[Vertex], x: f64) -> f64 {
    let above = vertices.partition_point(|vertex| vertex.at < x).clamp(1, vertices.len() - 1);
    let (left, right) = (&vertices[above - 1], &vertices[above]);
    let width = right.at - left.at;
    let t = (x - left.at) / width;
    let s = 1.0 - t;
    s * s * (left.value * (1.0 + 2.0 * t) + left.slope * width * t)
        + t * t * (right.value * (1.0 + 2.0 * s) - right.slope * width * s)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_reproduced(points: &[[f64; 2]]) {
        for (fitted, [x, y]) in loess(points, 0.3).into_iter().zip(points) {
            assert!((fitted - y).abs() < 1e-8, "{fitted} at {x}, expected {y}");
        }
    }

    #[test]
    fn fits_equal_those_of_scikit_misc() {
        for name in ["loess", "loess_tied"] {
            let path =
                format!("{}/../../fixtures/preprocess/{name}.npy", env!("CARGO_MANIFEST_DIR"));
            let table: ndarray::Array2<f64> = ndarray_npy::read_npy(path).unwrap();
            let points: Vec<_> = table.rows().into_iter().map(|row| [row[0], row[1]]).collect();
            for (ours, theirs) in loess(&points, 0.3).into_iter().zip(table.column(2)) {
                assert!((ours - theirs).abs() < 1e-10, "{name}: {ours}, expected {theirs}");
            }
        }
    }

    #[test]
    fn a_parabola_is_reproduced_even_when_most_points_are_tied() {
        let xs = (0..1000).map(|index| f64::from((index - 800).max(index % 2)) / 50.0);
        assert_reproduced(&xs.map(|x| [x, 1.0 + x - 0.3 * x * x]).collect::<Vec<_>>());
    }

    #[test]
    fn too_few_distinct_points_lower_the_degree() {
        assert_reproduced(&[]);
        assert_reproduced(&[[0.0, 3.0]]);
        assert_reproduced(&[[2.0, 3.0]; 40]);
        assert_reproduced(&[[1.0, 3.0], [2.0, 5.0], [2.0, 5.0]]);
    }
}
