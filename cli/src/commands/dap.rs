use anyhow::Result;

use crate::exit::Exit;

#[derive(clap::Args)]
pub(crate) struct Args {}

pub(super) fn execute(_: Args) -> Result<Exit> {
    let working_dir = std::env::current_dir()?;
    super::block_on(async {
        starpath_lsp::dap::serve(working_dir).await;
        Ok(Exit::Done)
    })
}
