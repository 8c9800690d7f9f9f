//! Values that are one name or word.

use super::{Completion, Completions, Context, clips, keys, paths};
use crate::diagnostic::Span;
use crate::ide::Category;
use crate::ide::names::BODY_TEMPLATE;
use crate::shape::{Role, Shape, Variant};
use crate::sources::{Sources, is_yaml, resolve};
use crate::syntax::Style;
use crate::template::Syntax;

pub(super) fn complete(context: &Context, shape: &Shape) -> Completions {
    let whole = |items: Vec<Completion>| {
        Completions::new(context.word(|_| true), items.into_iter().map(|item| context.quoted(item)))
    };
    if let Some(items) = super::scenarios::values(context, shape) {
        return whole(items);
    }
    let level = context.cursor.level();
    let of_option = |shape: &Shape| {
        Some(match shape {
            Shape::Bool => whole(Completion::each(["true", "false"], Category::Keyword)),
            Shape::Word(words) => whole(Completion::each(words.iter().copied(), Category::Keyword)),
            Shape::Scalar => whole(context.values_of(level?.key)),
            Shape::Template(syntax) => paths::in_template(context, *syntax),
            Shape::Argument if context.before().starts_with("state.") => paths::in_state_value(context),
            Shape::Argument => paths::in_template(context, Syntax::Paths),
            Shape::Text(Role::Plain) if level?.key == BODY_TEMPLATE => {
                paths::in_template(context, Syntax::Paths)
            }
            Shape::Text(Role::Clips) => clips::complete(context),
            Shape::Text(Role::Expression(language)) => paths::in_expression(context, *language),
            Shape::Text(Role::Signature) => {
                Completions::new(context.word(paths::is_name_part), context.fields())
            }
            Shape::Text(Role::GraphFile) => files(context),
            Shape::Text(Role::Kind) => {
                whole(level?.tagged?.variants.iter().map(|it| kind(context, it)).collect())
            }
            Shape::Text(Role::OnTimeout) => {
                let jump =
                    |node: Completion| Completion { label: format!("goto:{}", node.label).into(), ..node };
                let jumps = context.names(Role::Node).into_iter().map(jump);
                whole([Completion::new("halt", Category::Keyword)].into_iter().chain(jumps).collect())
            }
            // This is where labels are made up.
            Shape::Text(Role::Label) => return None,
            Shape::Text(role) => whole(context.names(*role)),
            Shape::List { item, .. }
                if context.cursor.style == Style::Plain && matches!(**item, Shape::Text(_)) =>
            {
                first_item(context, item)
            }
            _ => return None,
        })
    };
    shape.options().iter().find_map(of_option).unwrap_or_default()
}

/// The first item of a list that is not begun, with its brackets or its dash.
fn first_item(context: &Context, item: &Shape) -> Completions {
    let Completions { span, items, .. } = complete(context, item);
    let line = context.file.source.line_at(span.start);
    let is_below_key = context.file.source.slice(Span { end: span.start, ..line }).trim().is_empty();
    let begin = |text: &str| if is_below_key { format!("- {text}") } else { format!("[{text}]") };
    Completions::new(span, items.into_iter().map(|item| item.spelled(begin)))
}

/// A kind, with the required keys that its mapping does not have yet.
fn kind(context: &Context, variant: &Variant) -> Completion {
    let item = Completion::new(variant.name, Category::Kind).with_doc(variant.doc);
    let Some(level) = context.cursor.level().filter(|_| context.cursor.style == Style::Plain) else {
        return item;
    };
    let source = &context.file.source;
    let is_flow = source.text[level.start as usize..].starts_with('{');
    let line = source.line_at(context.offset);
    let lead = source.slice(Span { end: context.offset, ..line }).trim_start();
    // The editor repeats the line's own indentation, but not the width of a dash in it.
    let indent = (!is_flow).then(|| lead.len() - lead.trim_start_matches(['-', ' ']).len());
    let missing = variant.record.keys.iter().filter(|key| level.get(key.name).is_none());
    let rest = keys::snippet(missing, indent, &mut 0);
    Completion { snippet: (!rest.is_empty()).then(|| format!("{}{rest}", variant.name)), ..item }
}

/// The graphs and folders in the folder that is typed so far.
fn files(context: &Context) -> Completions {
    let (source, typed) = (&context.file.source, context.before());
    let folder = resolve(source.folder(), &typed[..typed.rfind('/').map_or(0, |slash| slash + 1)]);
    let entries = context.workspace.list(&folder).into_iter().filter(|path| *path != source.path);
    let items = entries.filter_map(|path| {
        let name = path.file_name()?.to_str().filter(|name| !name.starts_with('.'))?;
        if is_yaml(&path) {
            context.workspace.file(&path)?.is_graph().then(|| Completion::new(name, Category::File))
        } else {
            let is_folder = !context.workspace.list(&path).is_empty();
            is_folder.then(|| Completion::new(format!("{name}/"), Category::Folder))
        }
    });
    Completions::new(context.word(|c| c != '/'), items)
}
