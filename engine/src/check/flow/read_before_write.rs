use rustc_hash::{FxHashMap, FxHashSet};

use super::edges::{claim, own_rules, targets};
use super::survey::own_writes;
use super::{MOST, Survey};
use crate::catalog::{KindId, Origin};
use crate::diagnostic::{Code, Diagnostic, Name, listing};
use crate::graph::{Initial, NodeId, Openness};
use crate::preview::explore::MoveId;
use crate::rules::Reference;
use crate::value::Str;

/// A field, or the record of a step.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Place {
    Field(Str),
    Record(NodeId),
}

/// Finds a read of something that nodes write, but on no path before the read.
pub(super) fn lint(survey: &Survey) -> Vec<Diagnostic> {
    if !survey.paths.is_exhaustive && survey.layers().is_none() {
        return Vec::new();
    }
    let writers = writers(survey);
    // By place, the nodes after which it may have been written. Readers that pass join them, to shorten searches.
    let mut written: FxHashMap<Place, FxHashSet<NodeId>> = FxHashMap::default();
    let mut findings = Vec::new();
    for node in readers(survey) {
        for (place, name) in reads(survey, node) {
            let own = match &place {
                Place::Field(field) if let Some(writers) = writers.get(field) => &writers[..],
                Place::Field(_) => continue,
                Place::Record(step) => std::slice::from_ref(step),
            };
            let sources = written.entry(place.clone()).or_insert_with(|| own.iter().copied().collect());
            let is_its_own = matches!(place, Place::Field(_)) && sources.contains(&node);
            if is_its_own || survey.is_on_the_way(own[0], node) || can_follow(survey, node, sources) {
                sources.insert(node);
            } else if own.iter().all(|writer| survey.exploration.can_run(*writer)) {
                findings.push(finding(survey, node, &place, &name, own));
                if findings.len() == MOST {
                    return findings;
                }
            }
        }
    }
    findings
}

/// The nodes that run, less those that a rule which never fires was to lead to, perhaps after the write.
fn readers(survey: &Survey) -> impl Iterator<Item = NodeId> {
    let idle = survey.nodes().filter(|_| survey.layers().is_none()).flat_map(|node| survey.idle_rules(node));
    let mut is_judged = vec![true; survey.graph.nodes.len()];
    claim(survey.graph, &mut is_judged, idle.flat_map(|rule| targets(survey.graph, rule)).collect());
    survey.nodes().filter(move |node| is_judged[*node] && survey.exploration.can_run(*node))
}

/// The fields that are taken not to be inputs, with the nodes that write them.
fn writers(survey: &Survey) -> FxHashMap<Str, Vec<NodeId>> {
    let (graph, mut writers) = (survey.graph, FxHashMap::<Str, Vec<NodeId>>::default());
    let mut inputs = Vec::new();
    for (id, node) in graph.nodes.iter().enumerate() {
        let answers: Vec<_> =
            graph.rules_at(id).filter_map(|rule| graph.rules[rule].answer_ports()).collect();
        for port in own_writes(node).chain(answers.iter().flat_map(|ports| &ports.writes)) {
            writers.entry(port.field.text.clone()).or_default().push(id);
            let is_rewritten = node.ports.reads.iter().any(|read| read.field.text == port.field.text);
            inputs.extend(is_rewritten.then(|| port.field.text.clone()));
        }
    }
    inputs.iter().for_each(|field| _ = writers.remove(field));
    writers.retain(|field, _| starts_empty(survey, field));
    writers
}

fn starts_empty(survey: &Survey, field: &str) -> bool {
    let state = &survey.graph.state;
    let is_empty = match state.fields.get(field) {
        Some(field) => matches!(&field.initial, Initial::Value(value) if !value.is_truthy()),
        None => state.openness == Openness::Open,
    };
    is_empty && !survey.subject.may_be_handed(field)
}

/// What `node` and its own rules read, each once.
fn reads(survey: &Survey, node: NodeId) -> Vec<(Place, Name)> {
    let (graph, ports) = (survey.graph, &survey.graph.nodes[node].ports);
    let mut reads: Vec<(Place, Name)> = Vec::new();
    let mut add = |place: Option<Place>, name: Name| {
        let is_new = |place: &Place| reads.iter().all(|(known, _)| known != place);
        reads.extend(place.filter(is_new).map(|place| (place, name)));
    };
    let field = |name: &Str| Some(Place::Field(name.clone()));
    let record = |name: &Name| {
        let is_handed = survey.subject.around.iter().any(|outer| outer.node_id(name).is_some());
        graph.node_id(name).filter(|_| survey.layers().is_some() && !is_handed).map(Place::Record)
    };
    for port in &ports.reads {
        let span = if port.origin == Origin::Written { port.field.span } else { survey.name(node).span };
        add(field(&port.field.text), Name::new(port.field.text.clone(), span));
    }
    ports.steps.iter().for_each(|step| add(record(step), step.clone()));
    for rule in own_rules(graph, node) {
        graph.rules[rule].when.references(&mut |reference| match reference {
            Reference::Field(name) => add(field(&name.text), name),
            Reference::Fact(name) => {
                add(graph.state.mirrors().fields(&name).next().and_then(field), name.clone())
            }
            Reference::Node(name) if name.text != survey.name(node).text => add(record(&name), name),
            Reference::Node(_) => {}
        });
    }
    reads
}

