//! Drives the machine over every result that each node can give.
