//! Finds a pack: in the project's `packs/`, then among the installed Python packages.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::diagnostic::{Code, Diagnostic, Name, closest, listing};
use crate::sources::{Source, Sources};
use crate::syntax::{self, Document};
use crate::value::Str;

pub(super) const PACKS_FOLDER: &str = "packs";
pub(super) const MANIFEST_FILE: &str = "manifest.yaml";
/// Enough for `packs/NAME/VERSION`, and little where `packs/` is some other tool's.
const FOLDER_DEPTH: usize = 2;

pub(super) struct Manifest {
    pub(super) source: Arc<Source>,
    pub(super) document: Document,
    pub(super) version: Option<Str>,
    id: Str,
}

/// The pinned version, or else the highest in the nearest place that has the pack at all.
pub(super) fn find(
    sources: &dyn Sources,
    folder: &Path,
    id: &Name,
    pin: Option<Name>,
) -> Result<Manifest, Box<Diagnostic>> {
    let module: PathBuf = id.split('.').collect();
    let projects = folder.ancestors().chain([sources.working_dir()]).map(|it| it.join(PACKS_FOLDER));
    let in_projects = projects.map(|packs| {
        let by_id = under(sources, &packs.join(&module), 1);
        by_id.into_iter().chain(under(sources, &packs, FOLDER_DEPTH)).collect()
    });
    let installed = sources.module_roots(folder).into_iter();
    let installed = installed.map(|root| Vec::from_iter(Manifest::read(sources, &root.join(&module))));
    let mut others = Vec::new();
    for mut place in in_projects.chain(installed) {
        let is_pinned = |it: &Manifest| pin.as_ref().is_none_or(|pin| it.version.as_ref() == Some(&pin.text));
        let fitting = place.extract_if(.., |it| it.id == id.text && is_pinned(it));
        if let Some(best) = fitting.max_by_key(Manifest::version_numbers) {
            return Ok(best);
        }
        others.extend(place);
    }
    Err(not_found(id, pin, &others).into())
}

fn under(sources: &dyn Sources, folder: &Path, depth: usize) -> Vec<Manifest> {
    let inside = if depth == 0 { Vec::new() } else { sources.list(folder) };
    let deeper = inside.iter().flat_map(|entry| under(sources, entry, depth - 1));
    Manifest::read(sources, folder).into_iter().chain(deeper).collect()
}

fn not_found(id: &Name, pin: Option<Name>, others: &[Manifest]) -> Diagnostic {
    let mut same = others.iter().filter(|it| it.id == id.text).peekable();
    if let (Some(pin), Some(_)) = (pin, same.peek()) {
        let versions: std::collections::BTreeSet<_> = same.filter_map(|it| it.version.as_ref()).collect();
        let help = match versions.is_empty() {
            true => "its manifest gives no `version`".to_owned(),
            false => format!("found {}", listing(versions, "and")),
        };
        let message = format!("there is no version `{pin}` of the pack `{id}`");
        return Diagnostic::new(Code::UnknownPack, pin.span, message).with_help(help);
    }
    let problem = Diagnostic::new(Code::UnknownPack, id.span, format!("there is no pack `{id}`"));
    match closest(id, others.iter().map(|it| it.id.as_str())) {
        Some(near) => problem.suggest(near),
        None => problem.with_help(format!(
            "put its {MANIFEST_FILE} and rules.clp in `{PACKS_FOLDER}/{id}/`, \
             or activate the virtual environment in which it is installed"
        )),
    }
}

impl Manifest {
    /// One that gives no id goes by its folder's name, so that a broken one is reported and not passed over.
    fn read(sources: &dyn Sources, folder: &Path) -> Option<Self> {
        let path = folder.join(MANIFEST_FILE);
        let text = sources.read(&path).ok()?;
        let document = syntax::parse(&text);
        let field = |key| Some(document.root.get(key)?.scalar()?.text.value.clone());
        let id = field("id").or_else(|| Some(folder.file_name()?.to_str()?.into()))?;
        Some(Self { id, version: field("version"), source: Source::new(path, text), document })
    }

    fn version_numbers(&self) -> Vec<Option<u64>> {
        self.version.iter().flat_map(|version| version.split('.')).map(|part| part.parse().ok()).collect()
    }
}
