//! Files that are generated from the engine.

use starpath_engine::formats;
use starpath_engine::graph::Dialect;

use crate::support::assert_fresh;

#[test]
fn schemas_are_fresh() {
    for (dialect, name, title) in [
        (Dialect::Authoring, "stargraph", "A graph in Stargraph's authoring format"),
        (Dialect::Ir, "stargraph-ir", "A graph in Stargraph's IR"),
        (Dialect::AgentLoom, "agentloom", "An AgentLoom workflow"),
    ] {
        let schema = formats::shape(dialect).json_schema(title);
        jsonschema::meta::validate(&schema).unwrap();
        assert_fresh(&format!("schemas/{name}.schema.json"), &format!("{schema:#}\n"));
    }
}
