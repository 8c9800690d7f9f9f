use rustc_hash::{FxHashMap, FxHashSet};

use super::{MOST, Survey};
use crate::diagnostic::{Code, Diagnostic};
use crate::graph::NodeId;
use crate::preview::explore::{Lead, Move, MoveId, STEPS};
use crate::template::Placeholder;

/// Each costs a search of the paths, so only so many placeholders are followed.
const SEARCHES: usize = 200;

/// Finds a placeholder that leads through the result of a step which a router may have skipped.
///
/// Only the last hop of a placeholder may be missing, so its step fails on such a run.
pub(super) fn lint(survey: &Survey) -> Vec<Diagnostic> {
    let (graph, subject) = (survey.graph, survey.subject);
    let Some(layers) = survey.layers().filter(|_| !graph.rules.is_empty()) else { return Vec::new() };
    let mut writers = FxHashMap::<&str, Vec<NodeId>>::default();
    for (id, node) in graph.nodes.iter().enumerate() {
        let fields = node.ports.writes.iter().map(|port| port.field.as_str());
        let absent =
            fields.filter(|field| !graph.state.fields.contains_key(*field) && !subject.may_be_handed(field));
        absent.for_each(|field| writers.entry(field).or_default().push(id));
    }
    let sources = |placeholder: &Placeholder| match (placeholder.field.as_ref()?, &placeholder.accesses[..]) {
        (field, [step, _, ..]) if field.text == STEPS => Some(vec![graph.node_id(step.name())?]),
        (field, [_, ..]) => writers.get(field.as_str()).cloned(),
        _ => None,
    };
    let (mut reads, mut seen) = (Vec::new(), FxHashSet::default());
    for (reader, node) in graph.nodes.iter().enumerate() {
        node.config.walk(None, &mut |setting, _| {
            for placeholder in setting.template().into_iter().flat_map(|template| template.placeholders()) {
                let is_earlier = |source: &NodeId| layers.depth[*source] < layers.depth[reader];
                let new = sources(placeholder).filter(|sources| {
                    sources.iter().any(is_earlier) && seen.insert((reader, sources.clone()))
                });
                reads.extend(new.map(|sources| (reader, placeholder.span, sources)));
            }
        });
    }
    let findings = reads.into_iter().take(SEARCHES).filter_map(|(reader, span, sources)| {
        // If no run has them both, that is a plain read before the write.
        way(survey, reader, &sources, true)?;
        let (who, source) = (survey.name(reader), survey.name(sources[0]));
        let message =
            format!("`{who}` fails when `{source}` is skipped, since this leads through its result");
        let finding = Diagnostic::new(Code::ReadBeforeWrite, span, message)
            .with_help(
                "give the step an `output` and read that whole field, which is empty when it is missing",
            )
            .with_related(source.span, "this step may be skipped");
        survey.along(&way(survey, reader, &sources, false)?, reader, finding)
    });
    findings.take(MOST).collect()
}

/// A way to `reader` with no failure on it, on which one of `sources` has run before, or none has.
fn way(survey: &Survey, reader: NodeId, sources: &[NodeId], with_source: bool) -> Option<Vec<MoveId>> {
    survey.paths.find(0, false, |has_run, step: &Move| match step.runs(reader) {
        true if has_run == with_source => Lead::Goal,
        false if !step.has_failure() => Lead::On(has_run || sources.iter().any(|source| step.runs(*source))),
        _ => Lead::Nowhere,
    })
}

#[test]
fn at_a_join_but_not_behind_the_arm() {
    crate::check::testing::check(
        r#"
name: w
state: {big: false}
steps:
- {id: route, type: router, conditions: [{expression: state.big, target: long}], default: short}
- {id: long, type: llm_call, prompt: Hi, depends_on: [route], output: notes.text}
- {id: short, type: llm_call, prompt: Hi, depends_on: [route], output: brief}
- {id: more, type: llm_call, prompt: '{state.steps.long.output} {state.notes.text}', depends_on: [long]}
- id: join
  type: llm_call
  depends_on: [long, short]
  prompt: '{state.brief} {state.steps.short.output} {state.notes.text}'
#                        ^^^^^^^^^^^^^^^^^^^^^^^^^^ read-before-write: `join` fails when `short` is skipped, since this leads through its result (path: route → long → join)
#                                                   ^^^^^^^^^^^^^^^^^^ read-before-write: `join` fails when `long` is skipped, since this leads through its result (path: route → short → join)
"#,
    );
}
