//! Runs that touch nothing: fixtures and assumptions stand in for the world.

mod assume;
mod coverage;
pub mod diff;
mod exam;
pub mod explore;
mod fixtures;
mod place;
mod prompts;
pub mod scenario;
mod simulate;

pub use assume::{assumed_output, is_pure};
pub use coverage::{Coverage, Tally, generate};
pub use exam::Case;
pub use fixtures::{ANSWER_KEY, ERROR_KEY, Fixtures, TIMEOUT_KEY, USAGE_KEY, fixture_of};
pub(crate) use place::Place;
pub(crate) use simulate::stand_in;
pub use simulate::{Simulation, Trace, simulate};
