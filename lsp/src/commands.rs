//! The commands of code lenses, for editors that have no client of their own to run them.

use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};
use starpath_engine::ide::LensCommand;
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::*;

use crate::extensions::Params;
use crate::features::refusal;
use crate::server::Server;

pub(crate) const COMMANDS: [(LensCommand, &str); 4] = [
    (LensCommand::Simulate, "starpath.simulate"),
    (LensCommand::ShowIr, "starpath.showIr"),
    (LensCommand::ChooseScenario, "starpath.chooseScenario"),
    (LensCommand::Test, "starpath.test"),
];
/// Carries a code action's edit for an editor that knows actions only as commands.
pub(crate) const APPLY_EDIT: &str = "starpath.applyEdit";
const NO_SCENARIO: &str = "(no fixtures)";

impl Server {
    /// Gives the result of the matching request at once, and shows it meanwhile.
    pub(crate) async fn command(&self, params: ExecuteCommandParams) -> Result<Option<Json>> {
        let server = self.clone();
        if params.command == APPLY_EDIT {
            let edit = argument(&params)?;
            tokio::spawn(async move { server.client.apply_edit(edit).await });
            return Ok(None);
        }
        let command = COMMANDS.iter().find(|(_, name)| *name == params.command);
        let (command, _) =
            *command.ok_or_else(|| refusal(format!("there is no command `{}`", params.command)))?;
        let params: Params = argument(&params)?;
        let result = match command {
            LensCommand::Simulate => self.trace(params.clone()).await,
            LensCommand::ShowIr => self.compile(params.clone()).await,
            LensCommand::ChooseScenario if params.scenario.is_some() => {
                return self.choose_scenario(params).await.map(Some);
            }
            LensCommand::ChooseScenario => self.scenarios(params.clone()).await,
            LensCommand::Test => self.test(params.clone()).await,
        }?;
        let shown = result.clone();
        // tower-lsp panics at the reply to a question whose asker was cancelled, so the asker is a task of its own.
        tokio::spawn(async move {
            match command {
                LensCommand::Simulate => server.show_text("trace.txt", &shown).await,
                LensCommand::ShowIr => server.show_text("compiled.yaml", &shown).await,
                LensCommand::ChooseScenario => server.offer_scenarios(params, &shown).await,
                LensCommand::Test => server.show_results(&shown).await,
            }
        });
        Ok(Some(result))
    }

    async fn show_text(&self, name: &str, result: &Json) {
        let Some(text) = result["text"].as_str() else { return };
        let save = || {
            let path = self.scratch.get_or_init(tempfile::tempdir).as_ref().ok()?.path().join(name);
            std::fs::write(&path, text).ok().and_then(|()| Url::from_file_path(path).ok())
        };
        match self.snapshot().abilities.shows_documents.then(save).flatten() {
            Some(uri) => {
                let params =
                    ShowDocumentParams { uri, external: None, take_focus: Some(true), selection: None };
                _ = self.client.show_document(params).await;
            }
            None => self.client.show_message(MessageType::INFO, text).await,
        }
    }

    async fn offer_scenarios(&self, mut params: Params, result: &Json) {
        let names = items(&result["scenarios"]).filter_map(|scenario| scenario["name"].as_str());
        let choices =
            names.chain([NO_SCENARIO]).map(|name| serde_json::from_value(json!({"title": name})).ok());
        let question =
            self.client.show_message_request(MessageType::INFO, "Preview which scenario?", choices.collect());
        if let Ok(Some(choice)) = question.await {
            params.scenario = Some(choice.title).filter(|title| title != NO_SCENARIO);
            _ = self.choose_scenario(params).await;
        }
    }

    async fn show_results(&self, result: &Json) {
        let failures = items(&result["results"]).filter_map(|test| {
            Some(format!("\n{}: {}", test["name"].as_str()?, test["failures"][0]["message"].as_str()?))
        });
        let failures: Vec<_> = failures.collect();
        let passed = items(&result["results"]).count() - failures.len();
        let kind = if failures.is_empty() { MessageType::INFO } else { MessageType::ERROR };
        self.client
            .show_message(kind, format!("{passed} passed, {} failed{}", failures.len(), failures.concat()))
            .await;
    }
}

fn argument<T: DeserializeOwned>(params: &ExecuteCommandParams) -> Result<T> {
    let first = params.arguments.first().cloned().unwrap_or_default();
    serde_json::from_value(first).map_err(|error| Error::invalid_params(error.to_string()))
}

fn items(list: &Json) -> impl Iterator<Item = &Json> {
    list.as_array().into_iter().flatten()
}
