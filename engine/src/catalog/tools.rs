//! The built-in tools.

use std::sync::LazyLock;

use super::Family;
use crate::value::{Map, Str, Type, Value};

#[derive(Clone, Debug)]
pub struct Tool {
    pub id: ToolId,
    pub name: Str,
    pub doc: Str,
    pub parameters: Vec<Parameter>,
    /// Whether it takes arguments besides.
    pub is_open: bool,
    /// The keys of the mapping that it returns; none if it returns text.
    pub result: &'static [(&'static str, Type)],
    pub reach: Reach,
}

/// One for each implementation. The families share those that do the same work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ToolId {
    Calculator,
    FileRead,
    FileList,
    FileSearch,
    FileWrite,
    FileEdit,
    SqlQuery,
    FetchPage,
    WebSearch,
    Arxiv,
    Wikipedia,
    HttpRequest,
    PythonExec,
    Shell,
    GraphInvoke,
    /// Any tool of an MCP server.
    Served,
}

#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: Str,
    pub doc: Str,
    pub ty: Type,
    pub is_required: bool,
    pub default: Option<Value>,
}

/// How far a tool's effects go.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// Pure: it runs in previews too.
    None,
    Reads,
    Writes,
    /// It may change something elsewhere.
    External,
    /// It starts programs.
    Exec,
}

/// The namespaces of the tools that only an installed Stargraph has.
const FOREIGN: [&str; 8] =
    ["email", "github", "slack", "postgres", "s3", "servicenow", "cargonet", "nautilus"];

const TEXT: Type = Type::TEXT;
const INT: Type = Type::INT;
const TRUNCATED: (&str, Type) = ("truncated", Type::BOOL);

pub fn tools(family: Family) -> &'static [Tool] {
    static STARGRAPH: LazyLock<Vec<Tool>> = LazyLock::new(stargraph);
    static AGENTLOOM: LazyLock<Vec<Tool>> = LazyLock::new(agentloom);
    match family {
        Family::Stargraph => &STARGRAPH,
        Family::AgentLoom => &AGENTLOOM,
    }
}

/// The tool with this name, which may end in `@1`.
pub fn find_tool(family: Family, name: &str) -> Option<&'static Tool> {
    tools(family).iter().find(|tool| tool.answers_to(name))
}

/// The tool with this name in either family. No name is in both.
pub fn builtin_tool(name: &str) -> Option<&'static Tool> {
    find_tool(Family::Stargraph, name).or_else(|| find_tool(Family::AgentLoom, name))
}

/// Whether this names one of Stargraph's own tools outside `std`.
pub fn is_foreign_tool(name: &str) -> bool {
    name.split_once('.').is_some_and(|(namespace, _)| FOREIGN.contains(&namespace))
}

impl Tool {
    pub fn answers_to(&self, name: &str) -> bool {
        self.name == name.strip_suffix("@1").unwrap_or(name)
    }

    pub fn parameter(&self, name: &str) -> Option<&Parameter> {
        self.parameters.iter().find(|parameter| parameter.name == name)
    }

    /// The arguments with their defaults, or what is wrong with them.
    pub fn complete(&self, mut arguments: Map) -> Result<Map, String> {
        if let Some(unknown) = arguments.keys().find(|name| self.parameter(name).is_none()) {
            return Err(format!("`{}` has no argument `{unknown}`", self.name));
        }
        for Parameter { name, ty, is_required, default, .. } in &self.parameters {
            match (arguments.get(name).filter(|value| **value != Value::Null), default) {
                (Some(value), _) if ty.admits(value) => {}
                (Some(value), _) => {
                    return Err(format!("`{name}` of `{}` must be {ty}, not {}", self.name, value.brief()));
                }
                (None, _) if *is_required => {
                    return Err(format!("`{}` needs the argument `{name}`", self.name));
                }
                (None, Some(default)) => _ = arguments.insert(name.clone(), default.clone()),
                (None, None) => _ = arguments.shift_remove(name),
            }
        }
        Ok(arguments)
    }

