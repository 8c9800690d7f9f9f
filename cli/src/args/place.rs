//! Says whether a command works on the local journal or on a server.

use anyhow::{Result, bail, ensure};

use super::StoreArgs;
use crate::client::Client;
use crate::client::environments::{Environments, LOCAL};
use crate::place::Place;

#[derive(clap::Args, Clone, Default)]
pub(crate) struct PlaceArgs {
    #[command(flatten)]
    pub(crate) store: StoreArgs,

    /// Use this server [default: $STARPATH_URL, or the default environment, or none]
    #[arg(long, value_name = "URL", group = "place", help_heading = "Server")]
    url: Option<String>,

    /// The same as --url, but `respond` only hands the answer over, as Stargraph's does
    #[arg(long, value_name = "URL", group = "place", hide_short_help = true, help_heading = "Server")]
    pub(crate) server: Option<String>,

    /// Use the server that `login` saved under this name, or with `local` none
    #[arg(long, value_name = "NAME", group = "place", help_heading = "Server")]
    env: Option<String>,

    /// The token for the server [default: $STARPATH_TOKEN, or the one that `login` saved]
    #[arg(long, help_heading = "Server")]
    token: Option<String>,

    #[arg(long, hide = true, value_parser = no_workspaces)]
    workspace: Option<String>,
}

impl PlaceArgs {
    pub(crate) fn is_server_default() -> bool {
        matches!(Self::default().resolve(), Ok(Place::Server(_)))
    }

    /// Lets only a flag name a server.
    pub(crate) fn prefer_local(&mut self) {
        if self.url.is_none() && self.server.is_none() {
            self.env.get_or_insert_with(|| LOCAL.to_owned());
        }
    }

    /// Flags come first, then variables, then the saved default.
    pub(crate) fn resolve(&self) -> Result<Place> {
        let local = || {
            ensure!(self.token.is_none(), "--token is for a server; name one with --url or --env");
            Ok(Place::Local(self.store.clone()))
        };
        let flag = self.url.clone().or(self.server.clone());
        if self.store.is_given() {
            let names_server = flag.is_some() || self.env.as_ref().is_some_and(|name| name != LOCAL);
            ensure!(!names_server, "a server has its own journal, so name either a journal or a server");
            return local();
        }
        let (saved, variable_token) = (Environments::read()?, variable("STARPATH_TOKEN"));
        let (url, token) = match (flag.or_else(|| variable("STARPATH_URL")), &self.env) {
            (_, Some(name)) => match saved.get(name)?.cloned() {
                Some(environment) => (environment.url, environment.token.or(variable_token)),
                None => return local(),
            },
            (Some(url), None) => (url.clone(), variable_token.or_else(|| saved.token_for(&url))),
            (None, None) => match saved.get(saved.default.as_deref().unwrap_or(LOCAL))?.cloned() {
                Some(environment) => (environment.url, variable_token.or(environment.token)),
                None => return local(),
            },
        };
        Ok(Place::Server(Client::new(&url, self.token.clone().or(token))?))
    }
}

/// Fails at the first of `flags` that is given, as they mean nothing to a run on a server.
pub(crate) fn refuse_on_server(flags: &[(&str, bool)]) -> Result<()> {
    match flags.iter().find(|(_, is_given)| *is_given) {
        Some((flag, _)) => {
            bail!("{flag} cannot be used for a run on a server; to run here, pass `--env {LOCAL}`")
        }
        None => Ok(()),
    }
}

pub(crate) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn no_workspaces(_: &str) -> Result<String, &'static str> {
    Err("starpath has no workspaces; keep runs apart in journals (--db) or on servers (--url, --env)")
}
