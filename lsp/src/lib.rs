//! The language server of starpath.
