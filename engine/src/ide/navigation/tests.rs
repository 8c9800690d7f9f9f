use insta::assert_snapshot;

use super::*;
use crate::ide::testing::{DESK, DESK_TESTS, Editor, IR, STEPS, show};

fn goes_to(text: &str, marked: &str) -> String {
    let Editor { workspace, file, offset } = Editor::at(text, marked);
    definition(&workspace, &file, offset).iter().map(show).collect()
}

fn uses(text: &str, marked: &str) -> String {
    let Editor { workspace, file, offset } = Editor::at(text, marked);
    references(&workspace, &file, offset)
        .iter()
        .map(|(it, usage)| format!("{usage:?} {}\n", show(it)))
        .collect()
}

#[test]
fn a_field_and_a_node_may_share_a_name() {
    assert!(goes_to(DESK, "input: re$0ply").contains("ticket: str, ‹reply›: str"));
    assert!(goes_to(DESK, "visits.re$0ply").contains("‹reply›: {kind"));
}

#[test]
fn definitions_from_inside_strings() {
    assert!(goes_to(DESK, "{tic$0ket}").contains("{‹ticket›: str"));
    assert!(goes_to(IR, "(id so$0rt)").contains("id: ‹sort›"));
    assert!(goes_to(IR, "\\\"ke$0ep").contains("[‹keep›, drop]"));
    assert!(goes_to(STEPS, "steps.a$0sk").contains("id: ‹ask›"));
    assert!(goes_to(STEPS, "state.ans$0wer").contains("output: ‹answer›"));
}

#[test]
fn definitions_in_other_files() {
    let text = "ir_version: 1.0.0
id: g
state_class: app:State
nodes:
  - {id: a, kind: subgraph, spec: child.yaml, config: {inputs: {inner: topic}}}
  - {id: b, kind: 'app:Step'}
--- child.yaml
state: {inner: str}
nodes: {c: {kind: echo}}
--- app.py
class State(BaseModel):
    topic: str = ''
class Step: pass
--- graph.test.yaml
always: [{visit: a/c}]";
    assert_eq!(goes_to(text, "spec: ch$0ild"), "child.yaml: ‹›state: {inner: str}");
    assert_eq!(goes_to(text, "{in$0ner: topic"), "child.yaml: state: {‹inner›: str}");
    assert_eq!(goes_to(text, "inner: to$0pic"), "app.py: ‹topic›: str = ''");
    assert_eq!(goes_to(text, "app:St$0ep"), "app.py: class ‹Step›: pass");
    assert_eq!(goes_to(text, "a/c$0"), "child.yaml: nodes: {‹c›: {kind: echo}}");
    let Editor { workspace, file, .. } = Editor::new(text);
    let links = links(&workspace, &file);
    assert_eq!(
        Vec::from_iter(links.iter().map(|(span, _)| file.source.slice(*span))),
        ["app:State", "child.yaml", "app:Step"]
    );
}

#[test]
fn references_reach_test_files_and_what_kinds_imply() {
    assert_snapshot!(uses(&format!("{DESK}{DESK_TESTS}"), "score: str, ver$0dict"), @r"
    Writes graph.test.yaml: fixtures: {triage: {‹verdict›: question}, review: [{verdict: fail}, {verdict: pass}]}
    Writes graph.test.yaml: fixtures: {triage: {verdict: question}, review: [{‹verdict›: fail}, {verdict: pass}]}
    Writes graph.test.yaml: fixtures: {triage: {verdict: question}, review: [{verdict: fail}, {‹verdict›: pass}]}
    Writes graph.test.yaml: fixtures: {triage: {‹verdict›: spam}}
    Declares graph.yaml: state: {ticket: str, reply: str, score: str, ‹verdict›: {type: str, route: true}}
    Writes graph.yaml: triage: {kind: ‹classify›, input: ticket, labels: [question, spam]}
    Writes graph.yaml: review: {kind: ‹judge›, input: reply, rubric: Polite}
    Reads graph.yaml: ‹triage›: {question: reply, spam: done}
    Reads graph.yaml: review: [{if: ‹verdict› == 'fail' and visits.reply < 2, to: reply}, {to: done}]
    ");
}

#[test]
fn highlights_are_the_places_where_the_name_is_written() {
    let Editor { file, offset, .. } = Editor::at(DESK, "out: re$0ply");
    let usages: Vec<_> = highlights(&file, offset).into_iter().map(|(_, usage)| usage).collect();
    assert_eq!(usages, [Usage::Declares, Usage::Writes, Usage::Reads]);
}
