//! Tools and permissions.
