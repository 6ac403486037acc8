//! Breadth-first search.

/// [`Graph::parts`](super::Graph::parts) for any graph of `nodes`, given those `joined` to each.
///
/// ```
/// let pairs = histotope_core::connected_parts(4, 0..4, |node| [node as u32 ^ 1]);
/// assert_eq!(pairs.collect::<Vec<_>>(), [[0, 1], [2, 3]]);
/// ```
///
/// # Panics
/// As slice indexing does, if there is no such node.
pub fn connected_parts<I: IntoIterator<Item = u32>>(
    nodes: usize,
    starts: impl IntoIterator<Item = usize>,
    joined: impl Fn(usize) -> I,
) -> impl Iterator<Item = Vec<usize>> {
    let mut seen = vec![false; nodes];
    starts.into_iter().filter_map(move |start| {
        let mut is_new = |node: &usize| !std::mem::replace(&mut seen[*node], true);
        let (mut part, mut next) = (vec![Some(start).filter(&mut is_new)?], 0);
        while let Some(&node) = part.get(next) {
            part.extend(joined(node).into_iter().map(|other| other as usize).filter(&mut is_new));
            next += 1;
        }
        Some(part)
    })
}
