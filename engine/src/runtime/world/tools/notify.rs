//! Tells a webhook that a question waits.

use std::time::Duration;

use reqwest::Method;

use super::PATIENCE;
use super::http::{Network, Request};
use super::permissions::Guard;
use crate::machine::Pending;
use crate::nodes::{render_body, render_url};
use crate::runtime::world::Call;
use crate::template::Template;
use crate::value::Value;

/// The pauses between attempts. They are short, as the run does not pause until this is done.
const PAUSES: [Duration; 2] = [Duration::from_millis(200), Duration::from_millis(800)];

pub(super) async fn send(
    network: &Network,
    guard: &Guard,
    call: Call<'_>,
    pending: &Pending,
) -> Result<(), String> {
    let Some(request) = request(call, pending)? else { return Ok(()) };
    guard.url(&request.url)?;
    network.client_for(guard.permissions(), &request.url).await?;
    let mut pauses = PAUSES.into_iter();
    loop {
        let result = network.send(guard, request.clone()).await.map_err(String::from);
        let may_pass = result.as_ref().map_or(true, |it| it.status.is_server_error() || it.status == 429);
        match pauses.next().filter(|_| may_pass) {
            Some(pause) => tokio::time::sleep(pause).await,
            None => return result?.successful().map(drop),
        }
    }
}

fn request(Call { site, run_id, .. }: Call, pending: &Pending) -> Result<Option<Request>, String> {
    let notify = site.config("notify");
    let Some(url) = notify.get("url").template() else { return Ok(None) };
    let about = [
        ("run_id", run_id.into()),
        ("step_id", pending.node.clone().into()),
        ("workflow_name", Value::from(site.graph.name.as_str())),
    ];
    let mut state = site.state.clone();
    state.extend(about.clone().map(|(name, value)| (name.into(), value)));
    let timeout = notify.get("timeout").duration().unwrap_or(PATIENCE);
    let mut request =
        Request { method: Method::POST, ..Request::get(&render_url(url, &state)?, timeout, 0)? };
    for header in notify.get("headers").members() {
        request.header(&header.key, header.value.as_str().unwrap_or_default())?;
    }
    let body = match notify.get("body_template").text() {
        Some(text) => render_body(&Template::parse_body(text), &state)?,
        None => Value::map(about.into_iter().chain([("status", "awaiting_approval".into())])),
    };
    request.json(body.as_str().map_or_else(|| body.to_json(), Into::into));
    Ok(Some(request))
}
