//! Answers about where a session is: frames, variables and sources.

use std::sync::Arc;

use serde_json::{Value as Json, json};
use starpath_engine::debug::{Breakpoints, Frame, Motion, Rest, Session, Variable};
use starpath_engine::graph::Graph;
use starpath_engine::sources::{Disk, Source, Sources};

use super::adapter::Reply;
use super::requests::{self, Evaluate, Scopes, Variables};

/// The numbers that the client gives to the first line and the first column.
#[derive(Clone, Copy)]
pub(super) struct Origin {
    pub(super) line: usize,
    pub(super) column: usize,
}

/// References are places in its lists, counted from 1, since 0 means none.
pub(super) struct Inspector {
    pub(super) session: Session,
    disk: Disk,
    /// What the client may open, until the session moves.
    groups: Vec<Vec<Variable>>,
    /// The graphs whose files are no longer as they were.
    outdated: Vec<Arc<Graph>>,
}

impl Origin {
    /// A line, and a column in UTF-16 units.
    pub(super) fn locate(self, source: &Source, offset: u32) -> (usize, usize) {
        let position = source.position(offset);
        let before = source.text[..offset as usize].chars().rev().take(position.column - 1);
        (position.line - 1 + self.line, before.map(char::len_utf16).sum::<usize>() + self.column)
    }
}

impl Inspector {
    pub(super) fn new(session: Session, disk: Disk) -> Self {
        Self { session, disk, groups: Vec::new(), outdated: Vec::new() }
    }

    pub(super) fn go(&mut self, motion: Motion, breakpoints: &Breakpoints) -> Rest {
        self.groups.clear();
        self.session.go(motion, breakpoints)
    }

    pub(super) fn stack_trace(&mut self, origin: Origin) -> Json {
        let frames = self.session.frames().into_iter().map(|Frame { id, name, graph, span }| {
            let (line, column) = origin.locate(&graph.source, span.start);
            json!({"id": id, "name": name, "source": self.describe(graph), "line": line, "column": column})
        });
        json!({"stackFrames": frames.collect::<Json>()})
    }

    pub(super) fn scopes(&mut self, Scopes { frame_id }: Scopes) -> Json {
        let scopes = self.session.scopes(frame_id).into_iter().map(|(name, variables)| {
            json!({"name": name, "variablesReference": self.refer_to(variables), "expensive": false})
        });
        json!({"scopes": scopes.collect::<Json>()})
    }

    pub(super) fn variables(&mut self, Variables { variables_reference }: Variables) -> Reply {
        let group = referred(&self.groups, variables_reference)?.clone();
        let variables = group
            .iter()
            .map(|it| json!({"name": it.name, "value": it.text, "variablesReference": self.open(it)}));
        Ok(json!({"variables": variables.collect::<Json>()}))
    }

    pub(super) fn evaluate(&mut self, Evaluate { expression, frame_id }: Evaluate) -> Reply {
        let value = self.session.evaluate(frame_id, &expression)?;
        Ok(json!({"result": value.text, "variablesReference": self.open(&value)}))
    }

    pub(super) fn source(&self, source: requests::Source) -> Reply {
        Ok(json!({"content": self.graph(source.source_reference)?.source.text, "mimeType": "text/yaml"}))
    }

    pub(super) fn graph(&self, reference: usize) -> Result<&Arc<Graph>, String> {
        referred(&self.outdated, reference)
    }

    /// The file itself, or the run's copy if the file has changed.
    fn describe(&mut self, graph: Arc<Graph>) -> Json {
        let (path, name) = (graph.source.path.clone(), graph.source.path.file_name().unwrap_or_default());
        let name = name.to_string_lossy().into_owned();
        if self.disk.read(&path).is_ok_and(|text| text == graph.source.text) {
            return json!({"name": name, "path": path.to_string_lossy()});
        }
        let known = self.outdated.iter().position(|it| it.source.path == path);
        self.outdated.extend(known.is_none().then_some(graph));
        let reference = known.map_or(self.outdated.len(), |at| at + 1);
        json!({"name": name, "sourceReference": reference, "origin": "as it was when the run began"})
    }

    fn open(&mut self, variable: &Variable) -> usize {
        let children = variable.children();
        if children.is_empty() { 0 } else { self.refer_to(children) }
    }

    fn refer_to(&mut self, group: Vec<Variable>) -> usize {
        self.groups.push(group);
        self.groups.len()
    }
}

fn referred<T>(items: &[T], reference: usize) -> Result<&T, String> {
    reference
        .checked_sub(1)
        .and_then(|at| items.get(at))
        .ok_or_else(|| format!("nothing has the reference {reference}"))
}
