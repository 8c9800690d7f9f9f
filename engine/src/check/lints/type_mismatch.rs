use super::Subject;
use crate::catalog::{Origin, VERDICT};
use crate::diagnostic::{Code, Diagnostic, Edit, Fix, Span};
use crate::graph::{Graph, Node, Openness};
use crate::rules::clips::{Atom, Operands, Term, TermKind};
use crate::rules::{Condition, Constraint, FIELD_SLOTS, NODE_FACT, Pattern};
use crate::shape::Member;
use crate::value::{Str, Type};

/// Finds a value that cannot have the type which its place needs.
pub(super) fn lint(Subject { graph, .. }: &Subject, out: &mut Vec<Diagnostic>) {
    graph.nodes.iter().for_each(|node| check_node(graph, node, out));
    for rule in &graph.rules {
        // The variables that hold the text of a field.
        let mut texts = Vec::new();
        rule.when.walk(&mut |condition| match condition {
            Condition::Pattern(pattern) => check_pattern(graph, pattern, &mut texts, out),
            Condition::Test(term) => check_term(term, &texts, out),
            _ => {}
        });
    }
}

fn check_node(graph: &Graph, node: &Node, out: &mut Vec<Diagnostic>) {
    for port in &node.ports.writes {
        let declared = graph.state.type_of(&port.field);
        // A score is numeric text, and so are the labels of a field that is declared as a number.
        let converts = port.origin == Origin::Fixed
            && port.ty == Type::TEXT
            && match port.field.as_str() {
                "score" | "confidence" => declared.base == Type::FLOAT.base,
                field => {
                    field == VERDICT
                        && node.ports.verdicts.iter().all(|label| declared.parse(label).is_some())
                }
            };
        if !declared.accepts(port.ty) && !converts {
            let message =
                format!("`{}` writes {} to `{}`, which holds {declared}", node.id, port.ty, port.field);
            let span = if port.origin == Origin::Default { node.id.span } else { port.field.span };
            out.push(
                Diagnostic::new(Code::TypeMismatch, span, message)
                    .with_help(format!("declare `{}` as {}", port.field, port.ty)),
            );
        }
    }
    let Some(child) = &node.child else { return };
    let inputs = node.config.get("inputs").members().iter().map(|it| (it, &child.state, &graph.state));
    let outputs = node.config.get("outputs").members().iter().map(|it| (it, &graph.state, &child.state));
    for (Member { key, value, .. }, to, from) in inputs.chain(outputs) {
        let source = value.as_str().unwrap_or_default();
        let (wanted, given) = (to.type_of(key), from.type_of(source));
        let is_input = std::ptr::eq(to, &child.state);
        if !(wanted.accepts(given) || (is_input && wanted.may_convert(given))) {
            let message = format!("`{key}` holds {wanted}, and `{source}` holds {given}");
            out.push(
                Diagnostic::new(Code::TypeMismatch, value.span, message).with_help("declare them alike"),
            );
        }
    }
}

fn check_pattern(graph: &Graph, pattern: &Pattern, texts: &mut Vec<Str>, out: &mut Vec<Diagnostic>) {
    let is_field = graph.state.mirrors().fields(&pattern.fact).next().is_some()
        || (graph.state.openness == Openness::Unknown
            && graph.packs.is_empty()
            && !is_asserted(graph, pattern));
    for slot in &pattern.slots {
        let holds_text =
            is_field && pattern.fact.text != NODE_FACT && FIELD_SLOTS.contains(&slot.name.as_str());
        if pattern.fact.text == NODE_FACT && slot.name.text != "id" {
            let message = format!("`{NODE_FACT}` has no slot `{}`", slot.name);
            out.push(Diagnostic::new(Code::BadCondition, slot.name.span, message).suggest("id"));
        }
        slot.constraint.walk(&mut |constraint| match constraint {
            Constraint::Variable(name) if holds_text => texts.push(name.text.clone()),
            Constraint::Is(atom, span) if holds_text && !matches!(atom, Atom::Text(_)) => {
                let message = format!("the fact `{}` holds a string, which `{atom}` is not", pattern.fact);
                out.push(rewrite(*span, message, Atom::Text(atom.text()).to_string(), graph));
            }
            Constraint::Holds(term) | Constraint::Equals(term) => check_term(term, texts, out),
            _ => {}
        });
    }
}

fn is_asserted(graph: &Graph, pattern: &Pattern) -> bool {
    graph.asserted_facts().any(|fact| pattern.fact.text == fact)
}

fn check_term(term: &Term, texts: &[Str], out: &mut Vec<Diagnostic>) {
    term.walk(&mut |term| {
        let TermKind::Call(function, arguments) = &term.kind else { return };
        let is_text = |term: &Term| term.variable().is_some_and(|name| texts.contains(name));
        let is_comparison = matches!(function.name, "eq" | "neq") && arguments.iter().any(is_text);
        for argument in arguments {
            let (message, help) = match &argument.kind {
                TermKind::Variable(name) if function.operands == Operands::Numbers && is_text(argument) => (
                    format!("`{}` needs a number, and `?{name}` is a string", function.name),
                    format!("write `(string-to-field ?{name})`"),
                ),
                TermKind::Atom(atom) if function.operands == Operands::Numbers && atom.number().is_none() => {
                    (
                        format!("`{}` needs a number, which `{atom}` is not", function.name),
                        "compare text with `eq`".to_owned(),
                    )
                }
                TermKind::Atom(atom) if is_comparison && !matches!(atom, Atom::Text(_)) => (
                    format!("a field's value is a string, so it never equals `{atom}`"),
                    format!("write `{}`", Atom::Text(atom.text())),
                ),
                _ => continue,
            };
            out.push(Diagnostic::new(Code::TypeMismatch, argument.span, message).with_help(help));
        }
    });
}

/// A finding with `text` as its fix, unless the quotes in that would end the YAML string around it.
fn rewrite(span: Span, message: String, text: String, graph: &Graph) -> Diagnostic {
    let line = graph.source.text[..span.start as usize].rsplit('\n').next().unwrap_or_default();
    let is_safe = line.split_once("when:").is_some_and(|(_, value)| !value.trim_start().starts_with('"'));
    let help = format!("write `{text}`");
    let fix = is_safe.then(|| Fix { title: format!("Change to `{text}`"), edits: vec![Edit { span, text }] });
    Diagnostic { fix, ..Diagnostic::new(Code::TypeMismatch, span, message).with_help(help) }
}

#[test]
fn in_nodes_and_in_clips() {
    crate::check::testing::check(
        r#"
ir_version: 1.0.0
id: g
state_schema: {n: int, v: str}
nodes: [{id: a, kind: template, config: {template: "{v:.2f}", out: n}}]
#                                                   ^^^^^^^ type-mismatch: this format spec does not suit `v`, which holds str
#                                                                  ^ type-mismatch: `a` writes str to `n`, which holds int
rules:
  - id: r
    then: [{kind: halt}]
    when: (v (value grant)) (n (value ?n&:(> ?n 1)))
#                   ^^^^^ type-mismatch: the fact `v` holds a string, which `grant` is not (fix: "grant")
#                                            ^^ type-mismatch: `>` needs a number, and `?n` is a string
"#,
    );
}
