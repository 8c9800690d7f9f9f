//! Dotted paths in templates and expressions.

use super::context::{fields, nodes};
use super::{Completion, Completions, Context};
use crate::catalog::VERDICT;
use crate::diagnostic::{Name, Span};
use crate::graph::{Graph, Initial};
use crate::ide::Category;
use crate::ide::names::Outputs;
use crate::rules::expression::{FUNCTIONS, Language, METHODS};
use crate::shape::Role;
use crate::syntax::Style;
use crate::template::{Syntax, is_identifier};

pub(super) fn is_name_part(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// The name at the cursor, the names before it with their dots, and the text before those.
fn path_at<'a>(context: &Context<'a>, is_part: fn(char) -> bool) -> (Span, Vec<&'a str>, &'a str) {
    let (word, before) = (context.word(is_part), context.before());
    let lead = before.trim_end_matches(|c| is_part(c) || c == '.');
    let mut owners: Vec<_> = before[lead.len()..].split('.').collect();
    owners.pop();
    (word, owners, lead)
}

pub(super) fn in_template(context: &Context, syntax: Syntax) -> Completions {
    let (word, owners, lead) = path_at(context, |c| is_name_part(c) || c == '-');
    let braces = lead.len() - lead.trim_end_matches('{').len();
    let is_placeholder = if syntax == Syntax::Prose { braces > 0 } else { braces % 2 == 1 };
    let items = match (&owners[..], syntax) {
        _ if !is_placeholder => Vec::new(),
        ([], Syntax::Paths) => keywords(&["state"]).into_iter().chain(context.fields()).collect(),
        ([], _) => context.fields(),
        (["state", inner @ ..], Syntax::Paths) => in_open_state(context, inner),
        _ => Vec::new(),
    };
    Completions::new(word, items)
}

/// In an argument that is `state.PATH` as a whole.
pub(super) fn in_state_value(context: &Context) -> Completions {
    let (word, owners, _) = path_at(context, |c| is_name_part(c) || c == '-');
    Completions::new(word, in_open_state(context, owners.get(1..).unwrap_or_default()))
}

pub(super) fn in_expression(context: &Context, language: Language) -> Completions {
    let before = context.before();
    let clause = [" and ", " or "]
        .iter()
        .filter_map(|word| before.rfind(word))
        .max()
        .map_or(before, |at| &before[at..]);
    let compares_verdict = language == Language::Route && clause.contains(VERDICT);
    let is_quote = |c: char| c == '\'' || c == '"';
    // Inside single quotes, YAML writes a single quote twice.
    let doubled = if context.cursor.style == Style::SingleQuoted { before.matches("''").count() } else { 0 };
    if (before.matches(is_quote).count() - doubled) % 2 == 1 {
        let labels = if compares_verdict { context.labels() } else { Vec::new() };
        return Completions::new(context.word(|c| !is_quote(c) && c != '\\'), labels);
    }
    let (word, owners, lead) = path_at(context, is_name_part);
    let counter = if language == Language::Route { "visits" } else { "steps" };
    let mut items = match &owners[..] {
        [] if compares_verdict && lead.trim_end().ends_with('=') => {
            let quote = if context.cursor.style == Style::SingleQuoted { '"' } else { '\'' };
            context
                .labels()
                .into_iter()
                .map(|it| it.spelled(|label| format!("{quote}{label}{quote}")))
                .collect()
        }
        [] => {
            let words = keywords(&["state", counter, "and", "or", "not", "in", "True", "False", "None"]);
            let functions = Completion::each(FUNCTIONS.iter().copied(), Category::Function);
            context.fields().into_iter().chain(words).chain(functions).collect()
        }
        ["state"] if language == Language::Route => context.fields(),
        ["visits"] if language == Language::Route => context.names(Role::Node),
        ["state"] => in_open_state(context, &[]),
        [.., owner] if owner.starts_with(|c: char| c.is_ascii_digit()) => Vec::new(),
        ["state", path @ ..] | path => keys_at(context.graph, path)
            .unwrap_or_else(|| Completion::each(METHODS.iter().copied(), Category::Function)),
    };
    // Other names cannot follow a dot.
    items.retain(|item| item.category == Category::Label || is_identifier(&item.label));
    Completions::new(word, items)
}

/// What follows `state.` and then `owners`, in a state that keeps a record of each step.
fn in_open_state(context: &Context, owners: &[&str]) -> Vec<Completion> {
    match owners {
        [] => context.fields().into_iter().chain(keywords(&["steps"])).collect(),
        path => keys_at(context.graph, path).unwrap_or_default(),
    }
}

/// The keys of the mapping at `path` in a state, where they are known before a run.
fn keys_at(graph: &Graph, path: &[&str]) -> Option<Vec<Completion>> {
    let names: Vec<_> = path.iter().map(|name| Name::new(*name, Span::default())).collect();
    if let Some((node, rest)) = Outputs::default().giver(graph, &names) {
        return keys_at(node.child.as_ref()?, &path[path.len() - rest.len()..]);
    }
    match path {
        [] => Some(fields(graph)),
        ["steps"] => Some(nodes(graph)),
        ["steps", _] => Some(Completion::each(["output", "status"], Category::Key)),
        [field, keys @ ..] => {
            let Initial::Value(value) = &graph.state.fields.get(*field)?.initial else { return None };
            let map = keys.iter().try_fold(value, |value, key| value.get(key))?.as_map()?;
            (!map.is_empty()).then(|| Completion::each(map.keys().map(|key| key.as_str()), Category::Key))
        }
    }
}

fn keywords(words: &[&str]) -> Vec<Completion> {
    Completion::each(words.iter().copied(), Category::Keyword)
}
