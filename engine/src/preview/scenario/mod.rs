//! `NAME.test.yaml`: scenarios and properties.
