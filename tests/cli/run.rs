use crate::support::Project;

const HELLO: &str = "state: {name: str, greeting: str}
nodes: {greet: {kind: template, template: 'Hello, {name}', out: greeting}}
routes: {greet: done}
";

#[test]
fn a_run_can_be_inspected_and_replayed() {
    let project = Project::new(&[("g.yaml", HELLO)]);
    let result = project.run("run g.yaml -i name=Ada --json").exits(0).json();
    assert_eq!(result["state"]["greeting"], "Hello, Ada");
    let id = result["run_id"].as_str().unwrap();
    project.write("g.yaml", &project.read("g.yaml").replace("Hello", "Bye"));
    assert_eq!(
        project.run(&format!("inspect {id}")).stdout,
        "step=0 transition=halt node=greet tool_calls=[-] rules=[r-greet]\n"
    );
    assert_eq!(project.run(&format!("replay {id} --json")).exits(0).json()["state"], result["state"]);
    project.run("inspect nothing").exits(1).says("there is no run `nothing`");
}
