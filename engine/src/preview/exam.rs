//! Runs the scenarios of a test file and proves its properties.

use super::explore::{Exploration, Proof};
use super::scenario::{Mismatch, Property, Scenario, Suite};
use crate::diagnostic::Span;
use crate::graph::Graph;
use crate::machine::Step;

/// How a scenario or a property fared.
#[derive(Clone, Debug)]
pub struct Case {
    pub name: String,
    pub span: Span,
    /// None if it passes.
    pub mismatches: Vec<Mismatch>,
    /// A scenario's run.
    pub steps: Vec<Step>,
}

impl Suite {
    pub fn examine(&self, exploration: &Exploration) -> Vec<Case> {
        let scenarios = self.scenarios.iter().map(|scenario| scenario.examine(exploration.graph()));
        scenarios.chain(self.always.iter().map(|property| property.examine(exploration))).collect()
    }
}

impl Scenario {
    pub fn examine(&self, graph: &Graph) -> Case {
        let (mismatches, steps) = match self.run_briefly(graph) {
            Ok(trial) => (trial.mismatches, trial.trace.steps),
            Err(message) => (
                vec![Mismatch { span: self.name.span, step: None, message, reasons: Vec::new() }],
                Vec::new(),
            ),
        };
        Case { name: self.name.to_string(), span: self.span, mismatches, steps }
    }
}

impl Property {
    /// What is not proved does not pass.
    pub fn examine(&self, exploration: &Exploration) -> Case {
        let failure = match exploration.prove(&self.claim) {
            Proof::Holds => None,
            Proof::Refuted(example) => {
                Some((format!("this run breaks it: {}", example.trace.path()), example.witness.lines()))
            }
            Proof::Undecided => {
                let why = "the graph has too many paths, or a condition that cannot be decided before a run";
                Some(("it can be neither proved nor refuted".to_owned(), vec![why.to_owned()]))
            }
        };
        let mismatch =
            failure.map(|(message, reasons)| Mismatch { span: self.span, step: None, message, reasons });
        Case {
            name: self.claim.to_string(),
            span: self.span,
            mismatches: Vec::from_iter(mismatch),
            steps: Vec::new(),
        }
    }
}
