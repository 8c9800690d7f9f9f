use rustc_hash::FxBuildHasher;

use super::{SUGGESTIONS, Subject};
use crate::catalog::{Origin, VERDICT};
use crate::check::subject::fields_of;
use crate::diagnostic::{Code, Diagnostic, Name, Severity, closest};
use crate::graph::{Action, Graph, Node, Openness};
use crate::rules::{Condition, FIELD_SLOTS, NODE_FACT, Pattern, Reference, TOOL_CALL_FACT, TOOL_RESULT_FACT};
use crate::shape::{Data, Role};
use crate::template::is_identifier;

type Names<'a> = indexmap::IndexSet<&'a str, FxBuildHasher>;

/// Finds a name of a field that the state does not have, or of a fact that nothing gives.
pub(super) fn lint(subject @ Subject { graph, .. }: &Subject, out: &mut Vec<Diagnostic>) {
    graph.nodes.iter().for_each(|node| child_fields(node, out));
    let graphs = || [*graph].into_iter().chain(subject.around.iter().copied());
    let is_unknown = |graph: &Graph| graph.state.openness == Openness::Unknown;
    // A graph with no state of its own is as well known as those whose state it works on.
    let borrows_state = graph.state.class.is_none() && !subject.around.is_empty();
    if graphs().skip(usize::from(borrows_state)).any(is_unknown) {
        return;
    }
    let mut finder = Finder { graph, fields: graphs().flat_map(fields_of).collect(), out, found: 0 };
    finder.fields.extend(subject.given.iter().copied());
    graph.nodes.iter().for_each(|node| finder.node(node));
    finder.rules();
    finder.redactions();
}

struct Finder<'a> {
    graph: &'a Graph,
    fields: Names<'a>,
    out: &'a mut Vec<Diagnostic>,
    found: usize,
}

