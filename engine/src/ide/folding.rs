//! The parts of a file that can be folded away.

use super::File;
use crate::diagnostic::Span;
use crate::syntax::Node;

#[derive(Debug)]
pub struct Fold {
    /// It spans several lines, of which the first stays in sight.
    pub span: Span,
    pub is_comment: bool,
}

/// In the order of the text, outer ones first.
pub fn folds(file: &File) -> Vec<Fold> {
    let mut spans = Vec::new();
    parts(&file.syntax.root, &mut spans);
    let values = spans.into_iter().map(|span| Fold { span, is_comment: false });
    let comments = comment_blocks(file).into_iter().map(|span| Fold { span, is_comment: true });
    let mut folds: Vec<_> = values.chain(comments).collect();
    folds.retain(|fold| file.source.slice(fold.span).contains(['\n', '\r']));
    folds.sort_by_key(|fold| (fold.span.start, std::cmp::Reverse(fold.span.end)));
    folds.dedup_by(|next, kept| next.span.start <= file.source.line_at(kept.span.start).end);
    folds
}

/// What an alias stands for is folded where its anchor is.
fn parts(node: &Node, spans: &mut Vec<Span>) {
    let entries = node.entries().iter().map(|entry| (entry.span(), &entry.value));
    for (span, value) in entries.chain(node.items().iter().map(|item| (item.span, item))) {
        if node.span.contains(span) && span.contains(value.span) {
            spans.push(span);
            parts(value, spans);
        }
    }
}

fn comment_blocks(file: &File) -> Vec<Span> {
    let lines: Vec<_> = file.source.line_starts().iter().map(|start| file.source.line_at(*start)).collect();
    let is_comment = |line: &Span| file.source.slice(*line).trim_start().starts_with('#');
    let blocks = lines.split(|line| !is_comment(line));
    blocks.filter_map(|block| Some(block.first()?.cover(*block.last()?))).collect()
}
