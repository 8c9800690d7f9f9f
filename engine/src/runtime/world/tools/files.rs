//! Tools on files.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::PathBuf;

use super::permissions::{Access, Guard};
use super::too_large;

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

fn cannot<'a>(verb: &'a str, path: &'a str) -> impl Fn(io::Error) -> String + 'a {
    move |error| format!("cannot {verb} {path}: {error}")
}
