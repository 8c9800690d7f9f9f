//! An SVG that follows the reader's light or dark scheme. The preview page finds its parts by `data-` keys.

use std::fmt::Write;

use super::{clip, columns, printable};
use crate::catalog::{Effect, KindId};
use crate::diagram::layout::{Layout, Metrics, Point, Rect, Route, Size};
use crate::diagram::{Diagram, Edge, EdgeKind, Role, TooLarge, Trail, Vertex};

const MARGIN: i32 = 24;
const CARD: i32 = 48;
const PILL: i32 = 22;
const CORNER: i32 = 10;

/// Texts are in fixed-width fonts, whose characters are 0.6 as wide as the sizes in the style sheet.
pub(super) const METRICS: Metrics = Metrics {
    vertex: |vertex| match vertex.caption() {
        Some(caption) => {
            let text = (columns(&vertex.name) * 78).max(columns(caption) * 66) / 10;
            Size { width: (text + 62).max(128) / 8 * 8 + 8, height: CARD }
        }
        None => Size { width: columns(&vertex.name) * 66 / 20 * 2 + 24, height: PILL },
    },
    label: |text| Size { width: columns(text) * 66 / 20 * 2 + 18, height: PILL + 10 },
    card: CARD,
    column: 8,
    track: 12,
    stem: 8,
    arrow: 16,
    padding: Size { width: 20, height: 16 },
};

pub(super) fn draw(diagram: &Diagram, trail: &Trail) -> Result<String, TooLarge> {
    let layout = Layout::new(diagram, &METRICS)?;
    let (width, height) = (layout.size.width + 2 * MARGIN, layout.size.height + 2 * MARGIN);
    // The attributes are for viewers that know no CSS variables.
    let mut out = format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" class="starpath" width="{width}" height="{height}" viewBox="-{MARGIN} -{MARGIN} {width} {height}" fill="#fff" stroke="#999" aria-label="{}">
<style>{}</style>
<rect class="paper" x="-{MARGIN}" y="-{MARGIN}" width="{width}" height="{height}" rx="12"/>
"##,
        escape(&diagram.levels[0].graph.name),
        include_str!("svg.css"),
    );
    for level in &diagram.levels {
        let mut edges: Vec<_> = level.edges.clone().collect();
        edges.sort_by_key(|id| trail.has_edge(*id));
        out += "<g>\n";
        edges.iter().for_each(|id| line(*id, &diagram.edges[*id], &layout.edges[*id], trail, &mut out));
        out += "</g>\n";
        edges.iter().for_each(|id| label(*id, &diagram.edges[*id], layout.edges[*id].label, trail, &mut out));
        level
            .vertices
            .clone()
            .for_each(|id| vertex(id, &diagram.vertices[id], layout.vertices[id], trail, &mut out));
    }
    Ok(out + "</svg>\n")
}

fn vertex(id: usize, vertex: &Vertex, rect: Rect, trail: &Trail, out: &mut String) {
    let (Rect { x, y, width, height }, (class, icon)) = (rect, look(vertex.role));
    let (taken, frame) = (taken(trail.has_vertex(id)), if vertex.inner.is_some() { " frame" } else { "" });
    let name = escape(&clip(&vertex.name));
    _ = write!(
        out,
        r#"<g class="vertex {class}{frame}{taken}" data-vertex="{id}" transform="translate({x} {y})">"#
    );
    _ = match vertex.caption() {
        Some(caption) => write!(
            out,
            r##"<title>{}</title><rect class="box" width="{width}" height="{height}" rx="{CORNER}"/><rect class="tile" x="10" y="10" width="28" height="28" rx="7"/><path class="icon" transform="translate(16 16)" d="{icon}"/><text class="name" fill="#222" x="47" y="22">{name}</text><text class="caption" fill="#666" x="47" y="37">{}</text>"##,
            escape(&vertex.name),
            escape(&clip(caption)),
        ),
        None => write!(out, "{}", pill(Rect { x: 0, y: 0, ..rect }, &name)),
    };
    *out += "</g>\n";
}

