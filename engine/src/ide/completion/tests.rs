use super::*;
use crate::diagnostic::{Edit, apply};
use crate::ide::testing::{DESK, Editor, IR, STEPS};

fn completions(text: &str) -> (Editor, Completions) {
    let editor = Editor::new(text);
    let completions = complete(&editor.workspace, &editor.file, editor.offset);
    (editor, completions)
}

/// Compares the labels with `expected`, which ends in `…` if more may follow.
#[track_caller]
fn offers(text: &str, expected: &str) {
    let labels: Vec<_> = completions(text).1.items.into_iter().map(|item| item.label).collect();
    match expected.strip_suffix('…') {
        Some(start) => assert!(labels.join(" ").starts_with(start), "{labels:?} in\n{text}"),
        None => assert_eq!(labels.join(" "), expected, "in\n{text}"),
    }
}

/// Compares the end of the text after `label` is accepted.
#[track_caller]
fn inserts(text: &str, label: &str, expected: &str) {
    let (editor, Completions { span, items, .. }) = completions(text);
    let item = items.into_iter().find(|item| item.label == label).expect("it is offered");
    let text = item.snippet.or(item.text).unwrap_or(label.into());
    let edited = apply(&editor.file.source.text, &[Edit { span, text }]);
    assert!(edited.ends_with(expected), "{edited}");
}

fn node(text: &str) -> String {
    format!("state: {{topic: str, urgent: bool}}\nnodes:\n  first: {{kind: echo}}\n  it:{text}")
}

fn rule(text: &str) -> String {
    format!("{IR}  - id: new\n    {text}")
}

fn step(text: &str) -> String {
    format!("{STEPS}  - id: new\n    {text}")
}

#[test]
fn keys_that_are_missing_with_the_required_first() {
    for text in [
        "\n    kind: judge\n    $0",
        "\n    kind: judge\n    ru$0\n",
        " {kind: judge, $0}",
        " {kind: judge, $0",
    ] {
        offers(&node(text), "rubric input instructions…");
    }
    offers(&node("\n    $0"), "kind");
    offers(&node("\n    k$0\n    rubric: x"), "kind");
    offers(&format!("{DESK}$0"), "id lm");
    offers(&rule("$0"), "when then…");
    offers(&rule("then:\n      - kind: goto\n        $0"), "target");
    offers(&step("type: router\n    conditions:\n      - $0"), "expression target");
}

#[test]
fn a_key_gets_what_it_lacks() {
    inserts(&node("\n    kind: judge\n    ru$0"), "rubric", "\n    rubric: ");
    inserts(&node("\n    kind: judge\n    ru$0b: x"), "rubric", "\n    rubric: x");
    inserts(&rule("then:\n      $0"), "kind", "then:\n      - kind: ");
}

#[test]
fn kinds_bring_their_required_keys() {
    inserts(&node("\n    kind: $0"), "template", "kind: template\ntemplate: \"$1\"\nout: $2");
    inserts(&node(" {kind: cl$0}"), "classify", "{kind: classify, labels: [$1]}");
    inserts(&node(" {labels: [a, b], kind: cl$0}"), "classify", "kind: classify}");
    inserts("ir_version: 1.0.0\nnodes:\n  - kind: $0", "judge", "judge\n  id: $1\n  config:\n    rubric: $2");
    inserts(&rule("then: [{kind: $0}]"), "goto", "[{kind: goto, target: $1}]");
    offers("nodes:\n  a:\n    kind: $0", "echo passthrough…");
    offers(&step("type: $0"), "llm_call router tool subworkflow approval_gate");
}

#[test]
fn nodes() {
    offers(&format!("{DESK}  reply: $0"), "triage reply review done");
    offers(&format!("{DESK}  $0"), "reply");
    offers(&rule("then: [{kind: goto, target: s$0}]"), "sort save");
    offers(&rule("when: {node: $0"), "sort save");
    inserts(&step("depends_on: $0"), "ask", "depends_on: [ask]");
    inserts(&step("depends_on:\n      $0"), "ask", "\n      - ask");
    offers(&step("depends_on: [ask, $0]"), "ask route go stop new");
    offers(&node(" {kind: interrupt, on_timeout: $0}"), "halt goto:first goto:it");
}

#[test]
fn the_verdicts_of_this_node() {
    offers(&DESK.replace("spam: done", "$0"), "spam");
    offers(&DESK.replace("[{if: verdict == 'fail'", "[{if: verdict == '$0'"), "pass fail");
    offers(&DESK.replace("review: [", "review:\n    $0\n#"), "pass fail");
    offers(&rule("when: {node: sort, verdict: $0}"), "keep drop");
    inserts(
        &format!(
            "{}  sort: {{$0",
            node(" {kind: echo}\n  sort: {kind: classify, labels: [yes, no]}\nroutes:\n")
        ),
        "yes",
        "{\"yes\": ",
    );
}

#[test]
fn fields_also_inside_templates() {
    offers(&node(" {kind: judge, input: $0}"), "topic urgent");
    offers(&node("\n    kind: template\n    template: |\n      One\n      {to$0"), "topic urgent");
    offers(&node(" {kind: template, template: \"é\\n{$0}\"}"), "topic urgent");
    offers(&node(" {kind: template, template: 'a {{$0'}"), "");
    offers(&node(" {kind: template, template: 'a to$0'}"), "");
    offers(&step("type: llm_call\n    prompt: \"{state.$0"), "topic answer steps");
    offers(&step("type: llm_call\n    prompt: '{state.steps.$0}'"), "ask route…");
    offers(&step("type: tool\n    tool_args: {url: state.$0}"), "topic answer steps");
}

