//! `NAME.test.yaml`: scenarios to simulate, and properties that must hold on every path.

mod append;
mod draft;
mod read;
mod shape;
mod trial;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use append::append;
pub use draft::Draft;
pub use shape::shape;
pub use trial::{Mismatch, Trial};

use super::{Fixtures, Simulation};
use crate::diagnostic::{Diagnostic, Name, Span};
use crate::graph::Graph;
use crate::machine::Status;
use crate::rules::Reference;
use crate::shape::Setting;
use crate::sources::{Source, Sources, is_yaml};
use crate::syntax;
use crate::value::{FieldPath, Map};

/// A test file, read against its graph.
#[derive(Debug)]
pub struct Suite {
    pub source: Arc<Source>,
    /// The whole document as it was read.
    pub document: Setting,
    pub scenarios: Vec<Scenario>,
    pub always: Vec<Property>,
    /// Each place where the file names a node or a field of the graph itself.
    pub references: Vec<Reference>,
    pub problems: Vec<Diagnostic>,
    /// Parts of the file that are not YAML.
    pub damaged: Vec<Span>,
}

#[derive(Clone, Debug)]
pub struct Scenario {
    pub name: Name,
    pub span: Span,
    pub inputs: Map,
    pub fixtures: Fixtures,
    expect: Expectation,
}

#[derive(Clone, Debug, Default)]
struct Expectation {
    status: Option<(Status, Span)>,
    error: Option<Name>,
    path: Option<(Vec<Name>, Span)>,
    visits: Vec<Name>,
    avoids: Vec<Name>,
    /// As written, since `yes` and `7` are text where the state holds text.
    state: Vec<(FieldPath, syntax::Node)>,
}

/// An item of `always`.
#[derive(Clone, Debug)]
pub struct Property {
    pub span: Span,
    pub claim: Claim,
}

/// Nodes are named by path, as in `parent/child`.
#[derive(Clone, Debug)]
pub enum Claim {
    /// `node` has run by the time that `before` starts, or else by the time that the run is done.
    Visit { node: Name, before: Option<Name> },
    /// No run visits both.
    NeverBoth(Name, Name),
}

/// Where the tests of the graph at `graph` are, or else where they belong.
pub fn tests_path(sources: &dyn Sources, graph: &Path) -> PathBuf {
    let is_short = graph.extension().is_some_and(|it| it == "yml");
    let extensions = if is_short { ["test.yml", "test.yaml"] } else { ["test.yaml", "test.yml"] };
    let [usual, other] = extensions.map(|extension| graph.with_extension(extension));
    let is_other = exists(sources, &other)
        && !exists(sources, &usual)
        && graph_path(sources, &other).is_some_and(|its| its == graph);
    if is_other { other } else { usual }
}

/// The graph that the file at `tests` is about, if it is named as a test file.
pub fn graph_path(sources: &dyn Sources, tests: &Path) -> Option<PathBuf> {
    let (stem, extension) = tests.file_name()?.to_str()?.rsplit_once(".test.")?;
    let graphs = [extension, "yaml", "yml", "json"].map(|it| tests.with_file_name(format!("{stem}.{it}")));
    is_yaml(tests).then(|| graphs.iter().find(|graph| exists(sources, graph)).unwrap_or(&graphs[0]).clone())
}

fn exists(sources: &dyn Sources, path: &Path) -> bool {
    !sources.read(path).is_err_and(|error| error.kind() == io::ErrorKind::NotFound)
}

impl Suite {
    /// The test file beside `graph`, if it has one.
    pub fn load(sources: &dyn Sources, graph: &Graph) -> io::Result<Option<Self>> {
        let path = tests_path(sources, &graph.source.path);
        let text = match sources.read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            text => text?,
        };
        let document = syntax::parse(&text);
        Ok(Some(Self::read(graph, Source::new(path, text), &document)))
    }
}

impl Scenario {
    pub fn simulation(&self) -> Simulation {
        Simulation { inputs: self.inputs.clone(), fixtures: self.fixtures.clone(), ..Simulation::default() }
    }
}

impl std::fmt::Display for Claim {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Visit { node, before: Some(later) } => write!(f, "`{node}` always runs before `{later}`"),
            Self::Visit { node, before: None } => write!(f, "`{node}` always runs"),
            Self::NeverBoth(one, other) => write!(f, "`{one}` and `{other}` never both run"),
        }
    }
}

#[cfg(test)]
mod tests;
