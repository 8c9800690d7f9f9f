//! Tools that look through a folder. They leave out what may not be read.

use std::path::{Path, PathBuf};

use globset::GlobBuilder;
use ignore::WalkBuilder;
use regex::Regex;

use super::arguments::Arguments;
use super::files::{existing_folder, read_text, shown};
use super::permissions::{Access, Guard};
use crate::value::Value;

const MOST_ENTRIES: usize = 500;
const MOST_MATCHES: usize = 200;
const LINE_BYTES: usize = 300;

/// `std.file_list`
pub(super) fn list(guard: &Guard, arguments: Arguments) -> Result<Value, String> {
    let folder = existing_folder(guard, arguments.text("path"))?;
    let entries = walk(guard, &folder, arguments.text("pattern"), false)?.map(|path| {
        let size = path.metadata().ok().filter(|it| it.is_file()).map_or(0, |it| it.len() as usize);
        Value::map([
            ("name", shown(path.strip_prefix(&folder).unwrap_or(&path))),
            ("is_dir", path.is_dir().into()),
            ("size", size.into()),
        ])
    });
    Ok(found(&folder, "entries", entries, MOST_ENTRIES))
}

/// `std.file_search`
pub(super) fn search(guard: &Guard, arguments: Arguments) -> Result<Value, String> {
    let folder = existing_folder(guard, arguments.text("path"))?;
    let regex = Regex::new(arguments.text("regex")).map_err(|error| error.to_string())?;
    let matches = walk(guard, &folder, arguments.text("pattern"), true)?.flat_map(|path| {
        let text = read_text(guard, &path.to_string_lossy()).unwrap_or_default();
        let name = shown(path.strip_prefix(&folder).unwrap_or(&path));
        let lines = text.lines().zip(1_usize..).filter(|(line, _)| regex.is_match(line));
        let hit = |(line, number): (&str, usize)| {
            let start = &line[..line.floor_char_boundary(LINE_BYTES)];
            Value::map([("name", name.clone()), ("line", number.into()), ("text", start.into())])
        };
        lines.take(MOST_MATCHES + 1).map(hit).collect::<Vec<_>>()
    });
    Ok(found(&folder, "matches", matches, MOST_MATCHES))
}

/// What matches `pattern` under `folder`, in order. Links to folders are not entered.
fn walk(
    guard: &Guard,
    folder: &Path,
    pattern: &str,
    obeys_git: bool,
) -> Result<impl Iterator<Item = PathBuf>, String> {
    let glob =
        GlobBuilder::new(pattern).literal_separator(true).build().map_err(|error| error.to_string())?;
    let (glob, guard) = (glob.compile_matcher(), guard.unasking());
    let entries = WalkBuilder::new(folder)
        .standard_filters(obeys_git)
        .hidden(false)
        .max_depth((!pattern.contains("**")).then(|| pattern.split('/').count()))
        .sort_by_file_name(Ord::cmp)
        .filter_entry(move |entry| guard.path(entry.path(), Access::Read).is_ok())
        .build();
    let paths = entries.flatten().filter(|entry| entry.depth() > 0).map(ignore::DirEntry::into_path);
    Ok(paths.filter(move |path| path.strip_prefix(folder).is_ok_and(|name| glob.is_match(name))))
}

fn found(folder: &Path, key: &str, mut items: impl Iterator<Item = Value>, most: usize) -> Value {
    let kept = Value::list(items.by_ref().take(most));
    Value::map([("path", shown(folder)), (key, kept), ("truncated", items.next().is_some().into())])
}
