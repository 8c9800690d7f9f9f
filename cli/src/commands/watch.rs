use std::io::{self, Write};

use anyhow::Result;
use serde_json::Value as Json;
use starpath_engine::platform;

use super::block_on;
use crate::args::PlaceArgs;
use crate::exit::Exit;
use crate::output::{self, inert, style};

const TYPES: [&str; 10] = [
    "transition",
    "waiting_for_input",
    "result",
    "run_paused",
    "tool_call",
    "tool_result",
    "token",
    "model_reply",
    "notice",
    UPDATED,
];
/// Loopstack's name for the events that the journal has.
const UPDATED: &str = "workflow.updated";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Only events of this type; repeat for more. Calls, tokens and notices come only from a server
    #[arg(long = "type", value_name = "TYPE", value_parser = TYPES, value_delimiter = ',')]
    types: Vec<String>,

    /// Print each event as a line of JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    place: PlaceArgs,
}

pub(super) fn execute(args: Args) -> Result<Exit> {
    let place = args.place.resolve()?;
    let show = |event: Json| {
        let kind = event["type"].as_str().unwrap_or_default();
        let is_wanted = |wanted: &String| wanted == kind || (wanted == UPDATED && TYPES[..4].contains(&kind));
        if args.types.is_empty() || args.types.iter().any(is_wanted) {
            // Unlike other output, this must notice a reader that has gone, or it would never end.
            writeln!(io::stdout(), "{}", if args.json { event.to_string() } else { line(&event) })?;
        }
        Ok(())
    };
    block_on(async {
        tokio::select! {
            biased;
            () = platform::interrupted() => Ok(Exit::Done),
            ended = place.watch(|| output::note(style::faint("watching; Ctrl-C ends it")), show) => ended.map(|()| Exit::Done),
        }
    })
}

fn line(event: &Json) -> String {
    let text = |key: &str| event[key].as_str();
    let keys = ["from_node", "node", "status", "prompt", "tool", "token", "message", "error"];
    let parts = ["run_id", "type"].into_iter().chain(keys).filter_map(text).map(str::to_owned);
    let parts: Vec<_> = parts.chain(text("to_node").map(|node| format!("→ {node}"))).collect();
    inert(&parts.join("  ")).replace('\n', " ")
}
