//! Follows a graph to its subgraphs, reading each file once.

use std::io::ErrorKind;
use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::python::Resolver;
use super::{agentloom, authoring, guess, ir};
use crate::catalog::{Family, Kind, kinds};
use crate::diagnostic::{Code, Diagnostic, Name, Severity, Span, closest};
use crate::graph::{Dialect, Graph, Node};
use crate::sources::{Source, Sources, resolve};
use crate::syntax::{self, Document};
use crate::value::Str;
use crate::{limits, shape};

pub(super) struct Loader<'a> {
    pub(super) sources: &'a dyn Sources,
    /// The files being loaded, outermost first.
    open: Vec<PathBuf>,
    /// How many graphs are being loaded, inline ones too.
    depth: usize,
    /// The greatest depth at which a graph lies, within the file that is being loaded.
    deepest: usize,
    /// Each with the number of levels that it makes up.
    loaded: FxHashMap<PathBuf, (Arc<Graph>, usize)>,
    /// By the folder of the graph that names them.
    classes: FxHashMap<PathBuf, Resolver<'a>>,
}

impl<'a> Loader<'a> {
    pub(super) fn new(sources: &'a dyn Sources) -> Self {
        Self {
            sources,
            open: Vec::new(),
            depth: 0,
            deepest: 0,
            loaded: FxHashMap::default(),
            classes: FxHashMap::default(),
        }
    }

    pub(super) fn file(&mut self, source: Arc<Source>, document: &Document, dialect: Dialect) -> Arc<Graph> {
        self.open.push(source.path.clone());
        let mut graph = self.graph(source, &document.root, dialect, &document.damaged);
        self.open.pop();
        graph.problems.splice(0..0, document.problems.iter().cloned());
        Arc::new(graph)
    }

    fn graph(
        &mut self,
        source: Arc<Source>,
        root: &syntax::Node,
        dialect: Dialect,
        damaged: &[Span],
    ) -> Graph {
        let mut problems = Vec::new();
        let document = shape::read(root, super::shape(dialect), "the graph", &mut problems);
        let stem =
            || Name::new(source.path.file_stem().unwrap_or_default().to_string_lossy(), Default::default());
        let name = document.get("id").name().or_else(|| document.get("name").name()).unwrap_or_else(stem);
        let mut graph = Graph::new(source, dialect, name, document.clone());
        (graph.problems, graph.damaged) = (problems, damaged.to_vec());
        self.depth += 1;
        let graph = match dialect {
            Dialect::Authoring => authoring::lower(graph, &document, self),
            Dialect::Ir => ir::lower(graph, &document, self),
            Dialect::AgentLoom => agentloom::lower(graph, &document, self),
        };
        self.depth -= 1;
        graph
    }

    /// Gives `node` the graph in the file that `spec` names, or a fault.
    pub(super) fn attach_file(&mut self, parent: &mut Graph, node: &mut Node, spec: &Name) {
        let child = self.child(parent, spec);
        attach(parent, node, child);
    }

    /// Gives `node` the workflow that is written inside it.
    pub(super) fn attach_inline(&mut self, parent: &mut Graph, node: &mut Node, root: &syntax::Node) {
        let child = self
            .make_room(&node.id, 1)
            .map(|()| Arc::new(self.graph(parent.source.clone(), root, Dialect::AgentLoom, &parent.damaged)));
        attach(parent, node, child);
    }

    /// Admits `levels` of subgraphs below the graph that is being loaded.
    fn make_room(&mut self, name: &Name, levels: usize) -> Result<(), Box<Diagnostic>> {
        let depth = self.depth + levels;
        if depth > 1 + limits::SUBGRAPH_DEPTH {
            let message = format!("subgraphs are nested more than {} levels deep", limits::SUBGRAPH_DEPTH);
            return Err(Diagnostic::new(Code::TooLarge, name.span, message).into());
        }
        self.deepest = self.deepest.max(depth);
        Ok(())
    }

