use std::path::Path;

use anyhow::{Error, Result};

use super::block_on;
use crate::args::{self, PlaceArgs};
use crate::client::environments::LOCAL;
use crate::exit::Exit;
use crate::output::{self, inert, style};
use crate::place::Place;
use crate::server::graphs::{Description, Input};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Show this graph's inputs, and a command that runs it
    graph: Option<String>,

    /// Print JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    place: PlaceArgs,
}

pub(super) fn execute(args: Args) -> Result<Exit> {
    let place = args.place.resolve()?;
    match (&args.graph, &place) {
        (Some(name), Place::Local(_)) if Path::new(name).is_file() => {
            let graph = args::load(name.as_ref())?.graph;
            args::require_loadable(&graph)?;
            show(&Description::of(&graph), &place, args.json)
        }
        (Some(name), _) => {
            show(Description::find(&block_on(place.graphs())?, name).map_err(Error::msg)?, &place, args.json)
        }
        (None, _) => list(&block_on(place.graphs())?, args.json),
    }?;
    Ok(Exit::Done)
}

fn list(graphs: &[Description], as_json: bool) -> Result<()> {
    let row = |graph: &Description| {
        let inputs: Vec<_> = graph.inputs.iter().map(|input| &*input.name).collect();
        [graph.graph_id.clone(), graph.path.display().to_string(), graph.nodes.to_string(), inputs.join(", ")]
    };
    match graphs {
        _ if as_json => output::print_json(&graphs)?,
        [] => output::note("no graphs"),
        _ => output::print(output::table(["GRAPH", "FILE", "NODES", "INPUTS"], graphs.iter().map(row)))?,
    }
    Ok(())
}

fn show(graph: &Description, place: &Place, as_json: bool) -> Result<()> {
    if as_json {
        return Ok(output::print_json(graph)?);
    }
    let row = |Input { name, ty, required, default }: &Input| {
        let (required, default) = if *required { ("yes", String::new()) } else { ("no", default.brief()) };
        [name.to_string(), ty.clone(), required.to_owned(), default]
    };
    output::print_line(format_args!(
        "{}  {}",
        style::strong(inert(&graph.graph_id)),
        inert(&graph.path.to_string_lossy())
    ))?;
    if !graph.inputs.is_empty() {
        output::print(output::table(["INPUT", "TYPE", "REQUIRED", "DEFAULT"], graph.inputs.iter().map(row)))?;
    }
    Ok(output::print_line(format_args!("\n{}", inert(&example(graph, place))))?)
}

/// With the inputs that are required, or else the first.
fn example(graph: &Description, place: &Place) -> String {
    let mut inputs: Vec<_> = graph.inputs.iter().filter(|input| input.required).collect();
    inputs.extend(graph.inputs.first().filter(|_| inputs.is_empty()));
    let mut words = vec!["starpath".to_owned(), "run".to_owned()];
    match place {
        Place::Local(_) if PlaceArgs::is_server_default() => {
            words.extend([graph.path.display().to_string(), "--env".into(), LOCAL.into()])
        }
        Place::Local(_) => words.push(graph.path.display().to_string()),
        Place::Server(client) => words.extend([graph.graph_id.clone(), "--url".into(), client.url().into()]),
    }
    let quoted = |word: &str| shlex::try_quote(word).unwrap_or_default().into_owned();
    let flag = |input: &Input| {
        let value = match input.default.as_str() {
            Some("") => "TEXT".to_owned(),
            Some(text) => text.to_owned(),
            None => input.default.to_json(),
        };
        format!("-i {}={}", quoted(&input.name), quoted(&value))
    };
    words.iter().map(|word| quoted(word)).chain(inputs.into_iter().map(flag)).collect::<Vec<_>>().join(" ")
}
