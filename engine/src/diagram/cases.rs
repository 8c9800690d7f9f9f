//! Which routes a node's verdict decides by itself, and so whether the run can fall through.

use crate::catalog::VERDICT;
use crate::graph::{Action, Flow, Graph, NodeId, RuleId};
use crate::rules::{Condition, Facts, NODE_FACT, Pattern, Reference, STATE_FACT, Scope, Slot};
use crate::value::{Map, Str, Type, Value};

#[derive(Default)]
pub(super) struct Cases {
    /// The verdict, or else a flag that the rules test; empty if there is neither.
    pub(super) field: Str,
    /// Each value of that field, with the first rule that is sure to match it.
    values: Vec<(Value, Option<RuleId>)>,
    /// Whether the rules look at nothing else.
    is_decisive: bool,
    is_always_routed: bool,
}

impl Cases {
    pub(super) fn at(graph: &Graph, node: NodeId) -> Self {
        let routes = graph.rules_at(node).filter(|id| graph.rules[*id].precedence().is_some());
        let routes: Vec<_> = routes.map(|id| (id, subjects(graph, &graph.rules[id].when))).collect();
        let sure_match = |state: &Map| {
            let scope = Scope {
                node: &graph.nodes[node].id.text,
                step: 0,
                state,
                mirrors: graph.state.mirrors(),
                facts: &Facts::default(),
                visits: &|_| 0,
            };
            let decided = routes.iter().filter(|(_, read)| read.iter().all(|it| state.contains_key(it)));
            decided
                .map(|(id, _)| *id)
                .find(|id| matches!(graph.rules[*id].when.evaluate(&scope), Ok(Some(_))))
        };
        let flag = routes.iter().flat_map(|(_, read)| read).find(|it| graph.state.type_of(it) == Type::BOOL);
        let (field, values): (Str, Vec<Value>) = match (&graph.nodes[node].ports.verdicts[..], flag) {
            ([], Some(flag)) => (flag.clone(), vec![true.into(), false.into()]),
            ([], None) => Default::default(),
            (verdicts, _) => {
                let typed = verdicts.iter().filter_map(|it| graph.state.type_of(VERDICT).parse(it));
                (VERDICT.into(), typed.collect())
            }
        };
        let route = |value: Value| (value.clone(), sure_match(&Map::from_iter([(field.clone(), value)])));
        let values: Vec<_> = values.into_iter().map(route).collect();
        let is_covered = !values.is_empty() && values.iter().all(|(_, rule)| rule.is_some());
        let is_decisive =
            !routes.is_empty() && routes.iter().flat_map(|(_, read)| read).all(|it| *it == field);
        Self {
            field,
            values,
            is_decisive,
            is_always_routed: is_covered || sure_match(&Map::default()).is_some(),
        }
    }

    /// The values that are known to match no rule, or `None` if some rule always matches.
    pub(super) fn unrouted(&self) -> Option<Vec<&Value>> {
        let values = self.values.iter().filter(|(_, rule)| self.is_decisive && rule.is_none());
        (!self.is_always_routed).then(|| values.map(|(value, _)| value).collect())
    }

    /// A field and a value for it that make `rule` match. With no field, it is a router's whole output.
    pub(super) fn example(&self, graph: &Graph, rule: RuleId) -> Option<(Str, Str)> {
        if let (Flow::Layers(_), Some(Action::Goto(target))) = (&graph.flow, graph.rules[rule].route()) {
            return Some((Str::default(), target.text.clone()));
        }
        let (value, _) = self.values.iter().find(|(_, route)| *route == Some(rule))?;
        Some((self.field.clone(), value.to_text()))
    }
}

/// All that a condition looks at, other than which node ran.
pub(super) fn subjects(graph: &Graph, condition: &Condition) -> Vec<Str> {
    let mut found = Vec::new();
    condition.walk(&mut |part| match part {
        Condition::Pattern(pattern) if pattern.fact.text == NODE_FACT => {}
        Condition::Pattern(pattern) if pattern.slots.is_empty() => found.push(pattern.fact.text.clone()),
        Condition::Pattern(pattern) => {
            found.extend(pattern.slots.iter().map(|it| subject(graph, pattern, it)))
        }
        Condition::Expression(expression) => expression.references(&mut |it| found.push(referent(it))),
        _ => {}
    });
    found
}

/// The field that a slot stands for, or else `fact.slot`.
pub(super) fn subject(graph: &Graph, pattern: &Pattern, slot: &Slot) -> Str {
    match (pattern.fact.as_str(), slot.name.as_str()) {
        (STATE_FACT, field) => field.into(),
        (fact, "value") => graph.state.mirrors().fields(fact).next().unwrap_or(&pattern.fact.text).clone(),
        (fact, slot) => format!("{fact}.{slot}").into(),
    }
}

/// A field, or `steps.ID` for what is known about a node.
pub(super) fn referent(reference: Reference) -> Str {
    match reference {
        Reference::Node(node) => format!("steps.{node}").into(),
        Reference::Fact(name) | Reference::Field(name) => name.text,
    }
}
