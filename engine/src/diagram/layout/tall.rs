//! Lets a subgraph's frame reach down over several rows, so that the branches beside it need not wait for it.

use super::{Arrow, Layout, Metrics, Rect, Size, TooLarge, arrange};

/// Lays each tall vertex out as a chain of short ones. `None` if some edge would then cross it.
pub(super) fn across_rows(
    sizes: &[Size],
    arrows: &[Arrow],
    metrics: &Metrics,
) -> Result<Option<Layout>, TooLarge> {
    let gap = metrics.stem + metrics.track + metrics.arrow;
    let (mut parts, mut links, mut frames) = (sizes.to_vec(), arrows.to_vec(), Vec::new());
    let mut feet: Vec<_> = (0..sizes.len()).collect();
    for (vertex, Size { width, height }) in sizes.iter().copied().enumerate() {
        let count = (height + gap) / (metrics.card + gap);
        if count > 1 {
            parts[vertex].height = (height + count - 1 + gap) / count - gap;
            frames.push(vertex);
        }
        for _ in 1..count {
            links.push(Arrow { from: feet[vertex], to: parts.len(), label: Size { width, height: 0 } });
            feet[vertex] = parts.len();
            parts.push(parts[vertex]);
        }
    }
    links[..arrows.len()].iter_mut().for_each(|link| link.from = feet[link.from]);
    let mut layout = arrange(&parts, &links, metrics)?;
    let is_straight = layout.edges.drain(arrows.len()..).all(|link| link.points.len() == 2);
    layout.vertices.truncate(sizes.len());
    layout.vertices.iter_mut().zip(sizes).for_each(|(rect, size)| rect.height = size.height);
    for (route, arrow) in layout.edges.iter_mut().zip(arrows) {
        route.points[0].y = layout.vertices[arrow.from].bottom();
    }
    let is_crossed =
        |frame: Rect| layout.edges.iter().flat_map(|it| it.lines()).any(|line| line.overlaps(frame));
    let is_clear = is_straight && !frames.iter().any(|frame| is_crossed(layout.vertices[*frame]));
    Ok(is_clear.then_some(layout))
}
