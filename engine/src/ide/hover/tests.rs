use insta::assert_snapshot;

use super::*;
use crate::ide::testing::{DESK, DESK_TESTS, Editor, IR, STEPS};

fn at(text: &str, marked: &str) -> String {
    let Editor { file, offset, .. } = Editor::at(text, marked);
    hover(&file, offset).map(|hover| hover.markdown.replace("\n\n", "\n")).unwrap_or_default()
}

fn in_desk(marked: &str) -> String {
    at(&format!("{DESK}{DESK_TESTS}"), marked)
}

#[test]
fn kinds_keys_and_tools_show_their_docs() {
    assert!(in_desk("jud$0ge").contains("Its verdict is `pass` or `fail`.\n- `rubric` (required)"));
    assert!(in_desk("rub$0ric").starts_with("**rubric**: text, required\n"));
    assert!(at(IR, "go$0to").starts_with("**goto** action\n"));
    let tool = "nodes: {a: {kind: tool, tool: std.calculator, static: {expression: '1'}}}";
    assert!(at(tool, "std.cal$0").contains("\n- `expression` (str, required)"));
    assert!(at(tool, "{expr$0").starts_with("`expression` (str, required)"));
    assert_eq!(in_desk("Pol$0ite"), "");
}

#[test]
fn a_field_tells_who_writes_and_reads_it() {
    assert_snapshot!(in_desk("input: re$0ply"), @r"
    `reply`: **str** field. It starts as `''`.
    Written by `reply`.
    Read by `review`.
    It ends as `'Re: Hello'` in the scenario `one redraft`.
    ");
}

#[test]
fn a_prompt_is_rendered_in_the_scenario() {
    assert_snapshot!(in_desk("  re$0ply: {kind"), @r"
    `reply`: **template** node. Renders text from the state.
    Reads `ticket`.
    Writes `reply`.
    It runs as steps 1, 3 in the scenario `one redraft`.
    `template` at step 1:
    ```text
    Re: Hello
    ```
    ");
    assert_snapshot!(at(STEPS, "Ab$0out"), @r"
    `prompt` at step 0:
    ```text
    About cats
    ```
    ");
}

#[test]
fn a_prompt_does_not_see_what_is_written_beside_it() {
    let layer = format!("{STEPS}  - {{id: early, type: llm_call, prompt: 'Got [{{state.answer}}]'}}");
    assert!(at(&layer, "Go$0t").contains("Got []"));
    let branches = "ir_version: 1.0.0
id: g
state_schema: {x: str, y: str}
nodes:
  - {id: fork, kind: template, config: {template: old, out: x}}
  - {id: a, kind: template, config: {template: new, out: x}}
  - {id: b, kind: template, config: {template: 'Beside {x}', out: y}}
  - {id: join, kind: template, config: {template: 'After {x}', out: y}}
rules: [{id: r, when: {node: fork}, then: [{kind: parallel, targets: [a, b], join: join}]}]";
    assert!(at(branches, "Bes$0ide").contains("Beside old"));
    assert!(at(branches, "Aft$0er").contains("After new"));
}

#[test]
fn rendered_text_cannot_leave_its_quotation() {
    assert!(at(&STEPS.replace("cats", "'```'"), "Ab$0out").ends_with("````text\nAbout ```\n````"));
}

#[test]
fn a_rule_shows_its_clips_and_the_values_compared() {
    assert_snapshot!(in_desk("< $02"), @r#"
    The rule `r-review-1`
    ```clips
    (node-id (id review)) (if "verdict == 'fail' and visits.reply < 2") => goto reply
    ```
    When the graph runs in the scenario `one redraft`, it
    - fires at step 2, after `review`: it is the first that holds
    - does not fire at step 4, after `review`: `verdict == 'fail'` is false: verdict is 'pass'
    "#);
    assert_snapshot!(at(IR, "r-dr$0op"), @r#"
    The rule `r-drop`
    ```clips
    (node-id (id sort)) (verdict (value "drop")) => halt
    ```
    When the graph runs with no fixtures, it
    - does not fire at step 0, after `sort`: `verdict` is 'keep', not 'drop'
    "#);
}
