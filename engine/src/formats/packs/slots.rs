//! Finds slots that their fact does not have. A rule with one would never fire, and guard nothing.

use crate::diagnostic::{Code, Diagnostic, Name};
use crate::rules::Ruleset;
use crate::rules::vocabulary::{COMMON_SLOTS, signals};

pub(super) fn check(ruleset: &Ruleset, problems: &mut Vec<Diagnostic>) {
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