    /// A result of the right outline, for previews.
    pub fn blank_result(&self) -> Value {
        match self.result {
            [] => TEXT.zero(),
            keys => Value::map(keys.iter().map(|(key, ty)| (*key, ty.zero()))),
        }
    }
}

fn optional(name: &'static str, ty: Type, doc: &'static str) -> Parameter {
    Parameter { name: name.into(), doc: doc.into(), ty, is_required: false, default: None }
}

fn required(name: &'static str, ty: Type, doc: &'static str) -> Parameter {
    Parameter { is_required: true, ..optional(name, ty, doc) }
}

fn defaulted(name: &'static str, default: impl Into<Value>, doc: &'static str) -> Parameter {
    let default = default.into();
    Parameter { default: Some(default.clone()), ..optional(name, Type::of(&default), doc) }
}

fn timeout(name: &'static str, seconds: f64) -> Parameter {
    defaulted(name, seconds, "Seconds to wait.")
}

fn tool<const N: usize>(
    (id, reach): (ToolId, Reach),
    name: &'static str,
    doc: &'static str,
    parameters: [Parameter; N],
    result: &'static [(&'static str, Type)],
) -> Tool {
    Tool {
        id,
        name: name.into(),
        doc: doc.into(),
        parameters: parameters.into(),
        is_open: false,
        result,
        reach,
    }
}

fn path() -> Parameter {
    required("path", TEXT, "The file, under the working directory.")
}

fn url() -> Parameter {
    required("url", TEXT, "The address.")
}

fn command() -> Parameter {
    required("command", TEXT, "The shell command.")
}

fn cwd() -> Parameter {
    optional("cwd", TEXT, "The folder to run it in.")
}

fn method() -> Parameter {
    defaulted("method", "GET", "The HTTP method.")
}

fn headers() -> Parameter {
    optional("headers", Type::MAP, "The request's headers.")
}

