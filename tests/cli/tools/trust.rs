use serde_json::json;

use crate::support::{Project, Ran};

const SETTINGS: &str = "[permissions]\nallow = ['path=.data']\n";

fn project() -> Project {
    Project::new(&[("starpath.toml", SETTINGS), (".data/a", "A")])
}

fn read(project: &Project, flags: &str) -> Ran {
    project.step("file_read", json!({"path": ".data/a"}), flags)
}

#[test]
fn settings_grant_only_as_they_were_when_trusted() {
    let project = project();
    read(&project, "").exits(2).says("--allow path=.data/a").says("starpath trust");
    assert_eq!(read(&project, "--trust").out(), "A");
    assert!(project.run("trust").exits(0).stdout.contains("allows path="));
    assert_eq!(read(&project, "").out(), "A");
    project.write("starpath.toml", &SETTINGS.replace(".data", "."));
    read(&project, "").exits(2).says("starpath trust");
    project.run("trust g.yaml").exits(0);
    project.run("trust --revoke").exits(0);
    read(&project, "").exits(2);
}

#[test]
fn trust_is_kept_under_xdg_config_home_and_holds_for_one_place() {
    let (trusted, copy, config) = (project(), project(), Project::new(&[]));
    let run =
        |project: &Project, args| Ran::of(project.command(args).env("XDG_CONFIG_HOME", config.path("")));
    run(&trusted, &["trust"]).exits(0);
    for (project, code) in [(&trusted, 0), (&copy, 2)] {
        read(project, "").exits(2);
        run(project, &["run", "g.yaml"]).exits(code);
    }
}

#[test]
fn mistakes_are_named() {
    Project::new(&[]).run("trust").exits(2).says("there is no starpath.toml");
    Project::new(&[]).run("run g.yaml --allow everything").exits(2).says("`exec`, `path=DIR`");
    Project::new(&[("starpath.toml", "permissions.allow = ['exce']")])
        .run("trust")
        .exits(2)
        .says("`exce` is not");
}
