//! Gives the variables what the nodes of a round wrote.

use super::{Fortune, Play};
use crate::catalog::{Effect, VERDICT};
use crate::graph::{NodeId, RuleId};
use crate::machine::{Step, Transition};
use crate::preview::explore::model::{Gives, Results};
use crate::preview::explore::paths::{Giver, Note};
use crate::preview::explore::values::{KnowledgeId, Var, Variable};
use crate::value::{FieldPath, Value};

/// `None` makes the variable as open as an input again.
type Change = (Var, Option<KnowledgeId>);

impl Play<'_, '_, '_> {
    /// `steps` are those of the round, if the machine has finished it already.
    pub(super) fn write_results(&mut self, fortunes: &[(NodeId, Fortune)], steps: &[Step]) {
        let (model, mut changes) = (self.model, Vec::new());
        for (index, &(node, fortune)) in fortunes.iter().enumerate() {
            let (results, step) = (&model.plans[0].results[node], steps.get(index));
            self.choices.focus(index);
            if let Some(var) = results.counter.filter(|_| fortune != Fortune::Abandoned) {
                let count = self.example(var).as_int().unwrap_or_default();
                let count = self.solver.exactly((count + 1).min(model.variables.ceiling(var)).into());
                changes.push((var, Some(count)));
            }
            if step.is_some_and(|step| step.transition == Transition::Fail) {
                let statuses = results.writes.iter().filter(|write| write.gives == Gives::Status);
                changes.extend(statuses.map(|write| (write.var, Some(self.solver.exactly("failed".into())))));
            } else if fortune == Fortune::Succeeds {
                self.give(Giver { node, is_question: false }, results, step, &mut changes);
            }
        }
        self.apply(changes);
    }

    pub(super) fn write_answer(&mut self, node: NodeId, rule: RuleId) {
        let (model, mut changes) = (self.model, Vec::new());
        self.give(Giver { node, is_question: true }, &model.plans[0].answers[&rule], None, &mut changes);
        self.apply(changes);
    }

    /// The nodes of a round see one state, so changes wait until all have been worked out.
    fn give(&mut self, giver: Giver, results: &Results, step: Option<&Step>, changes: &mut Vec<Change>) {
        let model = self.model;
        if results.is_opaque {
            let touched = self.known.keys().copied().chain(changes.iter().map(|(var, _)| *var));
            let fields: Vec<_> = touched.filter(|var| model.variables.path(*var).is_some()).collect();
            changes.extend(fields.into_iter().map(|var| (var, None)));
            return self.notes.push(Note::Gave(giver, None));
        }
        // A person gives one answer, however many fields it goes to.
        let is_person = giver.is_question || model.graph().nodes[giver.node].kind.effect == Effect::Person;
        let mut answer = None;
        for write in &results.writes {
            if write.is_optional && self.choices.maybe() {
                continue;
            }
            let known = match &write.gives {
                Gives::OneOf(values) => {
                    let at = answer.filter(|_| is_person).unwrap_or_else(|| self.choices.pick(values.len()));
                    let value = &values[at.min(values.len() - 1)];
                    answer = Some(at);
                    self.notes
                        .extend([Note::Gave(giver, Some(write.var)), Note::Is(write.var, value.clone())]);
                    Some(self.solver.exactly(value.clone()))
                }
                Gives::Any(domain) => {
                    self.notes.push(Note::Gave(giver, Some(write.var)));
                    (model.input_domain(write.var) != Some(*domain))
                        .then(|| self.solver.anything(*domain, None))
                }
                Gives::Copy(source) => {
                    self.notes.push(Note::Copied { from: *source, to: write.var });
                    let known = self.knowledge(*source);
                    Some(if model.is_read_twice(*source) { self.solver.blurred(known) } else { known })
                }
                Gives::Choice => Some(self.solver.exactly(step.and_then(|it| it.to.first().cloned()).into())),
                Gives::Status => Some(self.solver.exactly("success".into())),
            };
            changes.push((write.var, known));
        }
    }

    fn apply(&mut self, changes: Vec<Change>) {
        for (var, known) in changes {
            match known {
                Some(known) => self.known.insert(var, known),
                None => self.known.remove(&var),
            };
        }
    }

    pub(super) fn knowledge(&mut self, var: Var) -> KnowledgeId {
        self.known.get(&var).copied().unwrap_or_else(|| match self.model.input_domain(var) {
            Some(domain) => self.solver.anything(domain, Some(self.model.default_of(var))),
            None => self.solver.exactly(self.model.default_of(var)),
        })
    }

    pub(super) fn example(&mut self, var: Var) -> Value {
        let known = self.knowledge(var);
        self.solver.get(known).example.clone()
    }

    pub(super) fn exact_verdict(&self) -> Option<Value> {
        let var = self.model.variables.find(&Variable::Value(FieldPath::field(VERDICT)))?;
        let known = self.solver.get(*self.known.get(&var)?);
        known.domain.is_none().then(|| known.example.clone())
    }
}
