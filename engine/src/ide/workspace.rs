use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::Change;
use super::file::{File, Memory};
use crate::check::{Policy, Report, as_graph, check_file};
use crate::diagnostic::{Edit, Span};
use crate::graph::Node;
use crate::preview::scenario::{graph_path, tests_path};
use crate::sources::{Source, Sources};
use crate::value::Str;

/// The disk, with an editor's buffers over it.
///
/// A clone is cheap, is not changed by later edits, and shares what has been worked out so far.
#[derive(Clone)]
pub struct Workspace {
    disk: Arc<dyn Sources + Send>,
    /// The folders that are searched for the users of a name.
    pub roots: Vec<PathBuf>,
    buffers: BTreeMap<PathBuf, Buffer>,
    /// By graph: the scenario to preview, or `None` for no fixtures at all.
    choices: BTreeMap<PathBuf, Option<Str>>,
}

#[derive(Clone)]
struct Buffer {
    source: Arc<Source>,
    memory: Arc<Mutex<Memory>>,
    /// Looking for it reads a whole folder, so that is done again only when the disk changes.
    parent: Arc<OnceLock<Option<PathBuf>>>,
    file: Arc<OnceLock<Option<Arc<File>>>>,
}

impl Workspace {
    pub fn new(disk: impl Sources + Send + 'static, roots: Vec<PathBuf>) -> Self {
        Self { disk: Arc::new(disk), roots, buffers: BTreeMap::new(), choices: BTreeMap::new() }
    }

    /// Opens or changes a buffer. Like each change, it gives the open files whose answers may now differ.
    pub fn edit(&mut self, path: &Path, text: impl Into<Arc<str>>) -> Vec<PathBuf> {
        let (memory, parent) = self.buffers.remove(path).map(|it| (it.memory, it.parent)).unwrap_or_default();
        // A test file is known as one only once its graph is.
        let tests = ["test.yaml", "test.yml"].map(|extension| path.with_extension(extension));
        let is_its_tests = |other: &Path| tests.iter().any(|it| it == other);
        let users =
            self.forget(|its_path, file| is_its_tests(its_path) || file.is_some_and(|file| file.uses(path)));
        let buffer = Buffer { source: Source::new(path, text), memory, parent, file: Arc::default() };
        self.buffers.insert(path.to_owned(), buffer);
        [path.to_owned()].into_iter().chain(users).collect()
    }

    pub fn close(&mut self, path: &Path) -> Vec<PathBuf> {
        self.buffers.remove(path);
        self.disk_changed()
    }

    pub fn disk_changed(&mut self) -> Vec<PathBuf> {
        self.buffers.values_mut().for_each(|buffer| (buffer.file, buffer.parent) = Default::default());
        self.buffers.keys().cloned().collect()
    }

    pub fn choose_scenario(&mut self, graph: &Path, scenario: Option<Str>) -> Vec<PathBuf> {
        self.choices.insert(graph.to_owned(), scenario);
        self.forget(|_, file| file.is_some_and(|file| file.graph.source.path == graph))
    }

    /// Drops the analyses that `is_stale` accepts, and those that are not finished.
    fn forget(&mut self, is_stale: impl Fn(&Path, Option<&File>) -> bool) -> Vec<PathBuf> {
        let buffers = self.buffers.iter_mut();
        let stale =
            buffers.filter(|(path, it)| it.file.get().is_none_or(|file| is_stale(path, file.as_deref())));
        let forget = |(path, buffer): (&PathBuf, &mut Buffer)| {
            buffer.file = Arc::default();
            path.clone()
        };
        stale.map(forget).collect()
    }

    /// The analysis of a graph, a test file or a fixture file; `None` for any other file.
    pub fn file(&self, path: &Path) -> Option<Arc<File>> {
        let Some(buffer) = self.buffers.get(path) else {
            return File::analyse(self, self.source(path)?, &Arc::default());
        };
        buffer.file.get_or_init(|| File::analyse(self, buffer.source.clone(), &buffer.memory)).clone()
    }

    /// What `check` says of a file that has no analysis: a test file may lack its graph.
    pub fn stray_findings(&self, path: &Path) -> Vec<Report> {
        let reports =
            graph_path(self, path).and_then(|_| check_file(self, path, false, &Policy::default()).ok());
        reports.unwrap_or_default()
    }

    /// The graph at `path`, or the one that the test or fixture file there is about.
    pub fn graph_file(&self, path: &Path) -> Option<Arc<File>> {
        let file = self.file(path)?;
        if file.is_graph() { Some(file) } else { self.file(&file.graph.source.path) }
    }

