use std::path::Path;

use crate::ide::Workspace;
use crate::ide::testing::{DESK, DESK_TESTS, Editor};

const GRAPH: &str = "/graph.yaml";

fn errors(workspace: &Workspace, path: &str) -> Vec<String> {
    let findings = workspace.file(path.as_ref()).unwrap().quick_findings().remove(0).diagnostics;
    findings.into_iter().filter(|it| it.is_error()).map(|it| it.message).collect()
}

#[test]
fn an_unsaved_change_to_what_a_graph_uses_refreshes_it() {
    let text = "ir_version: 1.0.0
id: g
state_class: app:State
nodes: [{id: a, kind: subgraph, spec: child.yaml, config: {inputs: {inner: topic}}}]
--- child.yaml
state: {inner: str}
nodes: {c: {kind: echo}}
--- app.py
class State(BaseModel):
    topic: str = ''";
    for (path, changed, error) in [
        ("/child.yaml", "state: {x: str}\nnodes: {c: {kind: echo}}", "the subgraph has no field `inner`"),
        ("/app.py", "class State(BaseModel):\n    x: str = ''", "the state has no field `topic`"),
        ("/starpath.toml", "[chek]", "the settings are not used"),
    ] {
        let mut workspace = Editor::new(text).workspace;
        let before = workspace.clone();
        assert_eq!(workspace.edit(path.as_ref(), changed), [path, GRAPH].map(Path::new));
        assert!(errors(&workspace, GRAPH)[0].starts_with(error), "{path}");
        assert_eq!(errors(&before, GRAPH), [""; 0]);
        workspace.close(path.as_ref());
        assert_eq!(errors(&workspace, GRAPH), [""; 0]);
    }
}

#[test]
fn a_subgraph_is_judged_with_the_fields_that_its_parent_shows_it() {
    let parent = "state: {topic: str}\nnodes: {a: {kind: subgraph, spec: child.yaml}}";
    let child = "state: {own: str}\nnodes: {b: {kind: template, template: '{topic}$0', out: own}}";
    let mut workspace = Editor::new(&format!("{parent}\n--- child.yaml\n{child}")).workspace;
    assert_eq!(errors(&workspace, "/child.yaml"), [""; 0]);
    workspace.edit(GRAPH.as_ref(), parent.replace("topic", "other"));
    assert_eq!(errors(&workspace, "/child.yaml"), ["the state has no field `topic`"]);
}

#[test]
fn other_files_leave_a_graph_alone() {
    let mut workspace = Editor::new(DESK).workspace;
    assert_eq!(workspace.edit("/ci.yaml".as_ref(), "steps: [{run: make}]"), [Path::new("/ci.yaml")]);
    assert!(workspace.file("/ci.yaml".as_ref()).is_none());
}

#[test]
fn a_test_file_follows_its_graph() {
    let mut workspace = Editor::new(&format!("{DESK}{DESK_TESTS}$0")).workspace;
    workspace.edit(GRAPH.as_ref(), DESK.replace("review", "check"));
    assert_eq!(errors(&workspace, "/graph.test.yaml"), ["there is no node `review`"]);
}

#[test]
fn a_fixture_file_finds_its_graph_by_name_or_by_nodes() {
    for name in ["graph.fixtures.yaml", "fixtures.yaml", "fixtures/happy.yaml"] {
        let workspace = Editor::new(&format!("{DESK}\n--- {name}\ntriage: {{}}\nreveiw: {{}}$0")).workspace;
        assert_eq!(errors(&workspace, &format!("/{name}")), ["there is no node `reveiw`"]);
    }
    let mut workspace = Editor::new(DESK).workspace;
    workspace.edit("/fixtures/users.yaml".as_ref(), "alice: {age: 3}");
    assert!(workspace.file("/fixtures/users.yaml".as_ref()).is_none());
}

#[test]
fn a_graph_stays_one_until_it_is_something_else() {
    let mut workspace = Editor::new(DESK).workspace;
    for (text, is_graph) in
        [(&*DESK.replace("nodes", "node"), true), ("\"", true), ("", true), ("kind: Pod\nspec: {}", false)]
    {
        workspace.edit(GRAPH.as_ref(), text);
        assert_eq!(workspace.file(GRAPH.as_ref()).is_some(), is_graph, "{text}");
    }
}
