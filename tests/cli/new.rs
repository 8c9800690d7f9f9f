//! `new` and `create`.
