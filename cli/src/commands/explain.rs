use std::fmt::Write;

use anyhow::{Result, anyhow};
use starpath_engine::diagnostic::{Code, closest};

use crate::exit::Exit;
use crate::output::{self, style};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A finding's code, such as `unknown-node`. Without one, all are listed
    code: Option<String>,
}

pub(super) fn execute(args: Args) -> Result<Exit> {
    let Some(name) = args.code else {
        let rows = Code::ALL
            .iter()
            .map(|it| format!("{:20} {:8} {}\n", it.name(), it.severity().to_string(), it.summary()));
        output::print(rows.collect::<String>())?;
        return Ok(Exit::Done);
    };
    let code = Code::named(&name).ok_or_else(|| match closest(&name, Code::names()) {
        Some(near) => anyhow!("there is no finding `{name}`; did you mean `{near}`?"),
        None => anyhow!("there is no finding `{name}`; `starpath explain` lists them"),
    })?;
    let mut page = format!("{} ({})\n\n", style::strong(code), code.severity());
    // Between the fences of the examples, which are indented instead.
    for (index, part) in code.doc().replace("```yaml", "```").split("```\n").enumerate() {
        let indent = if index % 2 == 1 { "    " } else { "" };
        part.lines().for_each(|line| _ = writeln!(page, "{indent}{line}"));
    }
    output::print(page)?;
    Ok(Exit::Done)
}
