mod bad_arguments;
mod bad_schema;
mod bad_template;
mod bad_value_use;
mod duplicate_id;
mod idle_action;
pub(super) mod inline_secret;
mod invalid_id;
mod invalid_value;
mod misread_value;
mod not_portable;
mod outline;
mod shell_injection;
mod type_mismatch;
mod unknown_field;
mod unknown_node;
mod unknown_tool;

use super::{Lint, Subject};
use crate::diagnostic::Diagnostic;

const ALL: &[Lint] = &[
    bad_arguments::lint,
    bad_schema::lint,
    bad_template::lint,
    bad_value_use::lint,
    duplicate_id::lint,
    idle_action::lint,
    invalid_id::lint,
    invalid_value::lint,
    misread_value::lint,
    shell_injection::lint,
    type_mismatch::lint,
    unknown_field::lint,
    unknown_node::lint,
    unknown_tool::lint,
    // Last, to keep quiet about what the others have marked.
    not_portable::lint,
];

/// Looking for a near name costs a pass over all names, so a file full of slips gets only so many.
const SUGGESTIONS: usize = 50;

pub(super) fn all(subject: &Subject, out: &mut Vec<Diagnostic>) {
    ALL.iter().for_each(|lint| lint(subject, out));
}
