//! Small sums that several stages need.

use ndarray::{Array2, Zip};

/// The middle value, or the mean of the middle two; `None` if there are none. Reorders `values`.
pub fn median<T: Copy + Into<f64>>(values: &mut [T]) -> Option<f64> {
    let (count, middle) = (values.len(), values.len().checked_sub(1)? / 2);
    let (_, &mut lower, above) =
        values.select_nth_unstable_by(middle, |&a, &b| f64::total_cmp(&a.into(), &b.into()));
    let upper = above.iter().map(|&value| value.into()).min_by(f64::total_cmp);
    Some(
        upper.filter(|_| count % 2 == 0).map_or(lower.into(), |upper| upper.midpoint(lower.into())),
    )
}

/// Each row at length 1; a row of zeros stays as it is.
pub fn unit_rows(mut points: Array2<f32>) -> Array2<f32> {
    Zip::from(points.rows_mut()).par_for_each(|mut row| {
        row *= row.dot(&row).sqrt().max(f32::MIN_POSITIVE).recip();
    });
    points
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn the_median_of_an_even_count_lies_between_the_middle_two() {
        assert_eq!(median(&mut [5.0, 1.0, 3.0]), Some(3.0));
        assert_eq!(median(&mut [5.0_f32, 1.0, 8.0, 3.0]), Some(4.0));
        assert_eq!(median::<f64>(&mut []), None);
    }

    #[test]
    fn a_row_of_zeros_has_no_direction() {
        assert_eq!(unit_rows(array![[0.0, -4.0], [0.0, 0.0]]), array![[0.0, -1.0], [0.0, 0.0]]);
    }
}