    fn child(&mut self, parent: &Graph, spec: &Name) -> Result<Arc<Graph>, Box<Diagnostic>> {
        for path in &self.places(parent, spec) {
            if let Some(start) = self.open.iter().position(|open| open == path) {
                let files = self.open[start..]
                    .iter()
                    .chain([path])
                    .map(|file| file.file_name().unwrap_or_default().to_string_lossy());
                let message =
                    format!("this graph includes itself: {}", files.collect::<Vec<_>>().join(" → "));
                return Err(Diagnostic::new(Code::IncludeCycle, spec.span, message).into());
            }
            if let Some((graph, levels)) = self.loaded.get(path).cloned() {
                return self.make_room(spec, levels).map(|()| graph);
            }
            let text = match self.sources.read(path) {
                Ok(text) => text,
                Err(error) if error.kind() == ErrorKind::NotFound => continue,
                Err(error) => {
                    let code = if error.kind() == ErrorKind::FileTooLarge {
                        Code::TooLarge
                    } else {
                        Code::UnknownFile
                    };
                    return Err(
                        Diagnostic::new(code, spec.span, format!("cannot read `{spec}`: {error}")).into()
                    );
                }
            };
            self.make_room(spec, 1)?;
            return Ok(self.first_load(Source::new(path, text)));
        }
        Err(self.no_such_file(parent, spec).into())
    }

    fn first_load(&mut self, source: Arc<Source>) -> Arc<Graph> {
        let (document, path) = (syntax::parse(&source.text), source.path.clone());
        let outer = std::mem::replace(&mut self.deepest, self.depth + 1);
        let graph = self.file(source, &document, guess(&document.root));
        self.loaded.insert(path, (graph.clone(), self.deepest - self.depth));
        self.deepest = self.deepest.max(outer);
        graph
    }

    /// The problem, if the file that `spec` names is not there. The file is not read.
    pub(super) fn absence_of(&self, parent: &Graph, spec: &Name) -> Option<Diagnostic> {
        let exists =
            |path: &PathBuf| path.parent().is_some_and(|folder| self.sources.list(folder).contains(path));
        (!self.places(parent, spec).iter().any(exists)).then(|| self.no_such_file(parent, spec))
    }

    /// The problem, if `module:Class` is a slip for a class that its module has.
    pub(super) fn slip_in_class(
        &mut self,
        parent: &Graph,
        code: Code,
        reference: &Name,
    ) -> Option<Diagnostic> {
        let (sources, folder) = (self.sources, parent.source.folder());
        let classes = self.classes.entry(folder.to_owned()).or_insert_with(|| Resolver::new(sources, folder));
        let (module, class) = reference.split_once(':')?;
        let near = classes.intended_class(module, class)?;
        let problem = Diagnostic::new(code, reference.span, format!("`{module}` has no class `{class}`"));
        // Python can make names in ways that reading it does not show.
        Some(problem.with_severity(Severity::Warning).suggest(&format!("{module}:{near}")))
    }

    fn places(&self, parent: &Graph, spec: &Name) -> [PathBuf; 2] {
        [parent.source.folder(), self.sources.working_dir()].map(|base| resolve(base, spec.as_str()))
    }

    fn no_such_file(&self, parent: &Graph, spec: &Name) -> Diagnostic {
        let problem = Diagnostic::new(Code::UnknownFile, spec.span, format!("there is no file `{spec}`"));
        let (folder, name) = spec.split_at(spec.rfind('/').map_or(0, |slash| slash + 1));
        let beside = self.sources.list(&resolve(parent.source.folder(), folder));
        let others = beside
            .iter()
            .filter(|path| **path != parent.source.path)
            .filter_map(|path| path.file_name()?.to_str());
        match closest(name, others) {
            Some(near) => problem.suggest(&format!("{folder}{near}")),
            None => problem
                .with_help("the path is taken from this file's folder, then from the working directory"),
        }
    }
}

fn attach(parent: &mut Graph, node: &mut Node, child: Result<Arc<Graph>, Box<Diagnostic>>) {
    match child {
        Ok(child) => node.child = Some(child),
        Err(problem) => {
            node.ports.is_opaque = true;
            reject(parent, &mut node.fault, *problem);
        }
    }
}

/// Reports a problem, and makes it the fault of the node or rule that it is in.
pub(super) fn reject(graph: &mut Graph, fault: &mut Option<Str>, problem: Diagnostic) {
    fault.get_or_insert_with(|| problem.message.as_str().into());
    graph.problems.push(problem);
}

/// The variants of a node: one for each kind, with the keys that `record` makes of its config.
pub(super) fn kind_variants(family: Family, record: impl Fn(&Kind) -> shape::Record) -> Vec<shape::Variant> {
    let kinds = kinds(family).iter();
    kinds.map(|kind| shape::Variant { name: kind.name, doc: kind.doc, record: record(kind) }).collect()
}
