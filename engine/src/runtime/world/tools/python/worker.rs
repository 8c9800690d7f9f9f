//! The Python process, and the calls that wait for it. `worker.py` is the other side.

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use rustc_hash::FxHashMap;
use serde::Deserialize;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, Command};
use tokio::sync::{mpsc, oneshot};

use crate::platform::{ProcessGroup, exit_code};
use crate::runtime::world::tools::process;
use crate::value::Value;

/// Runs the worker's source, with the working directory off the module path.
const LAUNCH: &str = "import os, sys; sys.path[:] = filter(None, sys.path); \
    exec(compile(os.environ.pop('STARPATH_WORKER'), '<starpath>', 'exec'))";

type Reply = oneshot::Sender<Result<Value, String>>;

pub(super) struct Worker {
    orders: mpsc::UnboundedSender<Order>,
    next_id: AtomicU64,
    _group: ProcessGroup,
}

enum Order {
    Call { id: u64, request: serde_json::Value, reply: Reply },
    Cancel { id: u64 },
}

#[derive(Deserialize)]
struct Answer {
    id: u64,
    #[serde(default)]
    value: serde_json::Value,
    error: Option<String>,
}

/// Cancels a call that nobody waits for any more.
struct Cancellation<'a>(&'a Worker, u64);

impl Drop for Cancellation<'_> {
    fn drop(&mut self) {
        _ = self.0.orders.send(Order::Cancel { id: self.1 });
    }
}

impl Worker {
    pub(super) fn start(interpreter: &Path, working_dir: &Path) -> Result<Self, String> {
        let mut command = Command::new(interpreter);
        command.args(["-u", "-c", LAUNCH]).env("STARPATH_WORKER", include_str!("worker.py"));
        let (child, group) = process::spawn_server(command.current_dir(working_dir)).map_err(|why| {
            format!("{why}; install Python, or name it as `python` under [tools] in starpath.toml")
        })?;
        let (orders, inbox) = mpsc::unbounded_channel();
        tokio::spawn(relay(child, inbox));
        Ok(Self { orders, next_id: 0.into(), _group: group })
    }

    pub(super) fn is_alive(&self) -> bool {
        !self.orders.is_closed()
    }

    pub(super) async fn ask(&self, method: &str, arguments: serde_json::Value) -> Result<Value, String> {
        let (id, (reply, answer)) = (self.next_id.fetch_add(1, Ordering::Relaxed), oneshot::channel());
        let request = serde_json::json!({"id": id, "method": method, "arguments": arguments});
        _ = self.orders.send(Order::Call { id, request, reply });
        let _cancellation = Cancellation(self, id);
        answer.await.unwrap_or_else(|_| Err("Python has ended".to_owned()))
    }
}

/// Owns the pipes, so that a call which is dropped never leaves half a line in them.
async fn relay(mut child: Child, mut orders: mpsc::UnboundedReceiver<Order>) {
    let (Some(mut stdin), Some(stdout)) = (child.stdin.take(), child.stdout.take()) else { return };
    let (mut lines, mut waiting) = (BufReader::new(stdout).lines(), FxHashMap::<u64, Reply>::default());
    let why = loop {
        tokio::select! {
            biased;
            Ok(Some(line)) = lines.next_line() => match serde_json::from_str::<Answer>(&line) {
                Ok(answer) => _ = waiting.remove(&answer.id).map(|reply| reply.send(answer.into_result())),
                // Something that ran before the worker did, such as a launcher.
                Err(_) if !line.starts_with(r#"{"id": "#) => {}
                Err(error) => break format!("Python's answer cannot be read: {error}"),
            },
            status = child.wait() => break format!("Python died with exit code {}", status.map_or(-1, exit_code)),
            order = orders.recv() => {
                let request = match order {
                    Some(Order::Call { id, request, reply }) => {
                        waiting.insert(id, reply);
                        request
                    }
                    Some(Order::Cancel { id }) if waiting.remove(&id).is_some() => serde_json::json!({"cancel": id}),
                    Some(Order::Cancel { .. }) => continue,
                    None => return,
                };
                // If it cannot be written, the process has died, which the next turn finds.
                _ = stdin.write_all(format!("{request}\n").as_bytes()).await;
            }
        }
    };
    orders.close();
    waiting.into_values().for_each(|reply| _ = reply.send(Err(why.clone())));
}

impl Answer {
    fn into_result(self) -> Result<Value, String> {
        let unfit = |error| format!("its result cannot be kept: {error}");
        self.error.map_or_else(|| serde_json::from_value(self.value).map_err(unfit), Err)
    }
}