#[test]
fn inside_expressions() {
    offers(&format!("{DESK}  reply:\n    - if: $0"), "ticket reply score verdict state visits…");
    offers(&format!("{DESK}  reply:\n    - if: score > 1 and visits.$0"), "triage reply review");
    let condition =
        |text: &str| step(&format!("type: router\n    conditions:\n      - expression: \"{text}\""));
    offers(&condition("state.$0"), "topic answer steps");
    offers(&condition("steps.ask.$0"), "output status");
    offers(&condition("state.topic.lo$0"), "lower upper…");
    offers(&condition("state.topic == '$0"), "");
}

#[test]
fn the_keys_of_a_subworkflows_output_and_of_a_first_value() {
    let after = |text: &str| {
        let sub = step("type: subworkflow\n    workflow_path: child.yaml\n    output: inner");
        let child =
            "name: c\nstate: {user: {name: x}}\nsteps: [{id: a, type: llm_call, prompt: x, output: sum}]";
        format!("{sub}\n  - {{id: last, {text}}}\n--- child.yaml\n{child}")
    };
    offers(&after("type: llm_call, prompt: '{state.inner.$0}'"), "user sum");
    offers(&after("type: router, conditions: [{expression: steps.new.output.user.$0}]"), "name");
    offers(&after("type: approval_gate, notify: {body_template: '{state.$0}'}"), "topic answer inner steps");
}

#[test]
fn inside_clips() {
    offers(&rule("when: ($0"), "text verdict confidence node-id…");
    offers(&rule("when: '(not (node-id ($0'"), "id");
    offers(&rule("when: |\n      (node-id (id $0"), "sort save");
    offers(&rule("when: (node-id (id sort)) (verdict (value \"$0\"))"), "keep drop");
    offers(&rule("when: (state ($0"), "text verdict confidence");
    offers(&rule("when: (text (value ?t)) (test (eq ?$0"), "?t");
    inserts(&rule("when: (text (value ?t&:(str-l$0"), "str-length", "?t&:(str-length");
    inserts(&rule("when: \"(verdict (value $0))\""), "keep", "(value \\\"keep\\\"))\"");
}

#[test]
fn tools_and_their_arguments() {
    inserts(&node(" {kind: tool, tool: std.c$0}"), "std.calculator", "tool: std.calculator}");
    offers(&node("\n    kind: tool\n    tool: std.calculator\n    inputs:\n      $0"), "expression");
    offers(&node(" {kind: tool, tool: std.calculator, inputs: {expression: $0}}"), "topic urgent");
}

#[test]
fn subgraphs_and_their_fields() {
    let others = "\n--- child.yaml\nstate: {inner: str}\nnodes: {a: {kind: echo}}\n--- ci.yaml\njobs: {}";
    offers(&node(&format!(" {{kind: subgraph, spec: $0}}{others}")), "child.yaml");
    offers(&node(&format!(" {{kind: subgraph, spec: child.yaml, inputs: {{$0}}}}{others}")), "inner");
    let inline = "type: subworkflow\n    workflow_inline:\n      name: i\n      steps:\n        - {id: in, depends_on: [$0]}";
    offers(&step(inline), "in");
}

#[test]
fn in_test_and_fixture_files() {
    let scenario = |text: &str| format!("{DESK}\n--- graph.test.yaml\nscenarios:\n  - name: a\n    {text}");
    offers(&format!("{DESK}\n--- graph.test.yaml\n$0"), "scenarios always");
    offers(&scenario("$0"), "inputs fixtures expect");
    offers(&scenario("inputs: {$0}"), "ticket reply score verdict");
    offers(&scenario("fixtures:\n      $0"), "triage reply review");
    offers(&scenario("fixtures:\n      triage:\n        $0"), "verdict confidence ticket…");
    offers(&scenario("fixtures: {review: [{verdict: $0}]}"), "pass fail");
    offers(&scenario("expect: {path: [triage, $0]}"), "triage reply review");
    offers(&format!("{STEPS}\n--- graph.fixtures.yaml\nroute: $0"), "stop go");
    offers(&format!("{DESK}\n--- graph.fixtures.yaml\ntriage: {{verdict: $0}}"), "question spam");
}

#[test]
fn nothing_in_comments_and_prose() {
    offers(&node("\n    # a $0\n    kind: echo"), "");
    offers(&node(" {kind: judge, rubric: Is it $0}"), "");
}

#[test]
fn a_long_list_is_narrowed_by_what_is_typed() {
    let nodes: String = (0..300).map(|number| format!("  n{number}: {{kind: echo}}\n")).collect();
    let (_, completions) = completions(&format!("nodes:\n{nodes}routes: {{n0: n299$0}}"));
    assert!(completions.is_incomplete);
    assert_eq!(Vec::from_iter(completions.items.iter().map(|item| &item.label)), ["n299"]);
}

#[test]
fn the_listed_tools_of_mcp_servers() {
    let project = r#"
--- starpath.toml
mcp.calc.command = "calc"
--- starpath.tools.json
[{"name": "calc.add", "doc": "", "schema": {"properties": {"left": {}, "right": {}}}}]"#;
    let (_, tools) = completions(&format!("{}{project}", node(" {kind: tool, tool: $0}")));
    assert!(tools.items.iter().any(|item| item.label == "calc.add"));
    offers(&format!("{}{project}", node(" {kind: tool, tool: calc.add, static: {l$0}}")), "left right");
}
