use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, OnceLock, PoisonError};

use super::names::{self, Mention};
use super::workspace::Tracker;
use super::{Location, Preview, Workspace, fixture_files};
use crate::catalog::Toolbox;
use crate::check::{self, Policy, Report};
use crate::diagnostic::{Code, Diagnostic, Span};
use crate::formats;
use crate::graph::{Dialect, Graph};
use crate::preview::scenario::{self, Scenario, Suite};
use crate::shape::Shape;
use crate::sources::{Source, Sources};
use crate::syntax::{self, Document};
use crate::value::Str;

/// One version of a graph, a test file or a fixture file. What is slow is worked out when first asked for.
pub struct File {
    pub source: Arc<Source>,
    /// The graph that it holds, or that it is about.
    pub graph: Arc<Graph>,
    /// The graph that runs this one on its own state. As in `check`, a subgraph is judged there.
    pub(super) parent: Option<Arc<Graph>>,
    pub(super) syntax: Document,
    pub(super) content: Content,
    /// The text of the graph's test file, if it has one.
    tests: Option<Arc<Source>>,
    choice: Option<Option<Str>>,
    policy: Result<Policy, String>,
    used: BTreeSet<PathBuf>,
    memory: Arc<Mutex<Memory>>,
    suite: OnceLock<Option<Suite>>,
    findings: OnceLock<Vec<Report>>,
    mentions: OnceLock<Vec<Mention>>,
    preview: OnceLock<Result<Preview, String>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Content {
    Graph,
    Tests,
    Fixtures,
}

/// What a buffer keeps from one version to the next.
#[derive(Default)]
pub(super) struct Memory {
    pieces: syntax::Cache,
    dialect: Option<Dialect>,
}

impl File {
    pub(super) fn analyse(
        workspace: &Workspace,
        source: Arc<Source>,
        memory: &Arc<Mutex<Memory>>,
    ) -> Option<Arc<Self>> {
        if source.path.extension().is_some_and(|it| ["py", "toml", "clp"].iter().any(|other| it == *other)) {
            return None;
        }
        let sources = Tracker::new(workspace);
        let (syntax, dialect) = lock(memory).read(&source.text);
        let (content, graph) = match (dialect, scenario::graph_path(&sources, &source.path)) {
            (Some(dialect), _) => {
                (Content::Graph, formats::lower(&sources, source.clone(), &syntax, dialect))
            }
            (None, Some(path)) => (Content::Tests, check::as_graph(&sources, sources.source(&path)?, true)?),
            (None, None) => {
                (Content::Fixtures, fixture_files::graph_of(&sources, &source.path, &syntax.root)?)
            }
        };
        Some(Arc::new(Self {
            tests: sources.source(&scenario::tests_path(&sources, &graph.source.path)),
            parent: workspace.parent_of(&source.path).and_then(|path| formats::load(&sources, path).ok()),
            choice: workspace.choice(&graph.source.path),
            policy: Policy::find(&sources, source.folder()),
            used: sources.finish(),
            memory: memory.clone(),
            source,
            graph,
            syntax,
            content,
            suite: OnceLock::new(),
            findings: OnceLock::new(),
            mentions: OnceLock::new(),
            preview: OnceLock::new(),
        }))
    }

    pub fn is_graph(&self) -> bool {
        self.content == Content::Graph
    }

    pub(super) fn toolbox(&self) -> &Toolbox {
        static BUILT_IN: LazyLock<Toolbox> = LazyLock::new(Toolbox::default);
        self.policy.as_ref().map_or(&BUILT_IN, |policy| &policy.toolbox)
    }

    pub(super) fn uses(&self, path: &Path) -> bool {
        self.used.contains(path)
    }

    pub(super) fn shape(&self) -> &'static Shape {
        match self.content {
            Content::Graph => formats::shape(self.graph.dialect),
            Content::Tests => scenario::shape(),
            Content::Fixtures => fixture_files::shape(),
        }
    }

    pub(super) fn at(&self, span: Span) -> Location {
        Location { source: self.source.clone(), span }
    }

