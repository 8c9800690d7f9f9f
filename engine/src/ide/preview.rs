//! A graph's run in one scenario, and the outcome of its tests.

use std::fmt::Write;

use rustc_hash::FxHashMap;

use super::{File, Location};
use crate::graph::{Flow, Graph, NodeId};
use crate::machine::{Judgement, Ruling, Step};
use crate::preview::explore::{Effort, explore};
use crate::preview::scenario::{Mismatch, Scenario};
use crate::preview::{Case, Simulation, Trace, simulate};
use crate::value::{Map, Str};

/// A preview is made after each pause in typing, so it gives up sooner than `simulate`.
const MOST_STEPS: usize = 20_000;

pub struct Preview {
    pub scenario: Option<Str>,
    pub trace: Trace,
    /// The steps of each node, by its path.
    runs: FxHashMap<Str, Vec<usize>>,
    /// For each rule, by its path, the steps that judged it and its place in their account.
    judgements: FxHashMap<Str, Vec<(usize, usize)>>,
}

/// How a scenario or a property fared.
pub struct TestResult {
    pub name: String,
    pub location: Location,
    pub failures: Vec<(Location, String)>,
}

impl Preview {
    pub fn of(graph: &Graph, scenario: Option<&Scenario>) -> Result<Self, String> {
        if let Some(problem) = graph.fatal_problem() {
            return Err(format!("the graph cannot be simulated: {}", problem.message));
        }
        let mut simulation =
            Simulation { max_steps: MOST_STEPS, ..scenario.map(Scenario::simulation).unwrap_or_default() };
        simulation.controls.explain = true;
        let trace = simulate(graph, &simulation)?;
        let (mut runs, mut judgements) =
            (FxHashMap::<_, Vec<_>>::default(), FxHashMap::<_, Vec<_>>::default());
        for (number, step) in trace.steps.iter().enumerate() {
            runs.entry(step.node.clone()).or_default().push(number);
            let parents =
                step.node.rfind('/').filter(|_| step.depth > 0).map_or("", |slash| &step.node[..=slash]);
            for (place, judgement) in step.account.iter().enumerate() {
                judgements
                    .entry(format!("{parents}{}", judgement.rule).into())
                    .or_default()
                    .push((number, place));
            }
        }
        Ok(Self { scenario: scenario.map(|it| it.name.text.clone()), trace, runs, judgements })
    }

    pub(super) fn runs(&self, node: &str) -> &[usize] {
        self.runs.get(node).map_or(&[], Vec::as_slice)
    }

    pub(super) fn judgements(&self, rule: &str) -> impl Iterator<Item = (usize, &Judgement)> {
        let places = self.judgements.get(rule).into_iter().flatten();
        places.map(|(step, place)| (*step, &self.trace.steps[*step].account[*place]))
    }

    /// The state that a node of `graph`, whose run this is, sees at the step with this number.
    pub(super) fn state_before(&self, graph: &Graph, number: usize) -> Map {
        let own = self.trace.steps[..=number].iter().filter(|step| step.depth == 0);
        let mut steps: Vec<_> = own.filter_map(|step| Some((graph.node_id(&step.node)?, step))).collect();
        let seen = steps.pop().map_or(&[][..], |(node, _)| before_round(graph, &steps, node));
        let mut state = self.trace.initial.clone();
        seen.iter().for_each(|(_, step)| step.apply(&mut state));
        state
    }

    /// "in the scenario `NAME`"
    pub(super) fn setting(&self) -> String {
        self.scenario
            .as_ref()
            .map_or("with no fixtures".to_owned(), |name| format!("in the scenario `{name}`"))
    }

    /// Each step with what it wrote and how its rules fared, then the ending.
    pub fn to_text(&self) -> String {
        let mut out = format!("The run {}:\n\n", self.setting());
        self.trace.steps.iter().enumerate().for_each(|(number, step)| describe(number, step, &mut out));
        let error = self.trace.ending.error().map(|why| format!(": {why}")).unwrap_or_default();
        format!("{out}\n{}{error}\n", self.trace.ending.status())
    }
}

/// The `earlier` steps of a run whose writes `node` sees: not those that run side by side with it.
pub(crate) fn before_round<'a>(
    graph: &Graph,
    earlier: &'a [(NodeId, &'a Step)],
    node: NodeId,
) -> &'a [(NodeId, &'a Step)] {
    let start = match &graph.flow {
        Flow::Layers(layers) => {
            earlier.iter().position(|(other, _)| layers.depth[*other] == layers.depth[node])
        }
        Flow::Rules { .. } => {
            let fork = earlier.iter().rposition(|(_, step)| step.to.len() > 1);
            let is_branch = |fork: &usize| {
                let branches = &earlier[*fork].1.to;
                earlier.len() - fork <= branches.len() && branches.contains(&graph.nodes[node].id.text)
            };
            fork.filter(is_branch).map(|fork| fork + 1)
        }
    };
    &earlier[..start.unwrap_or(earlier.len())]
}

pub(super) fn fired(judgement: &Judgement) -> bool {
    matches!(judgement.ruling, Ruling::Won | Ruling::Acted)
}

fn describe(number: usize, step: &Step, out: &mut String) {
    let assumed = if step.is_assumed { " (assumed: it has no fixture)" } else { "" };
    let next = if step.to.is_empty() { String::new() } else { format!(" → {}", step.to.join(", ")) };
    _ = writeln!(out, "step {number}  {}{next}{assumed}", step.node);
    let writes = step.writes.iter().filter(|(path, _)| path.field != "steps" || path.hops.is_empty());
    let writes = writes.map(|(path, value)| format!("{path} = {}", value.brief()));
    let rules = step
        .account
        .iter()
        .map(|it| format!("{} {}: {}", if fired(it) { '✓' } else { '✗' }, it.rule, it.reason));
    let skips = step.skipped.iter().map(|skip| format!("skips {}: {}", skip.node, skip.reason));
    writes.chain(rules).chain(skips).chain(step.note.clone()).for_each(|line| _ = writeln!(out, "  {line}"));
}

/// Runs one scenario of the graph's test file, or else all of that file.
pub fn test(file: &File, only: Option<&str>) -> Result<Vec<TestResult>, String> {
    let Some(suite) = file.suite() else { return Ok(Vec::new()) };
    if let Some(problem) = file.graph.fatal_problem() {
        return Err(format!("the graph cannot be simulated: {}", problem.message));
    }
    let cases = match only {
        Some(name) => vec![file.scenario(name)?.examine(&file.graph)],
        None => suite.examine(&explore(&file.graph, Effort::Thorough)),
    };
    let at = |span| Location { source: suite.source.clone(), span };
    let result = |Case { name, span, mismatches, .. }| {
        // What a case does after a slip in its own text says nothing.
        let slips = suite.problems.iter().filter(|it| it.is_error() && span.contains(it.span));
        let mut failures: Vec<_> = slips.map(|problem| (at(problem.span), problem.sentence())).collect();
        if failures.is_empty() {
            let described = |it: Mismatch| (at(it.span), [vec![it.message], it.reasons].concat().join("\n"));
            failures.extend(mismatches.into_iter().map(described));
        }
        TestResult { name, location: at(span), failures }
    };
    Ok(cases.into_iter().map(result).collect())
}
