use super::Subject;
use crate::catalog::{Family, find_tool, is_foreign_tool};
use crate::diagnostic::{Code, Diagnostic, Severity};

/// Finds a tool that is neither built in nor on an MCP server.
/// AgentLoom's users register their own, so there it is a warning.
pub(super) fn lint(Subject { graph, toolbox, .. }: &Subject, out: &mut Vec<Diagnostic>) {
    let family = graph.dialect.family();
    let severity = if family == Family::AgentLoom { Severity::Warning } else { Severity::Error };
    let names = graph.nodes.iter().flat_map(|node| &node.ports.tools);
    let may_exist = |name: &str| {
        toolbox.find(family, name).is_some() || toolbox.is_unlisted(name) || is_foreign_tool(name)
    };
    for name in names.filter(|name| !may_exist(name)) {
        let (bare, mut span) = (name.strip_suffix("@1").unwrap_or(name), name.span);
        span.end = span.end.min(span.start + bare.len() as u32);
        let problem = Diagnostic::new(Code::UnknownTool, span, format!("there is no tool `{bare}`"))
            .with_severity(severity);
        out.push(match find_tool(family, &format!("std.{bare}")) {
            Some(tool) => problem.suggest(&tool.name),
            None => problem.suggest_among(bare, toolbox.all(family).map(|tool| tool.name.as_str())),
        });
    }
}

#[test]
fn offers_the_near_tool() {
    crate::check::testing::check(
        "
state: {question: str}
nodes:
  a: {kind: react, tools: [std.calculater@1, shell, std.arxiv@1, slack.post_message]}
#                          ^^^^^^^^^^^^^^ unknown-tool: there is no tool `std.calculater` (fix: std.calculator)
#                                            ^^^^^ unknown-tool: there is no tool `shell` (fix: std.shell)
",
    );
}
