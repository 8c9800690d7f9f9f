mod bad_arguments;
mod duplicate_id;
mod invalid_id;
mod type_mismatch;
mod unknown_field;
mod unknown_node;
mod unknown_tool;

use super::{Lint, Subject};
use crate::diagnostic::Diagnostic;

const ALL: &[Lint] = &[
    bad_arguments::lint,
    duplicate_id::lint,
    invalid_id::lint,
    type_mismatch::lint,
    unknown_field::lint,
    unknown_node::lint,
    unknown_tool::lint,
];

/// Looking for a near name costs a pass over all names, so a file full of slips gets only so many.
const SUGGESTIONS: usize = 50;

pub(super) fn all(subject: &Subject, out: &mut Vec<Diagnostic>) {
    ALL.iter().for_each(|lint| lint(subject, out));
}
