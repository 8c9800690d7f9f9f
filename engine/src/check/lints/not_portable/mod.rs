//! What works here, but is refused, ignored or done otherwise by Stargraph 0.8 or AgentLoom 0.4.

mod agentloom;
mod stargraph;
mod yaml;

use super::Subject;
use crate::catalog::Family;
use crate::diagnostic::{Code, Diagnostic, Span};

pub(super) fn lint(subject @ Subject { graph, .. }: &Subject, out: &mut Vec<Diagnostic>) {
    let mut causes = Causes { tool: graph.dialect.family(), found: Vec::new() };
    yaml::find(graph, &mut causes);
    match causes.tool {
        Family::Stargraph => stargraph::find(subject, &mut causes),
        Family::AgentLoom => agentloom::find(subject, &mut causes),
    }
    // What is wrong here too has its own finding.
    let errors: Vec<Span> = out.iter().filter(|it| it.is_error()).map(|it| it.span).collect();
    let sound = causes.found.iter().filter(|cause| !errors.iter().any(|error| error.contains(cause.span)));
    out.extend(sound.map(|Cause { span, does, help }| {
        Diagnostic::new(Code::NotPortable, *span, format!("{:?} {does}", causes.tool)).with_help(*help)
    }));
}

struct Causes {
    tool: Family,
    found: Vec<Cause>,
}

struct Cause {
    span: Span,
    does: &'static str,
    help: &'static str,
}

impl Causes {
    /// Notes what the tool `does` at `span`. Each cause is shown once, where it first occurs.
    fn add(&mut self, span: Span, does: &'static str, help: &'static str) {
        match self.found.iter_mut().find(|cause| cause.does == does) {
            Some(cause) => cause.span = cause.span.min(span),
            None => self.found.push(Cause { span, does, help }),
        }
    }
}

#[cfg(test)]
mod tests;
