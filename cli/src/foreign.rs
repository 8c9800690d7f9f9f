//! What people bring along from other tools' command lines.

use std::ffi::{OsStr, OsString};

use anyhow::{Result, bail};
use clap::Parser;
use clap::error::{ContextKind, ErrorKind};

use crate::args::place::variable;
use crate::output;

/// Commands that mean nothing here, and what to use.
const COMMANDS: [(&str, &str); 2] = [
    ("chat", "give one task to `starpath run --prompt TEXT`, or ask questions with `interrupt` nodes"),
    ("plugin", "a pipeline is a graph, as in `starpath run --prompt TEXT --pipeline FILE`"),
];

/// Variables that are not read, and what to use.
const VARIABLES: [(&str, &str); 2] = [
    ("LOOPSTACK_URL", "name a starpath server with STARPATH_URL and STARPATH_TOKEN"),
    (
        "STARGRAPH_TRACE_PLUGINS",
        "`starpath tools` lists the tools, and `starpath check` names what is missing",
    ),
];

/// Reads the command line, on which a command's flags may also come before its name, as Stella's do.
pub(crate) fn parse<Cli: Parser>() -> Result<Cli> {
    let words: Vec<_> = std::env::args_os().collect();
    let error = match Cli::try_parse_from(&words) {
        Err(error) if error.kind() == ErrorKind::UnknownArgument && is_flag(&words[1]) => {
            match parse_reordered(&words) {
                Some(Ok(cli)) => return Ok(cli),
                reordered => reordered.and_then(Result::err).unwrap_or(error),
            }
        }
        Err(error) => error,
        Ok(cli) => return Ok(cli),
    };
    let unknown = error.get(ContextKind::InvalidSubcommand).map(ToString::to_string);
    match COMMANDS.iter().find(|(name, _)| unknown.as_deref() == Some(name)) {
        Some((name, advice)) => bail!("there is no `{name}`; {advice}"),
        None => error.exit(),
    }
}

pub(crate) fn warn_of_variables() {
    for (name, advice) in VARIABLES.iter().filter(|(name, _)| variable(name).is_some()) {
        output::warn(format_args!("{name} is not read; {advice}"));
    }
}

/// A flag's value can look like a command, so each word that does is tried in front, the likeliest first.
fn parse_reordered<Cli: Parser>(words: &[OsString]) -> Option<Result<Cli, clap::Error>> {
    let cli = Cli::command();
    let is_command = |word: &OsString| {
        cli.find_subcommand(word).is_some() || COMMANDS.iter().any(|(name, _)| word == name)
    };
    let mut places: Vec<_> = (2..words.len()).filter(|at| is_command(&words[*at])).collect();
    places.sort_by_key(|at| is_flag(&words[at - 1]));
    let attempts = places.into_iter().map(|at| {
        let mut words = words.to_vec();
        words[1..=at].rotate_right(1);
        Cli::try_parse_from(words)
    });
    attempts.min_by_key(Result::is_err)
}

fn is_flag(word: &OsStr) -> bool {
    word.as_encoded_bytes().starts_with(b"-")
}
