use crate::preview::Trace;
use crate::testing::trace;
use crate::value::Value;

/// An IR graph of the nodes `a` to `e`, which write their name to the field `last`, with these rules.
fn routed(rules: &str) -> Trace {
    let nodes = ["a", "b", "c", "d", "e"]
        .map(|id| format!("{{id: {id}, kind: template, config: {{template: {id}, out: last}}}}"));
    let state = "{last: str, x: {route: true}, y: {route: true}}";
    trace(
        &format!("ir_version: 1.0.0\nid: g\nstate_schema: {state}\nnodes: [{}]\n{rules}", nodes.join(", ")),
        "",
    )
}

fn path(trace: &Trace) -> String {
    let nodes: Vec<_> = trace.steps.iter().map(|step| step.node.as_str()).collect();
    format!("{} {}", nodes.join(" "), trace.ending.status())
}

/// Where the run goes from `a`, and why, when these two rules compete.
fn contest(first: &str, second: &str) -> String {
    let trace = routed(&format!(
        "rules:\n- {{id: first, {first}}}\n- {{id: second, {second}}}\n- {{id: end, when: '(node-id (id ~a))', then: [{{kind: halt}}]}}"
    ));
    let winner = trace.steps[0].account.iter().find(|it| it.ruling == super::Ruling::Won).unwrap();
    format!("{}: {}", winner.rule, winner.reason)
}

#[test]
fn precedence_is_action_then_salience_then_latest_fact_then_order() {
    let goto = |when: &str| format!("when: {when}, then: [{{kind: goto, target: c}}]");
    let salient = goto("'(declare (salience 9)) (node-id (id a))'");
    assert_eq!(
        contest(&salient, "when: {node: a}, then: [{kind: halt}]"),
        "second: it beats `first`: a halt comes before a goto or retry"
    );
    assert_eq!(contest(&goto("{y: ''}"), &salient), "second: it beats `first`: salience 9 is above 0");
    assert_eq!(
        contest(&goto("{node: a, x: ''}"), &goto("{y: ''}")),
        "second: it beats `first`: it needs `y`, a later fact than `x`"
    );
    assert_eq!(
        contest(&goto("{y: ''}"), &goto("{last: a}")),
        "second: it beats `first`: it needs `last`, a later fact than `y`"
    );
    assert_eq!(
        contest(&goto("{node: a}"), &goto("{node: a}")),
        "first: it beats `second`: it is declared first"
    );
}

