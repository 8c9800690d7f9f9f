//! Calls to models.

mod attachments;
mod budget;
mod http;
mod meter;
mod mock;
mod prices;
mod protocol;
mod providers;
mod target;

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

pub(super) use budget::Budget;
pub(super) use meter::Meter;
pub use prices::PRICES_DATE;
pub(super) use prices::undated;
pub use providers::{Providers, Readiness};
pub use target::LOCAL;
pub(super) use target::{DEFAULT_MODEL, MOCK, bare_name};

use super::recording::request_hash;
use super::tools::{ModelServer, Need, Project, Tools};
use super::{Call, Fault, WorldOptions};
use crate::graph::Graph;
use crate::nodes::Site;
use crate::nodes::model::{ModelRequest, Reply, Wanted};
use crate::runtime::Event;
use crate::value::{Str, Value};
use meter::Attempt;
use mock::Mock;
use prices::{Price, Prices};
use protocol::{Ask, Draft, Function, Wire};
use providers::Endpoint;
use target::Target;

/// How long a server may stay silent. A model that reasons can take minutes over its first word.
const PATIENCE: Duration = Duration::from_secs(300);

#[derive(Default)]
pub(super) struct Models {
    options: WorldOptions,
    providers: Providers,
    prices: Prices,
    mock: Mock,
}

impl Models {
    pub(super) fn new(options: &WorldOptions, project: &Project) -> Result<Self, String> {
        let (providers, prices) = (Providers::of(project)?, Prices::of(&project.settings)?);
        Ok(Self { options: options.clone(), providers, prices, mock: Mock::default() })
    }

    /// Fails on the first node whose model cannot be called.
    pub(super) fn needs(&self, root: &Graph, budget: Budget) -> Result<Vec<Need>, String> {
        let mut needs = Vec::new();
        for (graph, node, wanted) in Wanted::all(root) {
            let (target, named) =
                (self.target(&wanted), |why| format!("`{}` needs a model, but {why}", node.id));
            if target.is_mock() {
                self.mock.recording(graph)?;
                continue;
            }
            let endpoint = self.providers.endpoint(target).map_err(named)?;
            self.price(&endpoint, budget.limits([root, graph]))?;
            let reason = format!("`{}` calls a model at {}", node.id, endpoint.address());
            needs.extend(endpoint.grants.into_iter().map(|grant| Need { grant, reason: reason.clone() }));
            needs.extend(attachments::needs(node));
        }
        Ok(needs)
    }

    pub(super) async fn complete(
        &self,
        call: Call<'_>,
        request: &ModelRequest,
        tools: &Tools,
        budget: Budget,
        meter: &Meter,
    ) -> Result<Value, Fault> {
        let (target, is_streamed) = (self.target(&request.wanted), self.is_streamed(call.site));
        if target.is_mock() {
            return Ok(served(call, self.mock.reply(call, request).await?, is_streamed, meter));
        }
        let endpoint = self.providers.endpoint(target)?;
        let price = self.price(&endpoint, budget.limits(call.site.lineage().map(|site| site.graph)))?;
        endpoint.grants.iter().try_for_each(|grant| tools.require(grant))?;
        let client = match endpoint.grants.is_empty() {
            true => http::shared_client(&endpoint.url)?,
            false => tools.client_for(&endpoint.url).await?,
        };
        let ask = Ask {
            request,
            model: &endpoint.model,
            functions: &functions(request, tools).await?,
            media: &attachments::load(call, tools, &request.attachments).await?,
            schema: request.schema.as_ref(),
            temperature: request.temperature,
            is_streamed,
        };
        let patience = self.options.timeout_s.and_then(|it| Duration::try_from_secs_f64(it).ok());
        let began = Instant::now();
        let exchange = http::Exchange { client, endpoint: &endpoint, patience: patience.unwrap_or(PATIENCE) };
        let mut attempt = Attempt { draft: Draft::default(), request, price, meter };
        exchange.send(ask, call, &mut attempt.draft).await?;
        let mut reply = Reply {
            model: endpoint.model,
            latency_ms: began.elapsed().as_millis() as f64,
            request_hash: Some(request_hash(request, None)),
            ..attempt.finish()
        };
        if !request.thinking.as_ref().is_some_and(|thinking| thinking.capture_reasoning) {
            reply.reasoning.clear();
        }
        if matches!(reply.finish_reason.as_deref(), Some("length" | "model_context_window_exceeded")) {
            call.notice("the reply ended early, at its limit of tokens");
        }
        Ok(charged(&reply, meter))
    }

