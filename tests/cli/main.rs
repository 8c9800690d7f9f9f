//! Tests of the binary, as its users call it.

mod generated;
mod run;
mod support;
