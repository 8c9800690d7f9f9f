//! Findings that depend on the paths through a graph.