    /// The change that gives a file this text, creating the file if need be. What starts and ends both stays.
    pub fn change_to(&self, path: &Path, text: &str) -> Change {
        let existing = self.source(path);
        let (is_new, source) = (existing.is_none(), existing.unwrap_or_else(|| Source::new(path, "")));
        let same = |(old, new): (&str, &str)| (old == new).then_some(old.len());
        let lines = |text| str::split_inclusive(text, '\n');
        let head: usize = lines(&source.text).zip(lines(text)).map_while(same).sum();
        let tail: usize =
            lines(&source.text[head..]).rev().zip(lines(&text[head..]).rev()).map_while(same).sum();
        let edit = Edit {
            span: Span::new(head, source.text.len() - tail),
            text: text[head..text.len() - tail].to_owned(),
        };
        Change { source, is_new, edits: vec![edit] }
    }

    /// The graph nearby that shows all its fields to the open subgraph at `path`.
    pub(super) fn parent_of(&self, path: &Path) -> Option<&Path> {
        let find = || {
            let name = path.file_name()?.to_str()?;
            let shows_all = |node: &Node| {
                node.passes_whole_state() && node.child.as_ref().is_some_and(|it| it.source.path == path)
            };
            let is_parent = |other: &PathBuf| {
                let source = self.source(other).filter(|source| source.text.contains(name));
                source
                    .and_then(|it| as_graph(self, it, false))
                    .is_some_and(|graph| graph.nodes.iter().any(shows_all))
            };
            let nearby = path.ancestors().skip(1).take(2).flat_map(|folder| self.yaml_files_in(folder));
            nearby.filter(|other| other != path).find(is_parent)
        };
        self.buffers.get(path)?.parent.get_or_init(find).as_deref()
    }

    pub(super) fn choice(&self, graph: &Path) -> Option<Option<Str>> {
        self.choices.get(graph).cloned()
    }

    /// Every file in the roots or in a buffer, and those that belong with `near` wherever it is.
    pub(super) fn files(&self, near: Option<&File>) -> Vec<Arc<File>> {
        let mut paths: BTreeSet<_> =
            self.roots.iter().flat_map(|root| self.disk.yaml_files_under(root)).collect();
        paths.extend(self.buffers.keys().cloned());
        for graph in near.iter().flat_map(|file| file.graph.with_subgraphs()) {
            paths.extend([graph.source.path.clone(), tests_path(self, &graph.source.path)]);
            paths.extend(self.yaml_files_in(graph.source.folder()));
        }
        paths.iter().filter(|path| self.may_be_ours(path)).filter_map(|path| self.file(path)).collect()
    }

    /// A lock file can be large, and need not be parsed to be passed over.
    fn may_be_ours(&self, path: &Path) -> bool {
        let has_nodes = |text: Arc<str>| ["nodes", "steps"].iter().any(|key| text.contains(key));
        self.buffers.contains_key(path)
            || graph_path(self, path).is_some()
            || path.to_string_lossy().contains("fixture")
            || self.read(path).is_ok_and(has_nodes)
    }
}

impl Sources for Workspace {
    fn read(&self, path: &Path) -> io::Result<Arc<str>> {
        if let Some(buffer) = self.buffers.get(path) {
            return Ok(buffer.source.text.clone());
        }
        // An editor does not count the byte order mark of a file that it opens.
        let text = self.disk.read(path)?;
        Ok(text.strip_prefix('\u{feff}').map(Arc::from).unwrap_or(text))
    }

    fn list(&self, folder: &Path) -> Vec<PathBuf> {
        let unsaved = self.buffers.keys().filter(|path| path.parent() == Some(folder)).cloned();
        unsaved.chain(self.disk.list(folder)).collect::<BTreeSet<_>>().into_iter().collect()
    }

    fn working_dir(&self) -> &Path {
        self.disk.working_dir()
    }

    fn module_roots(&self, folder: &Path) -> Vec<PathBuf> {
        self.disk.module_roots(folder)
    }
}

/// Reads through to a workspace, and notes each path that was asked for, found or not.
pub(super) struct Tracker<'a> {
    workspace: &'a Workspace,
    asked: Mutex<BTreeSet<PathBuf>>,
}

impl<'a> Tracker<'a> {
    pub(super) fn new(workspace: &'a Workspace) -> Self {
        Self { workspace, asked: Mutex::default() }
    }

    pub(super) fn finish(self) -> BTreeSet<PathBuf> {
        self.asked.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Sources for Tracker<'_> {
    fn read(&self, path: &Path) -> io::Result<Arc<str>> {
        self.asked.lock().unwrap_or_else(PoisonError::into_inner).insert(path.to_owned());
        self.workspace.read(path)
    }

    fn list(&self, folder: &Path) -> Vec<PathBuf> {
        self.workspace.list(folder)
    }

    fn working_dir(&self) -> &Path {
        self.workspace.working_dir()
    }

    fn module_roots(&self, folder: &Path) -> Vec<PathBuf> {
        self.workspace.module_roots(folder)
    }
}
