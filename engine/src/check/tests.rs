use super::{Policy, check};
use crate::diagnostic::{Code, Severity};
use crate::testing::{load_files, snapshot};

fn findings(text: &str) -> Vec<(Code, Severity)> {
    let policy = Policy::find(&snapshot(text), "/".as_ref()).unwrap();
    let reports = check(&load_files(text), &policy);
    reports.iter().flat_map(|report| &report.diagnostics).map(|it| (it.code, it.severity)).collect()
}

#[test]
fn each_doc_shows_its_finding_and_how_to_mend_it() {
    let mut wrong = Vec::new();
    for code in Code::ALL {
        let examples = code.doc().split("```yaml\n").skip(1).filter_map(|block| block.split("```").next());
        for (example, wanted) in examples.zip([Some(*code), None]) {
            let found = findings(example).into_iter().filter(|it| it.0 == *code || it.1 != Severity::Hint);
            let mut found: Vec<_> = found.map(|(code, _)| code).collect();
            found.dedup();
            if found != Vec::from_iter(wanted) {
                wrong.push(format!("{code} gives {found:?} for:\n{example}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn settings_change_levels() {
    let graph = "nodes: {A: {kind: ecko}}\n--- starpath.toml\n[check.levels]\n";
    assert_eq!(
        findings(&format!("{graph}invalid-id = 'hint'\nunknown-kind = 'off'")),
        [(Code::InvalidId, Severity::Hint)]
    );
    let error = Policy::find(&snapshot(&format!("{graph}invalid = 'off'")), "/".as_ref()).unwrap_err();
    assert!(error.contains("unknown variant `invalid`"), "{error}");
}

#[test]
fn the_tools_of_an_mcp_server_are_known_once_they_are_listed() {
    let project = "state: {tool_result: dict}
nodes: {a: {kind: tool, tool: crm.find, static: {nmae: Ada}}}
--- starpath.toml
mcp.crm.command = 'crm'
check.levels.not-portable = 'off'";
    let listing = |name| {
        let schema = r#"{"properties": {"name": {}}, "additionalProperties": false}"#;
        format!(
            r#"{project}{}[{{"name": "{name}", "doc": "", "schema": {schema}}}]"#,
            "\n--- starpath.tools.json\n"
        )
    };
    assert_eq!(findings(project), []);
    assert_eq!(findings(&listing("crm.find")), [(Code::BadArguments, Severity::Error)]);
    assert_eq!(findings(&listing("crm.add")), [(Code::UnknownTool, Severity::Error)]);
}

#[test]
fn what_keeps_a_graph_from_loading_cannot_be_silenced() {
    let project = "name: w
steps: [{id: a, type: llm_call, prompt: p, depends_on: [a]}]  # starpath: ignore[dependency-cycle]
--- starpath.toml
check.levels.dependency-cycle = 'off'";
    assert_eq!(findings(project), [(Code::DependencyCycle, Severity::Error)]);
}
