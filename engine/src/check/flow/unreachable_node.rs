use super::dead_rule::dead_rules;
use super::edges::{claim, followers, targets};
use super::{MOST, Survey};
use crate::catalog::KindId;
use crate::diagnostic::{Code, Diagnostic, listing};
use crate::formats::DONE;
use crate::graph::{Dialect, Layers, NodeId};
use crate::machine::Transition;

/// Finds a node that no run reaches. What lies behind it, or behind a dead rule, has the same cause.
pub(super) fn lint(survey: &Survey) -> Vec<Diagnostic> {
    let graph = survey.graph;
    let mut lost: Vec<bool> = survey.nodes().map(|node| !survey.exploration.can_run(node)).collect();
    if !lost.contains(&true) {
        return Vec::new();
    }
    for (rule, node) in dead_rules(survey) {
        let always_fails = survey.visits(node).all(|(_, visit)| visit.transition == Transition::Fail);
        claim(graph, &mut lost, if always_fails { followers(graph, node) } else { targets(graph, rule) });
    }
    let order = survey.layers().map_or_else(|| survey.nodes().collect(), |layers| layers.layers.concat());
    let findings = order.into_iter().filter_map(|node| {
        let claimed = claim(graph, &mut lost, vec![node]);
        let behind = claimed.get(1..)?;
        let mut message = format!("no run reaches `{}`", survey.name(node));
        if !behind.is_empty() {
            message +=
                &format!(", nor {} behind it", listing(behind.iter().map(|it| survey.name(*it)), "or"));
        }
        let finding = Diagnostic::new(Code::UnreachableNode, survey.name(node).span, message);
        Some(finding.with_help(match survey.layers() {
            Some(layers) => help_for_step(survey, layers, node),
            None => help_for_node(survey, node),
        }))
    });
    findings.take(MOST).collect()
}

fn help_for_node(survey: &Survey, node: NodeId) -> String {
    let graph = survey.graph;
    if graph.dialect == Dialect::Authoring && survey.name(node).text == DONE {
        return format!("as a target, `{DONE}` ends the run; give the node another name");
    }
    let mut before = node.checked_sub(1).into_iter().flat_map(|before| survey.visits(before));
    match before.find_map(|(_, visit)| visit.rule.filter(|rule| !graph.is_anchored(*rule))) {
        Some(rule) => {
            format!("`{}` names no node in its `when`, so it is tried after each", graph.rules[rule].id)
        }
        None => "add a route to it, or remove it".into(),
    }
}

fn help_for_step(survey: &Survey, layers: &Layers, step: NodeId) -> String {
    let graph = survey.graph;
    let mut routers =
        layers.dependencies[step].iter().filter(|it| graph.nodes[**it].kind.id == KindId::Router);
    let never_names_it =
        |router: &&NodeId| graph.rules_at(**router).all(|rule| !targets(graph, rule).contains(&step));
    match (routers.clone().find(never_names_it), routers.next()) {
        (Some(router), _) => format!(
            "`{}` skips the steps that it does not choose; make it a target, or depend on one",
            survey.name(*router)
        ),
        (None, Some(router)) if layers.dependencies[step].len() == 1 => {
            format!("one of the earlier conditions of `{}` always holds", survey.name(*router))
        }
        _ => "the routers before it never choose all that it depends on".into(),
    }
}

#[cfg(test)]
mod tests {
    use crate::check::testing::{check, check_after_router};

    #[test]
    fn once_for_all_that_lies_behind_it() {
        check(
            r#"
state: {text: str}
nodes:
  a: {kind: echo}
  b: {kind: echo}
# ^ unreachable-node: no run reaches `b`, nor `c` behind it
  c: {kind: echo}
routes: {a: done}
"#,
        );
    }

    #[test]
    fn behind_a_rule_that_fires_after_every_node() {
        check(
            r#"
ir_version: 1.0.0
id: g
nodes: [{id: a, kind: echo}, {id: b, kind: echo}, {id: c, kind: echo}]
#                                 ^ unreachable-node: no run reaches `b`, nor `c` behind it
rules: [{id: end, then: [{kind: halt}]}]
"#,
        );
    }

    #[test]
    fn a_step_that_its_router_never_chooses() {
        check_after_router(
            r#"
- {id: log, type: llm_call, prompt: Hi, depends_on: [route]}
#      ^^^ unreachable-node: no run reaches `log`
"#,
        );
    }
}
