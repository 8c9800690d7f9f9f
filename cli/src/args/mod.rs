//! Arguments that several commands take, and what they stand for.

mod graph;
mod inputs;
mod store;

pub(crate) use graph::{load, read_yaml, require_clean, require_loadable, require_readable};
pub(crate) use inputs::Inputs;
pub(crate) use store::StoreArgs;
