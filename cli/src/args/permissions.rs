//! What a run may do.

use std::io::{IsTerminal, stderr, stdin};
use std::path::Path;

use anyhow::{Error, Result, ensure};
use starpath_engine::runtime::world::tools::{Grant, Need, Project, Tools};
use starpath_engine::sources::{Disk, Sources};

use crate::output::inert;

#[derive(clap::Args, Clone, Default)]
pub(crate) struct PermissionArgs {
    /// Allow `exec` (programs and Python), `path=DIR`, `host=HOST` (a private one) or `env=NAME`
    #[arg(long, value_name = "WHAT", help_heading = "Permissions")]
    allow: Vec<Grant>,

    #[command(flatten)]
    trust: TrustArgs,

    /// Whether to refuse what is not allowed, even where there is a terminal to ask on.
    #[arg(skip)]
    pub(super) never_asks: bool,
}

#[derive(clap::Args, Clone, Copy, Default)]
pub(crate) struct TrustArgs {
    /// Trust the project's starpath.toml this once, as in CI
    #[arg(long, help_heading = "Permissions")]
    trust: bool,
}

impl PermissionArgs {
    /// The tools of the project that `folder` is in, for a run that works in the folder of `disk`.
    pub(super) fn tools(&self, disk: &Disk, folder: &Path) -> Result<Tools> {
        self.trust.tools(disk, folder, self.allow.clone())
    }

    /// As they were given, each with a space before it.
    pub(super) fn flags(&self) -> String {
        let flags = self.allow.iter().map(Grant::flag).chain(self.trust.trust.then(|| "--trust".to_owned()));
        flags.map(|flag| format!(" {flag}")).collect()
    }

    /// Asks on a terminal for each need that is not allowed, now or during the run. Fails naming the flags for
    /// those that remain.
    pub(super) fn obtain(&self, tools: &mut Tools, needs: Vec<Need>) -> Result<()> {
        let can_ask = !self.never_asks && stdin().is_terminal() && stderr().is_terminal();
        let unmet = tools.unmet(needs);
        for (asked, need) in unmet.iter().enumerate() {
            ensure!(can_ask && confirm(need), tools.refusal(&unmet[asked..]));
            tools.allow(need.grant.clone());
        }
        if can_ask {
            tools.ask_with(confirm);
        }
        Ok(())
    }
}

impl TrustArgs {
    pub(crate) fn tools(self, disk: &Disk, folder: &Path, grants: Vec<Grant>) -> Result<Tools> {
        let mut project = Project::find(disk, folder).map_err(Error::msg)?;
        project.is_trusted |= self.trust;
        Tools::new(disk.working_dir(), project, grants).map_err(Error::msg)
    }
}

fn confirm(Need { grant, reason }: &Need) -> bool {
    let prompt = inert(&format!("Allow {grant} for this run? ({reason})"));
    dialoguer::Confirm::new()
        .with_prompt(prompt)
        .default(false)
        .wait_for_newline(true)
        .interact()
        .unwrap_or(false)
}
