//! Workspaces for the tests of editor features, with `$0` for the cursor.

use std::path::PathBuf;
use std::sync::Arc;

use super::{Change, File, Location, Workspace};
use crate::diagnostic::{Span, apply};
use crate::testing::snapshot;

pub(super) const DESK: &str = "\
state: {ticket: str, reply: str, score: str, verdict: {type: str, route: true}}
nodes:
  triage: {kind: classify, input: ticket, labels: [question, spam]}
  reply: {kind: template, template: 'Re: {ticket}', out: reply}
  review: {kind: judge, input: reply, rubric: Polite}
routes:
  triage: {question: reply, spam: done}
  review: [{if: verdict == 'fail' and visits.reply < 2, to: reply}, {to: done}]
";

pub(super) const DESK_TESTS: &str = "
--- graph.test.yaml
scenarios:
  - name: one redraft
    inputs: {ticket: Hello}
    fixtures: {triage: {verdict: question}, review: [{verdict: fail}, {verdict: pass}]}
    expect: {visits: [reply], state: {reply: 'Re: Hello'}}
  - name: junk
    fixtures: {triage: {verdict: spam}}
";

pub(super) const IR: &str = r#"ir_version: 1.0.0
id: g
state_schema: {text: str, verdict: str, confidence: str}
nodes:
  - {id: sort, kind: classify, config: {input: text, labels: [keep, drop]}}
  - {id: save, kind: echo}
rules:
  - id: r-keep
    when: "(node-id (id sort)) (verdict (value \"keep\"))"
    then: [{kind: goto, target: save}]
  - id: r-drop
    when: {node: sort, verdict: drop}
    then: [{kind: halt}]
"#;

pub(super) const STEPS: &str = "\
name: w
state: {topic: cats}
steps:
  - {id: ask, type: llm_call, prompt: 'About {state.topic}', output: answer}
  - id: route
    type: router
    depends_on: [ask]
    conditions: [{expression: \"state.answer == 'no'\", target: stop}]
    default: go
  - {id: go, type: llm_call, depends_on: [route], prompt: '{state.steps.ask.output}'}
  - {id: stop, type: approval_gate, depends_on: [route]}
";

pub(super) struct Editor {
    pub(super) workspace: Workspace,
    pub(super) file: Arc<File>,
    pub(super) offset: u32,
}

impl Editor {
    /// Opens the file with the cursor, or else `/graph.yaml`. Further files follow a line `--- NAME`.
    #[track_caller]
    pub(super) fn new(text: &str) -> Self {
        let (mut disk, mut path, mut offset) = (snapshot(text), PathBuf::from("/graph.yaml"), 0);
        for (name, text) in &mut disk.files {
            if let Some(at) = text.find("$0") {
                (path, offset, *text) = (name.clone(), at as u32, text.replacen("$0", "", 1).into());
            }
        }
        let text = disk.files[&path].clone();
        let mut workspace = Workspace::new(disk, vec!["/".into()]);
        workspace.edit(&path, text);
        Self { file: workspace.file(&path).expect("the file is recognised"), workspace, offset }
    }

    /// Puts the cursor into `text` where `marked` has it.
    #[track_caller]
    pub(super) fn at(text: &str, marked: &str) -> Self {
        let plain = marked.replace("$0", "");
        assert!(text.contains(&plain), "there is no {plain:?}");
        Self::new(&text.replacen(&plain, marked, 1))
    }

    pub(super) fn cursor(&self) -> Span {
        Span { start: self.offset, end: self.offset }
    }
}

/// `FILE: LINE`, with the span in angle brackets.
pub(super) fn show(Location { source, span }: &Location) -> String {
    let line = source.line_at(span.start);
    let (before, after) = (Span { end: span.start, ..line }, Span { start: span.end, ..line });
    let name = source.path.strip_prefix("/").unwrap().display();
    format!("{name}: {}‹{}›{}", source.slice(before).trim_start(), source.slice(*span), source.slice(after))
}

/// The lines that are new after the changes.
pub(super) fn changed_lines(changes: &[Change]) -> String {
    let of_file = |Change { source, edits, .. }: &Change| {
        let edited = apply(&source.text, edits);
        let new = edited.lines().filter(|line| source.text.lines().all(|old| old != *line));
        new.map(|line| format!("{}: {line}\n", source.path.strip_prefix("/").unwrap().display()))
            .collect::<String>()
    };
    changes.iter().map(of_file).collect()
}
