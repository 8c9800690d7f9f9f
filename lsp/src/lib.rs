//! The language server of starpath. It only translates: the features are in the engine's `ide`.
//!
//! One thread reads messages and applies edits in order. Each request takes a snapshot of the
//! `session` to a `worker`, so nothing that is slow holds up typing.

mod capabilities;
mod commands;
pub mod dap;
mod extensions;
mod features;
mod positions;
mod publish;
mod server;
mod session;
mod transport;
mod worker;

use tower_lsp::LspService;

use server::Server;

/// Serves one editor on stdin and stdout. Tells whether it asked for a shutdown before it left.
pub async fn serve() -> bool {
    let (service, socket) = extensions::register(LspService::build(Server::new)).finish();
    transport::serve(service, socket).await
}
