use std::collections::BTreeMap;
use std::convert::Infallible;
use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::sse::{Event, Sse};
use axum::routing::{get, post};
use axum::{Json, middleware};
use futures::{Stream, StreamExt, stream};
use serde::Deserialize;
use serde_json::json;
use starpath_engine::diagram::{self, Choices, View};
use starpath_engine::formats;
use starpath_engine::graph::Graph;
use starpath_engine::preview::scenario::{graph_path, tests_path};
use starpath_engine::sources::{Disk, Recorder, Settings, Sources, resolve};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::net::TcpListener;
use tokio::sync::watch;

use crate::args::{self, Edited};
use crate::exit::Exit;
use crate::output;
use crate::web::{guard, page};

const POLL: Duration = Duration::from_millis(200);

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A graph in any of the three formats, or its test file
    graph: PathBuf,

    /// The port on 127.0.0.1 [default: any free one]
    #[arg(long, default_value_t = 0, hide_default_value = true)]
    port: u16,

    /// Only print the address, and open no browser
    #[arg(long)]
    no_open: bool,

    /// Take unsaved text and the cursor from an editor, as lines of JSON on stdin, and end with it
    #[arg(long)]
    editor: bool,
}

struct Subject {
    disk: Disk,
    path: PathBuf,
    unsaved: watch::Sender<Texts>,
    cursor: watch::Sender<Option<Place>>,
}

type Texts = BTreeMap<PathBuf, Arc<str>>;

/// A line from the editor.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum News {
    Unsaved(Texts),
    Cursor(Place),
}

/// Counted from 1, in characters.
#[derive(Deserialize)]
struct Place {
    file: String,
    line: usize,
    column: usize,
}

#[derive(Deserialize)]
struct NewScenario {
    choices: Choices,
    name: String,
}

type Reply<T> = Result<T, (StatusCode, String)>;

pub(super) fn execute(args: Args) -> Result<Exit> {
    let disk = args::disk()?;
    let path = graph_path(&disk, &args.graph).unwrap_or(args.graph);
    args::load(&path)?;
    let (unsaved, cursor) = Default::default();
    let subject = Arc::new(Subject { path: resolve(disk.working_dir(), &path), disk, unsaved, cursor });
    let app = page::routes(page::PREVIEW)
        .route("/view", post(view))
        .route("/scenarios", post(save))
        .route("/reveal", post(reveal))
        .route("/events", get(events))
        .layer(middleware::from_fn(guard::local_only))
        .with_state(subject.clone());
    super::block_on(async {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, args.port)).await;
        let listener = listener.with_context(|| format!("cannot listen on port {}", args.port))?;
        let address = format!("http://{}/", listener.local_addr()?);
        output::print_line(&address)?;
        output::note(format_args!("Showing {} as it is saved. Ctrl-C stops.", path.display()));
        if !args.no_open {
            // A browser in the terminal blocks until it ends, and needs the server meanwhile.
            std::thread::spawn(move || {
                webbrowser::open(&address)
                    .unwrap_or_else(|why| output::note(format!("cannot open a browser: {why}")))
            });
        }
        tokio::select! {
            served = axum::serve(listener, app) => served?,
            heard = follow_editor(&subject), if args.editor => heard?,
        }
        Ok(Exit::Done)
    })
}

async fn follow_editor(subject: &Subject) -> Result<()> {
    let mut lines = BufReader::new(tokio::io::stdin()).lines();
    while let Some(line) = lines.next_line().await? {
        match serde_json::from_str(&line).context("cannot read a line from the editor")? {
            News::Unsaved(texts) => _ = subject.unsaved.send_replace(texts),
            News::Cursor(place) => _ = subject.cursor.send_replace(Some(place)),
        }
    }
    Ok(())
}

async fn view(State(subject): State<Arc<Subject>>, Json(choices): Json<Choices>) -> Reply<Json<View>> {
    Ok(Json(diagram::view(&*subject.graph()?, &subject.sources(), &choices)))
}

async fn save(State(subject): State<Arc<Subject>>, Json(new): Json<NewScenario>) -> Reply<()> {
    let sources = subject.sources();
    let saved = diagram::save_scenario(&*subject.graph()?, &sources, &new.choices, &new.name);
    let (path, text) = saved.map_err(refusal)?;
    let name = output::relative(&path);
    if sources.texts.contains_key(&path) {
        return Err(refusal(format!("{name} has unsaved changes in the editor; save it first")));
    }
    let written = match path.exists() {
        true => output::replace_file(&path, &text),
        false => std::fs::write(&path, text).with_context(|| format!("cannot write {name}")),
    };
    written.map_err(|why| refusal(format!("{why:#}")))
}

/// Prints a place in the form that terminals make a link of, and that the editor goes to.
async fn reveal(State(subject): State<Arc<Subject>>, Json(place): Json<Place>) -> Reply<()> {
    let Place { file, line, column } = place;
    if !subject.files().contains_key(Path::new(&file)) {
        return Err(refusal("the graph does not use that file".into()));
    }
    output::print_line(format_args!("{file}:{line}:{column}")).map_err(|why| refusal(why.to_string()))
}

/// The page's `HostEvent`s.
async fn events(State(subject): State<Arc<Subject>>) -> Sse<impl Stream<Item = Result<Event, Infallible>>> {
    let moves = stream::unfold(subject.cursor.subscribe(), |mut cursor| async move {
        cursor.changed().await.ok()?;
        let event = cursor.borrow().as_ref().map(|Place { file, line, column }| {
            json!({"type": "cursor", "file": file, "position": {"line": line, "column": column}})
        });
        Some((event?, cursor))
    });
    let changes = changes(subject).map(|()| json!({"type": "changed"}));
    Sse::new(stream::select(changes, moves).map(|event| Ok(Event::default().data(event.to_string()))))
}

/// An item at once, and another whenever a file that the page depends on differs.
fn changes(subject: Arc<Subject>) -> impl Stream<Item = ()> {
    stream::unfold((subject, None), |(subject, known)| async move {
        let mut edits = subject.unsaved.subscribe();
        loop {
            let files = Some(subject.files());
            if files != known {
                return Some(((), (subject, files)));
            }
            _ = tokio::time::timeout(POLL, edits.changed()).await;
        }
    })
}

impl Subject {
    fn sources(&self) -> Edited<'_> {
        Edited { disk: &self.disk, texts: self.unsaved.borrow().clone() }
    }

    fn graph(&self) -> Reply<Arc<Graph>> {
        let failure = |why| refusal(format!("cannot read {}: {why}", output::relative(&self.path)));
        formats::load(&self.sources(), &self.path).map_err(failure)
    }

    /// Loading again also notices a subgraph that has come into being, and any way of saving a file.
    fn files(&self) -> Texts {
        let sources = self.sources();
        let recorder = Recorder::new(&sources);
        if let Ok(graph) = formats::load(&recorder, &self.path) {
            _ = (
                recorder.read(&tests_path(&sources, &self.path)),
                Settings::find(&recorder, graph.source.folder()),
            );
        }
        recorder.finish().files
    }
}

fn refusal(message: String) -> (StatusCode, String) {
    (StatusCode::UNPROCESSABLE_ENTITY, message)
}
