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

const OUTPUTS: &str = "name: w
steps:
  - {id: pick, type: router, default: sub, output: choice}
  - {id: sub, type: subworkflow, workflow_path: child.yaml, depends_on: [pick], output: all.sub}
  - {id: say, type: llm_call, prompt: '{state.all.sub.sum} {state.steps.sub.output.sum}'}
  - {id: call, type: tool, tool_name: own, tool_args: {text: state.all.sub.sum}}
  - id: again
    type: router
    conditions:
      - {expression: \"state.choice == 'sub' or steps.pick.output in ['sub']\", target: say}
      - {expression: state.all.sub.sum == 'sum', target: say}
  - id: gate
    type: approval_gate
    notify: {url: 'https://example.com', body_template: '{{\"picked\": \"{state.choice}\"}}'}
--- child.yaml
name: c
steps: [{id: add, type: llm_call, prompt: x, output: sum}]
--- graph.test.yaml
scenarios:
  - fixtures: {pick: sub, sub: {sum: x}}
    expect: {state: {choice: sub, all: {sub: {sum: x}}}}";

#[test]
fn a_step_also_where_it_is_a_routers_output() {
    assert_snapshot!(renamed(OUTPUTS, "id: su$0b", "part"), @r#"
    graph.test.yaml:   - fixtures: {pick: part, part: {sum: x}}
    graph.test.yaml:     expect: {state: {choice: part, all: {sub: {sum: x}}}}
    graph.yaml:   - {id: pick, type: router, default: part, output: choice}
    graph.yaml:   - {id: part, type: subworkflow, workflow_path: child.yaml, depends_on: [pick], output: all.sub}
    graph.yaml:   - {id: say, type: llm_call, prompt: '{state.all.sub.sum} {state.steps.part.output.sum}'}
    graph.yaml:       - {expression: "state.choice == 'part' or steps.pick.output in ['part']", target: say}
    "#);
}

#[test]
fn a_field_also_inside_its_subworkflows_output() {
    assert_snapshot!(renamed(OUTPUTS, "output: su$0m", "total"), @r"
    child.yaml: steps: [{id: add, type: llm_call, prompt: x, output: total}]
    graph.test.yaml:   - fixtures: {pick: sub, sub: {total: x}}
    graph.test.yaml:     expect: {state: {choice: sub, all: {sub: {total: x}}}}
    graph.yaml:   - {id: say, type: llm_call, prompt: '{state.all.sub.total} {state.steps.sub.output.total}'}
    graph.yaml:   - {id: call, type: tool, tool_name: own, tool_args: {text: state.all.sub.total}}
    graph.yaml:       - {expression: state.all.sub.total == 'sum', target: say}
    ");
}

#[test]
fn a_field_also_in_a_webhooks_body() {
    assert!(renamed(OUTPUTS, "output: cho$0ice", "arm").contains(r#"{{"picked": "{state.arm}"}}"#));
}

#[test]
fn a_field_also_in_the_answer_that_fills_it() {
    let text = "state: {note: str}
nodes:
  ask: {kind: interrupt, prompt: Why, schema: {properties: {note: {type: string}}, required: [note]}}
--- graph.test.yaml
scenarios: [{name: a, fixtures: {ask: [{note: x}, {$answer: {note: y}}]}}]";
    assert_snapshot!(renamed(text, "{no$0te: str", "why"), @r"
    graph.test.yaml: scenarios: [{name: a, fixtures: {ask: [{why: x}, {$answer: {why: y}}]}}]
    graph.yaml: state: {why: str}
    graph.yaml:   ask: {kind: interrupt, prompt: Why, schema: {properties: {why: {type: string}}, required: [why]}}
    ");
}

#[test]
fn a_node_also_where_a_variable_is_compared_with_it() {
    let text = IR.replace("(id sort)", "(id ?n&:(eq ?n sort))");
    assert!(renamed(&text, "id: so$0rt", "sift").contains("(eq ?n sift)"));
}

#[test]
fn what_a_pack_uses_stays() {
    let text = format!(
        r#"{IR}governance: [{{id: limits}}]
--- packs/limits/manifest.yaml
id: limits
--- packs/limits/rules.clp
(defrule guard
  (stargraph.transition (to_node "save") (rule_id "r-keep")) (state (text ?t) (verdict "keep"))
  => (assert (bosun.violation (severity "halt") (reason "sort"))))"#
    );
    for marked in ["id: sa$0ve", "r-ke$0ep", "{te$0xt", "[ke$0ep"] {
        assert!(renamed(&text, marked, "other").ends_with("the rule `guard` of the pack `limits` uses it"));
    }
    assert_eq!(renamed(&text, "id: so$0rt", "sift").lines().count(), 3);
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
        renamed(DESK, "sp$0am]", "null"),
        renamed(STEPS, "{to$0pic: cats", "steps"),
        renamed(&STEPS.replace("state.answer", "answer"), "output: ans$0wer", "None"),
        renamed(DESK, "jud$0ge", "other"),
        renamed(&format!("{DESK}  reply: {{x: a}} triage"), "tri$0age", "sort"),
        renamed(&DESK.replace("{ticket}", "{ticket"), "tic$0ket", "mail"),
    ];
    assert_snapshot!(refusals.join("\n"), @r"
    `score` cannot be renamed: the `judge` node `review` always writes it under that name
    `fail` cannot be renamed: the `judge` node `review` always gives it under that name
    the name `review` is taken
    a route to `done` ends the run, so no node can have that name
    this name would bring an error: `Triage` is not a valid id; use up to 128 small letters, digits, `_`, `.` and `-`, starting with a letter or a digit
    `a-b` is not a valid name here; use letters, digits and `_`, and no digit first
    this name would bring an error: there is no node `re`; expected `triage`, `re-ply`, `review` or `done`
    YAML reads `null` as no value
    `steps` holds the record of each step, so no field can have that name
    `None` would mean something else where this name is used
    only nodes, fields, labels and rules can be renamed
    `triage` stands in a broken part of graph.yaml, on line 9; mend that first
    `ticket` stands in a broken part of graph.yaml, on line 4; mend that first
    ");
}
