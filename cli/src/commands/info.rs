use std::fmt::Write;

use anyhow::{Error, Result};
use serde_json::json;
use starpath_engine::runtime::world::models::{PRICES_DATE, Providers};
use starpath_engine::runtime::world::tools::Project;
use starpath_engine::sources::Sources;

use crate::args::StoreArgs;
use crate::args::graph::disk;
use crate::exit::Exit;
use crate::output::{self, inert};

const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    store: StoreArgs,

    /// Print it as JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn execute(args: Args) -> Result<Exit> {
    let (disk, store) = (disk()?, args.store.path());
    let project = Project::find(&disk, disk.working_dir()).map_err(Error::msg)?;
    let providers = Providers::of(&project).map_err(Error::msg)?.readiness();
    let settings = project.settings.source.as_ref().map(|file| output::relative(&file.path));
    if args.json {
        output::print_json(&json!({
            "version": VERSION,
            "store": store,
            "settings": settings,
            "trusted": project.is_trusted,
            "prices": PRICES_DATE,
            "providers": providers,
        }))?;
        return Ok(Exit::Done);
    }
    let trust = if project.is_trusted { "trusted" } else { "not trusted" };
    let mut text = format!("starpath {VERSION}\n");
    writeln!(text, "store      {}{}", store.display(), if store.exists() { "" } else { " (no runs yet)" })?;
    writeln!(text, "settings   {}", settings.map_or("none".into(), |file| format!("{file} ({trust})")))?;
    writeln!(text, "prices     as of {PRICES_DATE}\n\nproviders")?;
    let width = providers.iter().map(|provider| provider.name.len()).max().unwrap_or_default();
    for provider in providers {
        let state = if provider.configured { "configured" } else { "not configured" };
        writeln!(text, "  {:width$}  {state:14}  {}", provider.name, provider.detail)?;
    }
    output::print(inert(&text))?;
    Ok(Exit::Done)
}
