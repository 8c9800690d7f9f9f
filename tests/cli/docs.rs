//! The manual says what is so.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::{Project, interleaved, repository, run_id_in};

/// A `console` block is run, a `yaml` block is saved under the name in its first line, and a `diff` block is applied.
#[test]
fn the_tutorial_does_what_it_says() {
    let (project, mut run_id) = (Project::new(&[]), String::new());
    for (language, block) in blocks(&page("docs/tutorial.md")) {
        let (heading, rest) = block.split_once('\n').unwrap();
        match language {
            "console" => converse(&project, block, &mut run_id),
            "diff" => patch(&project, heading.strip_prefix("--- ").unwrap(), rest),
            "yaml" => project.write(heading.strip_prefix("# ").unwrap(), rest),
            other => panic!("nothing tests a `{other}` block"),
        }
    }
    assert!(!run_id.is_empty());
}

#[test]
fn the_graphs_on_the_page_of_formats_have_no_errors() {
    let page = page("docs/formats.md");
    let graphs: Vec<_> = blocks(&page).filter(|(language, _)| *language == "yaml").collect();
    assert!(graphs.len() >= 3);
    for (_, graph) in graphs {
        Project::new(&[("graph.yaml", graph)]).run("check graph.yaml --strict").exits(0);
    }
}

#[test]
fn every_link_leads_to_a_file_and_its_heading() {
    let docs = fs::read_dir(repository().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = docs.filter(|path| path.extension().is_some_and(|it| it == "md"));
    let broken: Vec<_> = pages.chain([repository().join("README.md")]).flat_map(broken_links).collect();
    assert!(broken.is_empty(), "{broken:#?}");
}

fn page(path: impl AsRef<Path>) -> String {
    fs::read_to_string(repository().join(path)).unwrap()
}

/// The fenced blocks, each with its language.
fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("\n```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'))
}

/// Runs each `$` line, which must print the lines below it, and succeed unless `echo $?` follows.
fn converse(project: &Project, block: &str, run_id: &mut String) {
    let block = format!("\n{block}");
    let turns = block.split("\n$ ").skip(1).map(|turn| turn.split_once('\n').unwrap_or((turn, "")));
    let mut turns = turns.peekable();
    while let Some((line, expected)) = turns.next() {
        let words = shlex::split(&line.replace("RUN_ID", run_id)).unwrap();
        assert_eq!(words[0], "starpath");
        let (code, printed) =
            interleaved(project.command(&words[1..].iter().map(String::as_str).collect::<Vec<_>>()));
        if words[1] == "run" {
            *run_id = run_id_in(&printed).unwrap_or_default().into();
        }
        let exit = turns.next_if(|(line, _)| *line == "echo $?").map_or("0", |(_, exit)| exit);
        assert_eq!(code.to_string(), exit, "`{line}` prints:\n{printed}");
        assert!(fits(&expected.replace("RUN_ID", run_id), printed.trim_end()), "`{line}` prints:\n{printed}");
    }
}

/// `…` stands for any text.
fn fits(pattern: &str, text: &str) -> bool {
    let Some((start, pattern)) = pattern.split_once('…') else { return pattern == text };
    let Some(text) = text.strip_prefix(start) else { return false };
    (0..=text.len()).filter_map(|at| text.get(at..)).any(|rest| fits(pattern, rest))
}

fn patch(project: &Project, file: &str, hunk: &str) {
    let side = |other: char| -> String {
        hunk.lines().filter(|line| !line.starts_with(other)).flat_map(|line| [&line[1..], "\n"]).collect()
    };
    let (text, old, new) = (project.read(file), side('+'), side('-'));
    assert_eq!(text.matches(&old).count(), 1, "{old}is not once in:\n{text}");
    project.write(file, &text.replace(&old, &new));
}

fn broken_links(path: PathBuf) -> Vec<String> {
    let leads_somewhere = |link: &&str| {
        let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
        let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
        target.exists()
            && (anchor.is_empty() || page(target).lines().filter_map(anchor_of).any(|it| it == anchor))
    };
    let text = page(&path);
    let prose: String = text.split("\n```").step_by(2).flat_map(|part| part.split('`').step_by(2)).collect();
    let links = prose.split("](").skip(1).filter_map(|rest| rest.split(')').next());
    let broken = links.filter(|link| !link.contains("://") && !leads_somewhere(link));
    broken.map(|link| format!("{}: {link}", path.display())).collect()
}

fn anchor_of(line: &str) -> Option<String> {
    let title = line.strip_prefix('#')?.trim_start_matches('#').trim().to_lowercase();
    Some(
        title
            .replace(' ', "-")
            .replace(|letter: char| !letter.is_alphanumeric() && !"-_".contains(letter), ""),
    )
}
