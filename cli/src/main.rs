//! The `starpath` command.

mod args;
mod browser;
mod client;
mod commands;
mod detached;
mod exit;
mod follow;
mod foreign;
mod output;
mod place;
mod scaffold;
mod server;
mod web;

use std::process::ExitCode;

use clap::Parser;

// Loading a graph is mostly small allocations.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Check, preview, run and replay agent graphs written in YAML.
#[derive(Parser)]
#[command(name = "starpath", version, after_help = exit::HELP)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

fn main() -> ExitCode {
    foreign::warn_of_variables();
    let exit = foreign::parse().and_then(|cli: Cli| cli.command.execute());
    exit.unwrap_or_else(|error| exit::report(&error)).into()
}
