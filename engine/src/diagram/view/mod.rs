//! All that the preview page shows, as plain data. `cli/page/types.d.ts` describes its JSON.

mod choices;
mod dials;
mod run;

use std::path::PathBuf;

use rustc_hash::FxHashMap;
use serde::Serialize;

pub use choices::{Choices, save_scenario};

use super::{Diagram, Edge, Format, Role, Trail, Vertex};
use crate::check::{Policy, Report, check};
use crate::diagnostic::{Code, Diagnostic, Severity, Span};
use crate::graph::Graph;
use crate::preview::scenario::Suite;
use crate::sources::{Position, Source, Sources};
use crate::value::Str;

#[derive(Default, Serialize)]
pub struct View {
    name: Str,
    /// `None` while the text is broken, when the page keeps the picture that it has.
    picture: Option<Picture>,
    /// Why there is no picture, or no run.
    notice: Option<String>,
    findings: Vec<Finding>,
    scenarios: Vec<Str>,
    inputs: Vec<dials::Input>,
    run: Option<run::Run>,
}

/// The SVG's `data-vertex` and `data-edge` are places in these lists.
#[derive(Serialize)]
struct Picture {
    svg: String,
    vertices: Vec<VertexView>,
    edges: Vec<EdgeView>,
}

#[derive(Serialize)]
struct VertexView {
    /// Empty unless it is a node.
    path: Str,
    place: Option<Place>,
    has_subgraph: bool,
}

#[derive(Serialize)]
struct EdgeView {
    from: usize,
    /// Those of its rules.
    places: Vec<Place>,
    case: Option<(Str, Str)>,
}

#[derive(Serialize)]
struct Finding {
    code: Code,
    severity: Severity,
    message: String,
    place: Place,
    vertex: Option<usize>,
}

#[derive(Serialize)]
struct Place {
    file: String,
    start: Position,
    end: Position,
}

/// Checks, draws and simulates `graph`. The test file and the settings are read from `sources`.
pub fn view(graph: &Graph, sources: &dyn Sources, choices: &Choices) -> View {
    let mut view = View { name: graph.name.text.clone(), ..View::default() };
    let suite = Suite::load(sources, graph).ok().flatten();
    view.scenarios = suite.iter().flat_map(|it| &it.scenarios).map(|it| it.name.text.clone()).collect();
    let reports = check(graph, &Policy::find(sources, graph.source.folder()).unwrap_or_default());
    if let Some(problem) = graph.fatal_problem().filter(|problem| problem.code != Code::DependencyCycle) {
        let line = graph.source.position(problem.span.start).line;
        view.notice = Some(format!("line {line}: {}", problem.sentence()));
        view.findings = findings(&reports, |_, _| None);
        return view;
    }
    let diagram = Diagram::new(graph, |path| choices.folded.iter().any(|folded| folded == path));
    let owners = Owners::new(&diagram);
    view.findings = findings(&reports, |source, span| owners.find(source, span));
    view.inputs = dials::inputs(graph, choices, suite.as_ref());
    match run::Run::new(&diagram, choices, suite.as_ref()) {
        Ok(run) => view.run = Some(run),
        Err(why) => view.notice = Some(why),
    }
    match diagram.draw(Format::Svg, &Trail::default()) {
        Ok(svg) => view.picture = Some(Picture::new(&diagram, svg)),
        Err(why) => view.notice = Some(why.to_string()),
    }
    view
}

fn findings(reports: &[Report], vertex: impl Fn(&Source, Span) -> Option<usize>) -> Vec<Finding> {
    let finding = |source: &Source, diagnostic: &Diagnostic| Finding {
        code: diagnostic.code,
        severity: diagnostic.severity,
        message: diagnostic.sentence(),
        place: Place::new(source, diagnostic.span),
        vertex: vertex(source, diagnostic.span),
    };
    reports
        .iter()
        .flat_map(|report| report.diagnostics.iter().map(|it| finding(&report.source, it)))
        .collect()
}

impl Picture {
    fn new(diagram: &Diagram, svg: String) -> Self {
        let graph = |vertex: &Vertex| diagram.levels[vertex.level].graph;
        let vertex = |vertex: &Vertex| VertexView {
            path: vertex.path.clone(),
            place: match vertex.role {
                Role::Node(node) => Some(Place::new(&graph(vertex).source, node.span)),
                Role::Missing(span) => Some(Place::new(&graph(vertex).source, span)),
                _ => None,
            },
            has_subgraph: vertex.node().is_some_and(|node| node.child.is_some()),
        };
        let edge = |edge: &Edge| {
            let graph = graph(&diagram.vertices[edge.from]);
            let places = edge.rules.iter().map(|rule| Place::new(&graph.source, graph.rules[*rule].span));
            EdgeView { from: edge.from, places: places.collect(), case: edge.case.clone() }
        };
        let (vertices, edges) = (diagram.vertices.iter().map(vertex), diagram.edges.iter().map(edge));
        Self { svg, vertices: vertices.collect(), edges: edges.collect() }
    }
}

impl Place {
    fn new(source: &Source, span: Span) -> Self {
        let file = source.path.to_string_lossy().into_owned();
        Self { file, start: source.position(span.start), end: source.position(span.end) }
    }
}

/// For each file, the spans of nodes and rules in order, with the vertex that a finding there sits on.
struct Owners<'a>(FxHashMap<&'a PathBuf, Vec<(Span, usize)>>);

impl<'a> Owners<'a> {
    fn new(diagram: &'a Diagram) -> Self {
        let mut files = FxHashMap::<_, Vec<_>>::default();
        for level in &diagram.levels {
            let Graph { source, nodes, rules, .. } = level.graph;
            let spans = files.entry(&source.path).or_default();
            let vertex = |node: usize| level.vertices.start + 1 + node;
            spans.extend(nodes.iter().enumerate().map(|(id, node)| (node.span, vertex(id))));
            for rule in rules {
                let anchor = rule.when.anchors().unwrap_or_default().into_iter().next();
                if let Some((name, node)) = anchor.and_then(|it| Some((it.span, level.graph.node_id(&it)?))) {
                    spans.extend([(rule.span, vertex(node)), (name, vertex(node))]);
                }
            }
        }
        files.values_mut().for_each(|spans| spans.sort_by_key(|(span, _)| span.start));
        Self(files)
    }

    fn find(&self, source: &Source, span: Span) -> Option<usize> {
        let spans = self.0.get(&source.path)?;
        let earlier = &spans[..spans.partition_point(|(owner, _)| owner.start <= span.start)];
        earlier.iter().rev().find(|(owner, _)| owner.touches(span.start)).map(|(_, vertex)| *vertex)
    }
}

#[cfg(test)]
mod tests;
