use insta::assert_snapshot;

use super::*;
use crate::diagnostic::apply;
use crate::ide::testing::{DESK, Editor, IR, STEPS, changed_lines};

/// The lines that the action with this title changes. It must leave no error.
#[track_caller]
fn after(text: &str, title: &str) -> String {
    let editor = Editor::new(text);
    let mut offered = actions(&editor.workspace, &editor.file, editor.cursor());
    offered.extend(fix_all(&editor.workspace, &editor.file));
    let Some(action) = offered.iter().find(|action| action.title.starts_with(title)) else {
        panic!("{:?}", Vec::from_iter(offered.iter().map(|action| &action.title)))
    };
    let (mut workspace, Change { source, edits, .. }) = (editor.workspace, &action.change);
    workspace.edit(&source.path, apply(&source.text, edits));
    let findings = workspace.file(&source.path).unwrap().quick_findings().remove(0).diagnostics;
    assert_eq!(findings.iter().find(|finding| finding.is_error()), None);
    changed_lines(std::slice::from_ref(&action.change)).replace("graph.yaml:", "|")
}

#[test]
fn one_fix_and_all() {
    let slip = DESK.replace("question: reply", "question: re$0plu");
    assert_snapshot!(after(&slip, "Change to `reply`"), @"|   triage: {question: reply, spam: done}");
    assert_snapshot!(after(&slip.replace("rubric", "rubrik"), "Fix all"), @r"
    |   review: {kind: judge, input: reply, rubric: Polite}
    |   triage: {question: reply, spam: done}
    ");
}

#[test]
fn a_field_is_declared_in_each_format() {
    assert_snapshot!(after("state:\n  a: str\nnodes:\n  n: {kind: tool, tool: std.calculator, inputs: {expression: a}, out: su$0m}", "Declare"), @"|   sum: dict");
    assert_snapshot!(after("state: {}\nnodes:\n  th$0ink: {kind: reason}", "Declare"), @"| state: {question: str}");
    assert_snapshot!(after("nodes: {a: {kind: echo}}\nroutes: {a$0: {x: done}}", "Declare"), @r"
    | state:
    |   verdict: {type: str, route: true}
    ");
    assert_snapshot!(after(&IR.replace("input: text", "input: bo$0dy"), "Declare"), @"| state_schema: {text: str, verdict: str, confidence: str, body: str}");
    assert_snapshot!(after(&STEPS.replace("state.topic", "state.ge$0nre"), "Declare"), @r#"| state: {topic: cats, genre: ""}"#);
}

#[test]
fn missing_routes_do_not_run_into_another_branch() {
    assert_snapshot!(after(&DESK.replace("reply, spam: done", "re$0ply"), "Add the missing routes"), @"|   triage: {question: reply, spam: done}");
    let unrouted =
        DESK.replace("  triage: {question: reply, spam: done}\n", "").replace("triage", "tri$0age");
    assert_snapshot!(after(&unrouted, "Add the missing routes"), @r"
    |   triage:
    |     question: reply
    |     spam: reply
    ");
    assert_snapshot!(after(&IR.replace("keep, drop", "keep, drop, Not$0 sure"), "Add the missing routes"), @"|   - {id: r-sort-not-sure, when: {node: sort, verdict: Not sure}, then: [{kind: halt}]}");
}

#[test]
fn a_router_gets_the_step_that_nothing_chooses_as_its_default() {
    let text = STEPS.replace("    default: go\n", "").replace("id: route", "id: ro$0ute");
    assert_snapshot!(after(&text, "Add the missing route"), @"|     default: go");
}

#[test]
fn a_sound_graph_needs_none() {
    let editor = Editor::at(DESK, "tri$0age");
    assert!(actions(&editor.workspace, &editor.file, editor.cursor()).is_empty());
}

#[test]
fn an_unhandled_verdict_gets_its_route_or_a_scenario() {
    let text = DESK.replace(", spam: done", "");
    let Editor { workspace, file, .. } = Editor::new(&text);
    let finding = file.findings()[0].diagnostics.iter().find(|it| it.code == Code::UnhandledValue).unwrap();
    let remedies =
        actions(&workspace, &file, finding.span).into_iter().filter(|it| it.kind == ActionKind::Remedy);
    let changes: Vec<_> = remedies.map(|action| action.change).collect();
    assert!(changes[0].is_new);
    assert_snapshot!(changed_lines(&changes), @r#"
    graph.test.yaml: scenarios:
    graph.test.yaml:   - name: "unhandled-value: triage"
    graph.test.yaml:     fixtures: {triage: {verdict: spam}}
    graph.test.yaml:     expect: {status: done, path: [triage, reply, review]}
    graph.yaml:   triage: {question: reply, spam: done}
    "#);
}
