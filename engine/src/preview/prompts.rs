//! Fills in the prompts and arguments of a node that a preview does not run, since a run fails if that does.

use rustc_hash::FxHashSet;

use super::explore::STEPS;
use crate::catalog::Effect;
use crate::graph::{Graph, Node};
use crate::nodes::Site;
use crate::template::{Placeholder, Template};
use crate::value::Str;

/// The steps and fields whose results were assumed and may really have other parts, such as a tool's.
#[derive(Default)]
pub(super) struct Guesses(FxHashSet<Str>);

impl Guesses {
    pub(super) fn add(&mut self, node: &Node) {
        if node.kind.effect != Effect::Model {
            let fields = node.ports.writes.iter().map(|port| &port.field);
            self.0.extend(fields.chain([&node.id]).map(|name| name.text.clone()));
        }
    }

    fn bear_on(&self, placeholder: &Placeholder) -> bool {
        let mut names = placeholder.field.iter().chain(placeholder.accesses.iter().map(|it| it.name()));
        names.any(|name| self.0.contains(&name.text))
    }
}

/// Fails as the node would in a run, unless that may only be for want of real data.
///
/// A node with a fixture needs no inputs, so only the result of a skipped step can fail it.
pub(super) fn fill_in(site: &Site, has_fixture: bool, guesses: &Guesses) -> Result<(), String> {
    let is_certain = |template: &Template| {
        template.placeholders().any(|it| leads_through_skipped_step(site, it))
            || (!has_fixture && !template.placeholders().any(|it| guesses.bear_on(it)))
    };
    let mut failure = None;
    site.node.config.walk(None, &mut |setting, _| {
        if let Some(template) = setting.template().filter(|it| failure.is_none() && is_certain(it)) {
            failure = template.render(site.state).err();
        }
    });
    failure.map_or(Ok(()), Err)
}

fn leads_through_skipped_step(site: &Site, placeholder: &Placeholder) -> bool {
    let Some(field) = &placeholder.field else { return false };
    let is_written = |graph: &Graph| graph.nodes.iter().any(|node| node.ports.writes_field(field));
    match (site.state.get(&field.text), &placeholder.accesses[..]) {
        (records, [step, _, ..]) if field.text == STEPS => {
            records.and_then(|records| records.get(step.name())).is_none()
        }
        (None, [_, ..]) => is_written(site.graph),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::trace;

    /// Why the step with this prompt fails, if it does.
    fn failure(prompt: &str, fixtures: &str) -> Option<String> {
        let workflow = format!(
            "name: w
state: {{items: []}}
steps:
- {{id: find, type: tool, tool_name: mine, output: place}}
- {{id: route, type: router, default: short}}
- {{id: long, type: llm_call, prompt: Hi, depends_on: [route], output: notes.text}}
- {{id: short, type: llm_call, prompt: Hi, depends_on: [route]}}
- {{id: last, type: llm_call, prompt: '{prompt}', depends_on: [find, long, short]}}"
        );
        trace(&workflow, fixtures).ending.error().map(str::to_owned)
    }

    #[test]
    fn a_prompt_that_cannot_be_filled_in_fails_as_in_a_run() {
        assert!(failure("{state.items[0].name}", "").unwrap().contains("items"));
        assert!(failure("{state.steps.long.output}", "last: ok").unwrap().contains("long"));
        assert!(failure("{state.notes.text}", "last: ok").unwrap().contains("notes"));
        assert!(failure("{state.place.at.north}", "find: {name: Oslo}").unwrap().contains("place"));
    }

    #[test]
    fn but_not_for_want_of_real_data() {
        assert_eq!(failure("{state.place.at.north} {state.steps.find.output.at.north:.2f}", ""), None);
        assert_eq!(failure("{state.items[0].name}", "last: ok"), None);
    }
}
