//! Stargraph's model registry, as far as a rollback needs it.

use std::path::Path;

use rusqlite::{Connection, OpenFlags, OptionalExtension};

/// An alias moved back by one version. Nothing changes, and nobody else can write, until [`Self::commit`].
pub struct Rollback {
    pub from: String,
    pub to: String,
    connection: Connection,
}

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("there is no such registry")]
    NoRegistry,
    #[error("the model `{model}` has no alias `{alias}`")]
    NoAlias { model: String, alias: String },
    #[error("the alias points at the version `{0}`, which is not registered")]
    Unregistered(String),
    #[error("`{0}` is the earliest registered version, so there is none to roll back to")]
    Earliest(String),
    #[error("the registry cannot be used: {0}")]
    Sqlite(#[from] rusqlite::Error),
}

impl Rollback {
    pub fn prepare(registry: &Path, model: &str, alias: &str) -> Result<Self, Refusal> {
        if !registry.exists() {
            return Err(Refusal::NoRegistry);
        }
        let connection = Connection::open_with_flags(registry, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        connection.execute_batch("BEGIN IMMEDIATE")?;
        let target = "SELECT version FROM model_aliases WHERE model_id = ?1 AND alias = ?2";
        let from: String = connection
            .query_row(target, [model, alias], |row| row.get(0))
            .optional()?
            .ok_or_else(|| Refusal::NoAlias { model: model.into(), alias: alias.into() })?;
        let earlier = "SELECT earlier FROM (
                SELECT version, lag(version) OVER (ORDER BY created_at, rowid) AS earlier
                FROM models WHERE model_id = ?1
            ) WHERE version = ?2";
        let to: String = match connection.query_row(earlier, [model, &from], |row| row.get(0)).optional()? {
            None => return Err(Refusal::Unregistered(from)),
            Some(None) => return Err(Refusal::Earliest(from)),
            Some(Some(to)) => to,
        };
        let repoint = "UPDATE model_aliases SET version = ?3 WHERE model_id = ?1 AND alias = ?2";
        connection.execute(repoint, [model, alias, &to])?;
        Ok(Self { from, to, connection })
    }

    pub fn commit(&self) -> Result<(), Refusal> {
        Ok(self.connection.execute_batch("COMMIT")?)
    }
}
