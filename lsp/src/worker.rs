use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc;

use tokio::sync::oneshot;
use tower_lsp::jsonrpc::{Error, Result};

/// As much as a main thread has, on which the engine's limits on nesting are tested.
const STACK_BYTES: usize = 8 << 20;

/// A thread that does jobs in order.
#[derive(Clone)]
pub(crate) struct Worker(mpsc::Sender<Box<dyn FnOnce() + Send>>);

/// One for each kind of wait, so that a slower kind never delays a quicker one.
#[derive(Clone)]
pub(crate) struct Workers {
    /// For what must keep up with the keys.
    pub(crate) typing: Worker,
    /// For what simulates one run, or reads the whole workspace.
    pub(crate) reading: Worker,
    /// For what explores every path.
    pub(crate) exploring: Worker,
}

impl Workers {
    pub(crate) fn start() -> Self {
        let [typing, reading, exploring] = ["typing", "reading", "exploring"].map(Worker::start);
        Self { typing, reading, exploring }
    }
}

impl Worker {
    fn start(name: &str) -> Self {
        let (sender, jobs) = mpsc::channel::<Box<dyn FnOnce() + Send>>();
        let thread = std::thread::Builder::new().name(name.to_owned()).stack_size(STACK_BYTES);
        thread.spawn(|| jobs.into_iter().for_each(|job| job())).expect("a thread can be started");
        Self(sender)
    }

    /// Drops a value when its turn comes.
    pub(crate) fn discard(&self, value: impl Send + 'static) {
        _ = self.0.send(Box::new(|| drop(value)));
    }

    /// Queues a job. It is skipped if the future is dropped before its turn, and a panic fails it alone.
    pub(crate) fn run<T, F>(&self, job: F) -> impl Future<Output = Result<T>> + use<T, F>
    where
        T: Send + 'static,
        F: FnOnce() -> T + Send + 'static,
    {
        let (sender, result) = oneshot::channel();
        _ = self.0.send(Box::new(|| {
            if !sender.is_closed() {
                _ = catch_unwind(AssertUnwindSafe(|| sender.send(job())));
            }
        }));
        async { result.await.map_err(|_| Error::internal_error()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_panic_fails_only_its_own_job() {
        let worker = Worker::start("test");
        assert_eq!(worker.run(|| panic!("a fault")).await, Err::<(), _>(Error::internal_error()));
        assert_eq!(worker.run(|| 1).await, Ok(1));
    }

    #[tokio::test]
    async fn a_job_that_nobody_waits_for_is_skipped() {
        let (worker, (open, gate), (mark, marks)) = (Worker::start("test"), mpsc::channel(), mpsc::channel());
        let first = worker.run(move || gate.recv());
        drop(worker.run(move || mark.send(())));
        open.send(()).unwrap();
        assert_eq!(first.await, Ok(Ok(())));
        assert!(marks.recv().is_err());
    }
}
