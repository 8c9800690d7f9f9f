//! Simulates a scenario and holds the run against what is expected of it.

use super::Scenario;
use crate::diagnostic::{Name, Span};
use crate::graph::Graph;
use crate::machine::{Ending, Ruling, Step};
use crate::preview::{Trace, simulate};
use crate::syntax;
use crate::value::{FieldPath, Type, Value};

#[derive(Clone, Debug)]
pub struct Trial {
    /// Each step carries its account.
    pub trace: Trace,
    /// None if the scenario passes. A wrong path is given alone, since all else follows from it.
    pub mismatches: Vec<Mismatch>,
}

#[derive(Clone, Debug)]
pub struct Mismatch {
    /// The expectation, in the test file.
    pub span: Span,
    /// The step of the trace that brought it about.
    pub step: Option<usize>,
    pub message: String,
    /// What that step wrote, and how its rules fared.
    pub reasons: Vec<String>,
}

impl Scenario {
    /// Fails only if the inputs do not fit the state.
    pub fn run(&self, graph: &Graph) -> Result<Trial, String> {
        self.try_out(graph, true)
    }

    /// As [`Self::run`], but the steps carry their accounts only if it fails.
    pub(in crate::preview) fn run_briefly(&self, graph: &Graph) -> Result<Trial, String> {
        let trial = self.try_out(graph, false)?;
        if trial.mismatches.is_empty() { Ok(trial) } else { self.run(graph) }
    }

    fn try_out(&self, graph: &Graph, explains: bool) -> Result<Trial, String> {
        let mut simulation = self.simulation();
        simulation.controls.explain = explains;
        let trace = simulate(graph, &simulation)?;
        let expect = &self.expect;
        let wrong_path = expect.path.as_ref().and_then(|(path, span)| first_difference(&trace, path, *span));
        let others = (self.ending(&trace).into_iter())
            .chain(expect.visits.iter().filter_map(|node| missed(&trace, node)))
            .chain(expect.avoids.iter().filter_map(|node| entered(&trace, node)))
            .chain(expect.state.iter().filter_map(|(path, value)| wrong_value(&trace, path, value)));
        let mismatches = wrong_path.map_or_else(|| others.collect(), |mismatch| vec![mismatch]);
        Ok(Trial { trace, mismatches })
    }

    fn ending(&self, trace: &Trace) -> Option<Mismatch> {
        let (status, error) = (trace.ending.status(), trace.ending.error().unwrap_or_default());
        let (span, message) = match (self.expect.status, &self.expect.error) {
            (Some((wanted, span)), _) if wanted != status => {
                (span, format!("the run ends as {status}, not as {wanted}"))
            }
            (_, Some(part)) if !error.contains(part.as_str()) => {
                (part.span, format!("the run ends as {status}, with no error that holds `{part}`"))
            }
            (None, None) if matches!(trace.ending, Ending::Failed(_)) => {
                (self.name.span, "the run fails".into())
            }
            _ => return None,
        };
        Some(Mismatch::new(trace, span, trace.steps.len().checked_sub(1), message).with_ending(trace))
    }
}

/// A path that names no node inside a subgraph says nothing about those.
fn first_difference(trace: &Trace, path: &[Name], span: Span) -> Option<Mismatch> {
    let is_nested = path.iter().any(|node| node.contains('/'));
    let steps = trace.steps.iter().enumerate().filter(|(_, step)| is_nested || step.depth == 0);
    let steps: Vec<_> = steps.collect();
    let same = steps.iter().zip(path).take_while(|((_, step), node)| step.node == node.text).count();
    let before = same.checked_sub(1).map(|last| steps[last].0);
    let mismatch = |span, message| Mismatch::new(trace, span, before, message);
    Some(match (steps.get(same), path.get(same)) {
        (None, None) => return None,
        (Some((at, step)), Some(node)) => {
            mismatch(node.span, format!("step {at} is `{}`, not `{node}`", step.node)).with_skip(trace, node)
        }
        (Some((at, step)), None) => mismatch(span, format!("the run goes on: step {at} is `{}`", step.node)),
        (None, Some(node)) => mismatch(node.span, format!("the run ends before `{node}`"))
            .with_skip(trace, node)
            .with_ending(trace),
    })
}

fn missed(trace: &Trace, node: &Name) -> Option<Mismatch> {
    trace.steps.iter().all(|step| step.node != node.text).then(|| {
        let mut mismatch = Mismatch::new(trace, node.span, None, format!("`{node}` does not run"));
        mismatch.reasons.push(format!("the path is {}", trace.path()));
        mismatch.with_skip(trace, node)
    })
}

fn entered(trace: &Trace, node: &Name) -> Option<Mismatch> {
    let at = trace.steps.iter().position(|step| step.node == node.text)?;
    let leader = trace.steps[..at].iter().rposition(|step| step.to.contains(&node.text));
    Some(Mismatch::new(trace, node.span, leader, format!("`{node}` runs, as step {at}")))
}

fn wrong_value(trace: &Trace, path: &FieldPath, written: &syntax::Node) -> Option<Mismatch> {
    let actual = path.get(&trace.state);
    let wanted = written.value_as(actual.map_or(Type::ANY, Type::of));
    let message = match actual {
        Some(actual) if actual.equals(&wanted) => return None,
        None if wanted == Value::Null => return None,
        Some(actual) => format!("`{path}` is {}, not {}", actual.repr(), wanted.repr()),
        None => format!("the state has no `{path}`"),
    };
    let writes_it =
        |step: &Step| step.depth == 0 && step.writes.iter().any(|(other, _)| other.overlaps(path));
    let mut mismatch = Mismatch::new(trace, written.span, trace.steps.iter().rposition(writes_it), message);
    mismatch.reasons.truncate(1);
    if mismatch.step.is_none() {
        mismatch.reasons.push(format!("no step changes it; the path is {}", trace.path()));
    }
    Some(mismatch)
}

impl Mismatch {
    fn new(trace: &Trace, span: Span, step: Option<usize>, message: String) -> Self {
        let reasons = step.map(|at| account(at, &trace.steps[at])).unwrap_or_default();
        Self { span, step, message, reasons }
    }

    fn with_skip(mut self, trace: &Trace, node: &Name) -> Self {
        let skips = trace.steps.iter().flat_map(|step| &step.skipped).filter(|skip| skip.node == node.text);
        self.reasons.extend(skips.map(|skip| format!("`{node}` is skipped: {}", skip.reason)));
        self
    }

    fn with_ending(mut self, trace: &Trace) -> Self {
        self.reasons.extend(trace.ending.error().map(str::to_owned));
        self
    }
}

fn account(at: usize, step: &Step) -> Vec<String> {
    let writes = step.writes.iter().filter(|(path, _)| path.field != "steps" || path.hops.is_empty());
    let writes: Vec<_> = writes.map(|(path, value)| format!("{path} = {}", value.brief())).collect();
    let wrote =
        if writes.is_empty() { "changes nothing".into() } else { format!("writes {}", writes.join(", ")) };
    let assumed = if step.is_assumed { " (assumed: it has no fixture)" } else { "" };
    let rules = step.account.iter().map(|judgement| {
        let fared = match judgement.ruling {
            Ruling::Won => "wins",
            Ruling::Acted => "acts",
            Ruling::Lost => "loses",
            Ruling::Unmatched => "does not match",
            Ruling::Untried => "is not tried",
        };
        format!("`{}` {fared}: {}", judgement.rule, judgement.reason)
    });
    [format!("step {at}, `{}`, {wrote}{assumed}", step.node)].into_iter().chain(rules).collect()
}
