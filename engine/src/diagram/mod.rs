//! One layout of a graph, drawn in several formats.
