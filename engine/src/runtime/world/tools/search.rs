//! Searches of the web, arXiv and Wikipedia.

use reqwest::{Method, Url};
use serde::Deserialize;

use super::arguments::Arguments;
use super::http::{Network, Request};
use super::permissions::{Grant, Guard, Project};
use super::web::plain_text;
use super::{MOST_BYTES, PATIENCE};
use crate::value::Value;

const MOST_RESULTS: usize = 25;

/// `[tools.web_search]`
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SearchService {
    service: Service,
    url: Option<String>,
    pub(super) api_key_env: Option<String>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Service {
    Searxng,
    Brave,
    Tavily,
}

impl Service {
    /// The variable that holds its key, or for SearXNG its address.
    fn variable(self) -> &'static str {
        match self {
            Self::Searxng => "SEARXNG_URL",
            Self::Brave => "BRAVE_API_KEY",
            Self::Tavily => "TAVILY_API_KEY",
        }
    }
}

impl SearchService {
    /// The one that the project names, or else the first whose variable is set.
    pub(super) fn choose(project: &Project) -> Result<Self, String> {
        if let Some(named) = project.tool_settings()?.web_search {
            return project.require_trust("the search service").map(|()| named);
        }
        let mut services = [Service::Searxng, Service::Brave, Service::Tavily].into_iter();
        let service = services.find(|service| variable(service.variable()).is_ok()).ok_or(
            "`std.web_search` needs a search service: set SEARXNG_URL, BRAVE_API_KEY or TAVILY_API_KEY, \
             or add [tools.web_search] to starpath.toml",
        )?;
        Ok(Self { service, url: None, api_key_env: None })
    }

    pub(super) fn request(&self, query: &str, most: usize) -> Result<Request, String> {
        let secret = || variable(self.api_key_env.as_deref().unwrap_or(self.service.variable()));
        let at = |usual| Request::get(self.url.as_deref().unwrap_or(usual), PATIENCE, MOST_BYTES);
        let mut request;
        match self.service {
            Service::Searxng => {
                let base = self.url.clone().map_or_else(|| variable(self.service.variable()), Ok)?;
                let base = base.trim_end_matches('/').trim_end_matches("/search");
                request = Request::get(&format!("{base}/search"), PATIENCE, MOST_BYTES)?;
                request.url.query_pairs_mut().extend_pairs([("q", query), ("format", "json")]);
            }
            Service::Brave => {
                request = at("https://api.search.brave.com/res/v1/web/search")?;
                request
                    .url
                    .query_pairs_mut()
                    .extend_pairs([("q", query), ("count", &most.min(20).to_string())]);
                request.header("x-subscription-token", &secret()?)?;
                request.header("accept", "application/json")?;
            }
            Service::Tavily => {
                request = Request { method: Method::POST, ..at("https://api.tavily.com/search")? };
                request.header("authorization", &format!("Bearer {}", secret()?))?;
                request.json(
                    Value::map([("query", query.into()), ("max_results", most.min(20).into())]).to_json(),
                );
            }
        }
        Ok(request)
    }
}

/// `std.web_search`
pub(super) async fn web(
    network: &Network,
    guard: Guard,
    project: &Project,
    arguments: Arguments<'_>,
) -> Result<Value, String> {
    let most = arguments.count("max_results", MOST_RESULTS);
    let request = SearchService::choose(project)?.request(arguments.text("query"), most)?;
    // The operator chose this address, so it may be private.
    let reply = json(&fetch(network, &guard.allowing(Grant::host(&request.url)), request).await?)?;
    let results = items(reply.get("web").unwrap_or(&reply), "results").iter().take(most).map(|hit| {
        let snippet = match hit.get("description") {
            Some(_) => plain_text(field(hit, "description"))?,
            None => field(hit, "content").to_owned(),
        };
        Ok(texts([("title", field(hit, "title")), ("url", field(hit, "url")), ("snippet", &snippet)]))
    });
    Ok(found(arguments, results.collect::<Result<_, String>>()?))
}

/// `std.arxiv`
pub(super) async fn arxiv(
    network: &Network,
    guard: &Guard,
    arguments: Arguments<'_>,
) -> Result<Value, String> {
    let mut request = Request::get("https://export.arxiv.org/api/query", arguments.timeout()?, MOST_BYTES)?;
    request.url.query_pairs_mut().extend_pairs([
        ("search_query", format!("all:{}", arguments.text("query"))),
        ("max_results", arguments.count("max_results", MOST_RESULTS).to_string()),
    ]);
    Ok(found(arguments, papers(&fetch(network, guard, request).await?)?))
}

