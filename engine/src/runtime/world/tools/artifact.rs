//! Files that belong to a run: `artifacts/RUN/ID/NAME` beside the journal, described by `ID.json`.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::arguments::Arguments;
use super::files::write_durably;
use crate::graph::sha256_hex;
use crate::runtime::world::Call;
use crate::value::{Map, Str, Value};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Artifact {
    pub artifact_id: String,
    pub content_hash: String,
    pub name: String,
    pub content_type: String,
    pub metadata: Map,
    pub run_id: String,
    pub node: Str,
    pub created_at: jiff::Timestamp,
    pub path: PathBuf,
}

impl Artifact {
    /// Those of one run, or of all, oldest first.
    pub fn list(journal: &Path, run_id: Option<&str>) -> Vec<Self> {
        let entries =
            |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path());
        let runs =
            entries(root(journal)).filter(|run| run_id.is_none_or(|id| run.file_name() == Some(id.as_ref())));
        let mut found: Vec<Self> = runs
            .flat_map(entries)
            .filter_map(|file| serde_json::from_slice(&fs::read(file).ok()?).ok())
            .collect();
        found.sort_by_key(|artifact| artifact.created_at);
        found
    }
}

pub(super) fn write(call: Call, arguments: Arguments) -> Result<Value, String> {
    let (name, content) = (arguments.text("name"), arguments.text("content"));
    let file_name = Path::new(name).file_name().ok_or_else(|| format!("`{name}` cannot name a file"))?;
    let content_hash = sha256_hex(content);
    let artifact_id = sha256_hex(format!("{content_hash}/{name}"))[..32].to_owned();
    let folder = root(call.store).join(call.run_id).join(&artifact_id);
    let path = std::path::absolute(folder.join(file_name)).map_err(|error| error.to_string())?;
    let artifact = Artifact {
        artifact_id,
        content_hash,
        name: name.to_owned(),
        content_type: arguments.text("content_type").to_owned(),
        metadata: arguments.get("metadata").and_then(Value::as_map).cloned().unwrap_or_default(),
        run_id: call.run_id.to_owned(),
        node: call.site.path(),
        created_at: jiff::Timestamp::now(),
        path: path.clone(),
    };
    let saved = serde_json::to_string(&artifact).map_err(Into::into).and_then(|description| {
        crate::platform::open_private(&path)?;
        write_durably(&path, content, false)?;
        write_durably(&folder.with_extension("json"), &description, false)
    });
    saved.map_err(|error| format!("cannot write {}: {error}", path.display()))?;
    Ok(Value::from_serialize(&artifact))
}

fn root(journal: &Path) -> PathBuf {
    journal.with_file_name("artifacts")
}
