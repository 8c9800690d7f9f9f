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
}

pub type Observer<'a> = &'a (dyn Fn(Event) + Sync);
