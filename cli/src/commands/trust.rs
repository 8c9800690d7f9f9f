use anyhow::{Result, bail};

use crate::exit::Exit;

#[derive(clap::Args)]
pub(crate) struct Args {}

pub(super) fn execute(_: Args) -> Result<Exit> {
    bail!("this command is not built yet")
}
