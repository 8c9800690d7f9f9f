use rustc_hash::FxHashSet;

use super::{MOST, Survey};
use crate::catalog::{KindId, Ports};
use crate::diagnostic::{Code, Diagnostic, Name, listing};
use crate::graph::{Layers, NodeId, RuleId};
use crate::preview::explore::{Lead, Move, Next};
use crate::rules::Reference;
use crate::shape::Setting;

/// A question that is asked at a node: its own, or that of a rule which fires after it.
struct Question<'a> {
    node: NodeId,
    rule: Option<RuleId>,
    settings: &'a Setting,
    answer: Ports,
}

/// Finds a question to a person after which the run does the same, whatever the answer.
pub(super) fn lint(survey: &Survey) -> Vec<Diagnostic> {
    match survey.layers() {
        Some(layers) => unguarded_tools(survey, layers),
        None if !survey.paths.is_exhaustive => Vec::new(),
        None => {
            let questions = survey.nodes().flat_map(|node| questions(survey, node));
            questions.filter(|it| is_ignored(survey, it)).map(|it| unread(survey, &it)).take(MOST).collect()
        }
    }
}

/// One with nothing to write is yes or no, and a no cancels the run.
fn questions<'a>(survey: &'a Survey, id: NodeId) -> impl Iterator<Item = Question<'a>> {
    let (graph, node) = (survey.graph, &survey.graph.nodes[id]);
    let own = (node.kind.id == KindId::Interrupt).then(|| Question {
        node: id,
        rule: None,
        settings: &node.config,
        answer: node.ports.clone(),
    });
    let of_rules = graph.rules_at(id).filter_map(move |rule| {
        let (settings, answer) = (graph.rules[rule].interrupt()?, graph.rules[rule].answer_ports()?);
        Some(Question { node: id, rule: Some(rule), settings, answer })
    });
    own.into_iter().chain(of_rules).filter(|question| !question.answer.writes.is_empty())
}

fn is_ignored(survey: &Survey, question: &Question) -> bool {
    let paths = survey.paths;
    let asked =
        survey.visits(question.node).filter(|(_, it)| question.rule.is_none() || it.rule == question.rule);
    let moves: Vec<&Move> = asked.map(|(id, _)| &paths.moves[id]).collect();
    let next_node = |step: &&Move| Some(paths.moves[paths.exits(step.state()?).next()?].visits.first()?.node);
    let ways: FxHashSet<_> = moves.iter().map(next_node).collect();
    let is_used_at_once = match question.rule {
        None => ways.len() > 1 && question.is_tested_at(survey, question.node),
        // The next time that it is asked, it shows the last answer.
        Some(_) => question.is_read_by(&question.answer),
    };
    let mut states = moves.iter().filter_map(|step| step.state()).peekable();
    !is_used_at_once
        && !survey.has_mistaken_rule(question.node)
        && states.peek().is_some()
        && states.all(|state| paths.find(state, (), |(), step| question.lead_to_use(survey, step)).is_none())
}

impl Question<'_> {
    /// For a search of something that uses the answer.
    fn lead_to_use(&self, survey: &Survey, step: &Move) -> Lead<()> {
        let mut nodes = step.visits.iter().map(|visit| &survey.graph.nodes[visit.node]);
        if nodes
            .clone()
            .any(|node| node.ports.is_opaque || node.child.is_some() || self.is_read_by(&node.ports))
        {
            return Lead::Goal;
        }
        if nodes.any(|node| self.answer.writes.iter().all(|port| node.ports.writes_field(&port.field))) {
            return Lead::Nowhere;
        }
        // It may be meant for whoever reads the final state: a parent, or a person if it only goes to `out`.
        let is_a_result = survey.subject.has_parent
            || ["choices", "schema"].iter().all(|key| self.settings.get(key).is_absent());
        let is_tested = step.visits.iter().any(|visit| self.is_tested_at(survey, visit.node));
        if is_tested || (is_a_result && step.to == Next::Done) { Lead::Goal } else { Lead::On(()) }
    }

    fn is_read_by(&self, ports: &Ports) -> bool {
        ports.reads.iter().any(|port| self.answer.writes_field(&port.field))
    }

    fn is_tested_at(&self, survey: &Survey, node: NodeId) -> bool {
        let mut fields = survey.graph.rules_at(node).flat_map(|rule| survey.exploration.fields_read_by(rule));
        fields.any(|field| self.answer.writes_field(field))
    }
}