/// Whether `reader` can run after one of `sources`, or after a node that may write anything.
fn can_follow(survey: &Survey, reader: NodeId, sources: &FxHashSet<NodeId>) -> bool {
    let (paths, nodes) = (survey.paths, &survey.graph.nodes);
    if let Some(layers) = survey.layers().filter(|_| !paths.is_exhaustive) {
        return sources.iter().any(|source| layers.depth[*source] < layers.depth[reader]);
    }
    let writes_anything = |node: NodeId| {
        let is_open_question =
            nodes[node].kind.id == KindId::Interrupt && nodes[node].ports.writes.is_empty();
        let is_opaque = nodes[node].ports.is_opaque
            || (nodes[node].kind.id == KindId::Subgraph && nodes[node].child.is_none());
        survey.layers().is_none()
            && (is_opaque || (is_open_question && survey.graph.rules_at(node).next().is_some()))
    };
    let mut pending: Vec<_> = survey.visits(reader).map(|(id, _)| paths.moves[id].from).collect();
    let mut seen = FxHashSet::default();
    while let Some(state) = pending.pop() {
        for step in survey.entries()[state].iter().map(|id| &paths.moves[*id]) {
            if step.visits.iter().any(|visit| sources.contains(&visit.node) || writes_anything(visit.node)) {
                return true;
            }
            pending.extend(seen.insert(step.from).then_some(step.from));
        }
    }
    writes_anything(reader)
}

fn finding(survey: &Survey, reader: NodeId, place: &Place, name: &Name, writers: &[NodeId]) -> Diagnostic {
    let (who, writer) = (survey.name(reader), survey.name(writers[0]));
    let message = match place {
        Place::Field(field) => {
            let writers = listing(writers.iter().map(|node| survey.name(*node)), "or");
            format!("`{who}` reads `{field}`, but no run gets there after {writers} has written it")
        }
        Place::Record(_) => {
            format!("`{who}` reads the result of `{writer}`, but no run gets there after that step")
        }
    };
    let is_side_by_side = |(id, _): (MoveId, _)| survey.paths.moves[id].runs(writers[0]);
    let help =
        if survey.layers().is_some() && writers[0] != reader && survey.visits(reader).any(is_side_by_side) {
            format!("add `{writer}` to its `depends_on`")
        } else {
            "read something that is written by then; if it is an input, give it a default".into()
        };
    let finding = Diagnostic::new(Code::ReadBeforeWrite, name.span, message).with_help(help);
    survey.at(reader, finding.with_related(writer.span, "written here"))
}

#[cfg(test)]
mod tests {
    use crate::check::testing::{check, check_after_router};

    #[test]
    fn on_another_branch_but_not_on_a_first_pass() {
        check(
            r#"
state: {text: str, answer: str, summary: str, verdict: str}
nodes:
  sort: {kind: classify, labels: [a, b], input: answer}
  shorten: {kind: summarize}
  reply: {kind: reason, input: summary}
#                              ^^^^^^^ read-before-write: `reply` reads `summary`, but no run gets there after `shorten` has written it (path: sort → reply)
  again: {kind: judge, rubric: Good, input: text}
routes: {sort: {a: shorten, b: reply}, shorten: done, again: {fail: sort}}
"#,
        );
    }

    #[test]
    fn a_default_or_a_rewrite_in_place_makes_an_input() {
        check(
            r#"
state: {text: str, summary: {default: none yet}}
nodes:
  a: {kind: template, template: '{text} {summary}', out: text}
  b: {kind: summarize}
"#,
        );
    }

    #[test]
    fn the_result_of_the_other_arm() {
        check_after_router(
            r#"
- {id: save, type: llm_call, depends_on: [long], prompt: '{state.steps.short.output}'}
#                                                                      ^^^^^ read-before-write: `save` reads the result of `short`, but no run gets there after that step (path: ask → route → long → save)
"#,
        );
    }

    #[test]
    fn a_subgraph_is_handed_the_fields_of_the_same_name() {
        check(
            r#"
state: {text: str}
nodes: {polish: {kind: subgraph, spec: polish.yaml}}
--- polish.yaml
state: {text: str, answer: str, verdict: str, note: str}
nodes:
  look: {kind: judge, rubric: Good, input: text}
  redo: {kind: reason, input: note}
#                             ^^^^ read-before-write: `redo` reads `note`, but no run gets there after `sign` has written it (path: look → redo)
  keep: {kind: template, template: '{answer}', out: text}
  sign: {kind: template, template: Done, out: note}
routes: {look: {pass: done}}
"#,
        );
    }

    #[test]
    fn a_subworkflow_is_handed_only_what_its_parent_has() {
        check_after_router(
            r#"
- id: inner
  type: subworkflow
  depends_on: [ask]
  workflow_inline:
    name: inner
    steps:
    - {id: a, type: llm_call, prompt: '{state.size} {state.steps.ask.output} {state.plan}', output: b}
#                                                                                   ^^^^ read-before-write: `a` reads `plan`, but no run gets there after `ask` has written it (path: a)
    - {id: ask, type: llm_call, prompt: Hi, output: plan}
    - {id: c, type: llm_call, prompt: Hi, output: size}
"#,
        );
    }

    #[test]
    fn not_where_a_mistaken_route_was_to_close_the_loop() {
        check(
            r#"
state: {text: str, rationale: str, verdict: str}
nodes:
  brief: {kind: template, template: '{rationale}', out: text}
  review: {kind: judge, rubric: Good, input: text}
routes: {review: {failed: brief}}
#                 ^^^^^^ impossible-value: `review` never gives `failed`, only `pass` or `fail` (fix: fail)
"#,
        );
    }
}
