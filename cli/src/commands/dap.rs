use anyhow::Result;
use tokio::io::{stdin, stdout};

use super::block_on;
use crate::exit::Exit;

#[derive(clap::Args)]
pub(crate) struct Args {}

pub(super) fn execute(_: Args) -> Result<Exit> {
    block_on(async { Ok(starpath_lsp::dap::serve(stdin(), stdout(), std::env::current_dir()?).await?) })?;
    Ok(Exit::Done)
}
