use rustc_hash::FxHashSet;

use super::Subject;
use crate::diagnostic::{Code, Diagnostic, Severity, Span, closest};
use crate::graph::{Action, Graph, Node, Parallel};
use crate::shape::Setting;
use crate::template::is_identifier;

pub(super) const PROVIDERS: [&str; 5] = ["openai", "anthropic", "google", "ollama", "mock"];

/// Finds values that have the right shape, and still cannot be meant.
pub(super) fn lint(Subject { graph, .. }: &Subject, out: &mut Vec<Diagnostic>) {
    graph.nodes.iter().for_each(|it| node(it, out));
    let actions = graph.rules.iter().flat_map(|rule| &rule.actions);
    let forks = actions.filter_map(|action| if let Action::Parallel(it) = action { Some(it) } else { None });
    out.extend(forks.chain(graph.blocks()).filter_map(join_among_targets));
    out.extend(provider(graph));
}

fn node(Node { config, ports, timeout, .. }: &Node, out: &mut Vec<Diagnostic>) {
    let has_timeout =
        timeout.is_some() || ["timeout", "timeout_seconds"].iter().any(|key| !config.get(key).is_absent());
    for member in config.members().iter().filter(|member| member.is_written) {
        let (key, value) = (member.key.as_str(), &member.value);
        let text = value.text().or(value.template().map(|template| &template.text));
        let invalid = |message: String| {
            Diagnostic::new(Code::InvalidValue, text.map_or(value.span, |it| it.span), message)
        };
        match (key, text) {
            ("labels" | "choices", _) => out.extend(repeated(value)),
            ("prompt" | "rubric", Some(text)) if text.trim().is_empty() => {
                out.push(doubt(member.key.span, format!("this {key} is empty")));
            }
            ("on_timeout", Some(action)) if action.value != "halt" && !has_timeout => {
                let problem =
                    doubt(member.key.span, "this question waits for ever, so it never times out".into());
                out.push(problem.with_help("give it a time limit"));
            }
            ("api_base", Some(address)) if !address.contains("://") => {
                out.push(invalid("an address starts with `http://` or `https://`".into()));
            }
            ("api_key_env", Some(name))
                if name.starts_with('$') && is_identifier(name.trim_matches(['$', '{', '}'])) =>
            {
                let problem = invalid("`api_key_env` is the variable's bare name".into());
                out.push(problem.suggest(name.trim_matches(['$', '{', '}'])));
            }
            _ => {}
        }
    }
    let forced = config.get("tool_choice").get("name").name();
    if let Some(name) = forced.filter(|name| ports.tools.iter().all(|tool| tool.text != name.text)) {
        let problem = Diagnostic::new(
            Code::UnknownTool,
            name.span,
            format!("`{name}` is not among this step's `tools`"),
        );
        out.push(problem.suggest_among(&name, ports.tools.iter().map(|tool| tool.as_str())));
    }
}

fn repeated(list: &Setting) -> impl Iterator<Item = Diagnostic> {
    let mut seen = FxHashSet::default();
    let again = list.names().filter(move |name| !seen.insert(name.text.clone()));
    again.map(|name| doubt(name.span, format!("`{name}` is listed twice")).with_help("remove one"))
}

fn join_among_targets(Parallel { targets, join, .. }: &Parallel) -> Option<Diagnostic> {
    let join = join.as_ref().filter(|join| targets.iter().any(|target| target.text == join.text))?;
    Some(doubt(join.span, format!("`{join}` is a branch and the join too")).with_help("join at a later node"))
}

/// Any name may be a provider from `starpath.toml`, so only a slip is reported.
fn provider(graph: &Graph) -> Option<Diagnostic> {
    let name = graph.document.get("config").get("provider").name()?;
    let near = closest(&name, PROVIDERS).filter(|near| !name.starts_with(near))?;
    Some(doubt(name.span, format!("`{name}` is not a built-in provider")).suggest(near))
}

fn doubt(span: Span, message: String) -> Diagnostic {
    Diagnostic::new(Code::InvalidValue, span, message).with_severity(Severity::Warning)
}

#[cfg(test)]
mod tests {
    use crate::check::testing::check;

    #[test]
    fn in_nodes() {
        check(
            "
state: {text: str}
nodes:
  a: {kind: classify, labels: [x, y, x], api_key_env: $KEY, api_base: localhost}
#                                    ^ invalid-value: `x` is listed twice
#                                                     ^^^^ invalid-value: `api_key_env` is the variable's bare name (fix: KEY)
#                                                                     ^^^^^^^^^ invalid-value: an address starts with `http://` or `https://`
",
        );
    }

    #[test]
    fn in_steps() {
        check(
            "
name: w
config: {provider: opnai}
#                  ^^^^^ invalid-value: `opnai` is not a built-in provider (fix: openai)
steps:
  - {id: a, type: llm_call, prompt: '', tool_choice: {name: file_read}}
#                           ^^^^^^ invalid-value: this prompt is empty
#                                                           ^^^^^^^^^ unknown-tool: `file_read` is not among this step's `tools`
  - {id: b, type: approval_gate, on_timeout: reject}
#                                ^^^^^^^^^^ invalid-value: this question waits for ever, so it never times out
",
        );
    }
}
