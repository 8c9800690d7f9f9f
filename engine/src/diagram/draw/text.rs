//! Boxes and lines for a terminal. A fall-through is dotted, and the path of a run is heavy.

use unicode_width::UnicodeWidthStr;

use super::{clip, columns};
use crate::diagram::layout::{Layout, Metrics, Point, Rect, Route, Size};
use crate::diagram::{Diagram, EdgeKind, TooLarge, Trail, Vertex};
use crate::limits;

pub(super) const METRICS: Metrics = Metrics {
    vertex: |vertex| match vertex.caption() {
        Some(_) => Size { width: (title(vertex).width() as i32 + 4) | 1, height: 3 },
        None => Size { width: title(vertex).width() as i32, height: 1 },
    },
    label: |text| Size { width: columns(text), height: 1 },
    card: 3,
    column: 1,
    track: 1,
    stem: 0,
    arrow: 1,
    padding: Size { width: 3, height: 1 },
};

/// The sides that a line leaves a cell by, as bits, and the characters for each set of them.
const UP: u8 = 1;
const RIGHT: u8 = 2;
const DOWN: u8 = 4;
const LEFT: u8 = 8;
const LINES: [&str; 3] = [" ┆╌╰┆┆╭├╌╯╌┴╮┤┬┼", " │─╰││╭├─╯─┴╮┤┬┼", " ┃━┗┃┃┏┣━┛━┻┓┫┳╋"];

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Pen {
    #[default]
    Dotted,
    Plain,
    Heavy,
}

#[derive(Clone, Copy, Default)]
struct Cell {
    sides: u8,
    /// Whether lines meet here, and do not just cross.
    is_joint: bool,
    vertical: Pen,
    horizontal: Pen,
}

struct Canvas {
    cells: Vec<Vec<Cell>>,
    /// For each row, the texts that cover its lines, by column.
    texts: Vec<Vec<(usize, String)>>,
}

pub(super) fn draw(diagram: &Diagram, trail: &Trail) -> Result<String, TooLarge> {
    let layout = Layout::new(diagram, &METRICS)?;
    let (width, height) = (layout.size.width as usize, layout.size.height as usize);
    if width * height > limits::DIAGRAM_CELLS {
        return Err(TooLarge);
    }
    let mut canvas =
        Canvas { cells: vec![vec![Cell::default(); width]; height], texts: vec![Vec::new(); height] };
    let pen = |is_taken: bool, otherwise: Pen| if is_taken { Pen::Heavy } else { otherwise };
    for (id, (vertex, rect)) in diagram.vertices.iter().zip(&layout.vertices).enumerate() {
        canvas.vertex(vertex, *rect, pen(trail.has_vertex(id), Pen::Plain));
    }
    for (id, (edge, route)) in diagram.edges.iter().zip(&layout.edges).enumerate() {
        let own = if edge.kind == EdgeKind::FallThrough { Pen::Dotted } else { Pen::Plain };
        canvas.edge(&edge.label, route, pen(trail.has_edge(id), own));
    }
    Ok(canvas.cells.iter().zip(canvas.texts).map(|(cells, texts)| row(cells, texts)).collect())
}

fn title(vertex: &Vertex) -> String {
    match vertex.caption() {
        Some(caption) => format!("{} · {}", clip(&vertex.name), clip(caption)),
        None => format!("({})", vertex.name),
    }
}

impl Canvas {
    fn vertex(&mut self, vertex: &Vertex, rect: Rect, pen: Pen) {
        if vertex.caption().is_none() {
            return self.write(rect.x, rect.y, title(vertex));
        }
        let (left, top, right, bottom) = (rect.x, rect.y, rect.right() - 1, rect.bottom() - 1);
        let corners = [(left, top), (right, top), (right, bottom), (left, bottom), (left, top)];
        self.line(&corners.map(|(x, y)| Point { x, y }), pen);
        self.write(left + 2, top + 1, title(vertex));
    }

    fn edge(&mut self, label: &str, route: &Route, pen: Pen) {
        let mut points = route.points.clone();
        let last = points.len() - 1;
        // It begins on its source's border, and ends just above its target's.
        points[0].y -= 1;
        points[last].y -= 1;
        self.line(&points, pen);
        self.write(points[last].x, points[last].y, "▼".into());
        if !label.is_empty() {
            self.write(route.label.x, route.label.y, clip(label));
        }
        let is_labelled = |top: &Point| !label.is_empty() && top.y + 1 == route.label.y;
        if let Some(top) = route.summit().filter(|top| !is_labelled(top)) {
            self.write(top.x, top.y + 1, "▲".into());
        }
    }

    fn line(&mut self, points: &[Point], pen: Pen) {
        for pair in points.windows(2) {
            let (mut at, end) = (pair[0], pair[1]);
            self.cell(at).is_joint = true;
            let (dx, dy) = ((end.x - at.x).signum(), (end.y - at.y).signum());
            let (ahead, behind) = match (dx, dy) {
                (1, _) => (RIGHT, LEFT),
                (-1, _) => (LEFT, RIGHT),
                (_, 1) => (DOWN, UP),
                _ => (UP, DOWN),
            };
            while at != end {
                self.cell(at).mark(ahead, pen);
                at = Point { x: at.x + dx, y: at.y + dy };
                self.cell(at).mark(behind, pen);
            }
        }
    }

    fn cell(&mut self, at: Point) -> &mut Cell {
        &mut self.cells[at.y as usize][at.x as usize]
    }

    fn write(&mut self, x: i32, y: i32, text: String) {
        self.texts[y as usize].push((x as usize, text));
    }
}

impl Cell {
    fn mark(&mut self, side: u8, pen: Pen) {
        self.sides |= side;
        let axis = if side & (UP | DOWN) == 0 { &mut self.horizontal } else { &mut self.vertical };
        *axis = pen.max(*axis);
    }

    fn character(&self) -> char {
        let (sides, pen) = match self.sides {
            15 if !self.is_joint => (UP | DOWN, self.vertical),
            sides => (sides, self.vertical.max(self.horizontal)),
        };
        LINES[pen as usize].chars().nth(sides.into()).unwrap_or(' ')
    }
}

fn row(cells: &[Cell], mut texts: Vec<(usize, String)>) -> String {
    texts.sort();
    let (mut out, mut column) = (String::new(), 0);
    for (start, text) in texts {
        // Edges that share a lane share its arrows.
        if start >= column {
            out.extend(cells[column..start].iter().map(Cell::character));
            out += &text;
            column = start + text.width();
        }
    }
    out.extend(cells[column..].iter().map(Cell::character));
    out.trim_end().to_owned() + "\n"
}
