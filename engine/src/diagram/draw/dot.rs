//! A Graphviz digraph.

use std::fmt::Write;

use super::printable;
use crate::diagram::{Diagram, EdgeKind, Role, Trail};

const TAKEN: &str = ", color=\"#3b6cf6\", penwidth=2";

pub(super) fn draw(diagram: &Diagram, trail: &Trail) -> String {
    let mut out = format!("digraph \"{}\" {{\n", escape(&diagram.levels[0].graph.name));
    out += "    compound=true\n    graph [fontname=Helvetica, style=rounded]\n";
    out += "    node [fontname=Helvetica, shape=box, style=rounded]\n    edge [fontname=Helvetica, fontsize=11]\n";
    vertices(diagram, trail, 0, 1, &mut out);
    for (id, edge) in diagram.edges.iter().enumerate() {
        let mut attributes = format!("label=\"{}\"", escape(&edge.label));
        attributes += match edge.kind {
            EdgeKind::Order | EdgeKind::Route => "",
            EdgeKind::FallThrough => ", style=dashed",
            EdgeKind::Timeout => ", style=dotted",
            EdgeKind::Parallel => ", style=bold",
        };
        attributes += if trail.has_edge(id) { TAKEN } else { "" };
        // An edge cannot end at a cluster, so it ends at the start inside it and is cut at the frame.
        let [from, to] = [("ltail", edge.from), ("lhead", edge.to)].map(|(key, end)| {
            let Some(inner) = diagram.vertices[end].inner else { return end };
            _ = write!(attributes, ", {key}=cluster_{end}");
            diagram.levels[inner].vertices.start
        });
        _ = writeln!(out, "    n{from} -> n{to} [{attributes}]");
    }
    out + "}\n"
}

fn vertices(diagram: &Diagram, trail: &Trail, level: usize, depth: usize, out: &mut String) {
    let indent = "    ".repeat(depth);
    for id in diagram.levels[level].vertices.clone() {
        let vertex = &diagram.vertices[id];
        let label = [Some(vertex.name.as_str()), vertex.caption()].into_iter().flatten().map(escape);
        let label = label.collect::<Vec<_>>().join("\\n");
        if let Some(inner) = vertex.inner {
            _ = writeln!(out, "{indent}subgraph cluster_{id} {{\n{indent}    label=\"{label}\"");
            vertices(diagram, trail, inner, depth + 1, out);
            _ = writeln!(out, "{indent}}}");
            continue;
        }
        let shape = match vertex.role {
            Role::Node(_) => "",
            Role::Missing(_) => ", style=\"rounded,dashed\"",
            Role::Start | Role::End => ", shape=oval",
            Role::Fork | Role::Anywhere => ", shape=hexagon, style=solid",
        };
        let taken = if trail.has_vertex(id) { TAKEN } else { "" };
        _ = writeln!(out, "{indent}n{id} [label=\"{label}\"{shape}{taken}]");
    }
}

fn escape(text: &str) -> String {
    printable(text).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}
