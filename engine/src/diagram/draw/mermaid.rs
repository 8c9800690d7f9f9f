//! A Mermaid flowchart.

use std::fmt::Write;

use super::printable;
use crate::diagram::{Diagram, EdgeKind, Role, Trail};

pub(super) fn draw(diagram: &Diagram, trail: &Trail) -> String {
    let mut out = "graph TD\n".to_owned();
    vertices(diagram, 0, 1, &mut out);
    for edge in &diagram.edges {
        let arrow = match edge.kind {
            EdgeKind::Order | EdgeKind::Route => "-->",
            EdgeKind::FallThrough | EdgeKind::Timeout => "-.->",
            EdgeKind::Parallel => "==>",
        };
        let label =
            if edge.label.is_empty() { String::new() } else { format!("|\"{}\"|", escape(&edge.label)) };
        _ = writeln!(out, "    {} {arrow}{label} {}", id(diagram, edge.from), id(diagram, edge.to));
    }
    let visited = (0..diagram.vertices.len()).filter(|vertex| trail.has_vertex(*vertex));
    let visited: Vec<_> = visited.map(|vertex| id(diagram, vertex)).collect();
    if !visited.is_empty() {
        _ = writeln!(
            out,
            "    classDef taken stroke:#3b6cf6,stroke-width:3px\n    class {} taken",
            visited.join(",")
        );
    }
    let taken: Vec<_> =
        (0..diagram.edges.len()).filter(|it| trail.has_edge(*it)).map(|it| it.to_string()).collect();
    if !taken.is_empty() {
        _ = writeln!(out, "    linkStyle {} stroke:#3b6cf6,stroke-width:3px", taken.join(","));
    }
    out
}

fn vertices(diagram: &Diagram, level: usize, depth: usize, out: &mut String) {
    let indent = "    ".repeat(depth);
    for at in diagram.levels[level].vertices.clone() {
        let vertex = &diagram.vertices[at];
        let (id, name, caption) =
            (id(diagram, at), escape(&vertex.name), escape(vertex.caption().unwrap_or("")));
        _ = match (vertex.role, vertex.inner) {
            (_, Some(inner)) => {
                _ = writeln!(out, "{indent}subgraph {id} [\"{name}\"]");
                vertices(diagram, inner, depth + 1, out);
                writeln!(out, "{indent}end")
            }
            (Role::Node(_) | Role::Missing(_), _) => {
                writeln!(out, "{indent}{id}[\"{name}<br/><i>{caption}</i>\"]")
            }
            (Role::Fork | Role::Anywhere, _) => writeln!(out, "{indent}{id}{{{{\"{name}\"}}}}"),
            (Role::Start | Role::End, _) => writeln!(out, "{indent}{id}([\"{name}\"])"),
        };
    }
}

/// A node's own name where Mermaid can take it for nothing else.
fn id(diagram: &Diagram, at: usize) -> String {
    const KEYWORDS: [&str; 14] = [
        "call",
        "class",
        "click",
        "default",
        "direction",
        "end",
        "flowchart",
        "graph",
        "href",
        "interpolate",
        "style",
        "subgraph",
        "o",
        "x",
    ];
    let (path, graph) = (diagram.vertices[at].path.as_str(), diagram.levels[0].graph);
    let is_plain = path.starts_with(|c: char| c.is_ascii_lowercase())
        && path.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_')
        && !KEYWORDS.contains(&path);
    if is_plain && graph.node_id(path).is_some_and(|node| node + 1 == at) {
        path.to_owned()
    } else {
        format!("N{at}")
    }
}

fn escape(text: &str) -> String {
    let escape = |c: char| if "\"#%&<>`$\\".contains(c) { format!("#{};", c as u32) } else { c.into() };
    printable(text).chars().map(escape).collect()
}
