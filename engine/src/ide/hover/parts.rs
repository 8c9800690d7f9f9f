//! Nodes, fields and rules, and what becomes of them in the chosen scenario.

use super::markdown::{code, fenced, paragraphs, sentence};
use crate::catalog::Port;
use crate::graph::{Graph, Initial, Node, Rule};
use crate::ide::hints::steps;
use crate::ide::preview::fired;
use crate::ide::{File, Preview};
use crate::rules::Reference;
use crate::template::Template;

/// A rule that is judged after every step is explained at only so many.
const JUDGEMENTS_SHOWN: usize = 6;

pub(super) fn of_node(graph: &Graph, node: &Node, preview: Option<&Preview>) -> String {
    let fields = |ports: &'_ [Port]| {
        ports.iter().map(|port| port.field.text.clone()).collect::<indexmap::IndexSet<_>>()
    };
    let run = preview.map(|preview| match preview.runs(&node.id) {
        [] => format!("It does not run {}.", preview.setting()),
        runs => format!("It runs as {} {}.", steps(runs), preview.setting()),
    });
    paragraphs([
        format!("`{}`: **{}** node. {}", node.id, node.kind_name, node.kind.doc),
        sentence("Reads", fields(&node.ports.reads), "and"),
        sentence("Writes", fields(&node.ports.writes), "and"),
        sentence("Its verdict is", &node.ports.verdicts, "or"),
        run.unwrap_or_default(),
        preview.and_then(|preview| rendered(preview, graph, node, None)).unwrap_or_default(),
    ])
}

pub(super) fn of_field(graph: &Graph, name: &str, preview: Option<&Preview>) -> Option<String> {
    let users = |ports: fn(&Node) -> &[Port]| {
        let nodes =
            graph.nodes.iter().filter(move |node| ports(node).iter().any(|port| port.field.text == name));
        nodes.map(|node| &node.id)
    };
    let tests = |rule: &&Rule| {
        let mut is_tested = false;
        rule.references(&mut |reference| match reference {
            Reference::Field(field) => is_tested |= field.text == name,
            Reference::Fact(fact) => is_tested |= graph.state.mirrors().fields(&fact).any(|it| it == name),
            Reference::Node(_) => {}
        });
        is_tested
    };
    let (field, written) =
        (graph.state.fields.get(name), sentence("Written by", users(|it| &it.ports.writes), "and"));
    let first = match field.map(|field| &field.initial) {
        None if written.is_empty() => return None,
        Some(Initial::Value(value)) => format!(" It starts as {}.", code(&value.brief())),
        Some(Initial::Required) => " It must be given as an input.".to_owned(),
        _ => String::new(),
    };
    let last = preview.and_then(|it| {
        Some(format!("It ends as {} {}.", code(&it.trace.state.get(name)?.brief()), it.setting()))
    });
    Some(paragraphs([
        format!("`{name}`: **{}** field.{first}", graph.state.input_type(name)),
        if written.is_empty() { "No node writes it by name.".to_owned() } else { written },
        sentence("Read by", users(|it| &it.ports.reads), "and"),
        sentence("Tested by", graph.rules.iter().filter(tests).map(|rule| &rule.id), "and"),
        last.unwrap_or_default(),
    ]))
}

pub(super) fn of_rule(file: &File, path: &str, rule: &Rule) -> String {
    let account = file.preview().map(|preview| {
        let mut judgements: Vec<_> = preview.judgements(&format!("{path}{}", rule.id)).collect();
        judgements.sort_by_key(|(_, judgement)| !fired(judgement));
        judgements.truncate(JUDGEMENTS_SHOWN);
        judgements.sort_by_key(|(number, _)| *number);
        let lines = judgements.iter().map(|(number, judgement)| {
            let outcome = if fired(judgement) { "fires" } else { "does not fire" };
            format!(
                "\n- {outcome} at step {number}, after `{}`: {}",
                preview.trace.steps[*number].node, judgement.reason
            )
        });
        match lines.collect::<String>() {
            none if none.is_empty() => {
                format!("It does not fire {}: the run does not get to it.", preview.setting())
            }
            lines => format!("When the graph runs {}, it\n{lines}", preview.setting()),
        }
    });
    paragraphs([
        format!("The rule `{}`", rule.id),
        fenced("clips", &rule.to_clips()),
        account.unwrap_or_default(),
    ])
}

/// Each template of a node, with its key.
pub(super) fn templates(node: &Node) -> Vec<(&str, &Template)> {
    let mut templates = Vec::new();
    node.config.walk(None, &mut |setting, holder| {
        templates.extend(holder.map(|it| it.key.as_str()).zip(setting.template()))
    });
    templates
}

/// The node's templates, or the one at an offset, as they come out when it first runs.
pub(super) fn rendered(
    preview: &Preview,
    graph: &Graph,
    node: &Node,
    only_at: Option<u32>,
) -> Option<String> {
    let (state, when) = match preview.runs(&node.id).first() {
        Some(number) => (preview.state_before(graph, *number), format!("at step {number}")),
        None => (preview.trace.state.clone(), "with the run's last state".to_owned()),
    };
    let mut texts = templates(node);
    texts.retain(|(_, template)| only_at.is_none_or(|offset| template.text.span.touches(offset)));
    let mut parts: Vec<_> = (texts.iter())
        .map(|(key, template)| match template.render(&state) {
            Ok(text) => format!("`{key}` {when}:\n\n{}", fenced("text", &text)),
            Err(why) => format!("`{key}` cannot be rendered {when}: {why}"),
        })
        .collect();
    if texts.is_empty() {
        let inputs =
            node.ports.reads.iter().filter_map(|port| Some((&port.field, state.get(&port.field.text)?)));
        parts.extend(
            inputs.map(|(field, value)| format!("`{field}` {when}:\n\n{}", fenced("text", &value.to_text()))),
        );
    }
    (!parts.is_empty()).then(|| parts.join("\n\n"))
}
