//! The README and the pages in docs/: their sample sessions are real, and their links lead somewhere.

use std::path::{Path, PathBuf};
use std::process::Command;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TextMergeStream};
use throughline_tests::{server_command, workspace};

use crate::support::*;

fn pages() -> Vec<PathBuf> {
    let docs = snapshot(&workspace().join("docs")).into_keys();
    docs.chain([workspace().join("README.md")]).collect()
}

fn events(page: &Path) -> Vec<Event<'static>> {
    let text = std::fs::read_to_string(page).unwrap();
    TextMergeStream::new(Parser::new_ext(&text, Options::ENABLE_TABLES)).map(Event::into_static).collect()
}

/// A cursor tells one listing from another, and so differs between checkouts.
fn without_cursor(line: &str) -> &str {
    line.split("cursor=").next().unwrap().trim_end()
}

#[test]
fn each_sample_session_shows_lines_that_its_command_prints() {
    let commands = Path::new(server_command("throughline").get_program()).parent().unwrap().to_owned();
    let mut sessions = 0;
    for page in pages() {
        for pair in events(&page).windows(2) {
            let [Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(kind))), Event::Text(session)] = pair else {
                continue;
            };
            let Some((command, shown)) = session.strip_prefix("$ ").and_then(|it| it.split_once('\n')) else {
                continue;
            };
            assert_eq!(&**kind, "console");
            let mut shell = Command::new("/bin/sh");
            shell.env_clear().env("PATH", &commands).current_dir(workspace()).args(["-c", command]);
            let printed = Run::of(&mut shell, "").ending(0).out;
            let mut lines = printed.lines().map(without_cursor);
            for line in shown.lines().map(without_cursor).filter(|line| line.trim() != "…") {
                assert!(
                    lines.any(|it| it == line),
                    "{}: `{command}` does not print {line:?}:\n{printed}",
                    page.display()
                );
            }
            sessions += 1;
        }
    }
    assert!(sessions >= 8);
}

/// As GitHub makes them from headings.
fn anchors(page: &Path) -> Vec<String> {
    let text = std::fs::read_to_string(page).unwrap();
    let headings = text.lines().filter(|line| line.starts_with('#')).map(|line| line.trim_start_matches(['#', ' ']));
    let is_dropped = |sign: char| !sign.is_alphanumeric() && !" -_".contains(sign);
    headings.map(|heading| heading.to_lowercase().replace(is_dropped, "").replace(' ', "-")).collect()
}

#[test]
fn each_link_leads_to_a_file_and_a_heading_and_the_readme_links_every_page() {
    let mut from_the_readme = vec![workspace().join("README.md")];
    for page in pages() {
        for event in events(&page) {
            let Event::Start(Tag::Link { dest_url: link, .. }) = event else { continue };
            let (path, anchor) = link.split_once('#').map_or((&*link, None), |(path, anchor)| (path, Some(anchor)));
            let target = if path.is_empty() { page.clone() } else { page.with_file_name(path) };
            let is_found = || target.exists() && anchor.is_none_or(|anchor| anchors(&target).contains(&anchor.into()));
            assert!(link.starts_with("https://") || is_found(), "{}: {link}", page.display());
            from_the_readme.extend(page.ends_with("README.md").then_some(target));
        }
    }
    assert_eq!(pages().iter().find(|page| !from_the_readme.contains(page)), None);
}
