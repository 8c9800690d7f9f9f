//! Symbols, folding and colours.
#![expect(deprecated, reason = "a symbol cannot be made without its field `deprecated`")]

use starpath_engine::ide::{self, Category, Item};
use tower_lsp::lsp_types::*;

use super::Subject;
use crate::session::Session;

pub(crate) const TOKEN_TYPES: [(Category, &str); 11] = [
    (Category::Node, "class"),
    (Category::Rule, "event"),
    (Category::Field, "variable"),
    (Category::Label, "enumMember"),
    (Category::Kind, "type"),
    (Category::Function, "function"),
    (Category::Argument, "parameter"),
    (Category::Variable, "typeParameter"),
    (Category::Keyword, "keyword"),
    (Category::Key, "property"),
    (Category::File, "namespace"),
];
pub(crate) const TOKEN_MODIFIERS: [&str; 1] = ["declaration"];

pub(crate) fn workspace_symbols(session: &Session, query: &str) -> Vec<SymbolInformation> {
    let found = ide::search(&session.workspace, query);
    found.iter().map(|(item, place, graph)| flat_symbol(item, session.location(place), Some(graph))).collect()
}

impl Subject<'_> {
    pub(crate) fn symbols(&self) -> Option<DocumentSymbolResponse> {
        let outline = ide::outline(self.file);
        if self.session.abilities.nested_symbols {
            return Some(DocumentSymbolResponse::Nested(self.nested(outline)));
        }
        let mut symbols = Vec::new();
        self.flatten(&outline, None, &mut symbols);
        Some(DocumentSymbolResponse::Flat(symbols))
    }

    fn nested(&self, items: Vec<Item>) -> Vec<DocumentSymbol> {
        let symbol = |item: Item| DocumentSymbol {
            range: self.lines.range(item.span),
            selection_range: self.lines.range(item.name.span),
            name: item.name.text.into(),
            detail: (!item.detail.is_empty()).then(|| item.detail.into()),
            kind: symbol_kind(item.category),
            children: (!item.children.is_empty()).then(|| self.nested(item.children)),
            tags: None,
            deprecated: None,
        };
        items.into_iter().map(symbol).collect()
    }

    fn flatten(&self, items: &[Item], container: Option<&str>, out: &mut Vec<SymbolInformation>) {
        for item in items {
            let location =
                Location::new(self.session.uri(&self.file.source.path), self.lines.range(item.span));
            out.push(flat_symbol(item, location, container));
            self.flatten(&item.children, Some(&item.name), out);
        }
    }

    pub(crate) fn folds(&self) -> Option<Vec<FoldingRange>> {
        let folds = ide::folds(self.file).into_iter().map(|fold| {
            let Range { start, end } = self.lines.range(fold.span);
            let kind = fold.is_comment.then_some(FoldingRangeKind::Comment);
            FoldingRange { start_line: start.line, end_line: end.line, kind, ..FoldingRange::default() }
        });
        Some(folds.take(self.session.abilities.folding_limit.unwrap_or(usize::MAX)).collect())
    }

    pub(crate) fn tokens(&self, within: Option<Range>) -> SemanticTokens {
        let (within, mut last) = (within.map(|range| self.lines.span(range)), Position::default());
        let mut tokens = ide::tokens(self.file);
        tokens.retain(|token| {
            within.is_none_or(|span| span.start < token.span.end && token.span.start < span.end)
        });
        let data = tokens.into_iter().filter_map(|token| {
            let token_type = TOKEN_TYPES.iter().position(|(category, _)| *category == token.category)? as u32;
            let Range { start, end } = self.lines.range(token.span);
            let from = std::mem::replace(&mut last, start);
            Some(SemanticToken {
                delta_line: start.line - from.line,
                delta_start: start.character - if start.line == from.line { from.character } else { 0 },
                length: end.character - start.character,
                token_type,
                token_modifiers_bitset: token.is_declaration.into(),
            })
        });
        SemanticTokens { result_id: None, data: data.collect() }
    }
}

fn flat_symbol(item: &Item, location: Location, container: Option<&str>) -> SymbolInformation {
    let (name, kind, container_name) =
        (item.name.to_string(), symbol_kind(item.category), container.map(str::to_owned));
    SymbolInformation { name, kind, location, container_name, tags: None, deprecated: None }
}

/// Only kinds that every editor knows.
fn symbol_kind(category: Category) -> SymbolKind {
    match category {
        Category::Node => SymbolKind::CLASS,
        Category::Rule => SymbolKind::FUNCTION,
        Category::Field => SymbolKind::FIELD,
        Category::Scenario => SymbolKind::METHOD,
        _ => SymbolKind::NAMESPACE,
    }
}
