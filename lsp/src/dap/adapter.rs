//! A session's life: its launch, its breakpoints, its motions.

use std::path::PathBuf;

use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};
use starpath_engine::debug::{Breakpoints, Motion, Rest, Session};
use starpath_engine::formats;
use starpath_engine::sources::{Disk, Sources, resolve};

use super::inspect::{Inspector, Origin};
use super::requests::{Initialize, Launch, Manner, SetBreakpoints, SetFunctionBreakpoints};

/// A trace is one sequence, also where nodes ran side by side.
const THREAD: usize = 1;
const NOT_LAUNCHED: &str = "nothing has been launched";

pub(super) type Reply = Result<Json, String>;

pub(super) struct Adapter {
    /// To be sent after the response to the present request.
    pub(super) events: Vec<Json>,
    disk: Disk,
    origin: Origin,
    breakpoints: Breakpoints,
    is_configured: bool,
    manner: Manner,
    inspector: Option<Inspector>,
}

impl Adapter {
    pub(super) fn new(working_dir: PathBuf) -> Self {
        Self {
            events: Vec::new(),
            disk: Disk::new(working_dir),
            origin: Origin { line: 1, column: 1 },
            breakpoints: Breakpoints::default(),
            is_configured: false,
            manner: Manner::default(),
            inspector: None,
        }
    }

    pub(super) async fn handle(&mut self, request: &Json) -> Reply {
        let origin = self.origin;
        match request["command"].as_str().unwrap_or_default() {
            "initialize" => Ok(self.initialize(arguments(request)?)),
            "launch" => self.launch(arguments(request)?).await,
            "setBreakpoints" => self.set_breakpoints(arguments(request)?),
            "setFunctionBreakpoints" => Ok(self.set_named_breakpoints(arguments(request)?)),
            "configurationDone" => {
                self.is_configured = true;
                self.begin()
            }
            "threads" => Ok(json!({"threads": [{"id": THREAD, "name": "run"}]})),
            "continue" => self.go(Motion::Continue),
            "next" => self.go(Motion::Over),
            "stepIn" => self.go(Motion::Into),
            "stepOut" => self.go(Motion::Out),
            "stepBack" => self.go(Motion::Back),
            "reverseContinue" => self.go(Motion::Rewind),
            "stackTrace" => Ok(self.inspector()?.stack_trace(origin)),
            "scopes" => Ok(self.inspector()?.scopes(arguments(request)?)),
            "variables" => self.inspector()?.variables(arguments(request)?),
            "evaluate" => self.inspector()?.evaluate(arguments(request)?),
            "source" => self.inspector()?.source(arguments(request)?),
            // A session never runs between requests, so there is nothing to pause.
            "setExceptionBreakpoints" | "pause" | "disconnect" => Ok(json!({})),
            other => Err(format!("`{other}` is not supported")),
        }
    }

    fn initialize(&mut self, client: Initialize) -> Json {
        let first = |starts_at_1: Option<bool>| usize::from(starts_at_1.unwrap_or(true));
        self.origin = Origin { line: first(client.lines_start_at1), column: first(client.columns_start_at1) };
        self.emit("initialized", json!({}));
        json!({
            "supportsConfigurationDoneRequest": true,
            "supportsStepBack": true,
            "supportsFunctionBreakpoints": true,
            "supportsEvaluateForHovers": true,
        })
    }

    async fn launch(&mut self, Launch { subject, cwd, manner }: Launch) -> Reply {
        self.disk = Disk::new(resolve(self.disk.working_dir(), cwd.unwrap_or_default()));
        let session = subject.open(&self.disk).await?;
        self.say(&format!("Debugging {}.", session.title));
        (self.manner, self.inspector) = (manner, Some(Inspector::new(session, self.disk.clone())));
        self.begin()
    }

