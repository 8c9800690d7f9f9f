//! Editor features: offsets in, plain data out.
