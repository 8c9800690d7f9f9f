//! What a run may do.

use std::io::{IsTerminal, stderr, stdin};
use std::path::Path;

use anyhow::{Error, Result, bail};
use starpath_engine::graph::Graph;
use starpath_engine::runtime::world::tools::{Grant, Need, Project, Tools};
use starpath_engine::sources::{Disk, Sources};

use super::graph::disk;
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
    /// Refuses, before its first step, a graph that needs more than it is allowed.
    pub(crate) fn tools(&self, graph: &Graph) -> Result<Tools> {
        let mut tools = self.tools_in(graph.source.folder())?;
        let needs = tools.needs(graph).map_err(Error::msg)?;
        self.obtain(&mut tools, needs)?;
        Ok(tools)
    }

    /// The tools of the project that `folder` is in.
    pub(crate) fn tools_in(&self, folder: &Path) -> Result<Tools> {
        self.trust.tools(folder, self.allow.clone())
    }

    /// The same, for a run that works in `working_dir`.
    pub(crate) fn tools_at(&self, working_dir: &Path, folder: &Path) -> Result<Tools> {
        self.trust.tools_on(&Disk::new(working_dir.into()), folder, self.allow.clone())
    }

    pub(crate) fn is_given(&self) -> bool {
        !self.allow.is_empty() || self.trust.trust
    }

    /// Asks on a terminal for each need that is not allowed, and fails naming the flags for what remains.
    pub(super) fn obtain(&self, tools: &mut Tools, needs: Vec<Need>) -> Result<()> {
        let can_ask = !self.never_asks && stdin().is_terminal() && stderr().is_terminal();
        let unmet = tools.unmet(needs);
        for (asked, need) in unmet.iter().enumerate() {
            if !(can_ask && confirm(need)?) {
                bail!(tools.refusal(&unmet[asked..]));
            }
            tools.allow(need.grant.clone());
        }
        Ok(())
    }
}

impl TrustArgs {
    pub(crate) fn tools(self, folder: &Path, grants: Vec<Grant>) -> Result<Tools> {
        self.tools_on(&disk()?, folder, grants)
    }

    fn tools_on(self, disk: &Disk, folder: &Path, grants: Vec<Grant>) -> Result<Tools> {
        let mut project = Project::find(disk, folder).map_err(Error::msg)?;
        project.is_trusted |= self.trust;
        Tools::new(disk.working_dir(), project, grants).map_err(Error::msg)
    }
}

fn confirm(Need { grant, reason }: &Need) -> Result<bool> {
    let prompt = inert(&format!("Allow {grant} for this run? ({reason})"));
    Ok(dialoguer::Confirm::new().with_prompt(prompt).default(false).wait_for_newline(true).interact()?)
}
