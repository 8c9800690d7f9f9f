//! Tools that read or write one file.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use super::arguments::Arguments;
use super::permissions::{Access, Guard};
use super::{MOST_BYTES, too_large};
use crate::value::Value;

const BOM: char = '\u{feff}';

/// `std.file_read`: the start of any file.
pub(super) fn read(guard: &Guard, arguments: Arguments) -> Result<Value, String> {
    let (path, limit) = (arguments.text("path"), arguments.count("max_bytes", MOST_BYTES));
    let bytes = read_start(guard, path, limit + 1)?;
    let content = String::from_utf8_lossy(&bytes);
    let content =
        &content[..content.floor_char_boundary(if bytes.len() > limit { limit } else { usize::MAX })];
    Ok(Value::map([
        ("path", shown(&guard.path(path, Access::Read)?)),
        ("content", content.trim_start_matches(BOM).into()),
        ("truncated", (bytes.len() > limit).into()),
    ]))
}

/// `file_read`: all of a text file.
pub(super) fn read_plain(guard: &Guard, arguments: Arguments) -> Result<Value, String> {
    Ok(read_text(guard, arguments.text("path"))?.trim_start_matches(BOM).replace("\r\n", "\n").into())
}

/// `std.file_write`
pub(super) fn write(guard: &Guard, arguments: Arguments) -> Result<Value, String> {
    let (content, appends) =
        (arguments.text("content"), arguments.get("append").is_some_and(Value::is_truthy));
    let real = save(guard, arguments.text("path"), content, appends)?;
    Ok(Value::map([("path", shown(&real)), ("bytes_written", content.len().into())]))
}

/// `file_write`, which counts characters.
pub(super) fn write_plain(guard: &Guard, arguments: Arguments) -> Result<Value, String> {
    let (path, content) = (arguments.text("path"), arguments.text("content"));
    save(guard, path, content, false)?;
    Ok(Value::map([("written", content.chars().count().into()), ("path", path.into())]))
}

/// `std.file_edit`
pub(super) fn edit(guard: &Guard, arguments: Arguments) -> Result<Value, String> {
    let path = arguments.text("path");
    let text = read_text(guard, path)?;
    // A model writes `\n` whatever the file has.
    let is_crlf = text.split_inclusive('\n').next().is_some_and(|line| line.ends_with("\r\n"));
    let [old, new] = ["old", "new"].map(|name| match arguments.text(name) {
        part if is_crlf => part.replace("\r\n", "\n").replace('\n', "\r\n"),
        part => part.to_owned(),
    });
    match text.matches(&old).count() {
        1 => {}
        0 => return Err(format!("{path} does not hold the text in `old`; it must match exactly")),
        times => return Err(format!("{path} holds the text in `old` {times} times; add lines around it")),
    }
    let text = text.replacen(&old, &new, 1);
    Ok(Value::map([("path", shown(&save(guard, path, &text, false)?)), ("bytes_written", text.len().into())]))
}

pub(super) fn read_text(guard: &Guard, path: &str) -> Result<String, String> {
    String::from_utf8(read_whole(guard, path, MOST_BYTES)?).map_err(|_| format!("{path} is not UTF-8 text"))
}

pub(super) fn read_whole(guard: &Guard, path: &str, limit: usize) -> Result<Vec<u8>, String> {
    let bytes = read_start(guard, path, limit + 1)?;
    if bytes.len() > limit { Err(too_large(path, limit)) } else { Ok(bytes) }
}

fn read_start(guard: &Guard, path: &str, limit: usize) -> Result<Vec<u8>, String> {
    let (real, mut bytes) = (existing_file(guard, path)?, Vec::new());
    File::open(real)
        .and_then(|file| file.take(limit as u64).read_to_end(&mut bytes))
        .map_err(cannot("read", path))?;
    Ok(bytes)
}

/// Where `path` leads, if that is a plain file: reading a pipe or a device might never end.
pub(super) fn existing_file(guard: &Guard, path: &str) -> Result<PathBuf, String> {
    let real = guard.path(path, Access::Read)?;
    let is_file = fs::metadata(&real).map_err(cannot("read", path))?.is_file();
    if is_file { Ok(real) } else { Err(format!("{path} is not a file")) }
}

pub(super) fn existing_folder(guard: &Guard, path: &str) -> Result<PathBuf, String> {
    let real = guard.path(path, Access::Read)?;
    if real.is_dir() { Ok(real) } else { Err(format!("{path} is not a folder")) }
}

fn save(guard: &Guard, path: &str, content: &str, appends: bool) -> Result<PathBuf, String> {
    let real = guard.path(path, Access::Write)?;
    let kept = match fs::metadata(&real) {
        Ok(old) if !old.is_file() => return Err(format!("{path} is not a file")),
        Ok(old) if appends => old.len(),
        _ => 0,
    };
    guard.file_size(kept + content.len() as u64)?;
    write_durably(&real, content, appends).map_err(cannot("write", path))?;
    Ok(real)
}

/// The journal is about to say that this was written, and a resumed run will believe it.
pub(super) fn write_durably(path: &Path, content: &str, appends: bool) -> io::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    let mut file = File::options().create(true).write(true).append(appends).truncate(!appends).open(path)?;
    file.write_all(content.as_bytes())?;
    file.sync_data()
}

pub(super) fn shown(path: &Path) -> Value {
    path.to_string_lossy().as_ref().into()
}

fn cannot<'a>(verb: &'a str, path: &'a str) -> impl Fn(io::Error) -> String + 'a {
    move |error| format!("cannot {verb} {path}: {error}")
}
