//! Runs that touch nothing: fixtures and assumptions stand in for the world.

mod assume;
pub mod diff;
pub mod explore;
mod fixtures;
pub mod scenario;
mod simulate;

pub use assume::{assumed_output, is_pure};
pub use fixtures::{ERROR_KEY, Fixtures};
pub use simulate::{Simulation, Trace, simulate};