impl Finder<'_> {
    fn node(&mut self, node: &Node) {
        let graph = self.graph;
        // `{stat.topic}` has its own finding.
        let is_slip_for_state = |name: &Name| {
            let after = graph.source.text.get(name.span.end as usize..).unwrap_or_default();
            after.starts_with('.') && closest(name, ["state"]).is_some()
        };
        for port in node.ports.reads.iter().chain(&node.ports.writes) {
            if port.origin == Origin::Written && !is_slip_for_state(&port.field) {
                self.require(&port.field);
            }
        }
        let defaults = node.ports.reads.iter().filter(|port| port.origin == Origin::Default);
        for port in defaults.filter(|port| !self.fields.contains(port.field.as_str())) {
            // That key may well be the one which was to name another field.
            let is_stray_key = |it: &Diagnostic| it.code == Code::UnknownKey && node.span.contains(it.span);
            if !graph.problems.iter().any(is_stray_key) {
                let message =
                    format!("`{}` reads the field `{}`, which the state does not have", node.id, port.field);
                let problem = Diagnostic::new(Code::UnknownField, node.id.span, message);
                self.out.push(problem.with_help("declare that field, or name another one to read"));
            }
        }
        self.returned(node);
    }

    /// A subworkflow can return what it writes, and what it is handed.
    fn returned(&mut self, node: &Node) {
        let Some(child) = node.child.as_deref().filter(|child| child.state.openness == Openness::Open) else {
            return;
        };
        for key in node.config.get("return_keys").names() {
            let is_handed =
                self.fields.contains(key.as_str()) || node.config.get("input").member(&key).is_some();
            if !is_handed && child.damaged.is_empty() && fields_of(child).all(|field| key.text != field) {
                let problem =
                    Diagnostic::new(Code::UnknownField, key.span, format!("nothing gives the field `{key}`"));
                let fields: Names = fields_of(child).collect();
                self.out.push(problem.with_severity(Severity::Warning).suggest_among(&key, fields));
            }
        }
    }

    fn rules(&mut self) {
        let graph = self.graph;
        let facts: Names = graph.asserted_facts().chain([TOOL_CALL_FACT, TOOL_RESULT_FACT]).collect();
        // Every route on a verdict that is not declared has the same cause.
        let mut first_route = None;
        for rule in &graph.rules {
            rule.references(&mut |reference| {
                if let Reference::Field(name) = reference {
                    self.require(&name);
                }
            });
            let answers = rule.answer_ports().into_iter().flat_map(|ports| ports.writes);
            answers.filter(|port| port.origin == Origin::Written).for_each(|port| self.require(&port.field));
            let mut check = |pattern: &Pattern| {
                let (fact, mut is_plain_fact) = (&pattern.fact, false);
                pattern.references(&mut |reference| is_plain_fact |= matches!(reference, Reference::Fact(_)));
                if !is_plain_fact || facts.contains(fact.as_str()) {
                    return;
                }
                if graph.state.mirrors().fields(fact).next().is_some() || self.fields.contains(fact.as_str())
                {
                    self.slots(pattern);
                } else if rule.is_generated {
                    first_route.get_or_insert(fact.span);
                } else {
                    self.out.extend(unknown_fact(graph, pattern, &facts));
                }
            };
            rule.when.walk(&mut |condition| {
                if let Condition::Pattern(pattern) = condition {
                    check(pattern);
                }
            });
            for action in &rule.actions {
                if let Action::Retract(pattern) = action {
                    check(pattern);
                }
            }
        }
        self.out.extend(first_route.map(|span| {
            let message = format!("this route branches on `{VERDICT}`, which the state does not have");
            Diagnostic::new(Code::UnknownField, span, message)
                .with_help("add `verdict: {type: str, route: true}` to `state`")
        }));
    }

    /// A slip here would leave a secret in the journal.
    fn redactions(&mut self) {
        let named = self.graph.document.get("state_schema").members().iter().map(|member| &member.key);
        for name in named.filter(|name| is_identifier(name) && self.graph.state.redacted.contains(&name.text))
        {
            if closest(name, self.fields.iter().copied()).is_some() {
                self.require(name);
            }
        }
    }

    fn slots(&mut self, pattern: &Pattern) {
        for slot in pattern.slots.iter().filter(|slot| !FIELD_SLOTS.contains(&slot.name.as_str())) {
            let message = format!("the fact of a field has no slot `{}`", slot.name);
            self.out.push(Diagnostic::new(Code::BadCondition, slot.name.span, message).suggest("value"));
        }
    }

    fn require(&mut self, name: &Name) {
        if self.fields.contains(name.as_str()) {
            return;
        }
        self.found += 1;
        let bare = name.trim_matches([' ', '{', '}', '$']).trim_start_matches("state.");
        let near = (self.found <= SUGGESTIONS).then(|| closest(bare, self.fields.iter().copied())).flatten();
        let is_open = self.graph.state.openness == Openness::Open;
        let before = self.graph.source.text.get(..name.span.start as usize).unwrap_or_default();
        // Shell variables and awk programs have braces too, and are left as they are written.
        if is_open
            && near.is_none()
            && (before.ends_with("${") || !is_identifier(name) && before.ends_with('{'))
        {
            return;
        }
        let (severity, message, help) = match is_open {
            true => (
                Severity::Warning,
                format!("nothing gives the field `{name}`"),
                "if it is an input, give it a first value under `state`",
            ),
            false => (Severity::Error, format!("the state has no field `{name}`"), "declare it in the state"),
        };
        let is_compared = before.trim_end().ends_with("==") || before.trim_end().ends_with("!=");
        let help = if is_compared { "if it is text, put it in quotes" } else { help };
        let problem =
            Diagnostic::new(Code::UnknownField, name.span, message).with_severity(severity).with_help(help);
        self.out.push(near.into_iter().fold(problem, Diagnostic::suggest));
    }
}

