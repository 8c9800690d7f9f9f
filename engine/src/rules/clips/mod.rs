//! The part of CLIPS that rules and packs may use. Nothing here reaches the OS, the clock or chance.

mod atom;
mod constructs;
mod functions;
mod parse;
mod print;
mod read;
mod regex;
mod term;

pub use atom::Atom;
pub use constructs::parse_pack;
pub use functions::{FUNCTIONS, Function, Operands};
pub use parse::{Parsed, parse};
pub use term::{Bindings, Term, TermKind};
