//! Which routes a node's verdict decides by itself, and so whether the run can fall through.

use rustc_hash::FxHashMap;

use crate::catalog::VERDICT;
use crate::graph::{Action, Flow, Graph, NodeId, RuleId};
use crate::rules::clips::Atom;
use crate::rules::{Condition, Constraint, Facts, NODE_FACT, Pattern, Reference, STATE_FACT, Scope, Slot};
use crate::value::{Map, Str, Type, Value};

#[derive(Default)]
pub(super) struct Cases {
    /// The verdict, or else a flag that the rules test; empty if there is neither.
    pub(super) field: Str,
    /// For each rule that is the first sure to match some value of that field, such a value.
    examples: FxHashMap<RuleId, Value>,
    /// The values that no rule is sure to match.
    leftovers: Vec<Value>,
    /// Whether the rules look at nothing else.
    is_decisive: bool,
    is_always_routed: bool,
}

impl Cases {
    pub(super) fn at(graph: &Graph, node: NodeId) -> Self {
        let routes = graph.rules_at(node).filter(|id| graph.rules[*id].precedence().is_some());
        let routes: Vec<_> = routes.map(|id| (id, subjects(graph, &graph.rules[id].when))).collect();
        let (field, values) = deciding_field(graph, node, routes.iter().flat_map(|(_, read)| read));
        let is_sure = |id: RuleId, state: &Map| {
            let scope = Scope {
                node: &graph.nodes[node].id.text,
                step: 0,
                state,
                mirrors: graph.state.mirrors(),
                facts: &Facts::default(),
                visits: &|_| 0,
            };
            matches!(graph.rules[id].when.evaluate(&scope), Ok(Some(_)))
        };
        // Most rules ask for one text, and are tried on no other.
        let (mut by_text, mut decided) = (FxHashMap::<_, Vec<_>>::default(), 0);
        for (id, _) in routes.iter().filter(|(_, read)| read.iter().all(|it| *it == field)) {
            by_text.entry(demanded_text(&graph.rules[*id].when)).or_default().push(*id);
            decided += 1;
        }
        let mut cases =
            Self { field, is_decisive: decided > 0 && decided == routes.len(), ..Self::default() };
        for value in values {
            let state = Map::from_iter([(cases.field.clone(), value.clone())]);
            let first = |text| by_text.get(&text)?.iter().copied().find(|id| is_sure(*id, &state));
            match [Some(value.to_text()), None].into_iter().filter_map(first).min() {
                Some(rule) => _ = cases.examples.entry(rule).or_insert(value),
                None => cases.leftovers.push(value),
            }
        }
        cases.is_always_routed = (cases.leftovers.is_empty() && !cases.examples.is_empty())
            || routes.iter().any(|(id, read)| read.is_empty() && is_sure(*id, &Map::default()));
        cases
    }

    /// The values that are known to match no rule, or `None` if some rule always matches.
    pub(super) fn unrouted(&self) -> Option<&[Value]> {
        (!self.is_always_routed).then_some(if self.is_decisive { &self.leftovers } else { &[] })
    }

    /// A field and a value for it that make `rule` match. With no field, it is a router's whole output.
    pub(super) fn example(&self, graph: &Graph, rule: RuleId) -> Option<(Str, Str)> {
        if let (Flow::Layers(_), Some(Action::Goto(target))) = (&graph.flow, graph.rules[rule].route()) {
            return Some((Str::default(), target.text.clone()));
        }
        Some((self.field.clone(), self.examples.get(&rule)?.to_text()))
    }
}

/// The verdict if the node gives one, or else the first flag that is `read`; and the values that it takes.
fn deciding_field<'a>(
    graph: &Graph,
    node: NodeId,
    mut read: impl Iterator<Item = &'a Str>,
) -> (Str, Vec<Value>) {
    match &graph.nodes[node].ports.verdicts[..] {
        [] => match read.find(|it| graph.state.type_of(it) == Type::BOOL) {
            Some(flag) => (flag.clone(), vec![true.into(), false.into()]),
            None => Default::default(),
        },
        verdicts => (
            VERDICT.into(),
            verdicts.iter().filter_map(|it| graph.state.type_of(VERDICT).parse(it)).collect(),
        ),
    }
}

/// The one text that a condition on a single field can match, if it plainly has one.
fn demanded_text(when: &Condition) -> Option<Str> {
    when.conjuncts().iter().find_map(|part| match part {
        Condition::Pattern(Pattern { fact, slots, .. }) if fact.text != STATE_FACT => match &slots[..] {
            [Slot { name, constraint: Constraint::Is(Atom::Text(text), _) }] if name.text == "value" => {
                Some(text.clone())
            }
            _ => None,
        },
        _ => None,
    })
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
