//! What `starpath.toml` means for checking: its `[check]` section, and the tools that it adds.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;

use crate::catalog::Toolbox;
use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::graph::{Dialect, Graph};
use crate::sources::{Settings, Sources};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Policy {
    /// The tool in which the graphs must run too. It makes `not-portable` an error.
    pub target: Option<Target>,
    pub levels: BTreeMap<Code, Level>,
    #[serde(skip)]
    pub toolbox: Toolbox,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Target {
    Stargraph,
    AgentLoom,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Error,
    Warning,
    Hint,
    Off,
}

impl Policy {
    /// The policy for graphs in `folder`.
    pub fn find(sources: &dyn Sources, folder: &Path) -> Result<Self, String> {
        let settings = Settings::find(sources, folder)?;
        Ok(Self { toolbox: Toolbox::read(sources, &settings)?, ..settings.section("check")? })
    }

    /// The finding for a graph that the target cannot read at all.
    pub(super) fn wrong_format(&self, graph: &Graph) -> Option<Diagnostic> {
        let is_foreign =
            |target: &Target| (*target == Target::AgentLoom) != (graph.dialect == Dialect::AgentLoom);
        let message = format!("{:?} does not read this format", self.target.filter(is_foreign)?);
        Some(Diagnostic::new(Code::NotPortable, graph.name.span, message))
    }

    /// Gives a finding its level, and tells whether it is still to be shown.
    pub(super) fn grade(&self, diagnostic: &mut Diagnostic) -> bool {
        let for_target = self.target.filter(|_| diagnostic.code == Code::NotPortable).map(|_| Level::Error);
        diagnostic.severity = match for_target.or(self.levels.get(&diagnostic.code).copied()) {
            Some(Level::Error) => Severity::Error,
            Some(Level::Warning) => Severity::Warning,
            Some(Level::Hint) => Severity::Hint,
            Some(Level::Off) => return false,
            None => diagnostic.severity,
        };
        true
    }
}