#[rustfmt::skip]
fn stargraph() -> Vec<Tool> {
    use ToolId::*;
    const FOUND: &[(&str, Type)] = &[("query", TEXT), ("results", Type::LIST)];
    const RAN: &[(&str, Type)] = &[("stdout", TEXT), ("stderr", TEXT), ("exit_code", INT), ("timed_out", Type::BOOL), TRUNCATED];
    let query = || required("query", TEXT, "What to look for.");
    let most = |name, default: i64| defaulted(name, default, "The most results.");
    vec![
        tool((Calculator, Reach::None), "std.calculator", "Works out an arithmetic expression.",
            [required("expression", TEXT, "Python arithmetic, with functions such as `sqrt` and `round`.")],
            &[("result", Type::FLOAT)]),
        tool((FileRead, Reach::Reads), "std.file_read", "Reads a text file.",
            [path(), defaulted("max_bytes", 1_048_576_i64, "The most bytes to read.")],
            &[("path", TEXT), ("content", TEXT), TRUNCATED]),
        tool((FileList, Reach::Reads), "std.file_list", "Lists a folder.",
            [defaulted("path", ".", "The folder."), defaulted("pattern", "*", "A glob that names must match. `**/*` looks into all folders.")],
            &[("path", TEXT), ("entries", Type::LIST), TRUNCATED]),
        tool((FileWrite, Reach::Writes), "std.file_write", "Writes a text file.",
            [path(), required("content", TEXT, "The text."), defaulted("append", false, "Adds to the file's end.")],
            &[("path", TEXT), ("bytes_written", INT)]),
        tool((FileEdit, Reach::Writes), "std.file_edit", "Replaces one passage of a text file.",
            [path(), required("old", TEXT, "The passage, exactly as it stands. It must occur once."), required("new", TEXT, "What takes its place.")],
            &[("path", TEXT), ("bytes_written", INT)]),
        tool((FileSearch, Reach::Reads), "std.file_search", "Finds lines in the files of a folder, leaving out what Git ignores.",
            [required("regex", TEXT, "A regular expression."), defaulted("path", ".", "The folder."), defaulted("pattern", "**", "A glob that the files must match.")],
            &[("path", TEXT), ("matches", Type::LIST), TRUNCATED]),
        tool((SqlQuery, Reach::Reads), "std.sql_query", "Runs a read-only SQL query.",
            [required("database", TEXT, "The database file."), required("query", TEXT, "The SQL, with `?` for each parameter."),
             optional("params", Type::LIST, "The parameters."), defaulted("engine", "sqlite", "`sqlite` or `duckdb`."), most("max_rows", 1000)],
            &[("columns", Type::LIST), ("rows", Type::LIST), ("row_count", INT), TRUNCATED]),
        tool((FetchPage, Reach::Reads), "std.fetch_page", "Fetches a web page as text.",
            [url(), defaulted("max_chars", 20_000_i64, "The most characters to keep."), timeout("timeout_s", 30.0)],
            &[("url", TEXT), ("status_code", INT), ("title", TEXT), ("text", TEXT), TRUNCATED]),
        tool((WebSearch, Reach::Reads), "std.web_search", "Searches the web.", [query(), most("max_results", 5)], FOUND),
        tool((Arxiv, Reach::Reads), "std.arxiv", "Searches arXiv.", [query(), most("max_results", 5), timeout("timeout_s", 30.0)], FOUND),
        tool((Wikipedia, Reach::Reads), "std.wikipedia", "Searches Wikipedia.",
            [query(), defaulted("lang", "en", "The language edition."), most("limit", 3), timeout("timeout_s", 30.0)], FOUND),
        tool((HttpRequest, Reach::External), "std.http_request", "Sends an HTTP request.",
            [url(), method(), headers(), optional("params", Type::MAP, "The query's parameters."), optional("body", TEXT, "A text body."),
             optional("json_body", Type::ANY, "A JSON body."), timeout("timeout_s", 30.0)],
            &[("status_code", INT), ("headers", Type::MAP), ("text", TEXT), ("url", TEXT), TRUNCATED]),
        tool((PythonExec, Reach::Exec), "std.python_exec", "Runs Python code.",
            [required("code", TEXT, "The program."), timeout("timeout_s", 30.0)], RAN),
        tool((Shell, Reach::Exec), "std.shell", "Runs a shell command.", [command(), timeout("timeout_s", 60.0), cwd()], RAN),
        tool((GraphInvoke, Reach::External), "std.graph_invoke", "Runs a graph that is chosen while the run is going.",
            [required("graph", TEXT, "The graph's file."), optional("inputs", Type::MAP, "Its inputs.")],
            &[("status", TEXT), ("final_state", Type::MAP), ("run_id", TEXT), ("graph_hash", TEXT)]),
    ]
}

#[rustfmt::skip]
fn agentloom() -> Vec<Tool> {
    use ToolId::*;
    vec![
        tool((FileRead, Reach::Reads), "file_read", "Reads a text file.", [path()], &[]),
        tool((FileWrite, Reach::Writes), "file_write", "Writes a text file, making its folders.",
            [path(), required("content", TEXT, "The text.")], &[("written", INT), ("path", TEXT)]),
        tool((HttpRequest, Reach::External), "http_request", "Sends an HTTP request.",
            [url(), method(), headers(), optional("body", Type::ANY, "The body: text, or data to send as JSON."), timeout("timeout", 30.0)],
            &[("status_code", INT), ("headers", Type::MAP), ("body", TEXT)]),
        tool((Shell, Reach::Exec), "shell_command", "Runs a shell command. Any exit status but 0 fails the step.",
            [command(), cwd(), timeout("timeout", 60.0)], &[("returncode", INT), ("stdout", TEXT), ("stderr", TEXT)]),
    ]
}
