//! The reference pages that the code knows the facts for.

use std::fmt::Write;

use starpath_engine::catalog::{self, Family, Kind};
use starpath_engine::shape::Key;

use crate::support::{Project, assert_fresh};

#[test]
fn the_page_of_node_kinds_is_fresh() {
    let mut page = "# Node kinds\n\nThis page is generated from the catalog.\n".to_owned();
    for (title, family) in
        [("Stargraph's nodes", Family::Stargraph), ("AgentLoom's steps", Family::AgentLoom)]
    {
        _ = writeln!(page, "\n## {title}");
        page.extend(catalog::kinds(family).iter().map(section));
    }
    assert_fresh("docs/nodes.md", &page);
}

fn section(kind: &Kind) -> String {
    let mut text = format!("\n### {}\n\n{}\n", kind.name, kind.doc);
    let outputs: Vec<_> = kind.outputs.iter().map(|(field, ty)| format!("`{field}` ({ty})")).collect();
    if !outputs.is_empty() {
        _ = writeln!(text, "\nIt gives {}.", outputs.join(", "));
    }
    if !kind.config.keys.is_empty() {
        text += "\n| Key | Default | Meaning |\n| --- | --- | --- |\n";
        text.extend(kind.config.keys.iter().map(row));
    }
    text
}

fn row(key: &Key) -> String {
    let absent = if key.is_required { "required" } else { "" };
    let default = key.default.as_ref().map_or(absent.to_owned(), |value| format!("`{}`", value.to_json()));
    format!("| `{}` | {default} | {} |\n", key.name, key.doc.replace('|', "\\|"))
}

#[test]
fn completions_know_the_commands() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert!(
            Project::new(&[]).run(&format!("completions {shell}")).exits(0).stdout.contains("counterfactual")
        );
    }
}
