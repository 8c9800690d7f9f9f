//! The graphs that callers may run.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};
use starpath_engine::catalog::{Effect, KindId, Reach, builtin_tool};
use starpath_engine::diagnostic::{Name, closest, listing};
use starpath_engine::formats::detect;
use starpath_engine::graph::{Graph, Initial, Node, Openness};
use starpath_engine::runtime::{Program, shown_defaults};
use starpath_engine::syntax;
use starpath_engine::value::{Str, Value};

use crate::args;
use crate::output;

#[derive(Default)]
pub(crate) struct Graphs(Vec<Program>);

/// What a caller needs to know to start a graph.
#[derive(Serialize, Deserialize)]
pub(crate) struct Description {
    pub(crate) graph_id: String,
    pub(crate) graph_hash: String,
    pub(crate) path: PathBuf,
    pub(crate) nodes: usize,
    pub(crate) inputs: Vec<Input>,
    /// Whether it takes inputs other than these.
    pub(crate) open: bool,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Input {
    pub(crate) name: Str,
    #[serde(rename = "type")]
    pub(crate) ty: String,
    pub(crate) required: bool,
    pub(crate) default: Value,
}

impl Graphs {
    pub(crate) fn load(paths: &[PathBuf]) -> Result<Self> {
        let mut graphs: Vec<Program> = Vec::new();
        for program in load(paths)? {
            let (new, path) = (&program.graph, |graph: &Graph| output::relative(&graph.source.path));
            match graphs.iter().map(|it| &it.graph).find(|old| old.name.text == new.name.text) {
                None => graphs.push(program),
                Some(old) => bail!("{} and {} are both named `{}`", path(old), path(new), new.name.text),
            }
        }
        ensure!(paths.is_empty() || !graphs.is_empty(), "there is no graph under {}", paths[0].display());
        Ok(Self(graphs))
    }

    pub(crate) fn all(&self) -> &[Program] {
        &self.0
    }

    pub(super) fn find(&self, id: &str) -> Result<&Program, String> {
        find(&self.0, id, |Program { graph, .. }| (&graph.name.text, &graph.source.path))
    }
}

impl Description {
    pub(crate) fn of(graph: &Graph) -> Self {
        let state = &graph.state;
        let shown = shown_defaults(graph);
        let inputs = state.fields.iter().map(|(name, field)| Input {
            name: name.clone(),
            ty: field.ty.to_string(),
            required: field.initial == Initial::Required,
            default: shown.get(name).cloned().into(),
        });
        Self {
            graph_id: graph.name.to_string(),
            graph_hash: graph.hash(),
            path: output::relative(&graph.source.path).into(),
            nodes: graph.nodes.len(),
            inputs: inputs.collect(),
            open: state.openness != Openness::Closed,
        }
    }

    pub(crate) fn find<'a>(graphs: &'a [Self], id: &str) -> Result<&'a Self, String> {
        find(graphs, id, |graph| (&graph.graph_id, &graph.path))
    }
}

/// The files among `paths`, and the graphs in the folders among them.
pub(crate) fn load(paths: &[PathBuf]) -> Result<Vec<Program>> {
    let is_graph = |path: &Path| {
        std::fs::read_to_string(path).is_ok_and(|text| detect(&syntax::parse(&text).root).is_some())
    };
    let files = args::yaml_files(&std::env::current_dir()?, paths)?.into_iter();
    files.filter(|(path, is_named)| *is_named || is_graph(path)).map(|(path, _)| args::load(&path)).collect()
}

/// The graph with this id, or else the only one whose file is named so. `names` gives a graph's id and file.
fn find<'a, T>(graphs: &'a [T], id: &str, names: fn(&T) -> (&str, &Path)) -> Result<&'a T, String> {
    let bare = |id: &str| id.strip_prefix("graph:").unwrap_or(id).to_owned();
    let is_near = |(name, path): (&str, &Path)| {
        bare(name) == bare(id)
            || path.file_stem() == Some(id.as_ref())
            || (!id.is_empty() && path.ends_with(id.trim_start_matches("./")))
    };
    if let Some(graph) = graphs.iter().find(|graph| names(graph).0 == id) {
        return Ok(graph);
    }
    if let [graph] = graphs.iter().filter(|graph| is_near(names(graph))).collect::<Vec<_>>()[..] {
        return Ok(graph);
    }
    let ids = graphs.iter().map(|graph| names(graph).0);
    Err(match closest(id, ids.clone()) {
        Some(near) => format!("there is no graph `{id}`; did you mean `{near}`?"),
        None if graphs.is_empty() => format!("there is no graph `{id}`, nor any other"),
        None => format!("there is no graph `{id}`; try {}", listing(ids, "or")),
    })
}

/// The first node that may change something outside its run.
pub(crate) fn side_effect(graph: &Graph) -> Option<&Node> {
    let changes = |tool: &Name| builtin_tool(tool).is_none_or(|tool| tool.reach > Reach::Reads);
    graph.with_subgraphs().into_iter().flat_map(|graph| &graph.nodes).find(|node| {
        node.kind.effect == Effect::Python
            || node.kind.id == KindId::Code
            || node.ports.tools.iter().any(changes)
    })
}
