//! Findings, their formats and their fixes.
