use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use clap::builder::NonEmptyStringValueParser;
use serde_json::json;
use starpath_engine::formats::packs::{Repinned, repin};
use starpath_engine::sources::Source;

use crate::exit::{Exit, Failure};
use crate::output::audit::AuditLog;
use crate::output::{self, inert};

const UNPINNED: &str = "(unpinned)";

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Pin a mounted pack to a version, whether or not that is installed
    Pin {
        #[command(flatten)]
        mount: Mount,

        /// The version to pin it to
        #[arg(value_parser = NonEmptyStringValueParser::new())]
        version: String,
    },
    /// Remove a pack's pin, so that its highest version is used
    Revert(Mount),
}

#[derive(clap::Args)]
struct Mount {
    /// The pack's id
    pack: String,

    /// The graph that mounts it, in Stargraph's IR
    #[arg(long, value_name = "PATH")]
    graph: PathBuf,

    /// The JSON-lines file that records the change [default: GRAPH.audit.jsonl]
    #[arg(long, value_name = "PATH")]
    audit_log: Option<PathBuf>,
}

pub(super) fn execute(args: Args) -> Result<Exit> {
    let (Mount { pack, graph, audit_log }, version, kind, verb) = match args.action {
        Action::Pin { mount, version } => (mount, Some(version), "pack_pinned", "pinned"),
        Action::Revert(mount) => (mount, None, "pack_unpinned", "reverted"),
    };
    let shown = graph.display();
    let old = fs::read_to_string(&graph).map_err(|why| Failure(format!("cannot read {shown}: {why}")))?;
    let Repinned { text, previous } = repin(&Source::new(&graph, old), &pack, version.as_deref())
        .map_err(|why| Failure(format!("{shown} is left as it was: {why}")))?;
    let (from, to) = (previous.as_deref(), version.as_deref());

    let log = AuditLog::open(audit_log, &graph)?;
    output::replace_file(&graph, &text)?;
    let fact = json!({
        "kind": kind, "pack": pack, "graph": shown.to_string(),
        "from_version": from.unwrap_or_default(), "to_version": to.unwrap_or_default(),
    });
    log.append("pack", fact)?;

    let (from, to) = (from.unwrap_or(UNPINNED), to.unwrap_or(UNPINNED));
    output::print_line(inert(&format!("{verb} pack '{pack}' in {shown}: {from} -> {to}")))?;
    Ok(Exit::Done)
}
