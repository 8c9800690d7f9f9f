//! What the commands that serve HTTP share.

pub(crate) mod guard;
pub(crate) mod page;