    /// Clients send `launch` and `configurationDone` in either order.
    fn begin(&mut self) -> Reply {
        let (true, Some(inspector)) = (self.is_configured, &self.inspector) else { return Ok(json!({})) };
        let has_no_stop = || !inspector.session.meets(&self.breakpoints);
        match self.manner {
            Manner { no_debug: true, .. } => self.announce(Rest::Finished),
            Manner { stop_on_entry, .. } if stop_on_entry.unwrap_or_else(has_no_stop) => {
                self.announce(Rest::Entry)
            }
            _ => self.go(Motion::Start),
        }
    }

    fn set_breakpoints(&mut self, SetBreakpoints { source, breakpoints }: SetBreakpoints) -> Reply {
        let graph = match (source.source_reference, source.path) {
            (0, Some(path)) => {
                let path = resolve(self.disk.working_dir(), path);
                formats::load(&self.disk, &path)
                    .map_err(|why| format!("cannot read {}: {why}", path.display()))?
            }
            (reference, _) => self.inspector()?.graph(reference)?.clone(),
        };
        let lines: Vec<_> =
            breakpoints.iter().map(|it| it.line.saturating_add(1 - self.origin.line)).collect();
        let placed = self.breakpoints.set(&graph, &lines).into_iter().map(|place| match place {
            Some(id) => json!({"verified": true, "line": self.origin.locate(&graph.source, id.start).0}),
            None => json!({"verified": false, "message": "No node or rule is declared on this line."}),
        });
        Ok(json!({"breakpoints": placed.collect::<Json>()}))
    }

    fn set_named_breakpoints(
        &mut self,
        SetFunctionBreakpoints { breakpoints }: SetFunctionBreakpoints,
    ) -> Json {
        self.breakpoints.names = breakpoints.iter().map(|it| it.name.trim().into()).collect();
        json!({"breakpoints": vec![json!({"verified": true}); breakpoints.len()]})
    }

    fn go(&mut self, motion: Motion) -> Reply {
        let rest = self.inspector.as_mut().ok_or(NOT_LAUNCHED)?.go(motion, &self.breakpoints);
        self.announce(rest)
    }

    fn announce(&mut self, rest: Rest) -> Reply {
        let session = &self.inspector()?.session;
        let (summary, is_success) =
            (summary(session), session.ending().error().is_none() && session.remarks.is_empty());
        let mut stopped = json!({"threadId": THREAD, "allThreadsStopped": true});
        stopped["reason"] = match rest {
            Rest::Entry => "entry".into(),
            Rest::Step => "step".into(),
            Rest::Breakpoint => "breakpoint".into(),
            Rest::Trouble => {
                stopped["text"] = summary.into();
                "exception".into()
            }
            Rest::Finished => {
                self.say(&summary);
                self.emit("exited", json!({"exitCode": i32::from(!is_success)}));
                self.emit("terminated", json!({}));
                return Ok(json!({}));
            }
        };
        self.emit("stopped", stopped);
        Ok(json!({}))
    }

    fn inspector(&mut self) -> Result<&mut Inspector, &'static str> {
        self.inspector.as_mut().ok_or(NOT_LAUNCHED)
    }

    fn say(&mut self, line: &str) {
        self.emit("output", json!({"category": "console", "output": format!("{line}\n")}));
    }

    fn emit(&mut self, event: &str, body: Json) {
        self.events.push(json!({"type": "event", "event": event, "body": body}));
    }
}

fn arguments<T: DeserializeOwned>(request: &Json) -> Result<T, String> {
    let given = request.get("arguments").cloned().unwrap_or_else(|| json!({}));
    serde_json::from_value(given)
        .map_err(|why| format!("the arguments of {} are wrong: {why}", request["command"]))
}

fn summary(session: &Session) -> String {
    let ending = session.ending();
    let causes = ending.error().into_iter().chain(session.remarks.iter().map(String::as_str));
    causes.fold(format!("The run ends as {}", ending.status()), |summary, cause| summary + "; " + cause)
}
