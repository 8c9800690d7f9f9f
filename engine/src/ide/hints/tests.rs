use insta::assert_snapshot;

use super::*;
use crate::diagnostic::Edit;
use crate::ide::Change;
use crate::ide::testing::{DESK, DESK_TESTS, Editor, IR, STEPS, changed_lines};

fn shown(file: &File) -> String {
    let hints = hints(file, Span::new(0, file.source.text.len())).into_iter();
    let edits = hints
        .map(|it| Edit {
            span: Span { start: it.offset, end: it.offset }, text: format!("‹{}›", it.label)
        });
    changed_lines(&[Change { source: file.source.clone(), is_new: false, edits: edits.collect() }])
        .replace("graph.yaml:", "|")
}

#[test]
fn the_first_scenario_is_shown_until_another_is_chosen() {
    let Editor { mut workspace, file, .. } = Editor::new(&format!("{DESK}{DESK_TESTS}"));
    assert_snapshot!(shown(&file), @r"
    |   triage:‹step 0› {kind: classify, input: ticket, labels: [question, spam]}
    |   reply:‹steps 1, 3› {kind: template, template: 'Re: {ticket}', out: reply}
    |   review:‹steps 2, 4› {kind: judge, input: reply, rubric: Polite}
    |   triage: {question: reply‹✓ fires at step 0›, spam: done‹✗ not taken›}
    |   review: [{if: verdict == 'fail' and visits.reply < 2, to: reply}‹✓ fires at step 2›, {to: done}‹✓ fires at step 4›]
    ");
    workspace.choose_scenario(&file.source.path, Some("junk".into()));
    assert_snapshot!(shown(&workspace.file(&file.source.path).unwrap()), @r"
    |   triage:‹step 0› {kind: classify, input: ticket, labels: [question, spam]}
    |   triage: {question: reply‹✗ not taken›, spam: done‹✓ fires at step 0›}
    ");
}

#[test]
fn rules_and_routers() {
    assert_snapshot!(shown(&Editor::new(IR).file), @r"
    |   - {id: sort‹step 0, assumed›, kind: classify, config: {input: text, labels: [keep, drop]}}
    |   - {id: save‹step 1›, kind: echo}
    |   - id: r-keep‹✓ fires at step 0›
    |   - id: r-drop‹✗ not taken›
    ");
    assert_snapshot!(shown(&Editor::new(STEPS).file), @r#"
    |   - {id: ask‹step 0, assumed›, type: llm_call, prompt: 'About {state.topic}', output: answer}
    |   - id: route‹step 1›
    |     conditions: [{expression: "state.answer == 'no'", target: stop}‹✗ not taken›]
    |     default: go‹✓ fires at step 1›
    |   - {id: go‹step 2, assumed›, type: llm_call, depends_on: [route], prompt: '{state.steps.ask.output}'}
    |   - {id: stop‹skipped›, type: approval_gate, depends_on: [route]}
    "#);
}

#[test]
fn scenarios_show_whether_they_pass() {
    let text = format!("{DESK}{DESK_TESTS}    expect: {{path: [triage, reply]}}$0");
    assert_snapshot!(shown(&Editor::new(&text).file), @r"
    graph.test.yaml:   - name: one redraft‹✓ passes›
    graph.test.yaml:   - name: junk‹✗ the run ends before `reply`›
    ");
}

#[test]
fn a_loop_is_cut_short() {
    assert_snapshot!(shown(&Editor::new("nodes: {a: {kind: echo}}\nroutes: {a: a}").file), @r"
    | nodes: {a:‹steps 0, 1, 2, 3, … (100 times)› {kind: echo}}
    | routes: {a: a‹✓ fires at steps 0, 1, 2, 3, … (100 times)›}
    ");
}
