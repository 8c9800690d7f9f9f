//! Python nodes.
