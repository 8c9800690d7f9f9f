use anyhow::Result;
use clap::CommandFactory;

use crate::exit::Exit;
use crate::{Cli, output};

#[derive(clap::Args)]
pub(crate) struct Args {
    shell: clap_complete::Shell,
}

pub(super) fn execute(args: Args) -> Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "starpath", &mut script);
    output::print_raw(&String::from_utf8(script)?)?;
    Ok(Exit::Done)
}
