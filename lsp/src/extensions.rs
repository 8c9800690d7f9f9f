//! starpath's own requests, which `docs/language-server.md` specifies.

use serde::Deserialize;
use serde_json::{Value as Json, json};
use starpath_engine::diagram::{Choices, save_scenario, view};
use starpath_engine::formats::compile_to_text;
use starpath_engine::ide::{self, File, Preview};
use starpath_engine::machine::Step;
use tower_lsp::LspServiceBuilder;
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::{Location, TextDocumentIdentifier};

use crate::features::refusal;
use crate::server::Server;
use crate::session::Session;
use crate::worker::Worker;

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Params {
    pub(crate) text_document: TextDocumentIdentifier,
    pub(crate) scenario: Option<String>,
    #[serde(default)]
    show_clips: bool,
    #[serde(default)]
    choices: Choices,
}

#[derive(Deserialize)]
struct SaveParams {
    name: String,
    #[serde(flatten)]
    of: Params,
}

pub(crate) fn register(builder: LspServiceBuilder<Server>) -> LspServiceBuilder<Server> {
    builder
        .custom_method("starpath/compile", Server::compile)
        .custom_method("starpath/trace", Server::trace)
        .custom_method("starpath/scenarios", Server::scenarios)
        .custom_method("starpath/chooseScenario", Server::choose_scenario)
        .custom_method("starpath/test", Server::test)
        .custom_method("starpath/preview", Server::preview)
        .custom_method("starpath/saveScenario", Server::save_scenario)
}

impl Server {
    /// Answers about the graph that a document is, or is about; `null` if there is none.
    async fn about_graph(
        &self,
        worker: &Worker,
        document: TextDocumentIdentifier,
        answer: impl FnOnce(&Session, &File) -> std::result::Result<Json, String> + Send + 'static,
    ) -> Result<Json> {
        let session = self.snapshot();
        let job = move || match session.workspace.graph_file(&session.path(&document.uri)) {
            Some(file) => answer(&session, &file).map_err(refusal),
            None => Ok(Json::Null),
        };
        worker.run(job).await?
    }

    pub(crate) async fn compile(&self, params: Params) -> Result<Json> {
        let answer = move |_: &Session, file: &File| {
            let mut findings = file.quick_findings().into_iter().flat_map(|report| report.diagnostics);
            match findings.find(|finding| finding.is_error()) {
                Some(error) => Err(format!("the graph cannot be compiled: {}", error.message)),
                None => Ok(json!({"text": compile_to_text(&file.graph, params.show_clips)})),
            }
        };
        self.about_graph(&self.workers.reading, params.text_document, answer).await
    }

    pub(crate) async fn trace(&self, params: Params) -> Result<Json> {
        let answer = move |session: &Session, file: &File| match &params.scenario {
            Some(name) => {
                Ok(trace_json(session, file, &Preview::of(&file.graph, Some(file.scenario(name)?))?))
            }
            None => Ok(trace_json(session, file, file.preview()?)),
        };
        self.about_graph(&self.workers.reading, params.text_document, answer).await
    }

    pub(crate) async fn scenarios(&self, params: Params) -> Result<Json> {
        let answer = |session: &Session, file: &File| {
            let tests = file.suite().map(|suite| &suite.source);
            let scenarios = tests.into_iter().flat_map(|source| {
                file.scenarios().iter().map(|it| {
                    let place = ide::Location { source: source.clone(), span: it.name.span };
                    json!({"name": it.name.text, "location": session.location(&place)})
                })
            });
            Ok(json!({
                "graph": session.uri(&file.source.path),
                "testFile": tests.map(|source| session.uri(&source.path)),
                "chosen": file.chosen_scenario().map(|scenario| &scenario.name.text),
                "scenarios": scenarios.collect::<Json>(),
            }))
        };
        self.about_graph(&self.workers.reading, params.text_document, answer).await
    }

    pub(crate) async fn choose_scenario(&self, params: Params) -> Result<Json> {
        let name = params.scenario.clone();
        let find_graph = move |_: &Session, file: &File| {
            name.map(|name| file.scenario(&name)).transpose()?;
            Ok(json!(file.source.path))
        };
        let graph = self.about_graph(&self.workers.reading, params.text_document.clone(), find_graph).await?;
        if let Some(graph) = graph.as_str() {
            let choice = params.scenario.as_deref().map(Into::into);
            self.update(None, |session| session.workspace.choose_scenario(graph.as_ref(), choice));
        }
        self.scenarios(params).await
    }

    async fn preview(&self, params: Params) -> Result<Json> {
        let answer = move |session: &Session, file: &File| {
            Ok(json!(view(&file.graph, &session.workspace, &params.choices)))
        };
        self.about_graph(&self.workers.exploring, params.text_document, answer).await
    }

    async fn save_scenario(&self, SaveParams { name, of }: SaveParams) -> Result<Json> {
        let answer = move |session: &Session, file: &File| {
            let (path, text) = save_scenario(&file.graph, &session.workspace, &of.choices, &name)?;
            let edit = session.workspace_edit(&[session.workspace.change_to(&path, &text)]);
            Ok(json!(
                edit.ok_or_else(|| format!("this editor cannot create {}; create it first", path.display()))?
            ))
        };
        self.about_graph(&self.workers.exploring, of.text_document, answer).await
    }

    pub(crate) async fn test(&self, params: Params) -> Result<Json> {
        let answer = move |session: &Session, file: &File| {
            let results = ide::test(file, params.scenario.as_deref())?.into_iter().map(|result| {
                let failures = result.failures.iter();
                let failures = failures
                    .map(|(place, message)| json!({"message": message, "location": session.location(place)}));
                json!({
                    "name": result.name,
                    "location": session.location(&result.location),
                    "passed": result.failures.is_empty(),
                    "failures": failures.collect::<Json>(),
                })
            });
            Ok(json!({"results": results.collect::<Json>()}))
        };
        self.about_graph(&self.workers.exploring, params.text_document, answer).await
    }
}

fn trace_json(session: &Session, file: &File, preview: &Preview) -> Json {
    let step = |(number, step): (usize, &Step)| {
        json!({
            "step": number,
            "node": step.node,
            "rule": step.rule,
            "transition": step.transition,
            "to": step.to,
            "assumed": step.is_assumed,
            "location": location_of(session, file, &step.node),
            "account": step.account,
        })
    };
    json!({
        "scenario": preview.scenario,
        "status": preview.trace.ending.status(),
        "error": preview.trace.ending.error(),
        "text": preview.to_text(),
        "steps": preview.trace.steps.iter().enumerate().map(step).collect::<Json>(),
        "state": preview.trace.state,
    })
}

fn location_of(session: &Session, file: &File, path: &str) -> Option<Location> {
    let (graph, node) = file.graph.node_at(path)?;
    Some(session.location(&ide::Location { source: graph.source.clone(), span: node.id.span }))
}
