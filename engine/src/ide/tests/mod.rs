mod structure;
mod typing;
mod workspace;
