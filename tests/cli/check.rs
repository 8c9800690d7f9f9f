use std::fs::File;

use insta::assert_snapshot;
use serde_json::json;
use starpath_engine::diagnostic::Code;

use crate::support::{Project, Ran, assert_fresh};

const SOUND: &str = "state: {text: str, summary: str}\nnodes:\n  shorten: {kind: summarize}\n";
const MISSPELT: &str = "state: {text: str, summary: str}\nnodes:\n  shorten: {kind: summarise}\n";
const DOUBTFUL: &str = "name: w\nsteps:\n  - {id: a, type: llm_call, prompt: 'About {state.topic}'}\n";

/// Each finding as `FILE CODE`.
fn found(project: &Project, arguments: &str) -> Vec<String> {
    let json = project.run(&format!("check --json {arguments}")).json();
    let all = json["diagnostics"].as_array().unwrap().iter();
    all.map(|it| format!("{} {}", it["file"].as_str().unwrap(), it["code"].as_str().unwrap())).collect()
}

#[test]
fn a_finding_shows_its_place_and_what_to_do() {
    let ran = Project::new(&[("g.yaml", MISSPELT)]).run("check g.yaml").exits(1);
    assert_snapshot!(ran.stdout + &ran.stderr, @r"
    g.yaml:3:19: error[unknown-kind]

      × there is no node kind `summarise`
       ╭─[g.yaml:3:19]
     2 │ nodes:
     3 │   shorten: {kind: summarise}
       ·                   ─────────
       ╰────
      help: did you mean `summarize`?

    1 error in 1 file; `--fix` may mend 1
    ");
}

#[test]
fn folders_are_walked_in_order_and_other_yaml_is_left_alone() {
    let project = Project::new(&[
        ("b/g.yml", MISSPELT),
        ("a.yaml", SOUND),
        ("a.test.yaml", "always: [{visit: shortn}]"),
        ("lost.test.yaml", "scenarios: []"),
        ("slip.yaml", &SOUND.replace("nodes", "node")),
        ("kind.yaml", "kind: Cluster\napiVersion: v1\nnodes: [{role: worker}]"),
        ("chart.test.yaml", "suite: deployment\ntests: [{{ broken"),
        (".gitignore", "build/"),
        (".starpathignore", "draft.yaml"),
        ("build/g.yaml", MISSPELT),
        ("draft.yaml", MISSPELT),
        (".hidden/g.yaml", MISSPELT),
    ]);
    let wanted = [
        "a.test.yaml unknown-node",
        "b/g.yml unknown-kind",
        "lost.test.yaml unknown-file",
        "slip.yaml unknown-key",
    ];
    assert_eq!(found(&project, ""), wanted);
    assert_eq!(
        found(&project, "draft.yaml b b/g.yml kind.yaml"),
        ["b/g.yml unknown-kind", "draft.yaml unknown-kind"]
    );
}

#[test]
fn finding_no_graph_is_a_usage_error() {
    let project = Project::new(&[("compose.yaml", "services: {db: {image: postgres}}")]);
    project.run("check").exits(2).says("found no graph in .");
    project.run("check compose.yaml").exits(2).says("found no graph in compose.yaml");
    project.run("check absent.yaml").exits(2).says("cannot read absent.yaml");
}

#[test]
fn another_encoding_is_refused_with_its_line() {
    let project = Project::new(&[]);
    std::fs::write(project.path("latin.yaml"), b"name: w\ndescription: caf\xe9\n").unwrap();
    project.run("check latin.yaml").exits(2).says("line 2 is not UTF-8; save the file as UTF-8");
}

#[test]
fn a_subgraph_is_judged_inside_its_parent() {
    let parent =
        "name: p\nstate: {topic: cats}\nsteps: [{id: s, type: subworkflow, workflow_path: child.yaml}]";
    let project = Project::new(&[("parent.yaml", parent), ("child.yaml", DOUBTFUL)]);
    assert_eq!(found(&project, "."), [""; 0]);
    assert_eq!(found(&project, "child.yaml"), ["child.yaml unknown-field"]);
}

#[test]
fn strict_target_and_settings_decide_what_fails() {
    let project =
        Project::new(&[("w.yaml", DOUBTFUL), ("g.yaml", "state: {n: int}\nnodes: {a: {kind: echo}}")]);
    project.run("check").exits(0).says("1 warning, 1 hint in 2 files");
    project.run("check --strict g.yaml").exits(0);
    project.run("check --strict w.yaml").exits(1);
    project.run("check --target stargraph g.yaml").exits(1);
    project.write("starpath.toml", "[check]\ntarget = 'stargraph'\nlevels = {unknown-field = 'off'}");
    project.run("check g.yaml").exits(1);
    project.run("check --strict --target agentloom w.yaml").exits(0);
    project.write("starpath.toml", "[check]\ntraget = 'stargraph'");
    project.run("check").exits(2).says("starpath.toml: in [check]: unknown field `traget`");
}

#[test]
fn fix_keeps_every_other_byte() {
    let saved = |text: &str| format!("\u{feff}# mine\r\n{}", text.replace('\n', " \r\n"));
    let project = Project::new(&[("g.yaml", &saved(MISSPELT)), ("g.test.yaml", "always: [{visit: shortn}]")]);
    project.run("check --fix").exits(0).says("fixed 1 finding in g.yaml").says("no findings in 2 files");
    assert_eq!(project.read("g.yaml"), saved(SOUND));
    assert_eq!(project.read("g.test.yaml"), "always: [{visit: shorten}]");
}

#[test]
fn stdin_is_checked_and_fixed_as_the_file_that_it_stands_for() {
    let project = Project::new(&[("in", MISSPELT), ("g.yaml", "untouched")]);
    let piped = |flag| {
        let mut command = project.command(&["check", "-", "--stdin-filename", "g.yaml", flag]);
        Ran::of(command.stdin(File::open(project.path("in")).unwrap()))
    };
    assert_eq!(piped("--format=json").exits(1).json()["diagnostics"][0]["file"], "g.yaml");
    assert_eq!(piped("--fix").exits(0).stdout, SOUND);
    assert_eq!(project.read("g.yaml"), "untouched");
}

#[test]
fn code_hosts_get_paths_from_the_root_of_the_repository() {
    let project =
        Project::new(&[("repo/.git/HEAD", ""), ("repo/my graphs/a,b.yaml", &format!("id: g\n{MISSPELT}"))]);
    assert_snapshot!(project.run("check --format github").exits(1).stdout, @"::error file=my graphs/a%2Cb.yaml,line=4,endLine=4,col=19,endColumn=28,title=unknown-kind::there is no node kind `summarise`; did you mean `summarize`?");
    let run = project.run("check --format sarif").exits(1).json()["runs"][0].take();
    let result = &run["results"][0];
    assert_eq!(
        run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize]["id"],
        "unknown-kind"
    );
    assert_eq!(
        result["locations"][0]["physicalLocation"],
        json!({
            "artifactLocation": {"uri": "my%20graphs/a%2Cb.yaml"},
            "region": {"startLine": 4, "startColumn": 19, "endLine": 4, "endColumn": 28},
        })
    );
}

