use super::{MOST, Survey};
use crate::catalog::Effect;
use crate::diagnostic::{Code, Diagnostic};
use crate::graph::{Graph, Node};
use crate::preview::explore::{Lead, Move, MoveId, Next};

/// Finds a loop that a run can enter and never leave.
pub(super) fn lint(survey: &Survey) -> Vec<Diagnostic> {
    let paths = survey.paths;
    if survey.layers().is_some() || !paths.is_exhaustive {
        return Vec::new();
    }
    let mut can_end = vec![false; paths.states()];
    let ends = paths.moves.iter().filter(|step| step.to == Next::Done || can_be_stopped(survey, step));
    ends.for_each(|step| flood_back(survey, &mut can_end, step.from));
    // Flooding backwards from each state in turn, the last state to start a flood can reach no other
    // part of the graph than its own. So it is in a loop with no way out, unless it only fails.
    let mut flooded = can_end.clone();
    let mut starts = Vec::new();
    for state in 0..paths.states() {
        starts.extend((!flooded[state]).then_some(state));
        flood_back(survey, &mut flooded, state);
    }
    let mut findings: Vec<Diagnostic> = Vec::new();
    for state in starts.into_iter().rev() {
        if !can_end[state] && findings.len() < MOST {
            flood_back(survey, &mut can_end, state);
            findings
                .extend(finding(survey, state).filter(|new| findings.iter().all(|old| old.span != new.span)));
        }
    }
    findings
}

/// Marks the states from which `state` can be reached.
fn flood_back(survey: &Survey, marks: &mut [bool], state: usize) {
    if marks[state] {
        return;
    }
    let mut pending = vec![state];
    while let Some(state) = pending.pop() {
        if !std::mem::replace(&mut marks[state], true) {
            pending.extend(survey.entries()[state].iter().map(|id| survey.paths.moves[*id].from));
        }
    }
}

/// A person who is asked can end the run, and a mistaken rule may have been meant to.
fn can_be_stopped(survey: &Survey, step: &Move) -> bool {
    step.visits.iter().any(|visit| {
        asks(&survey.graph.nodes[visit.node])
            || visit.rule.is_some_and(|rule| survey.graph.rules[rule].interrupt().is_some())
            || (!survey.mistaken.is_empty() && survey.has_mistaken_rule(visit.node))
    })
}

fn asks(node: &Node) -> bool {
    let asks_inside = |graph: &&Graph| {
        graph.nodes.iter().any(|node| node.kind.effect == Effect::Person)
            || graph.rules.iter().any(|rule| rule.interrupt().is_some())
    };
    node.kind.effect == Effect::Person
        || node.child.iter().any(|child| child.with_subgraphs().iter().any(asks_inside))
}

fn finding(survey: &Survey, state: usize) -> Option<Diagnostic> {
    let paths = survey.paths;
    let round = paths.find(
        state,
        (),
        |(), step| if step.state() == Some(state) { Lead::Goal } else { Lead::On(()) },
    )?;
    let visits = || round.iter().flat_map(|id| &paths.moves[*id].visits);
    let back =
        visits().filter_map(|visit| survey.target(visit.rule?).filter(|(_, to)| *to <= visit.node)).last();
    let mut nodes: Vec<_> = visits().map(|visit| visit.node).collect();
    let first = (0..nodes.len()).min_by_key(|at| nodes[*at])?;
    nodes.rotate_left(first);
    nodes.push(nodes[0]);
    let span = back.map_or(survey.name(nodes[0]).span, |(target, _)| target.span);
    let message = format!("no result leads out of the loop {}", survey.spell(&nodes));
    let finding = Diagnostic::new(Code::EndlessLoop, span, message)
        .with_help("add a route that leaves it, on a value that a node in the loop writes");
    let entry: &MoveId = round.iter().filter(|id| paths.is_certain(**id)).min()?;
    survey.through(*entry, paths.moves[*entry].visits.first()?.node, finding)
}

#[cfg(test)]
mod tests {
    use crate::check::testing::check;

    #[test]
    fn on_a_field_that_the_loop_never_changes() {
        check(
            r#"
state: {n: int}
nodes: {a: {kind: echo}, b: {kind: echo}}
routes:
  b: [{if: n < 3, to: a}]
#                     ^ endless-loop: no result leads out of the loop a → b → a (path: a → b → a)
"#,
        );
    }

    #[test]
    fn the_outer_loop_is_named_when_the_inner_one_ends() {
        check(
            r#"
state: {text: str, answer: str, summary: str, verdict: str}
nodes: {a: {kind: echo}, review: {kind: judge, rubric: Good, input: text}, b: {kind: echo}}
routes:
  review: {fail: review}
  b: a
#    ^ endless-loop: no result leads out of the loop a → review → b → a (path: a)
"#,
        );
    }

    #[test]
    fn a_counter_or_a_person_ends_a_loop() {
        check(
            r#"
state: {text: str}
nodes: {a: {kind: echo}, chat: {kind: interrupt, prompt: More}}
routes: {a: [{if: visits.a < 5, to: a}], chat: chat}
"#,
        );
    }
}
