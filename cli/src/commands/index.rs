use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use starpath_engine::limits;
use starpath_engine::runtime::world::documents;

use crate::exit::Exit;
use crate::output::{self, count, inert};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Text files, or folders of them. In a folder, what is hidden or ignored by Git is left out
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// The document store, as a `rag` node's `path` names it
    #[arg(long, value_name = "FILE", default_value = "kb.db")]
    store: PathBuf,

    /// Remove all other documents from the store
    #[arg(long)]
    replace: bool,
}

pub(super) fn execute(args: Args) -> Result<Exit> {
    let (mut texts, store) = (Vec::new(), args.store.canonicalize().ok());
    for root in &args.paths {
        root.metadata().with_context(|| format!("cannot read {}", root.display()))?;
        for entry in ignore::WalkBuilder::new(root).sort_by_file_name(Ord::cmp).build() {
            let path = entry?.into_path();
            let name = output::relative(path.strip_prefix(".").unwrap_or(&path));
            // A link in a folder could lead to a file that nobody meant to share.
            if !path.is_file() || (path.is_symlink() && path != *root) || path.canonicalize().ok() == store {
                continue;
            }
            match read(&path) {
                Ok(text) => texts.push((name, text)),
                Err(why) => output::note(inert(&format!("skipped {name}: {why}"))),
            }
        }
    }
    ensure!(!texts.is_empty(), "there is no text file to index");
    let (files, store) = (count(texts.len(), "file"), args.store.display());
    let stored = documents::index(&args.store, texts, args.replace)
        .with_context(|| format!("cannot write {store}"))?;
    output::print_line(format_args!("indexed {files} as {} in {store}", count(stored, "document")))?;
    Ok(Exit::Done)
}

fn read(path: &Path) -> Result<String> {
    ensure!(
        fs::metadata(path)?.len() <= limits::FILE_BYTES as u64,
        "it is larger than {} MiB",
        limits::FILE_BYTES >> 20
    );
    let text = String::from_utf8(fs::read(path)?).ok().filter(|text| !text.contains('\0'));
    Ok(text.context("it is not UTF-8 text")?.trim_start_matches('\u{feff}').replace("\r\n", "\n"))
}
