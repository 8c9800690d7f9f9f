use anyhow::Result;

use crate::exit::Exit;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Use stdin and stdout, as it always does; some editors say so
    #[arg(long)]
    stdio: bool,
}

pub(super) fn execute(_: Args) -> Result<Exit> {
    let was_shut_down = super::block_on(async { Ok(starpath_lsp::serve().await) })?;
    Ok(if was_shut_down { Exit::Done } else { Exit::Failed })
}
