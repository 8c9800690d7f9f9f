use std::io::{IsTerminal, stderr, stdin};

use anyhow::{Context, Result, ensure};
use dialoguer::Input;

use super::block_on;
use crate::args::place::variable;
use crate::client::Client;
use crate::client::environments::{Environment, Environments, LOCAL};
use crate::exit::Exit;
use crate::follow::prompt;
use crate::output;

const DEFAULT_NAME: &str = "default";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The server's address [default: $STARPATH_URL, or it is asked for]
    #[arg(long, value_name = "URL")]
    url: Option<String>,

    /// A token from `starpath token create`, if the server needs one [default: $STARPATH_TOKEN]
    #[arg(long)]
    token: Option<String>,

    /// The name to save it under
    #[arg(long, alias = "env")]
    name: Option<String>,

    #[arg(long, hide = true, value_parser = no_studio)]
    studio_url: Option<String>,
}

pub(super) fn execute(args: Args) -> Result<Exit> {
    let (mut url, mut name) = (args.url.or_else(|| variable("STARPATH_URL")), args.name);
    let mut token = args.token.or_else(|| variable("STARPATH_TOKEN"));
    if url.is_none() && stdin().is_terminal() && stderr().is_terminal() {
        let ask = |label: &str, default: &str| {
            Input::new().with_prompt(label).default(default.to_owned()).interact_text()
        };
        url = Some(ask("Server", "http://localhost:8000")?);
        token = Some(token.map_or_else(|| prompt::secret("Token, if it needs one"), Ok)?);
        name = Some(name.map_or_else(|| ask("Name", DEFAULT_NAME), Ok)?);
    }
    let (token, name) =
        (token.filter(|token| !token.is_empty()), name.unwrap_or_else(|| DEFAULT_NAME.to_owned()));
    ensure!(name != LOCAL, "`{LOCAL}` stands for the journal on this machine; choose another name");
    let client = Client::new(&url.context("give the server's address with --url")?, token.clone())?;
    // Whatever goes wrong here is a matter of configuration.
    let graphs = block_on(client.graphs()).map_err(|error| anyhow::anyhow!("{error:#}"))?;
    let mut saved = Environments::read()?;
    saved.environments.insert(name.clone(), Environment { url: client.url().to_owned(), token });
    saved.default = Some(name.clone());
    saved.save()?;
    output::note(format_args!(
        "saved `{name}`: {} serves {}\ncommands now use it; `starpath env use {LOCAL}` goes back",
        client.url(),
        output::count(graphs.len(), "graph")
    ));
    Ok(Exit::Done)
}

fn no_studio(_: &str) -> Result<String, &'static str> {
    Err("there is no Studio: the server shows its runs at its own address, so --url is enough")
}
