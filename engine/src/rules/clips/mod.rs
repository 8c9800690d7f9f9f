//! The part of CLIPS that can stand left of `=>`. Nothing here reaches the OS, the clock or chance.

mod atom;
mod functions;
mod parse;
mod print;
mod read;
mod term;

pub use atom::Atom;
pub use functions::{FUNCTIONS, Function, Operands};
pub use parse::{Parsed, parse};
pub use term::{Bindings, Term, TermKind};
