//! The engine of starpath. A module uses only the modules listed before it, and `clippy.toml` keeps
//! IO and the clock out of all but those marked.

pub mod limits;

#[expect(clippy::disallowed_methods, reason = "it touches the world")]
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

#[expect(clippy::disallowed_methods, reason = "it touches the world")]
pub mod store;

#[expect(clippy::disallowed_methods, reason = "it touches the world")]
pub mod registry;

#[expect(clippy::disallowed_methods, reason = "it touches the world")]
pub mod runtime;

pub mod debug;

#[cfg(test)]
mod testing;
