//! CLIPS, where the lists that are open at the cursor say what belongs there.

use indexmap::IndexSet;

use super::{Completion, Completions, Context};
use crate::diagnostic::Span;
use crate::ide::Category;
use crate::rules::clips::FUNCTIONS;
use crate::rules::{FIELD_SLOTS, NODE_FACT, STATE_FACT, TOOL_CALL_FACT, TOOL_RESULT_FACT};
use crate::shape::Role;
use crate::syntax::Style;

/// The conditions that hold other conditions.
const GROUPS: [&str; 6] = ["and", "or", "not", "exists", "forall", "logical"];
/// Stands for the `:` or `=` before a call inside a slot, and for `test` too.
const CALL: &str = "test";

fn is_symbol_part(c: char) -> bool {
    !c.is_whitespace() && !"()\"\\&|~".contains(c)
}

pub(super) fn complete(context: &Context) -> Completions {
    let is_in_string = context.before().matches('"').count() % 2 == 1;
    let word = context.word(|c| is_symbol_part(c) || (is_in_string && c == ' '));
    let source = &context.file.source;
    let heads = open_lists(source.slice(Span { end: word.start, ..context.cursor.span }));
    let items = match &heads[..] {
        _ if source.slice(word).starts_with('?') => {
            let earlier =
                source.slice(Span { end: word.start, ..context.cursor.span }).split(|c| !is_symbol_part(c));
            let variables = earlier.filter(|word| word.starts_with('?') && word.len() > 1);
            Completion::each(variables.collect::<IndexSet<_>>(), Category::Variable)
        }
        [outer @ .., ""] if outer.contains(&CALL) => {
            FUNCTIONS.iter().map(|it| Completion::new(it.name, Category::Function).with_doc(it.doc)).collect()
        }
        [""] => {
            let own = [NODE_FACT, STATE_FACT, TOOL_CALL_FACT, TOOL_RESULT_FACT];
            let words = own.into_iter().chain(GROUPS).chain(["test", "declare"]);
            context.facts().into_iter().chain(Completion::each(words, Category::Keyword)).collect()
        }
        ["declare", ""] => Completion::each(["salience"], Category::Keyword),
        [NODE_FACT, ""] => Completion::each(["id"], Category::Key),
        [STATE_FACT, ""] => context.fields(),
        [fact, ""] if context.graph.state.mirrors().fields(fact).next().is_some() => {
            Completion::each(FIELD_SLOTS, Category::Key)
        }
        [NODE_FACT, "id"] => context.names(Role::Node),
        [STATE_FACT, field] | [field, "value"] => {
            let quote = match context.cursor.style {
                _ if is_in_string => "",
                Style::DoubleQuoted => "\\\"",
                _ => "\"",
            };
            let values = context.values_of(field).into_iter();
            values.map(|item| item.spelled(|value| format!("{quote}{value}{quote}"))).collect()
        }
        _ => Vec::new(),
    };
    Completions::new(word, items)
}

/// The first word of each list that is open at the end of `text`, but not of the groups around a pattern.
fn open_lists(text: &str) -> Vec<&str> {
    let (mut open, mut is_in_string): (Vec<(&str, bool)>, _) = (Vec::new(), false);
    for (at, c) in text.char_indices() {
        match c {
            '"' => is_in_string = !is_in_string,
            '(' if !is_in_string => {
                let head =
                    text[at + 1..].trim_start().split(|c| !is_symbol_part(c)).next().unwrap_or_default();
                open.push((head, text[..at].ends_with([':', '='])));
            }
            ')' if !is_in_string => _ = open.pop(),
            _ => {}
        }
    }
    let open = open.into_iter().skip_while(|(head, _)| GROUPS.contains(head));
    open.flat_map(|(head, is_call)| is_call.then_some(CALL).into_iter().chain([head])).collect()
}