#[test]
fn asserted_facts_count_from_the_next_step_until_retracted() {
    let trace = routed(
        r#"rules:
- {id: note, when: {node: a}, then: [{kind: assert, fact: seen, slots: '{"at": "{last}"}'}]}
- {id: skip, when: '(seen (at "a"))', then: [{kind: retract, pattern: (seen)}, {kind: goto, target: d}]}"#,
    );
    assert_eq!(path(&trace), "a b d e done");
    assert_eq!(trace.steps[0].asserted[0].to_string(), r#"(seen (at "a"))"#);
    assert_eq!(trace.steps[1].retracted, trace.steps[0].asserted);
}

#[test]
fn branches_merge_in_declared_order() {
    let trace =
        routed("rules: [{id: r, when: {node: a}, then: [{kind: parallel, targets: [d, b], join: e}]}]");
    assert_eq!(path(&trace), "a b d e done");
    assert_eq!(trace.steps[2].writes[0].1, "d".into());
    assert_eq!(path(&routed("parallel: [{targets: [b, c, d], join: e, strategy: race}]")), "a b e done");
    assert_eq!(path(&routed("parallel: [{targets: [b, c, d], join: e, strategy: quorum}]")), "a b c e done");
}

#[test]
fn branches_without_a_join_end_the_run() {
    assert_eq!(path(&routed("parallel: [{targets: [b, c]}]")), "a b c done");
}

#[test]
fn after_an_interrupt_the_rules_other_actions_follow() {
    let trace = routed(
        "rules: [{id: r, when: {node: a}, then: [{kind: goto, target: e}, {kind: interrupt, prompt: Go on}]}]",
    );
    assert_eq!(path(&trace), "a e done");
}

#[test]
fn a_loop_fails_naming_its_nodes_and_rules() {
    let trace = routed("rules: [{id: again, when: {node: c}, then: [{kind: retry, target: b}]}]");
    assert_eq!(
        trace.ending.error().unwrap(),
        "`b` has run 100 times in the loop b → c → b, kept going by `again`; if that is meant, raise --max-visits"
    );
}

#[test]
fn the_first_if_that_holds_wins_even_over_a_halt() {
    let graph = "state: {score: str}
nodes: {draft: {kind: echo}, review: {kind: judge, rubric: Good, input: score}}
routes:
  review: [{if: score < 0.8 and visits.draft < 3, to: draft}, {to: done}]";
    assert_eq!(path(&trace(graph, "review: [{score: 0.5}, {score: 0.9}]")), "draft review draft review done");
    assert_eq!(trace(graph, "review: {score: 0.5}").steps.len(), 6);
    assert_eq!(
        trace(graph, "review: {score: low}").ending.error().unwrap(),
        "`review` failed: the rule `r-review-1` cannot be evaluated: in `score < 0.8`, 'low' and 0.8 have no order"
    );
}

#[test]
fn a_write_of_the_wrong_type_fails_the_step_and_writes_nothing() {
    let trace = trace("state: {note: str, n: int}\nnodes: {a: {kind: echo}}", "a: {note: x, n: many}");
    assert_eq!(trace.ending.error().unwrap(), "`a` failed: `n` holds int, so it cannot take 'many'");
    assert_eq!(trace.state["note"], "".into());
}

#[test]
fn a_subgraph_has_its_own_defaults_and_named_steps() {
    let trace = trace(
        "state: {topic: {default: cats}, answer: str}
nodes: {sub: {kind: subgraph, spec: child.yaml}}
--- child.yaml
state: {topic: str, tone: {default: kind}, answer: str}
nodes: {write: {kind: template, template: '{tone} {topic}', out: answer}}
routes: {write: done}",
        "",
    );
    assert_eq!(path(&trace), "sub/write sub done");
    assert_eq!(Value::from(trace.state).to_json(), r#"{"topic":"cats","answer":"kind cats"}"#);
}

#[test]
fn a_subgraph_takes_by_name_what_its_inputs_do_not_map() {
    let trace = trace(
        "state: {topic: {default: cats}, tone: {default: kind}, score: {default: '1'}, answer: str}
nodes: {sub: {kind: subgraph, spec: child.yaml, inputs: {subject: topic}}}
--- child.yaml
state: {subject: str, tone: str, score: float, answer: str}
nodes: {write: {kind: template, template: '{tone} {subject} {score}', out: answer}}
routes: {write: done}",
        "",
    );
    let state = r#"{"topic":"cats","tone":"kind","score":"1","answer":"kind cats 1.0"}"#;
    assert_eq!(Value::from(trace.state).to_json(), state);
}

#[test]
fn subworkflows_in_a_row_do_not_multiply_the_state() {
    let inline = "{name: c, steps: [{id: a, type: llm_call, prompt: Hi}]}";
    let step = |at: usize| {
        format!("- {{id: s{at}, depends_on: [s{}], type: subworkflow, workflow_inline: {inline}}}\n", at - 1)
    };
    let steps: String = (1..40).map(step).collect();
    let trace = trace(&format!("name: w\nsteps:\n- {{id: s0, type: llm_call, prompt: Hi}}\n{steps}"), "");
    assert_eq!(trace.ending.error(), None);
}

#[test]
fn a_tool_call_leaves_the_facts_that_stargraph_asserts() {
    let graph = "state: {tool_result: dict}\nnodes: {a: {kind: tool, tool: std.calculator, static: {expression: '1'}}}";
    assert_eq!(
        Vec::from_iter(trace(graph, "").steps[0].asserted.iter().map(ToString::to_string)),
        [
            r#"(stargraph-tool-call (tool_id "calculator") (args_count 1))"#,
            r#"(stargraph-tool-result (tool_id "calculator") (fields 1))"#
        ]
    );
}

fn layered(config: &str, steps: &[(&str, &str)], fixtures: &str) -> Trace {
    let steps = steps.iter().map(|(id, after)| {
        let body = if id.starts_with("route") { "router, default: left" } else { "llm_call, prompt: hi" };
        format!("- {{id: {id}, depends_on: [{after}], type: {body}}}\n")
    });
    trace(&format!("name: w\nconfig: {{{config}}}\nsteps:\n{}", steps.collect::<String>()), fixtures)
}

#[test]
fn a_join_runs_and_a_tail_is_skipped() {
    let steps =
        [("route", ""), ("left", "route"), ("right", "route"), ("tail", "right"), ("join", "left, tail")];
    assert_eq!(path(&layered("", &steps, "")), "route left join done");
}

#[test]
fn a_join_that_its_router_chose_runs() {
    assert_eq!(
        path(&layered("", &[("route", ""), ("fix", "route"), ("left", "route, fix")], "")),
        "route left done"
    );
}

#[test]
fn a_skipped_router_overrides_a_join() {
    let steps = [("route", ""), ("left", "route"), ("route2", "route"), ("join", "left, route2")];
    assert_eq!(path(&layered("", &steps, "")), "route left done");
}

#[test]
fn a_failure_skips_what_is_behind_it_and_says_so() {
    let (steps, fixtures) = ([("a", ""), ("b", "a"), ("c", "b"), ("side", "")], "a: {$error: down}");
    let trace = layered("", &steps, fixtures);
    assert_eq!(path(&trace), "a side failed");
    let skipped: Vec<_> =
        trace.steps[1].skipped.iter().map(|skip| format!("{}: {}", skip.node, skip.reason)).collect();
    assert_eq!(skipped, ["b: `a` failed", "c: `a` failed"]);
    assert_eq!(path(&layered("on_step_failure: continue", &steps, fixtures)), "a side b c failed");
}

#[test]
fn a_rejection_that_nothing_reads_cancels_the_run() {
    let gate = "name: w\nsteps:\n- {id: gate, type: approval_gate, output: decision}\n- {id: send, type: llm_call, depends_on: [gate], prompt: ";
    assert_eq!(path(&trace(&format!("{gate}hi}}"), "gate: rejected")), "gate cancelled");
    assert_eq!(path(&trace(&format!("{gate}'{{decision}}'}}"), "gate: rejected")), "gate send done");
}
