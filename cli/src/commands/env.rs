use anyhow::{Result, ensure};
use serde_json::json;

use crate::client::environments::{Environments, LOCAL};
use crate::exit::Exit;
use crate::output;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Option<Action>,

    /// List them as JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the saved servers, and mark the default
    List,
    /// Make a server the default, or with `local` the journal on this machine
    Use { name: String },
    /// Forget a server and its token
    Remove { name: String },
}

pub(super) fn execute(args: Args) -> Result<Exit> {
    let mut saved = Environments::read()?;
    match args.action.unwrap_or(Action::List) {
        Action::List => {}
        Action::Use { name } => {
            saved.default = saved.get(&name)?.is_some().then_some(name);
            saved.save()?;
        }
        Action::Remove { name } => {
            ensure!(saved.get(&name)?.is_some(), "`{LOCAL}` is always there");
            saved.environments.remove(&name);
            saved.default.take_if(|default| *default == name);
            saved.save()?;
        }
    }
    let servers = saved.environments.iter().map(|(name, server)| (name.as_str(), Some(server.url.as_str())));
    let is_default = |name| saved.default.as_deref().unwrap_or(LOCAL) == name;
    let all = [(LOCAL, None)].into_iter().chain(servers).map(|(name, url)| (name, url, is_default(name)));
    if args.json {
        let entry = |(name, url, is_default)| json!({"name": name, "url": url, "default": is_default});
        output::print_json(&all.map(entry).collect::<Vec<_>>())?;
    } else {
        let rows =
            all.map(|(name, url, is_default)| [if is_default { "*" } else { "" }, name, url.unwrap_or("-")]);
        output::print(output::table(["", "NAME", "URL"], rows.map(|row| row.map(String::from))))?;
    }
    Ok(Exit::Done)
}
