//! Files to [`Graph`]s. Only this module knows how the three dialects are written.

mod agentloom;
mod authoring;
mod compile;
mod detect;
pub mod edit;
mod ir;
mod loader;
pub mod packs;
mod patterns;
pub mod python;
mod stargraph;

use std::io;
use std::path::Path;
use std::sync::Arc;

pub use authoring::DONE;
pub use compile::compile_to_text;
pub use detect::{detect, guess, resembles};

use crate::graph::{Dialect, Graph};
use crate::shape::Shape;
use crate::sources::{Source, Sources};
use crate::syntax::{self, Document};

/// Loads the file at `path` as a graph, with its subgraphs and state class, whatever it holds.
pub fn load(sources: &dyn Sources, path: &Path) -> io::Result<Arc<Graph>> {
    let source = Source::new(path, sources.read(path)?);
    let document = syntax::parse(&source.text);
    Ok(lower(sources, source, &document, guess(&document.root)))
}

/// As [`load`], for a file that is parsed already.
pub fn lower(
    sources: &dyn Sources,
    source: Arc<Source>,
    document: &Document,
    dialect: Dialect,
) -> Arc<Graph> {
    loader::Loader::new(sources).file(source, document, dialect)
}

/// What a file in this dialect looks like.
pub fn shape(dialect: Dialect) -> &'static Shape {
    match dialect {
        Dialect::Authoring => &authoring::SHAPE,
        Dialect::Ir => &ir::SHAPE,
        Dialect::AgentLoom => &agentloom::SHAPE,
    }
}

#[cfg(test)]
mod tests;
