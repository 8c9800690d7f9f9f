use super::Causes;
use crate::catalog::{Family, KindId, Reach, ToolId, find_tool, is_foreign_tool};
use crate::check::Subject;
use crate::check::lints::invalid_id::is_id;
use crate::graph::{Action, Dialect, Graph, Node, Openness, Parallel, Rule, Strategy};
use crate::rules::{Condition, Reference, STATE_FACT};
use crate::value::{BaseType, Value};

/// CLIPS takes none of these as the name of a fact.
const RESERVED: [&str; 8] = ["test", "and", "or", "not", "exists", "forall", "logical", "object"];

pub(super) fn find(Subject { graph, around, .. }: &Subject, causes: &mut Causes) {
    document(graph, causes);
    fields(graph, causes);
    // A subgraph with no state of its own works on its parent's.
    let state = &graph.state;
    let is_known = state.openness == Openness::Closed || (state.class.is_none() && around.is_empty());
    if let Some(idle) = graph.nodes.iter().find(|node| node.kind.id == KindId::Nothing)
        && is_known
        && !state.fields.contains_key("message")
    {
        let does = "fails at `echo`, `passthrough` and `halt` nodes unless the state has `message`";
        causes.add(idle.kind_name.span, does, "declare `message: str`");
    }
    graph.nodes.iter().for_each(|it| node(graph, it, causes));
    graph.rules.iter().for_each(|it| rule(graph, it, causes));
    graph.blocks().iter().for_each(|it| block(graph, it, causes));
}

fn document(graph: &Graph, causes: &mut Causes) {
    let is_named_by_file = graph.dialect == Dialect::Authoring && graph.document.get("id").is_absent();
    if is_named_by_file && !is_id(&graph.name) {
        let first = graph.document.members().first().map(|member| member.key.span);
        causes.add(
            first.unwrap_or_default(),
            "takes this file's name for the id, and refuses it",
            "add an `id`",
        );
    }
    let strategies = graph.document.get("parallel").items().iter().map(|block| block.get("strategy"));
    for strategy in strategies.filter(|it| it.as_str().is_some_and(|name| name.starts_with("quorum"))) {
        causes.add(strategy.span, "fails at a quorum", "use `all` or `race`");
    }
    for mount in graph.document.get("governance").items() {
        causes.add(mount.get("id").span, "does not enforce packs in `run` or `serve`", "run this graph here");
        if let Some(budget) = mount.member("budget").filter(|budget| budget.is_written) {
            causes.add(budget.key.span, "refuses `budget` on a pack", "remove it");
        }
    }
}

fn fields(graph: &Graph, causes: &mut Causes) {
    let schema = graph.document.member("state_schema");
    if let (Some(schema), Some(_)) = (schema, &graph.state.class) {
        causes.add(schema.key.span, "refuses `state_schema` beside `state_class`", "keep one of them");
    }
    for entry in schema.iter().flat_map(|schema| schema.value.members()).map(|member| &member.value) {
        if !matches!(entry.as_str(), Some("str" | "int" | "bool" | "bytes")) {
            let does = "takes only `str`, `int`, `bool` and `bytes` in `state_schema`";
            causes.add(entry.span, does, "use `state_class`, or the authoring format");
        }
    }
    for field in graph.state.fields.values() {
        let span = graph.state.class.as_ref().filter(|_| field.file.is_some()).unwrap_or(&field.name).span;
        if graph.dialect == Dialect::Authoring && field.ty.base == BaseType::Bytes {
            causes.add(span, "has no `bytes` in the authoring format", "declare it as `str`");
        }
        let is_refused = |fact: &str| RESERVED.contains(&fact) || fact.contains('.');
        if !graph.rules.is_empty() && field.mirror.as_deref().is_some_and(is_refused) {
            causes.add(span, "cannot mirror a field under a CLIPS keyword or a name with a dot", "rename it");
        }
    }
}