/// A class, and an icon of 16 by 16.
fn look(role: Role) -> (&'static str, &'static str) {
    let node = match role {
        Role::Node(node) => node,
        Role::Missing(_) => {
            return ("missing", "M5.5 5.5a2.5 2.5 0 1 1 3.7 2.2C8.4 8.2 8 8.7 8 9.5M8 12.5v.1");
        }
        Role::Start => return ("start", ""),
        Role::End => return ("end", ""),
        Role::Fork => return ("fork", ""),
        Role::Anywhere => return ("anywhere", ""),
    };
    match (node.kind.effect, node.kind.id) {
        (Effect::Model, _) => ("model", "M8 1.5q.9 5.6 6.5 6.5Q8.9 8.9 8 14.5 7.1 8.9 1.5 8 7.1 7.1 8 1.5z"),
        (Effect::Tool, _) => ("tool", "M9 1.5 3 9h4.5L7 14.5 13 7H8.5z"),
        (Effect::Person, _) => (
            "person",
            "M8 7.5a2.75 2.75 0 1 0 0-5.5 2.75 2.75 0 0 0 0 5.5zM2.5 14c.4-2.6 2.4-4 5.5-4s5.1 1.4 5.5 4",
        ),
        (Effect::Subgraph, _) => ("subgraph", "M8 2l6 3.3-6 3.3-6-3.3zM2 10.2l6 3.3 6-3.3"),
        (Effect::Files, _) => ("tool", "M3.5 2h6l3 3v9h-9zM6 8.5h4M6 11h4"),
        (Effect::Python, _) => ("code", "M5 4.5 1.5 8 5 11.5M11 4.5 14.5 8 11 11.5M9 3l-2 10"),
        (_, KindId::Router) => ("router", "M8 1.5 14.5 8 8 14.5 1.5 8z"),
        (_, KindId::Template) => ("plain", "M3 4h10M3 8h10M3 12h6"),
        (Effect::None, _) => ("plain", "M8 4.5a3.5 3.5 0 1 0 0 7 3.5 3.5 0 0 0 0-7z"),
    }
}

fn line(id: usize, edge: &Edge, route: &Route, trail: &Trail, out: &mut String) {
    let Some(tip) = route.points.last() else { return };
    // Drawn from its tip, so that the dashes of edges which share a lane fall on each other.
    let mut points: Vec<_> = route.points.iter().rev().copied().collect();
    points[0].y -= 6;
    let (class, taken, path) = (class(edge), taken(trail.has_edge(id)), rounded(&points));
    let Edge { from, to, .. } = edge;
    _ = write!(out, r#"<g class="edge {class}{taken}" data-edge="{id}" data-from="{from}" data-to="{to}">"#);
    _ = write!(out, r#"<path class="line" fill="none" d="{path}"/>"#);
    _ = write!(out, r#"<path class="head" d="M{} {}l-3.5-6h7z"/>"#, tip.x, tip.y - 2);
    if let Some(top) = route.summit() {
        _ = write!(out, r#"<path class="head" d="M{} {}l-3.5 6h7z"/>"#, top.x, top.y + CORNER + 4);
    }
    *out += "</g>\n";
}

fn label(id: usize, edge: &Edge, rect: Rect, trail: &Trail, out: &mut String) {
    if !edge.label.is_empty() {
        let pill = pill(Rect { y: rect.y + (rect.height - PILL) / 2, ..rect }, &escape(&clip(&edge.label)));
        let (class, taken, title) = (class(edge), taken(trail.has_edge(id)), escape(&edge.label));
        _ = writeln!(
            out,
            r#"<g class="label {class}{taken}" data-edge="{id}"><title>{title}</title>{pill}</g>"#
        );
    }
}

fn pill(Rect { x, y, width, .. }: Rect, text: &str) -> String {
    let (centre, baseline, radius) = (x + width / 2, y + 15, PILL / 2);
    format!(
        r##"<rect class="box" x="{x}" y="{y}" width="{width}" height="{PILL}" rx="{radius}"/><text class="word" fill="#444" x="{centre}" y="{baseline}">{text}</text>"##
    )
}

fn rounded(points: &[Point]) -> String {
    let length = |a: Point, b: Point| (a.x - b.x).abs() + (a.y - b.y).abs();
    let mut path = format!("M{} {}", points[0].x, points[0].y);
    for window in points.windows(3) {
        let (before, corner, after) = (window[0], window[1], window[2]);
        let radius = CORNER.min(length(before, corner) / 2).min(length(corner, after) / 2);
        let toward = |other: Point| {
            let (dx, dy) = ((other.x - corner.x).signum(), (other.y - corner.y).signum());
            format!("{} {}", corner.x + dx * radius, corner.y + dy * radius)
        };
        _ = write!(path, "L{}Q{} {} {}", toward(before), corner.x, corner.y, toward(after));
    }
    let end = points[points.len() - 1];
    format!("{path}L{} {}", end.x, end.y)
}

fn class(edge: &Edge) -> &'static str {
    match edge.kind {
        EdgeKind::Order | EdgeKind::Route => "route",
        EdgeKind::FallThrough => "fall-through",
        EdgeKind::Parallel => "parallel",
        EdgeKind::Timeout => "timeout",
    }
}

fn taken(is_taken: bool) -> &'static str {
    if is_taken { " taken" } else { "" }
}

fn escape(text: &str) -> String {
    printable(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
