//! The kinds that run in the user's Python.

use serde::{Deserialize, Serialize};

use super::{Request, Site};
use crate::graph::sha256_hex;
use crate::machine::{Outcome, Stop};
use crate::shape::Setting;
use crate::value::{Str, Value};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "action", rename_all = "snake_case")]
pub enum PythonRequest {
    /// Gives the fields that the node writes. A node may read anything, so the whole state tells one call
    /// from another; as a hash, it does not weigh on the journal.
    Execute { class: Str, config: Value, state_sha256: String },
    /// Gives the `id` and `text` of the best documents in a LanceDB store.
    Search { path: Str, table: Str, query: Str, count: usize },
}

pub(super) async fn execute(site: &Site<'_>) -> Outcome {
    let request = PythonRequest::Execute {
        class: site.node.kind_name.text.clone(),
        config: site.node.config.value(),
        state_sha256: sha256_hex(Value::from(site.state.clone()).to_json()),
    };
    let writes = site.perform(Request::Python(request)).await?;
    Ok(writes.into())
}

pub async fn search_store(
    site: &Site<'_>,
    store: &Setting,
    query: &str,
    count: usize,
) -> Result<Value, Stop> {
    let [path, table] = ["path", "table_name"].map(|key| store.get(key).value().to_text());
    site.perform(Request::Python(PythonRequest::Search { path, table, query: query.into(), count })).await
}
