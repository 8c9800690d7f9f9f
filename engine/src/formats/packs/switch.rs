//! A stored graph with another version of its packs, for a fork.

use super::find::{MANIFEST_FILE, PACKS_FOLDER, find};
use super::{RULES_FILE, repin};
use crate::diagnostic::{Name, listing};
use crate::graph::Graph;
use crate::sources::{Snapshot, Source, Sources};

/// `files` with each mount of `graph` pinned to `version`, if `present` has that version of its pack.
pub fn switch_version(
    graph: &Graph,
    mut files: Snapshot,
    version: &str,
    present: &dyn Sources,
) -> Result<Snapshot, String> {
    let (source, mounts, pin) = (&graph.source, &graph.packs.mounts, Name::new(version, Default::default()));
    let find = |id| Some((id, find(present, source.folder(), id, Some(pin.clone())).ok()?.source));
    let found: Vec<_> = mounts.iter().filter_map(|mount| find(&mount.id)).collect();
    if found.is_empty() {
        let ids = listing(mounts.iter().map(|mount| &mount.id), "or");
        return Err(format!("there is no version `{version}` of {ids}"));
    }
    for (id, manifest) in found {
        let path = manifest.folder().join(RULES_FILE);
        let rules = present.read(&path).map_err(|why| format!("cannot read {}: {why}", path.display()))?;
        let pinned = repin(&Source::new("", files.files[&source.path].clone()), id, Some(version))?.text;
        // A folder of its own, since the stored version may have stood where this one does now.
        let folder = source.folder().join(PACKS_FOLDER).join("forked").join(id.as_str());
        files.files.extend([
            (folder.join(MANIFEST_FILE), manifest.text.clone()),
            (folder.join(RULES_FILE), rules),
            (source.path.clone(), pinned.into()),
        ]);
    }
    Ok(files)
}
