//! What differs between operating systems.

mod process_group;
mod session;

use std::fs::{DirBuilder, File, OpenOptions};
use std::io;
use std::path::Path;

pub use process_group::{ProcessGroup, exit_code};
pub use session::{allow_many_files, detach, outlast_terminal};

/// Opens a file for appending. If it is new, it and its new folders are for their owner only.
pub fn open_private(path: &Path) -> io::Result<File> {
    let (mut folders, mut options) = (DirBuilder::new(), OpenOptions::new());
    #[cfg(unix)]
    {
        use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
        folders.mode(0o700);
        options.mode(0o600);
    }
    folders.recursive(true).create(path.parent().unwrap_or(Path::new("")))?;
    options.create(true).read(true).append(true).open(path)
}

/// Resolves when the process is asked to end, by Ctrl-C or by `kill`.
pub async fn interrupted() {
    #[cfg(unix)]
    if let Ok(mut terminate) = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate()) {
        return tokio::select! {
            Ok(()) = tokio::signal::ctrl_c() => {}
            _ = terminate.recv() => {}
        };
    }
    if tokio::signal::ctrl_c().await.is_err() {
        std::future::pending().await
    }
}
