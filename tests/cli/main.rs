//! Tests of the binary, as its users call it.

mod check;
mod compatibility;
mod dap;
mod diff;
mod docs;
mod frames;
mod generated;
mod journal;
mod lsp;
mod model_kinds;
mod model_server;
mod models;
mod new;
mod packs;
mod people;
mod python;
mod recordings;
mod reference;
mod replay;
mod resume;
mod run;
mod scenarios;
mod server;
mod support;
mod tools;
mod visualize;
