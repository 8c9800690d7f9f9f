//! Finds mistyped names in a pack. A rule with one would never fire, and guard nothing.

use crate::diagnostic::{Code, Diagnostic, Name, Severity, closest};
use crate::graph::{Graph, Openness};
use crate::rules::vocabulary::{COMMON_SLOTS, signals};
use crate::rules::{NODE_FACT, Reference, Ruleset, STATE_FACT, TOOL_CALL_FACT, TOOL_RESULT_FACT};

pub(super) fn check_slots(ruleset: &Ruleset, problems: &mut Vec<Diagnostic>) {
    for rule in &ruleset.rules {
        let patterns = rule.patterns().into_iter();
        let read = patterns.flat_map(|it| it.slots.iter().map(move |slot| (&it.fact, &slot.name)));
        let written =
            rule.asserts.iter().flat_map(|it| it.slots.iter().map(move |(slot, _)| (&it.fact, slot)));
        problems.extend(read.chain(written).filter_map(|(fact, slot)| unknown_slot(ruleset, fact, slot)));
    }
}

fn unknown_slot(ruleset: &Ruleset, fact: &Name, slot: &Name) -> Option<Diagnostic> {
    let template = ruleset.templates.iter().find(|template| template.name.text == fact.text);
    let signal = signals().find(|signal| fact.text == signal.name);
    let declared = template.into_iter().flat_map(|it| it.slots.keys().map(|slot| slot.as_str()));
    let built_in = signal.into_iter().flat_map(|it| it.slots.iter().copied().chain(COMMON_SLOTS));
    let known = declared.chain(built_in);
    let is_unknown = (template.is_some() || signal.is_some()) && !known.clone().any(|it| slot.text == it);
    is_unknown.then(|| {
        let message = format!("`{fact}` has no slot `{slot}`");
        Diagnostic::new(Code::BadCondition, slot.span, message).suggest_among(slot, known)
    })
}

/// Only what is nearly a name of this graph counts, since a pack may serve other graphs too.
pub(super) fn slips(graph: &Graph, pack: &str) -> Vec<Diagnostic> {
    let (ruleset, fields) = (&graph.packs.rules, &graph.state.fields);
    let facts: Vec<&str> = (signals().map(|signal| signal.name))
        .chain([NODE_FACT, STATE_FACT, TOOL_CALL_FACT, TOOL_RESULT_FACT])
        .chain(ruleset.templates.iter().map(|template| template.name.as_str()))
        .chain(ruleset.asserted())
        .chain(fields.values().map(|field| field.fact().as_str()))
        .chain(graph.asserted_facts())
        .collect();
    let (mut slips, is_closed) = (Vec::new(), graph.state.openness == Openness::Closed);
    for rule in ruleset.rules.iter().filter(|rule| rule.pack == pack) {
        rule.when.references(&mut |reference| {
            slips.extend(match reference {
                Reference::Node(name) => slip(graph, Code::UnknownNode, &name, graph.node_names()),
                Reference::Field(name) if is_closed => {
                    slip(graph, Code::UnknownField, &name, graph.state.names())
                }
                Reference::Fact(name) if is_closed => {
                    slip(graph, Code::UnknownField, &name, facts.iter().copied())
                }
                _ => None,
            });
        });
    }
    slips
}

fn slip<'a>(
    graph: &Graph,
    code: Code,
    name: &Name,
    known: impl Iterator<Item = &'a str> + Clone,
) -> Option<Diagnostic> {
    let near = closest(name, known.clone()).filter(|_| known.clone().all(|it| name.text != it))?;
    let problem =
        Diagnostic::new(code, name.span, format!("there is no `{name}` in a run of `{}`", graph.name));
    Some(problem.with_severity(Severity::Warning).with_help(format!("did you mean `{near}`?")))
}
