use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;
use starpath_engine::registry::Rollback;

use crate::exit::{Exit, Failure};
use crate::output::audit::AuditLog;
use crate::output::{self, inert};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Point an alias at the version that was registered before its present one
    Rollback {
        /// The model's id
        name: String,

        /// Stargraph's model registry, an SQLite file
        #[arg(long, value_name = "PATH")]
        registry: PathBuf,

        /// The alias to move
        #[arg(long, value_name = "NAME", default_value = "production")]
        alias: String,

        /// The JSON-lines file that records the change [default: REGISTRY.audit.jsonl]
        #[arg(long, value_name = "PATH")]
        audit_log: Option<PathBuf>,
    },
}

pub(super) fn execute(args: Args) -> Result<Exit> {
    let Action::Rollback { name, registry, alias, audit_log } = args.action;
    let refused = |why| Failure(format!("{}: {why}", registry.display()));
    let rollback = Rollback::prepare(&registry, &name, &alias).map_err(refused)?;
    let Rollback { from, to, .. } = &rollback;

    let log = AuditLog::open(audit_log, &registry)?;
    rollback.commit().map_err(refused)?;
    let fact = json!({"kind": "model_rollback", "model_id": name, "alias": alias, "from_version": from, "to_version": to});
    log.append("model", fact)?;

    output::print_line(inert(&format!("rolled back '{name}' alias '{alias}': {from} -> {to}")))?;
    Ok(Exit::Done)
}