/// `facts` are those that rules and tools assert.
fn unknown_fact(graph: &Graph, pattern: &Pattern, facts: &Names) -> Option<Diagnostic> {
    let (fact, packs) = (&pattern.fact, &graph.packs);
    if packs.fault().is_some() || packs.rules.asserts(fact) || fact.text == "initial-fact" {
        return None;
    }
    let node = if graph.source.slice(pattern.span).starts_with('(') { NODE_FACT } else { "node" };
    let mirrored = graph.state.fields.values().map(|field| field.fact().as_str());
    let problem =
        Diagnostic::new(Code::UnknownField, fact.span, format!("no field or rule gives the fact `{fact}`"));
    Some(problem.suggest_among(fact, mirrored.chain([node]).chain(facts.iter().copied())))
}

/// The names in a subgraph node's `inputs` and `outputs` that belong to the subgraph.
fn child_fields(node: &Node, out: &mut Vec<Diagnostic>) {
    let Some(child) = node.child.as_ref().filter(|child| child.damaged.is_empty()) else { return };
    let mut require = |name: &Name| {
        if !child.state.may_hold(name) {
            let problem =
                Diagnostic::new(Code::UnknownField, name.span, format!("the subgraph has no field `{name}`"));
            out.push(problem.suggest_among(name, child.state.names()));
        }
    };
    node.config.walk(None, &mut |setting, _| {
        setting
            .members()
            .iter()
            .filter(|member| member.key_role == Role::ChildField)
            .for_each(|member| require(&member.key));
        if let Data::Text(text, Role::ChildField) = &setting.data {
            require(&text.name());
        }
    });
}

#[cfg(test)]
mod tests {
    use crate::check::testing::check;

    #[test]
    fn in_nodes() {
        check(
            r#"
state: {topic: str, brief: str}
nodes:
  write: {kind: template, template: "\"{topic}\"\n{topik}", out: breif}
#                                                  ^^^^^ unknown-field: the state has no field `topik` (fix: topic)
#                                                                ^^^^^ unknown-field: the state has no field `breif` (fix: brief)
  again: {kind: reason, inptu: topic}
#                       ^^^^^ unknown-key: unknown key `inptu` (fix: input)
  think: {kind: reason}
# ^^^^^ unknown-field: `think` reads the field `question`, which the state does not have
routes:
  think: {a: done, b: write}
# ^^^^^ unknown-field: this route branches on `verdict`, which the state does not have
  write: {a: done}
"#,
        );
    }

    #[test]
    fn nothing_is_claimed_about_a_class_that_is_not_found() {
        check(
            "
ir_version: 1.0.0
id: g
state_class: absent:State
nodes: [{id: a, kind: template, config: {template: '{x}', out: y}}]
rules: [{id: r, when: {z: 1}, then: [{kind: halt}]}]
",
        );
    }

    #[test]
    fn an_open_state_has_what_steps_write_and_what_a_parent_passes() {
        check(
            "
name: w
state: {topic: cats}
steps:
  - {id: a, type: llm_call, prompt: '{state.topic} ${HOME}', output: notes.first}
  - id: b
    type: subworkflow
    depends_on: [a]
    input: {extra: 1}
    workflow_inline:
      name: inner
      steps: [{id: c, type: llm_call, prompt: '{state.notes} {extra} {state.note}'}]
#                                                                           ^^^^ unknown-field: nothing gives the field `note` (fix: notes)
",
        );
    }

    #[test]
    fn a_fact_to_retract() {
        check(
            "
ir_version: 1.0.0
id: g
state_schema: {text: str}
nodes: [{id: a, kind: echo}]
rules: [{id: r, when: {node: a}, then: [{kind: assert, fact: tried}, {kind: retract, pattern: (treid)}]}]
#                                                                                              ^^^^^ unknown-field: no field or rule gives the fact `treid` (fix: tried)
",
        );
    }
}
