use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Error, Result};
use serde::de::IgnoredAny;
use starpath_engine::runtime::world::tools::{Project, TrustStore};
use starpath_engine::sources::{SETTINGS_FILE, Sources, resolve};

use crate::args::graph::disk;
use crate::exit::Exit;
use crate::output::{self, inert};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A file or folder of the project
    #[arg(default_value = ".")]
    path: PathBuf,

    /// Stop trusting it
    #[arg(long)]
    revoke: bool,
}

pub(super) fn execute(args: Args) -> Result<Exit> {
    let disk = disk()?;
    let path = resolve(disk.working_dir(), &args.path);
    path.metadata().with_context(|| format!("cannot find {}", args.path.display()))?;
    let project = Project::find(&disk, &path).map_err(Error::msg)?;
    let file = project.settings.source.as_ref();
    let file =
        file.with_context(|| format!("there is no {SETTINGS_FILE} in {} or above it", path.display()))?;
    let store = TrustStore::of_user().map_err(Error::msg)?;
    let unwritable = || format!("cannot write to {}", store.folder().display());
    if args.revoke {
        store.remove(file).with_context(unwritable)?;
        output::print_line(format_args!("{} is not trusted", file.path.display()))?;
        return Ok(Exit::Done);
    }
    let effects = effects(&project).map_err(Error::msg)?;
    store.add(file).with_context(unwritable)?;
    output::print_line(format_args!("{} is trusted until it changes", file.path.display()))?;
    for effect in effects {
        output::print_line(format_args!("  {}", inert(&effect)))?;
    }
    Ok(Exit::Done)
}

/// The parts of the settings that count once they are trusted.
fn effects(project: &Project) -> Result<Vec<String>, String> {
    let mut effects: Vec<_> = project.grants()?.iter().map(|grant| format!("allows {grant}")).collect();
    for section in ["providers", "tools", "mcp"] {
        let entries: BTreeMap<String, IgnoredAny> = project.settings.section(section)?;
        effects.extend(entries.keys().map(|name| format!("sets {section}.{name}")));
    }
    Ok(effects)
}