fn unread(survey: &Survey, question: &Question) -> Diagnostic {
    let fields = listing(question.answer.writes.iter().map(|port| &port.field), "or");
    let key = ["choices", "schema", "out"].into_iter().find_map(|key| question.settings.member(key));
    let span = key.map_or(survey.name(question.node).span, |member| member.key.span);
    let message = format!(
        "the run goes on alike whatever the answer at `{}`: nothing reads {fields} after it",
        survey.name(question.node)
    );
    let finding = Diagnostic::new(Code::IgnoredAnswer, span, message)
        .with_help(format!("route on {fields}, or ask for yes or no"));
    survey.at(question.node, finding)
}

/// A rejection that anything reads no longer cancels the run, so only a router can then stop a tool.
fn unguarded_tools(survey: &Survey, layers: &Layers) -> Vec<Diagnostic> {
    let graph = survey.graph;
    let mut gates =
        survey.nodes().filter(|node| graph.nodes[*node].kind.id == KindId::ApprovalGate).peekable();
    if gates.peek().is_none() {
        return Vec::new();
    }
    let mut tested = FxHashSet::default();
    for rule in &graph.rules {
        rule.when.references(&mut |(Reference::Field(name)
                                   | Reference::Node(name)
                                   | Reference::Fact(name))| {
            _ = tested.insert(name.text)
        });
    }
    let reads = |node: NodeId| {
        let ports = &graph.nodes[node].ports;
        ports.reads.iter().map(|port| &port.field).chain(&ports.steps)
    };
    let read: FxHashSet<_> = survey.nodes().flat_map(reads).map(|name| &name.text).collect();
    let findings = gates.filter_map(|gate| {
        let names: Vec<&Name> = graph.nodes[gate]
            .ports
            .writes
            .iter()
            .map(|port| &port.field)
            .chain([survey.name(gate)])
            .collect();
        let is_decision = |name: &Name| names.iter().any(|it| it.text == name.text);
        let is_only_shown = names.iter().any(|it| read.contains(&it.text))
            && !names.iter().any(|it| tested.contains(&it.text));
        let is_blind_tool = |step: &&NodeId| {
            graph.nodes[**step].kind.id == KindId::ToolStep && !reads(**step).any(is_decision)
        };
        let tool = *layers.dependents[gate].iter().find(is_blind_tool).filter(|_| is_only_shown)?;
        let message = format!(
            "`{}` runs even if `{}` is rejected: the decision is read, but by no router",
            survey.name(tool),
            survey.name(gate)
        );
        let finding = Diagnostic::new(Code::IgnoredAnswer, survey.name(gate).span, message)
            .with_help("put a router that tests the decision between them");
        let mut finding = survey.at(tool, finding.with_related(survey.name(tool).span, "this step runs"));
        if let Some(witness) = &mut finding.witness {
            witness.fixtures.insert(survey.name(gate).text.clone(), "rejected".into());
        }
        Some(finding)
    });
    findings.take(MOST).collect()
}

#[cfg(test)]
mod tests {
    use crate::check::testing::check;

    #[test]
    fn a_choice_that_is_overwritten_unread() {
        check(
            r#"
state: {text: str, answer: str, summary: str, verdict: str}
nodes:
  ask: {kind: interrupt, prompt: Send, choices: [send, drop]}
#                                      ^^^^^^^ ignored-answer: the run goes on alike whatever the answer at `ask`: nothing reads `verdict` after it (path: ask)
  review: {kind: judge, rubric: Good, input: text}
routes: {review: {fail: ask}}
"#,
        );
    }

    #[test]
    fn a_choice_that_a_later_node_routes_on_is_fine() {
        check(
            r#"
state: {text: str, answer: str, summary: str, verdict: str}
nodes: {ask: {kind: interrupt, prompt: Send, choices: [send, drop]}, a: {kind: echo}, b: {kind: echo}}
routes: {a: {drop: done}}
"#,
        );
    }

    #[test]
    fn a_tool_behind_a_gate_that_only_a_prompt_reads() {
        check(
            r#"
name: w
steps:
- {id: gate, type: approval_gate, output: decision}
#      ^^^^ ignored-answer: `save` runs even if `gate` is rejected: the decision is read, but by no router (path: gate → save)
- {id: log, type: llm_call, depends_on: [gate], prompt: '{state.decision}'}
- {id: save, type: tool, depends_on: [gate], tool_name: file_write, tool_args: {path: a, content: b}}
"#,
        );
    }

    #[test]
    fn a_choice_that_the_parent_routes_on_is_fine() {
        check(
            r#"
state: {verdict: str}
nodes: {gate: {kind: subgraph, spec: gate.yaml}, send: {kind: echo}}
routes: {gate: {drop: done}}
--- gate.yaml
nodes: {ask: {kind: interrupt, prompt: Send, choices: [send, drop]}, log: {kind: echo}}
"#,
        );
    }
}
