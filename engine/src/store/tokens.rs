//! The tokens that a server on this journal accepts. Only their hashes are kept.

use jiff::Timestamp;
use rusqlite::{OptionalExtension, params};
use uuid::Uuid;

use super::{Result, Store, time};
use crate::graph::sha256_hex;

impl Store {
    /// Makes a token, unless one has that name. It is random enough that a fast hash protects it.
    pub fn create_token(&self, name: &str) -> Result<Option<String>> {
        let token = format!("spt_{}{}", Uuid::new_v4().simple(), Uuid::new_v4().simple());
        let row = params![name, sha256_hex(&token), Timestamp::now().as_microsecond()];
        let added =
            self.write(|it| Ok(it.execute("INSERT OR IGNORE INTO starpath_tokens VALUES (?, ?, ?)", row)?))?;
        Ok((added > 0).then_some(token))
    }

    /// Tells whether there was such a token.
    pub fn revoke_token(&self, name: &str) -> Result<bool> {
        self.write(|connection| {
            Ok(connection.execute("DELETE FROM starpath_tokens WHERE name = ?", [name])? > 0)
        })
    }

    /// Each token's name, and when it was made.
    pub fn tokens(&self) -> Result<Vec<(String, Timestamp)>> {
        let connection = self.connection();
        let mut query = connection.prepare("SELECT name, created_at FROM starpath_tokens ORDER BY name")?;
        query.query_and_then([], |row| Ok((row.get(0)?, time(row.get(1)?))))?.collect()
    }

    pub fn token_name(&self, token: &str) -> Result<Option<String>> {
        let connection = self.connection();
        let mut query = connection.prepare_cached("SELECT name FROM starpath_tokens WHERE digest = ?")?;
        Ok(query.query_row([sha256_hex(token)], |row| row.get(0)).optional()?)
    }
}
