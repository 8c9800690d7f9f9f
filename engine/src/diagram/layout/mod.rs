//! A layered layout with right-angled edges, in pixels or in the cells of a terminal.
//!
//! Rows of vertices alternate with rows of labels. An edge leaves the bottom of a vertex, passes its
//! label, joins the one lane that leads to its target, and enters at the top. A loop's lane runs upward.
//! The longest path is kept straight, with loops to its left and shorter branches to its right.

mod grid;
mod order;
mod place;
mod rank;
mod route;
mod tall;

use super::{Diagram, Level, Vertex};
use grid::Grid;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Size {
    pub(super) width: i32,
    pub(super) height: i32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Point {
    pub(super) x: i32,
    pub(super) y: i32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Rect {
    pub(super) x: i32,
    pub(super) y: i32,
    pub(super) width: i32,
    pub(super) height: i32,
}

/// The measures of a medium.
pub(super) struct Metrics {
    pub(super) vertex: fn(&Vertex) -> Size,
    pub(super) label: fn(&str) -> Size,
    /// The height of a node.
    pub(super) card: i32,
    /// The centres of vertices and lanes lie on multiples of this.
    pub(super) column: i32,
    /// Between horizontal lines.
    pub(super) track: i32,
    /// The straight bits of an edge under its source and above its target.
    pub(super) stem: i32,
    pub(super) arrow: i32,
    /// Around a subgraph, inside its node.
    pub(super) padding: Size,
}

pub(super) struct Layout {
    pub(super) size: Size,
    pub(super) vertices: Vec<Rect>,
    pub(super) edges: Vec<Route>,
}

#[derive(Clone, Default)]
pub(super) struct Route {
    /// Both ends and the corners between them.
    pub(super) points: Vec<Point>,
    pub(super) label: Rect,
}

#[derive(Debug, thiserror::Error)]
#[error("the picture would be too large to draw; the formats `mermaid` and `dot` have no such limit")]
pub struct TooLarge;

/// An edge between two vertices of a level, counted from its start.
#[derive(Clone, Copy)]
struct Arrow {
    from: usize,
    to: usize,
    label: Size,
}

impl Layout {
    pub(super) fn new(diagram: &Diagram, metrics: &Metrics) -> Result<Self, TooLarge> {
        let mut layout = Self {
            size: Size::default(),
            vertices: vec![Rect::default(); diagram.vertices.len()],
            edges: vec![Route::default(); diagram.edges.len()],
        };
        // A subgraph gives its node a size, and the node then gives it a place.
        let mut sizes = vec![Size::default(); diagram.levels.len()];
        for (at, level) in diagram.levels.iter().enumerate().rev() {
            let part = Self::of_level(diagram, level, &sizes, metrics)?;
            layout.vertices[level.vertices.clone()].copy_from_slice(&part.vertices);
            layout.edges[level.edges.clone()].clone_from_slice(&part.edges);
            sizes[at] = part.size;
        }
        for (id, vertex) in diagram.vertices.iter().enumerate() {
            if let Some(inner) = vertex.inner {
                let (frame, size) = (layout.vertices[id], sizes[inner]);
                let x = frame.x + (frame.width - size.width) / 2;
                layout.shift(
                    &diagram.levels[inner],
                    x,
                    frame.bottom() - metrics.padding.height - size.height,
                );
            }
        }
        Ok(Self { size: sizes[0], ..layout })
    }

    fn of_level(
        diagram: &Diagram,
        level: &Level,
        inner: &[Size],
        metrics: &Metrics,
    ) -> Result<Self, TooLarge> {
        let size = |vertex: &Vertex| match ((metrics.vertex)(vertex), vertex.inner.map(|it| inner[it])) {
            (head, None) => head,
            (head, Some(body)) => Size {
                width: head.width.max(body.width + 2 * metrics.padding.width),
                height: head.height + body.height + metrics.padding.height,
            },
        };
        let sizes: Vec<_> = diagram.vertices[level.vertices.clone()].iter().map(size).collect();
        let arrows = diagram.edges[level.edges.clone()].iter().map(|edge| Arrow {
            from: edge.from - level.vertices.start,
            to: edge.to - level.vertices.start,
            label: if edge.label.is_empty() { Size::default() } else { (metrics.label)(&edge.label) },
        });
        let arrows: Vec<_> = arrows.collect();
        tall::across_rows(&sizes, &arrows, metrics)?.map_or_else(|| arrange(&sizes, &arrows, metrics), Ok)
    }

    fn shift(&mut self, level: &Level, x: i32, y: i32) {
        let shift = |rect: &mut Rect| (rect.x, rect.y) = (rect.x + x, rect.y + y);
        self.vertices[level.vertices.clone()].iter_mut().for_each(shift);
        for route in &mut self.edges[level.edges.clone()] {
            shift(&mut route.label);
            route.points.iter_mut().for_each(|point| *point = Point { x: point.x + x, y: point.y + y });
        }
    }
}

fn arrange(sizes: &[Size], arrows: &[Arrow], metrics: &Metrics) -> Result<Layout, TooLarge> {
    let mut grid = Grid::new(sizes, arrows)?;
    order::untangle(&mut grid);
    Ok(route::draw(&grid, &place::centres(&grid, metrics.column), metrics))
}

impl Rect {
    pub(super) fn overlaps(self, other: Self) -> bool {
        self.x < other.right() && other.x < self.right() && self.y < other.bottom() && other.y < self.bottom()
    }

    pub(super) fn right(self) -> i32 {
        self.x + self.width
    }

    pub(super) fn bottom(self) -> i32 {
        self.y + self.height
    }
}

impl Route {
    /// Its straight stretches, each with no width or no height.
    pub(super) fn lines(&self) -> impl Iterator<Item = Rect> {
        self.points.array_windows().map(|[a, b]| Rect {
            x: a.x.min(b.x),
            y: a.y.min(b.y),
            width: (a.x - b.x).abs(),
            height: (a.y - b.y).abs(),
        })
    }

    /// The top of the stretch where a loop runs upward.
    pub(super) fn summit(&self) -> Option<Point> {
        self.points.windows(2).rev().find(|pair| pair[1].y < pair[0].y).map(|pair| pair[1])
    }
}
