use std::convert::Infallible;
use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::sse::{Event, Sse};
use axum::routing::{get, post};
use axum::{Json, middleware};
use futures::{Stream, StreamExt, stream};
use starpath_engine::diagram::{self, Choices, View};
use starpath_engine::formats;
use starpath_engine::graph::Graph;
use starpath_engine::preview::scenario::{graph_path, tests_path};
use starpath_engine::sources::{Disk, Recorder, Settings, Sources, resolve};
use tokio::net::TcpListener;

use crate::exit::Exit;
use crate::web::{guard, page};
use crate::{args, output};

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
}

struct Subject {
    disk: Disk,
    path: PathBuf,
}

#[derive(serde::Deserialize)]
struct NewScenario {
    choices: Choices,
    name: String,
}

type Reply<T> = Result<T, (StatusCode, String)>;

pub(super) fn execute(args: Args) -> Result<Exit> {
    let disk = args::disk()?;
    let path = graph_path(&disk, &args.graph).unwrap_or(args.graph);
    args::load(&path)?;
    let subject = Arc::new(Subject { path: resolve(disk.working_dir(), &path), disk });
    let app = page::routes(page::PREVIEW)
        .route("/view", post(view))
        .route("/scenarios", post(save))
        .route("/changes", get(changes))
        .layer(middleware::from_fn(guard::local_only))
        .with_state(subject);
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
        axum::serve(listener, app).await?;
        Ok(Exit::Done)
    })
}

async fn view(State(subject): State<Arc<Subject>>, Json(choices): Json<Choices>) -> Reply<Json<View>> {
    Ok(Json(diagram::view(&*subject.graph()?, &subject.disk, &choices)))
}

async fn save(State(subject): State<Arc<Subject>>, Json(new): Json<NewScenario>) -> Reply<()> {
    let saved = diagram::save_scenario(&*subject.graph()?, &subject.disk, &new.choices, &new.name);
    let (path, text) = saved.map_err(refusal)?;
    std::fs::write(&path, text)
        .map_err(|why| refusal(format!("cannot write {}: {why}", output::relative(&path))))
}

/// An event at once, and another whenever a file that the page depends on differs.
async fn changes(State(subject): State<Arc<Subject>>) -> Sse<impl Stream<Item = Result<Event, Infallible>>> {
    let changes = stream::unfold((subject, None), |(subject, known)| async move {
        loop {
            let files = Some(subject.files());
            if files != known {
                return Some(((), (subject, files)));
            }
            tokio::time::sleep(POLL).await;
        }
    });
    Sse::new(changes.map(|()| Ok(Event::default().data("changed"))))
}

impl Subject {
    fn graph(&self) -> Reply<Arc<Graph>> {
        let failure = |why| refusal(format!("cannot read {}: {why}", output::relative(&self.path)));
        formats::load(&self.disk, &self.path).map_err(failure)
    }

    /// Loading again also notices a subgraph that has come into being, and any way of saving a file.
    fn files(&self) -> impl PartialEq + use<> {
        let recorder = Recorder::new(&self.disk);
        if let Ok(graph) = formats::load(&recorder, &self.path) {
            _ = (
                recorder.read(&tests_path(&self.disk, &self.path)),
                Settings::find(&recorder, graph.source.folder()),
            );
        }
        recorder.finish().files
    }
}

fn refusal(message: String) -> (StatusCode, String) {
    (StatusCode::UNPROCESSABLE_ENTITY, message)
}