#[test]
fn a_secret_is_not_printed() {
    let project = Project::new(&[("g.yaml", &format!("{SOUND}# postgres://app:hunter2@db\n"))]);
    for format in ["human", "json", "sarif", "github"] {
        let shown = project.run(&format!("check --strict --format {format}")).exits(1).stdout;
        assert!(shown.contains("inline-secret") && !shown.contains("app:hunter2"), "{shown}");
    }
}

#[test]
fn validate_sums_a_graph_up() {
    let workflow = "
name: brief
config: {provider: ollama, model: qwen3, budget_usd: 0.5}
steps:
  - {id: a, type: llm_call, prompt: one}
  - {id: b, type: llm_call, prompt: two}
  - {id: c, type: llm_call, prompt: three, depends_on: [a, b]}
";
    let project = Project::new(&[("w.yaml", workflow), ("g.yaml", MISSPELT)]);
    assert_snapshot!(project.run("validate w.yaml").exits(0).stdout, @r"
    `brief` is valid.
      Steps:    3
      Layers:   2
      Provider: ollama
      Model:    qwen3
      Budget:   $0.5
      Layer 0: a, b (parallel)
      Layer 1: c
    ");
    assert_eq!(project.run("validate g.yaml").exits(1).says("unknown-kind").stdout, "");
}

#[test]
fn explain_shows_a_findings_page() {
    let project = Project::new(&[]);
    let page = project.run("explain unknown-kind").exits(0).stdout;
    assert!(
        page.starts_with("unknown-kind (error)\n") && page.contains("\n      shorten: {kind: summarize}\n")
    );
    assert_eq!(project.run("explain").exits(0).stdout.lines().count(), Code::ALL.len());
    project.run("explain unknown-knid").exits(2).says("did you mean `unknown-kind`?");
}

#[test]
fn the_findings_page_is_fresh() {
    let intro = "# Findings

An error is certain to misbehave, and a warning is very likely a mistake. `starpath explain CODE` prints the
same text as this page, which is generated from `engine/src/diagnostic/docs`. [Checking](checking.md) tells how
to silence a finding or change its level. In an example, further files follow a line `--- NAME`.

| Code | Level | Meaning |
| --- | --- | --- |
";
    let rows =
        Code::ALL.iter().map(|it| format!("| [`{it}`](#{it}) | {} | {} |\n", it.severity(), it.summary()));
    let sections = Code::ALL.iter().map(|it| format!("\n## {it}\n\n{}", it.doc()));
    assert_fresh(
        "docs/findings.md",
        &[intro.to_owned()].into_iter().chain(rows).chain(sections).collect::<String>(),
    );
}

#[test]
fn a_graph_in_another_encoding_fails_its_folder() {
    let project = Project::new(&[("a.yaml", SOUND)]);
    std::fs::write(project.path("other.yaml"), b"title: caf\xe9").unwrap();
    project.run("check .").exits(0);
    let utf16: Vec<_> = format!("\u{feff}{SOUND}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    std::fs::write(project.path("b.yaml"), utf16).unwrap();
    project.run("check .").exits(2).says("save the file as UTF-8");
}

#[test]
fn the_test_file_of_another_tool_is_left_alone() {
    let load_test = "config: {target: shop}\nscenarios: [{name: browse, flow: [{get: {url: /}}]}]";
    let project = Project::new(&[("g.yaml", "nodes: {a: {kind: echo}}"), ("load.test.yaml", load_test)]);
    project.run("check .").exits(0);
    project.run("test").exits(2).says("found no tests");
}

#[test]
fn a_named_folder_is_checked_though_all_of_it_is_ignored() {
    let project = Project::new(&[("a.yaml", SOUND), ("venv/.gitignore", "*"), ("venv/lib/g.yaml", MISSPELT)]);
    project.run("check .").exits(0);
    assert_eq!(found(&project, "venv/lib"), ["venv/lib/g.yaml unknown-kind"]);
}
