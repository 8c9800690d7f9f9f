//! `visualize` and `preview`.
