//! What the names and values in a rule's patterns stand for, which only the whole graph can tell.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::catalog::VERDICT;
use crate::diagnostic::{Code, Diagnostic, Name, Severity, Span};
use crate::graph::{Field, Graph, StateSchema};
use crate::rules::{Pattern, STATE_FACT};
use crate::value::Str;

pub(super) fn resolve(graph: &mut Graph) {
    let dotted = dotted_facts(graph);
    // `check` holds a verdict against what each node gives.
    let has_verdicts = graph.nodes.iter().any(|node| !node.ports.verdicts.is_empty());
    let Graph { state, rules, problems, .. } = graph;
    for rule in rules {
        rule.when.visit_patterns_mut(&mut |pattern| {
            if let Some(name) = dotted.get(&pattern.fact.text) {
                pattern.fact.text = name.clone();
            }
            let Some(field) = only_field(state, &pattern.fact) else { return };
            let unlisted = respell_members(pattern, field);
            problems.extend(unlisted.into_iter().filter(|_| !(has_verdicts && field.name.text == VERDICT)));
            if pattern.fact.text == STATE_FACT {
                read_from_state(pattern, field);
            }
        });
    }
}

/// The facts that rules assert as `a.b`, by the name `a-b` that a mapping gives them, where that is free.
fn dotted_facts(graph: &Graph) -> FxHashMap<Str, Str> {
    let asserted: FxHashSet<&str> = graph.asserted_facts().collect();
    let is_free =
        |name: &str| !asserted.contains(name) && graph.state.mirrors().fields(name).next().is_none();
    let dashed = asserted.iter().map(|name| (Str::from(name.replace('.', "-")), Str::from(*name)));
    dashed.filter(|(name, _)| is_free(name)).collect()
}

fn only_field<'a>(state: &'a StateSchema, fact: &str) -> Option<&'a Field> {
    let mut names = state.mirrors().fields(fact);
    names.next().filter(|_| names.next().is_none()).map(|name| &state.fields[name])
}

/// Turns `Status.DONE` into the value that the state holds, and warns of what the type does not list.
fn respell_members(pattern: &mut Pattern, field: &Field) -> Vec<Diagnostic> {
    let mut problems = Vec::new();
    for slot in pattern.slots.iter_mut().filter(|slot| slot.name.text == "value") {
        slot.constraint.visit_strings_mut(&mut |text, span| match field
            .choices
            .iter()
            .find(|choice| choice.member.as_ref() == Some(text))
        {
            Some(choice) => *text = choice.value.to_text(),
            None if field.is_meant_for(text) => {}
            None => problems.push(unlisted(field, text, span)),
        });
    }
    problems
}

/// Only a warning, since nothing holds a node's writes against the list.
fn unlisted(field: &Field, text: &str, span: Span) -> Diagnostic {
    let listed: Vec<Str> = field.choices.iter().map(|choice| choice.value.to_text()).collect();
    Diagnostic::new(
        Code::ImpossibleValue,
        span,
        format!("the type of `{}` does not list `{text}`", field.name),
    )
    .with_severity(Severity::Warning)
    .suggest_among(text, listed.iter().map(Str::as_str))
}

/// A field named `state` shares its fact with the whole state, so `(state (value X))` is `(state (state X))`.
fn read_from_state(pattern: &mut Pattern, field: &Field) {
    for slot in pattern.slots.iter_mut().filter(|slot| slot.name.text == "value") {
        slot.name = Name::new(field.name.text.clone(), pattern.fact.span);
    }
}
