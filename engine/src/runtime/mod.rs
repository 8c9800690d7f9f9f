//! Real runs: effects are performed in the world and kept in the journal.

mod event;
mod live;
mod program;
mod replay;
pub mod world;

pub use event::{Event, Observer};
pub use live::{Report, Start, run};
pub use program::Program;
pub use replay::{Divergence, Replay, replay};