    /// The OpenAI-compatible server that the flags name, for Python nodes that call a model themselves.
    pub(super) fn flagged_server(&self) -> Option<ModelServer> {
        self.options.base_url.as_ref()?;
        let endpoint = self.providers.endpoint(self.target(&Wanted::default())).ok()?;
        let Endpoint { wire: Wire::OpenAi, url, model, key, .. } = endpoint else { return None };
        Some(ModelServer { url: url.into(), model: model.into(), key, timeout_s: self.options.timeout_s })
    }

    pub(super) fn providers(&self, graph: &Graph) -> Vec<Str> {
        let named = Wanted::all(graph).into_iter().map(|(.., wanted)| self.target(&wanted).provider().into());
        BTreeSet::from_iter(named).into_iter().collect()
    }

    pub(super) fn key_variables(&self, graph: &Graph) -> impl Iterator<Item = String> {
        let of_nodes = Wanted::all(graph).into_iter().filter_map(|(.., wanted)| wanted.api_key_env);
        of_nodes.map(String::from).chain(self.providers.key_variables())
    }

    pub(super) fn is_streamed(&self, site: &Site) -> bool {
        let by_default = || self.options.stream || site.option(|options| options.stream) == Some(true);
        site.config("stream").flag().unwrap_or_else(by_default)
    }

    /// The model that a flag puts in place of the one that the file wants.
    pub(super) fn override_for(&self, wanted: &Wanted) -> Option<Str> {
        self.target(wanted).model.filter(|_| self.options.model.is_some() && wanted.model.is_none())
    }

    fn target(&self, wanted: &Wanted) -> Target {
        Target::choose(wanted, &self.options, |name| self.providers.knows(name))
    }

    fn price(&self, endpoint: &Endpoint, has_budget: bool) -> Result<Price, String> {
        let Endpoint { provider, model, .. } = endpoint;
        match self.prices.find(provider, model) {
            None if has_budget => Err(format!(
                "a budget cannot be kept, since the price of `{model}` is not known; add it to starpath.toml, \
                 in dollars per million tokens:\n  [prices]\n  {model:?} = {{ input = 0.5, output = 2.0 }}"
            )),
            price => Ok(price.unwrap_or_default()),
        }
    }
}

/// A reply that did not come from a provider, shown as if it had.
pub(super) fn served(call: Call, reply: Reply, is_streamed: bool, meter: &Meter) -> Value {
    if is_streamed {
        show(call, &reply.content);
    }
    charged(&reply, meter)
}

fn show(call: Call, text: &str) {
    if !text.is_empty() {
        (call.observer)(Event::Text { path: &call.site.path(), text });
    }
}

fn charged(reply: &Reply, meter: &Meter) -> Value {
    meter.charge(reply.usage, reply.cost_usd);
    Value::from_serialize(reply)
}

async fn functions(request: &ModelRequest, tools: &Tools) -> Result<Vec<Function>, String> {
    let mut functions = Vec::new();
    for tool in &request.tools {
        let (description, parameters) = match (tool.description.clone(), tool.parameters.clone()) {
            (Some(description), Some(parameters)) => (description, parameters),
            (description, parameters) => {
                let own = tools.definition(&tool.name).await?;
                (description.unwrap_or_else(|| Str::new(&own.doc)), parameters.unwrap_or(own.schema))
            }
        };
        functions.push(Function { name: tool.alias(), description, parameters });
    }
    Ok(functions)
}
