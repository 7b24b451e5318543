//! Checks that links between pages, and mentions of pages in the code, lead somewhere.

use std::fs;
use std::path::Path;

use regex::Regex;

use super::{ROOT, files_below, pages};

#[test]
fn every_relative_link_leads_to_a_file_and_a_heading() {
    let link = Regex::new(r"\]\(([^)]+)\)").unwrap();
    let mut broken = Vec::new();
    for page in pages() {
        let prose = prose_of(&page);
        for found in link.captures_iter(&prose) {
            let target = &found[1];
            if !target.contains("://") && !resolves(&page, target) {
                broken.push(format!("{}: {target}", page.display()));
            }
        }
    }
    assert!(broken.is_empty(), "broken links: {broken:#?}");
}

#[test]
fn every_page_that_the_code_mentions_exists() {
    let mention = Regex::new(r"docs/[a-z0-9/-]+\.md").unwrap();
    let folders = [
        ".ci", "benches", "catalogs", "deploy", "proto", "src", "tests", "web",
    ];
    let mut missing = Vec::new();
    for file in folders.into_iter().flat_map(files_below) {
        let bytes = fs::read(&file).unwrap();
        for found in mention.find_iter(&String::from_utf8_lossy(&bytes)) {
            if !Path::new(ROOT).join(found.as_str()).is_file() {
                missing.push(format!("{}: {}", file.display(), found.as_str()));
            }
        }
    }
    assert!(missing.is_empty(), "missing pages: {missing:#?}");
}

fn resolves(page: &Path, target: &str) -> bool {
    let (path, anchor) = target.split_once('#').unwrap_or((target, ""));
    let file = match path {
        "" => page.to_owned(),
        _ => page.parent().unwrap().join(path),
    };
    file.exists() && (anchor.is_empty() || anchors_of(&file).iter().any(|known| known == anchor))
}

/// Returns a page's text without its code blocks.
fn prose_of(page: &Path) -> String {
    let text = fs::read_to_string(page).unwrap();
    text.split("```").step_by(2).collect()
}

/// Lists the anchors that GitHub gives to a page's headings.
fn anchors_of(page: &Path) -> Vec<String> {
    prose_of(page)
        .lines()
        .filter(|line| line.starts_with('#'))
        .map(|heading| {
            let mut title = heading.trim_start_matches('#').trim().to_lowercase();
            title.retain(|character| character.is_alphanumeric() || " -_".contains(character));
            title.replace(' ', "-")
        })
        .collect()
}
