use crate::machine::Step;

/// What happens in a live run, as it happens.
#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    /// A node has begun. `path` is as in [`Step::node`].
    Began {
        path: &'a str,
        depth: usize,
    },
    Step {
        number: usize,
        step: &'a Step,
    },
    /// A piece of a model's reply.
    Text {
        path: &'a str,
        text: &'a str,
    },
    /// Something worth a line of its own, such as a retry.
    Notice {
        path: &'a str,
        message: &'a str,
    },
}

pub type Observer<'a> = &'a (dyn Fn(Event) + Sync);
