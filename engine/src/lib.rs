//! The engine of starpath. A module uses only the modules listed before it.

pub mod limits;

pub mod platform;

pub mod value;

pub mod diagnostic;

pub mod sources;

pub mod syntax;

pub mod template;

pub mod rules;

pub mod shape;

pub mod catalog;

pub mod graph;

pub mod formats;

pub mod machine;

pub mod nodes;

pub mod preview;

pub mod check;

pub mod diagram;

pub mod ide;

pub mod store;

pub mod registry;

pub mod runtime;

pub mod debug;

#[cfg(test)]
mod testing;