fn node(graph: &Graph, node: &Node, causes: &mut Causes) {
    let kind = node.kind_name.span;
    match node.kind.id {
        KindId::WriteArtifact => causes.add(kind, "fails at `write_artifact` nodes", "use `std.file_write`"),
        KindId::Code => causes.add(kind, NO_EXEC, "run this graph here"),
        KindId::Interrupt => interrupt(node, causes),
        _ => {}
    }
    if node.child.as_ref().is_some_and(|child| child.dialect != Dialect::Ir) {
        causes.add(node.config.get("spec").span, "takes only IR files as subgraphs", "write it as IR");
    }
    for name in &node.ports.tools {
        match find_tool(Family::Stargraph, name) {
            Some(tool) if tool.reach == Reach::Exec => causes.add(name.span, NO_EXEC, "run this graph here"),
            tool if tool.map_or(!is_foreign_tool(name), |it| {
                matches!(it.id, ToolId::FileEdit | ToolId::FileSearch)
            }) =>
            {
                causes.add(name.span, "has no such tool", "run this graph here");
            }
            _ => {}
        }
        if graph.dialect == Dialect::Ir && !name.contains('@') {
            causes.add(name.span, "needs a tool's version in the IR", "add `@1` to the name");
        }
    }
}

const NO_EXEC: &str = "never lets `run` or `serve` start a program";

fn interrupt(node: &Node, causes: &mut Causes) {
    match ["choices", "schema", "out"].into_iter().find_map(|key| node.config.member(key)) {
        Some(added) => {
            causes.add(
                added.key.span,
                "refuses `choices`, `schema` and `out` on an interrupt",
                "run this graph here",
            );
        }
        None => {
            let does = "discards the answer to an interrupt, and goes on even after a no";
            causes.add(node.kind_name.span, does, "run this graph here");
        }
    }
}

fn rule(graph: &Graph, rule: &Rule, causes: &mut Causes) {
    if rule.is_ordered {
        return causes.add(rule.id.span, "has no routes with `if`", "branch on `verdict`");
    }
    if !is_id(&rule.id) && rule.when.anchors().into_iter().flatten().all(|node| is_id(&node)) {
        let does = "makes an id of this verdict, and refuses it";
        causes.add(rule.id.span, does, "use small letters, digits, `_` and `-`");
    }
    if rule.actions.iter().any(|action| !matches!(action, Action::Goto(_) | Action::Halt { .. })) {
        let does = "drops a rule that does anything but `goto` and `halt`";
        causes.add(rule.id.span, does, "run this graph here");
    }
    rule.when.walk(&mut |condition| {
        let Condition::Pattern(pattern) = condition else { return };
        let field = graph.state.fields.get(&pattern.fact.text);
        if pattern.fact.text == STATE_FACT && field.is_none() {
            causes.add(pattern.fact.span, "has no fact `state`", "write `(FIELD (value \"TEXT\"))`");
        } else if field.is_some_and(|field| field.mirror.is_none()) {
            let help = "give the field `route: true`, or `Mirror()` in a state class";
            causes.add(pattern.fact.span, "shows rules only the fields that are mirrored", help);
        }
        pattern.references(&mut |reference| match reference {
            Reference::Node(node) if Value::parse_number(&node).is_some() => {
                causes.add(node.span, "cannot route from a node whose name is a number", "rename the node");
            }
            Reference::Node(node) if graph.source.slice(node.span).ends_with('"') => {
                causes.add(node.span, "refuses quotes around a node's name in CLIPS", "remove them");
            }
            _ => {}
        });
    });
}

fn block(graph: &Graph, block: &Parallel, causes: &mut Causes) {
    let writes = |node: &Node| node.ports.is_opaque || !node.ports.writes.is_empty();
    let mut earlier = block.targets.iter().take(block.targets.len().saturating_sub(1));
    let lost = earlier.find(|target| graph.node(target).is_some_and(writes));
    if let Some(lost) = lost.filter(|_| block.strategy == Strategy::All) {
        causes.add(lost.span, "keeps only what a block's last branch writes", "run these nodes in turn");
    }
}
