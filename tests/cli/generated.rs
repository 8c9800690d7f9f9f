//! Files that are generated from the engine.

use starpath_engine::formats;
use starpath_engine::graph::Dialect;
use starpath_engine::preview::scenario;

use crate::support::assert_fresh;

#[test]
fn schemas_are_fresh() {
    for (shape, name, title) in [
        (formats::shape(Dialect::Authoring), "stargraph", "A graph in Stargraph's authoring format"),
        (formats::shape(Dialect::Ir), "stargraph-ir", "A graph in Stargraph's IR"),
        (formats::shape(Dialect::AgentLoom), "agentloom", "An AgentLoom workflow"),
        (scenario::shape(), "starpath-test", "The scenarios and properties of a graph"),
    ] {
        let schema = shape.json_schema(title);
        jsonschema::meta::validate(&schema).unwrap();
        assert_fresh(&format!("schemas/{name}.schema.json"), &format!("{schema:#}\n"));
    }
}
