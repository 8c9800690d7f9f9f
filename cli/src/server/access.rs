//! Who may call the server.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::Next;
use axum::response::Response;
use starpath_engine::value::Str;

use super::{Refusal, Server};
use crate::web::guard::{require_own_host, require_own_origin, text};

#[derive(Clone, Copy)]
pub(crate) struct Access {
    /// Whether it answers only under the names of this machine.
    pub(crate) is_local: bool,
    /// Otherwise a caller is whoever it says that it is.
    pub(crate) needs_token: bool,
}

/// The name under which a caller's deeds are recorded.
#[derive(Clone)]
pub(super) struct Actor(pub(super) Str);

/// Keeps out the pages of other sites, which a browser on this machine would otherwise let in.
pub(super) async fn check_site(
    State(access): State<Access>,
    request: Request,
    next: Next,
) -> Result<Response, Refusal> {
    if access.is_local {
        let advice = "; behind a proxy, start it with --behind-proxy";
        require_own_host(request.headers()).map_err(|why| Refusal::forbidden(why + advice))?;
    }
    require_own_origin(request.headers()).map_err(Refusal::forbidden)?;
    Ok(next.run(request).await)
}

pub(super) async fn identify(
    State(server): State<Arc<Server>>,
    mut request: Request,
    next: Next,
) -> Result<Response, Refusal> {
    let refuse = |why| Refusal::new(StatusCode::UNAUTHORIZED, why);
    let given = text(request.headers(), header::AUTHORIZATION).unwrap_or_default();
    let (scheme, secret) = given.split_once(' ').unwrap_or((&given, ""));
    let actor = match (&*scheme.to_ascii_lowercase(), secret.trim().to_owned()) {
        ("bearer", token) => {
            let name = server.blocking(move |server| Ok(server.reader.token_name(&token)?)).await?;
            name.ok_or_else(|| refuse("the token is not known, or was revoked"))?
        }
        _ if server.config.access.needs_token => {
            return Err(refuse(
                "send `Authorization: Bearer TOKEN`, with a token from `starpath token create`",
            ));
        }
        ("", _) => "anonymous".to_owned(),
        ("bypass", name) if !name.is_empty() => name,
        _ => return Err(refuse("`Authorization` must be `Bearer TOKEN` or `Bypass NAME`")),
    };
    request.extensions_mut().insert(Actor(actor.into()));
    Ok(next.run(request).await)
}