    /// Parses text that is nearly this file's.
    pub(super) fn parse_variant(&self, text: &str) -> Document {
        syntax::reparse(text, &mut lock(&self.memory).pieces)
    }

    /// The findings that are quick enough for every keystroke: this file's, then those of its subgraphs.
    pub fn quick_findings(&self) -> Vec<Report> {
        self.check(check::check_text)
    }

    /// All that `starpath check` finds. It explores every path, so it can be slow.
    pub fn findings(&self) -> &[Report] {
        self.findings.get_or_init(|| self.check(check::check))
    }

    fn check(&self, check_graph: fn(&Graph, &Policy) -> Vec<Report>) -> Vec<Report> {
        let policy = self.policy.clone().unwrap_or_default();
        let mut reports = match (self.content, self.suite_if_own()) {
            (Content::Graph, _) => {
                let mut reports = check_graph(&self.graph, &policy);
                let mut in_parent = self.parent.iter().flat_map(|parent| check_graph(parent, &policy));
                if let Some(own) = in_parent.find(|report| report.source.path == self.source.path) {
                    reports[0] = own;
                }
                reports
            }
            (_, Some(suite)) => vec![check::check_suite(suite, &policy)],
            (_, None) => vec![fixture_files::check(self)],
        };
        if let Err(why) = &self.policy {
            let problem = Diagnostic::new(
                Code::InvalidValue,
                Span::default(),
                format!("the settings are not used: {why}"),
            );
            reports[0].diagnostics.insert(0, problem);
        }
        reports
    }

    /// The graph's test file.
    pub fn suite(&self) -> Option<&Suite> {
        let read =
            |source: &Arc<Source>| Suite::read(&self.graph, source.clone(), &syntax::parse(&source.text));
        self.suite.get_or_init(|| self.tests.as_ref().map(read)).as_ref()
    }

    /// The graph's test file, if this is it.
    pub(super) fn suite_if_own(&self) -> Option<&Suite> {
        (self.content == Content::Tests).then(|| self.suite()).flatten()
    }

    pub fn scenarios(&self) -> &[Scenario] {
        self.suite().map_or(&[], |suite| &suite.scenarios)
    }

    pub fn scenario(&self, name: &str) -> Result<&Scenario, String> {
        let found = self.scenarios().iter().find(|scenario| scenario.name.text == name);
        found.ok_or_else(|| format!("there is no scenario `{name}`"))
    }

    /// The scenario to preview: the one that the user chose while it lasts, or else the first.
    pub fn chosen_scenario(&self) -> Option<&Scenario> {
        match &self.choice {
            Some(None) => None,
            Some(Some(name)) if let Ok(scenario) = self.scenario(name) => Some(scenario),
            _ => self.scenarios().first(),
        }
    }

    /// The graph's run in the chosen scenario.
    pub fn preview(&self) -> Result<&Preview, &str> {
        self.preview
            .get_or_init(|| Preview::of(&self.graph, self.chosen_scenario()))
            .as_ref()
            .map_err(String::as_str)
    }

    /// Every name in this file, in the order of the text.
    pub(super) fn mentions(&self) -> &[Mention] {
        self.mentions.get_or_init(|| names::collect(self))
    }
}

impl Memory {
    /// Parses the text, and tells which format it is in if it is a graph.
    fn read(&mut self, text: &str) -> (Document, Option<Dialect>) {
        let document = syntax::reparse(text, &mut self.pieces);
        // A graph stays one until the text is plainly something else.
        let still_fits =
            |dialect: &Dialect| !document.damaged.is_empty() || formats::resembles(&document.root, *dialect);
        self.dialect = formats::detect(&document.root).or(self.dialect.filter(still_fits));
        (document, self.dialect)
    }
}

/// A panic leaves the cache with fewer pieces at worst.
fn lock(memory: &Mutex<Memory>) -> MutexGuard<'_, Memory> {
    memory.lock().unwrap_or_else(PoisonError::into_inner)
}
