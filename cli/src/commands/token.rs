use anyhow::{Context, Result, ensure};

use crate::args::StoreArgs;
use crate::exit::Exit;
use crate::output::{self, inert};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Make a token and print it. Only its hash is kept, so it cannot be shown again
    Create(Named),
    /// List the tokens' names
    List(StoreArgs),
    /// Withdraw a token, also from a server that is running
    Revoke(Named),
}

#[derive(clap::Args)]
struct Named {
    /// Who holds it. Answers and the audit log name them so
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    name: String,

    #[command(flatten)]
    store: StoreArgs,
}

pub(super) fn execute(args: Args) -> Result<Exit> {
    match args.action {
        Action::Create(Named { name, store }) => {
            let token = store.create()?.create_token(&name)?;
            output::print_line(token.with_context(|| format!("`{name}` has a token; revoke that first"))?)?;
        }
        Action::List(store) => {
            for (name, created_at) in
                store.open()?.map(|store| store.tokens()).transpose()?.unwrap_or_default()
            {
                output::print_line(format_args!("{}  {created_at:.0}", inert(&name)))?;
            }
        }
        Action::Revoke(Named { name, store }) => {
            let revoked = store.open()?.map(|store| store.revoke_token(&name)).transpose()?;
            ensure!(revoked == Some(true), "there is no token named `{name}`");
        }
    }
    Ok(Exit::Done)
}
