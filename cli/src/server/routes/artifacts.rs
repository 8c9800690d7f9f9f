//! The files that runs have written with `write_artifact`.

use axum::Json;
use axum::http::header;
use axum::response::IntoResponse;
use starpath_engine::runtime::world::tools::Artifact;

use super::extract::Id;
use super::{Refusal, Result, Server, State};

pub(super) async fn list(server: State, Id(id): Id) -> Result<Json<Vec<Artifact>>> {
    server
        .blocking(move |server| Ok(Json(Artifact::list(server.store.path(), Some(&server.run(&id)?.run_id)))))
        .await
}

/// Never under its own media type: a model may have written it, and a browser would run it as the server's page.
pub(super) async fn download(server: State, Id(id): Id) -> Result<impl IntoResponse> {
    let read = move |server: &Server| {
        let artifact = Artifact::list(server.store.path(), None).into_iter().find(|it| it.artifact_id == id);
        let bytes = artifact.and_then(|artifact| std::fs::read(artifact.path).ok());
        bytes.ok_or_else(|| Refusal::unknown(format!("there is no artifact `{id}`")))
    };
    Ok((
        [(header::X_CONTENT_TYPE_OPTIONS, "nosniff"), (header::CONTENT_DISPOSITION, "attachment")],
        server.blocking(read).await?,
    ))
}
