use insta::assert_snapshot;

use super::*;
use crate::ide::testing::{DESK, DESK_TESTS, Editor, IR, STEPS, changed_lines};

/// The lines that change, or the refusal.
fn renamed(text: &str, marked: &str, new: &str) -> String {
    let Editor { workspace, file, offset } = Editor::at(text, marked);
    rename(&workspace, &file, offset, new).map_or_else(|why| why, |changes| changed_lines(&changes))
}

#[test]
fn a_node_and_not_the_field_of_its_name() {
    assert_snapshot!(renamed(&format!("{DESK}{DESK_TESTS}"), "question: re$0ply", "write"), @r"
    graph.test.yaml:     expect: {visits: [write], state: {reply: 'Re: Hello'}}
    graph.yaml:   write: {kind: template, template: 'Re: {ticket}', out: reply}
    graph.yaml:   triage: {question: write, spam: done}
    graph.yaml:   review: [{if: verdict == 'fail' and visits.write < 2, to: write}, {to: done}]
    ");
}

#[test]
fn a_field_from_a_test_file() {
    assert_snapshot!(renamed(&format!("{DESK}{DESK_TESTS}"), "state: {re$0ply", "draft"), @r"
    graph.test.yaml:     expect: {visits: [reply], state: {draft: 'Re: Hello'}}
    graph.yaml: state: {ticket: str, draft: str, score: str, verdict: {type: str, route: true}}
    graph.yaml:   reply: {kind: template, template: 'Re: {ticket}', out: draft}
    graph.yaml:   review: {kind: judge, input: draft, rubric: Polite}
    ");
}

#[test]
fn labels_in_routes_clips_and_fixtures() {
    assert_snapshot!(renamed(&format!("{DESK}{DESK_TESTS}"), "sp$0am]", "junk mail"), @r"
    graph.test.yaml:     fixtures: {triage: {verdict: junk mail}}
    graph.yaml:   triage: {kind: classify, input: ticket, labels: [question, junk mail]}
    graph.yaml:   triage: {question: reply, junk mail: done}
    ");
    assert_snapshot!(renamed(IR, "[ke$0ep", "hold"), @r#"
    graph.yaml:   - {id: sort, kind: classify, config: {input: text, labels: [hold, drop]}}
    graph.yaml:     when: "(node-id (id sort)) (verdict (value \"hold\"))"
    "#);
}

#[test]
fn another_nodes_label_stays_unless_a_test_may_mean_either() {
    let text = "state: {text: str, verdict: str}
nodes:
  a: {kind: classify, labels: [x, y]}
  b: {kind: classify, labels: [x, z]}
  c: {kind: echo}
routes:
  b: {x: done}
";
    assert_eq!(renamed(text, "[x$0, y", "w").lines().count(), 1);
    assert_eq!(renamed(&format!("{text}  c: {{x: a}}"), "[x$0, y", "w").lines().count(), 4);
}

#[test]
fn steps_and_their_fields() {
    assert_snapshot!(renamed(STEPS, "id: a$0sk", "query"), @r"
    graph.yaml:   - {id: query, type: llm_call, prompt: 'About {state.topic}', output: answer}
    graph.yaml:     depends_on: [query]
    graph.yaml:   - {id: go, type: llm_call, depends_on: [route], prompt: '{state.steps.query.output}'}
    ");
    assert_snapshot!(renamed(&format!("{STEPS}state_schema: {{topic: {{redact: true}}}}"), "{to$0pic: cats", "theme"), @r"
    graph.yaml: state: {theme: cats}
    graph.yaml:   - {id: ask, type: llm_call, prompt: 'About {state.theme}', output: answer}
    graph.yaml: state_schema: {theme: {redact: true}}
    ");
}

#[test]
fn a_field_that_passes_by_name_changes_in_parent_and_child() {
    let text = "state: {topic: str, other: str}
nodes:
  same: {kind: subgraph, spec: child.yaml}
--- mapped.yaml
state: {topic: str}
nodes:
  it: {kind: subgraph, spec: child.yaml, inputs: {topic: topic}, outputs: {topic: topic}}
--- child.yaml
state: {topic: str}
nodes: {c: {kind: template, template: '{topic}!', out: topic}}";
    assert_snapshot!(renamed(text, "'{to$0pic}!", "theme"), @r"
    child.yaml: state: {theme: str}
    child.yaml: nodes: {c: {kind: template, template: '{theme}!', out: theme}}
    graph.yaml: state: {theme: str, other: str}
    mapped.yaml:   it: {kind: subgraph, spec: child.yaml, inputs: {theme: topic}, outputs: {topic: theme}}
    ");
}

#[test]
fn a_field_of_a_python_class_only_if_no_code_uses_it() {
    let text = "ir_version: 1.0.0
id: g
state_class: app:State
nodes: [{id: a, kind: summarize, config: {input: body}}]
--- app.py
class State(BaseModel):
    body: str = ''
";
    assert_snapshot!(renamed(text, "input: bo$0dy", "page"), @r"
    app.py:     page: str = ''
    graph.yaml: nodes: [{id: a, kind: summarize, config: {input: page}}]
    ");
    assert_snapshot!(renamed(&format!("{text}print(State().body)"), "input: bo$0dy", "page"), @"`body` is declared in app.py, and other Python code may use it");
}

#[test]
fn a_node_that_read_the_field_by_default_now_names_it() {
    assert_snapshot!(renamed("state: {text: str}\nnodes:\n  a: {kind: summarize}", "te$0xt", "body"), @r"
    graph.yaml: state: {body: str}
    graph.yaml:   a: {kind: summarize, input: body}
    ");
    assert_snapshot!(renamed(&IR.replace("input: text, ", ""), "{te$0xt", "body"), @r"
    graph.yaml: state_schema: {body: str, verdict: str, confidence: str}
    graph.yaml:   - {id: sort, kind: classify, config: {labels: [keep, drop], input: body}}
    ");
}

#[test]
fn a_broken_part_that_does_not_hold_the_name_is_no_obstacle() {
    assert_eq!(renamed(&format!("{DESK}  reply: {{"), "tri$0age", "sort").lines().count(), 2);
}

#[test]
fn refusals_say_why() {
    let refusals = [
        renamed(DESK, "sco$0re", "grade"),
        renamed(DESK, "'fa$0il'", "bad"),
        renamed(DESK, "tri$0age", "review"),
        renamed(DESK, "tri$0age", "done"),
        renamed(DESK, "tri$0age", "Triage"),
        renamed(DESK, "{tic$0ket: str", "a-b"),
        renamed(DESK, "to: re$0ply", "re-ply"),
        renamed(DESK, "jud$0ge", "other"),
        renamed(&format!("{DESK}  reply: {{x: a}} triage"), "tri$0age", "sort"),
        renamed(&DESK.replace("{ticket}", "{ticket"), "tic$0ket", "mail"),
    ];
    assert_snapshot!(refusals.join("\n"), @r"
    `score` cannot be renamed: `review` is a `judge` node, which always writes it under that name
    `fail` cannot be renamed: `review` is a `judge` node, which always gives it under that name
    the name `review` is taken
    a route to `done` ends the run, so no node can have that name
    this name would bring an error: `Triage` is not a valid id; use up to 128 small letters, digits, `_`, `.` and `-`, starting with a letter or a digit
    `a-b` is not a valid name here; use letters, digits and `_`, and no digit first
    this name would bring an error: there is no node `re`; expected `triage`, `re-ply`, `review` or `done`
    only nodes, fields, labels and rules can be renamed
    `triage` stands in a broken part of graph.yaml, on line 9; mend that first
    `ticket` stands in a broken part of graph.yaml, on line 4; mend that first
    ");
}
