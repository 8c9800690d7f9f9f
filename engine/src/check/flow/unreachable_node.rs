use super::dead_rule::dead_rules;
use super::{MOST, Survey};
use crate::catalog::KindId;
use crate::diagnostic::{Code, Diagnostic, listing};
use crate::graph::{Action, NodeId, RuleId, timeout_target};
use crate::machine::Transition;

/// Finds a node that no run reaches. What lies behind it, or behind a dead rule, has the same cause.
pub(super) fn lint(survey: &Survey) -> Vec<Diagnostic> {
    let mut lost: Vec<bool> = survey.nodes().map(|node| !survey.exploration.can_run(node)).collect();
    if !lost.contains(&true) {
        return Vec::new();
    }
    for (rule, node) in dead_rules(survey) {
        let always_fails = survey.visits(node).all(|(_, visit)| visit.transition == Transition::Fail);
        claim(survey, &mut lost, if always_fails { followers(survey, node) } else { targets(survey, rule) });
    }
    let order = survey.layers().map_or_else(|| survey.nodes().collect(), |layers| layers.layers.concat());
    let findings = order.into_iter().filter_map(|node| {
        let claimed = claim(survey, &mut lost, vec![node]);
        let behind = claimed.get(1..)?;
        let mut message = format!("no run reaches `{}`", survey.name(node));
        if !behind.is_empty() {
            message +=
                &format!(", nor {} behind it", listing(behind.iter().map(|it| survey.name(*it)), "or"));
        }
        let finding = Diagnostic::new(Code::UnreachableNode, survey.name(node).span, message);
        Some(finding.with_help(help(survey, node)))
    });
    findings.take(MOST).collect()
}

/// Takes `pending` and the nodes behind them out of `lost`, and gives those that were in it.
fn claim(survey: &Survey, lost: &mut [bool], mut pending: Vec<NodeId>) -> Vec<NodeId> {
    let mut claimed = Vec::new();
    while let Some(node) = pending.pop() {
        if lost.get_mut(node).is_some_and(std::mem::take) {
            claimed.push(node);
            pending.extend(followers(survey, node).into_iter().rev());
        }
    }
    claimed
}

/// Where the run could go from `node`.
fn followers(survey: &Survey, node: NodeId) -> Vec<NodeId> {
    let graph = survey.graph;
    if let Some(layers) = survey.layers() {
        return layers.dependents[node].clone();
    }
    let always_routes = graph
        .rules_at(node)
        .any(|rule| graph.rules[rule].route().is_some() && graph.rules[rule].when.tests_only_the_node());
    let block =
        graph.block_at(node).into_iter().flat_map(|block| block.targets.iter().chain(&block.join)).cloned();
    let named = block.chain(graph.nodes[node].timeout_target()).filter_map(|name| graph.node_id(&name));
    let routed = graph.rules_at(node).flat_map(|rule| targets(survey, rule));
    (!always_routes).then_some(node + 1).into_iter().chain(named).chain(routed).collect()
}

fn targets(survey: &Survey, rule: RuleId) -> Vec<NodeId> {
    let names = survey.graph.rules[rule].actions.iter().flat_map(|action| match action {
        Action::Goto(target) | Action::Retry { target, .. } => vec![target.clone()],
        Action::Parallel(parallel) => parallel.targets.iter().chain(&parallel.join).cloned().collect(),
        Action::Interrupt(question) => Vec::from_iter(timeout_target(question)),
        _ => Vec::new(),
    });
    names.filter_map(|name| survey.graph.node_id(&name)).collect()
}

fn help(survey: &Survey, node: NodeId) -> String {
    let Some(layers) = survey.layers() else { return "add a route to it, or remove it".into() };
    let never_names_it = |router: &&NodeId| {
        survey.graph.nodes[**router].kind.id == KindId::Router
            && survey.graph.rules_at(**router).all(|rule| !targets(survey, rule).contains(&node))
    };
    match layers.dependencies[node].iter().find(never_names_it) {
        Some(router) => format!(
            "`{}` skips the steps that it does not choose; make it a target, or depend on one",
            survey.name(*router)
        ),
        None => "the routers before it never choose all that it depends on".into(),
    }
}

#[cfg(test)]
mod tests {
    use crate::check::testing::check;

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
    fn a_step_that_its_router_never_chooses() {
        check(
            r#"
name: w
steps:
- {id: ask, type: llm_call, prompt: Hi, output: size}
- id: route
  type: router
  depends_on: [ask]
  conditions:
  - {expression: "state.size == 'big'", target: long}
  default: short
- {id: long, type: llm_call, prompt: Hi, depends_on: [route]}
- {id: short, type: llm_call, prompt: Hi, depends_on: [route]}
- {id: log, type: llm_call, prompt: Hi, depends_on: [route]}
#      ^^^ unreachable-node: no run reaches `log`
"#,
        );
    }
}
