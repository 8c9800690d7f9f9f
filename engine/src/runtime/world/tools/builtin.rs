//! Which code does the work of each tool in the catalog.

use super::arguments::Arguments;
use super::{Call, Tools, files, folders, in_background, programs, search, sql, web};
use crate::catalog::{Family, Tool, ToolId};
use crate::machine::Failure;
use crate::sources::Recorder;
use crate::value::Value;

impl Tools {
    pub(super) async fn call_builtin(
        &self,
        call: Call<'_>,
        tool: &Tool,
        arguments: Arguments<'_>,
    ) -> Result<Value, Failure> {
        let (guard, network) = (self.permissions.guard(call), &self.network);
        let is_plain = call.site.graph.dialect.family() == Family::AgentLoom;
        let result = match tool.id {
            ToolId::FileRead if is_plain => files::read_plain(&guard, arguments),
            ToolId::FileRead => files::read(&guard, arguments),
            ToolId::FileWrite if is_plain => files::write_plain(&guard, arguments),
            ToolId::FileWrite => files::write(&guard, arguments),
            ToolId::FileEdit => files::edit(&guard, arguments),
            ToolId::FileList | ToolId::FileSearch => {
                let look = if tool.id == ToolId::FileList { folders::list } else { folders::search };
                let arguments = arguments.0.clone();
                in_background(move || look(&guard, Arguments(&arguments))).await
            }
            ToolId::SqlQuery if arguments.text("engine") == "duckdb" => {
                files::existing_file(&guard, arguments.text("database"))?;
                self.call_stargraph(call, &tool.name, arguments.0).await
            }
            ToolId::SqlQuery => sql::query(&guard, arguments).await,
            ToolId::HttpRequest if is_plain => return web::request_plain(network, &guard, arguments).await,
            ToolId::HttpRequest => return web::request(network, &guard, arguments).await,
            ToolId::FetchPage => web::page(network, &guard, arguments).await,
            ToolId::WebSearch => search::web(network, guard, &self.project, arguments).await,
            ToolId::Arxiv => search::arxiv(network, &guard, arguments).await,
            ToolId::Wikipedia => search::wikipedia(network, &guard, arguments).await,
            ToolId::Shell if is_plain => return programs::shell_command(&guard, arguments).await,
            ToolId::Shell => programs::shell(&guard, arguments).await,
            ToolId::PythonExec => programs::python(&guard, &self.interpreter()?, arguments).await,
            ToolId::GraphInvoke => {
                self.invocation(call, &files::existing_file(&guard, arguments.text("graph"))?).await
            }
            ToolId::Calculator | ToolId::Served => Err(format!("`{}` is not a built-in effect", tool.name)),
        };
        Ok(result?)
    }

    /// The files of the graph at `path`, from which the node goes on to run it.
    async fn invocation(&self, call: Call<'_>, path: &std::path::Path) -> Result<Value, String> {
        let disk = self.disk();
        let recorder = Recorder::new(&disk);
        crate::formats::load(&recorder, path)
            .map_err(|error| format!("cannot read {}: {error}", path.display()))?;
        let run_id = format!("{}/{}", call.run_id, call.site.key());
        Ok(Value::from_serialize(&crate::nodes::Invocation {
            path: path.to_owned(),
            sources: recorder.finish(),
            run_id,
        }))
    }
}
