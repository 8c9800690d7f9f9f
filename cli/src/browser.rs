//! Shows a run in the browser.

use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;
use std::sync::Arc;
use std::thread::JoinHandle;

use anyhow::{Result, anyhow};
use starpath_engine::platform;
use starpath_engine::store::Store;

use crate::args::world::WorldArgs;
use crate::output::{self, style};
use crate::server::{Config, Server};

/// A server of this process's own, for a journal that has none. It starts no runs, but takes answers.
pub(crate) struct Viewer(JoinHandle<Result<()>>);

impl Viewer {
    pub(crate) fn open(journal: &Path, run_id: &str, world: WorldArgs) -> Result<Self> {
        let server = Server::new(Config { world, ..Config::default() }, Arc::new(Store::create(journal)?))?;
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        open(&format!("http://{}", listener.local_addr()?), run_id);
        Ok(Self(std::thread::spawn(move || server.block_on(server.serve(listener, platform::interrupted())))))
    }

    pub(crate) fn wait(self) -> Result<()> {
        output::note(style::faint("the page stays up until Ctrl-C"));
        self.0.join().map_err(|_| anyhow!("the page's server has failed"))?
    }
}

pub(crate) fn link(server: &str, run_id: &str) -> String {
    format!("{server}/#/runs/{run_id}")
}

/// A browser in the terminal blocks until it ends, so this does not wait for one for long.
pub(crate) fn open(server: &str, run_id: &str) {
    let (link, (opened, waiting)) = (link(server, run_id), std::sync::mpsc::channel());
    output::note(format_args!("opening {link}"));
    std::thread::spawn(move || {
        webbrowser::open(&link)
            .unwrap_or_else(|why| output::warn(format_args!("cannot open a browser: {why}")));
        opened.send(())
    });
    _ = waiting.recv_timeout(std::time::Duration::from_secs(2));
}
