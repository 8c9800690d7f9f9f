//! Arguments that several commands take, and what they stand for.

pub(crate) mod answer;
mod edited;
pub(crate) mod filter;
pub(crate) mod graph;
pub(crate) mod inputs;
pub(crate) mod mutation;
pub(crate) mod permissions;
pub(crate) mod place;
pub(crate) mod recording;
pub(crate) mod scenarios;
mod store;
mod walk;
pub(crate) mod world;

pub(crate) use edited::Edited;
pub(crate) use graph::{disk, load, policy, read_yaml, require_clean, require_loadable, require_readable};
pub(crate) use inputs::Inputs;
pub(crate) use place::PlaceArgs;
pub(crate) use store::StoreArgs;
pub(crate) use walk::yaml_files;