fn papers(feed: &str) -> Result<Vec<Value>, String> {
    let feed =
        roxmltree::Document::parse(feed).map_err(|error| format!("arXiv's reply is not a feed: {error}"))?;
    let text = |parent: roxmltree::Node, tag: &str| {
        let text =
            parent.children().find(|it| it.has_tag_name(tag)).and_then(|it| it.text()).unwrap_or_default();
        Value::from(text.split_whitespace().collect::<Vec<_>>().join(" "))
    };
    let paper = |entry: roxmltree::Node| {
        let authors =
            entry.children().filter(|it| it.has_tag_name("author")).map(|author| text(author, "name"));
        let pdf = entry
            .children()
            .find(|it| it.attribute("title") == Some("pdf"))
            .and_then(|it| it.attribute("href"));
        Value::map([
            ("title", text(entry, "title")),
            ("summary", text(entry, "summary")),
            ("authors", Value::list(authors)),
            ("published", text(entry, "published")),
            ("url", text(entry, "id")),
            ("pdf_url", pdf.unwrap_or_default().into()),
        ])
    };
    Ok(feed.descendants().filter(|it| it.has_tag_name("entry")).map(paper).collect())
}

/// `std.wikipedia`
pub(super) async fn wikipedia(
    network: &Network,
    guard: &Guard,
    arguments: Arguments<'_>,
) -> Result<Value, String> {
    let language = arguments.text("lang");
    if language.is_empty() || !language.bytes().all(|it| it.is_ascii_lowercase() || it == b'-') {
        return Err(format!("`lang` must be a language code such as `en`, not `{language}`"));
    }
    let address = format!("https://{language}.wikipedia.org/w/rest.php/v1/search/page");
    let mut request = Request::get(&address, arguments.timeout()?, MOST_BYTES)?;
    let (site, limit) = (request.url.clone(), arguments.count("limit", MOST_RESULTS).to_string());
    request.url.query_pairs_mut().extend_pairs([("q", arguments.text("query")), ("limit", &limit)]);
    Ok(found(arguments, articles(&site, &fetch(network, guard, request).await?)?))
}

fn articles(site: &Url, reply: &str) -> Result<Vec<Value>, String> {
    let article = |page: &Value| {
        let (mut url, excerpt) = (site.clone(), plain_text(field(page, "excerpt"))?);
        url.set_path(&format!("/wiki/{}", field(page, "key").replace('%', "%25")));
        let (title, description) = (field(page, "title"), field(page, "description"));
        Ok(texts([
            ("title", title),
            ("description", description),
            ("excerpt", &excerpt),
            ("url", url.as_str()),
        ]))
    };
    items(&json(reply)?, "pages").iter().map(article).collect()
}

async fn fetch(network: &Network, guard: &Guard, request: Request) -> Result<String, String> {
    Ok(network.send(guard, request).await?.successful()?.whole()?.text())
}

fn json(reply: &str) -> Result<Value, String> {
    Value::from_json(reply).map_err(|error| format!("the search's reply is not JSON: {error}"))
}

fn variable(name: &str) -> Result<String, String> {
    std::env::var(name)
        .ok()
        .filter(|it| !it.is_empty())
        .ok_or_else(|| format!("`std.web_search` needs {name} to be set"))
}

fn items<'a>(reply: &'a Value, key: &str) -> &'a [Value] {
    reply.get(key).and_then(Value::as_list).unwrap_or_default()
}

fn field<'a>(item: &'a Value, key: &str) -> &'a str {
    item.get(key).and_then(Value::as_str).unwrap_or_default()
}

fn texts<const N: usize>(fields: [(&str, &str); N]) -> Value {
    Value::map(fields.map(|(key, text)| (key, text.into())))
}

fn found(arguments: Arguments, results: Vec<Value>) -> Value {
    Value::map([("query", arguments.text("query").into()), ("results", results.into())])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_an_arxiv_feed() {
        let feed = r#"<feed xmlns="http://www.w3.org/2005/Atom"><title>Query</title><entry><id>u</id>
            <title>Graphs &amp;
              rules</title><author><name>A</name></author><link title="pdf" href="p"/></entry></feed>"#;
        assert_eq!(
            papers(feed).unwrap()[0].to_json(),
            r#"{"title":"Graphs & rules","summary":"","authors":["A"],"published":"","url":"u","pdf_url":"p"}"#
        );
    }

    #[test]
    fn reads_a_wikipedia_reply() {
        let reply = r#"{"pages": [{"key": "Why?", "title": "Why?", "description": null, "excerpt": "<span>a</span> &lt; b"}]}"#;
        assert_eq!(
            articles(&"https://en.wikipedia.org/w".parse().unwrap(), reply).unwrap()[0].to_json(),
            r#"{"title":"Why?","description":"","excerpt":"a < b","url":"https://en.wikipedia.org/wiki/Why%3F"}"#
        );
    }
}
