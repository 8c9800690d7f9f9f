//! What an edit does to behaviour.
