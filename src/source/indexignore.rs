//! `.indexignore`, by opm's rules.
//!
//! The `ignore` crate follows git, and opm does not: it enters excluded folders, its `**` never backtracks, and
//! `[!a]` is no negation. A catalog must be the same set of files under both servers.

use std::collections::HashMap;

use regex_lite::Regex;

pub const FILE_NAME: &str = ".indexignore";

/// The rules of every `.indexignore`, by the folder that they govern.
#[derive(Default)]
pub struct Rules {
    by_folder: HashMap<String, Vec<Rule>>,
    count: usize,
}

struct Rule {
    /// Its place in walk order. The last rule that matches decides.
    order: usize,
    includes: bool,
    is_for_folders: bool,
    is_anchored: bool,
    parts: Vec<Part>,
}

enum Part {
    AnyFolders,
    /// `None` is a malformed glob, which matches nothing.
    Glob(Option<Regex>),
}

impl Rules {
    /// `folder` is empty for the root, and otherwise ends in a slash.
    pub fn add(&mut self, folder: &str, text: &str) {
        let rules = self.by_folder.entry(folder.to_owned()).or_default();
        for line in text
            .lines()
            .map(str::trim)
            .filter(|line| !line.is_empty() && !line.starts_with('#'))
        {
            rules.push(Rule::parse(line, self.count));
            self.count += 1;
        }
    }

    pub fn excludes(&self, path: &str) -> bool {
        if path.is_empty() {
            return false;
        }
        let starts = std::iter::once(0).chain(path.match_indices('/').map(|(at, _)| at + 1));
        let deciders = starts.filter_map(|start| {
            let rules = self.by_folder.get(&path[..start])?;
            let components: Vec<&str> = path[start..].split('/').collect();
            rules.iter().rfind(|rule| rule.matches(&components))
        });
        deciders
            .max_by_key(|rule| rule.order)
            .is_some_and(|rule| !rule.includes)
    }
}

impl Rule {
    fn parse(line: &str, order: usize) -> Self {
        let (includes, line) = line
            .strip_prefix('!')
            .map_or((false, line), |rest| (true, rest));
        let (is_for_folders, line) = line
            .strip_suffix('/')
            .map_or((false, line), |rest| (true, rest));
        let is_anchored = line.contains('/');
        let parts = line
            .split('/')
            .filter(|part| !part.is_empty())
            .map(|part| match part {
                "**" if is_anchored => Part::AnyFolders,
                _ if is_anchored && part.contains("**") => Part::Glob(None),
                _ => Part::Glob(glob(part)),
            });
        Self {
            order,
            includes,
            is_for_folders,
            is_anchored,
            parts: parts.collect(),
        }
    }

    fn matches(&self, components: &[&str]) -> bool {
        let mut matched = 0;
        let mut may_skip = !self.is_anchored;
        for part in &self.parts {
            let Part::Glob(glob) = part else {
                may_skip = true;
                continue;
            };
            let mut candidates =
                components[matched..]
                    .iter()
                    .take(if may_skip { usize::MAX } else { 1 });
            match candidates.position(|name| glob.as_ref().is_some_and(|glob| glob.is_match(name)))
            {
                Some(skipped) => matched += skipped + 1,
                None => return false,
            }
            may_skip = false;
        }
        matched > 0 && !(self.is_for_folders && matched == components.len())
    }
}

/// Go's `filepath.Match` pattern, as a regular expression.
fn glob(pattern: &str) -> Option<Regex> {
    let literal = |character: char| format!("\\x{{{:x}}}", u32::from(character));
    let mut regex = String::from("(?s)^");
    let mut characters = pattern.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            '*' => regex.push_str(".*"),
            '?' => regex.push('.'),
            '\\' => regex.push_str(&literal(characters.next()?)),
            '[' => {
                regex.push_str(if characters.next_if_eq(&'^').is_some() {
                    "[^"
                } else {
                    "["
                });
                loop {
                    regex.push_str(&literal(class_member(&mut characters)?));
                    if characters.next_if_eq(&'-').is_some() {
                        regex.push('-');
                        regex.push_str(&literal(class_member(&mut characters)?));
                    }
                    if characters.next_if_eq(&']').is_some() {
                        break regex.push(']');
                    }
                }
            }
            _ => regex.push_str(&literal(character)),
        }
    }
    Regex::new(&format!("{regex}$")).ok()
}

fn class_member(characters: &mut impl Iterator<Item = char>) -> Option<char> {
    match characters.next()? {
        '\\' => characters.next(),
        '-' | ']' => None,
        character => Some(character),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(text: &str, excluded: &str, kept: &str) {
        let mut rules = Rules::default();
        rules.add("", text);
        for (paths, expected) in [(excluded, true), (kept, false)] {
            for path in paths.split_whitespace() {
                assert_eq!(rules.excludes(path), expected, "{path} under {text:?}");
            }
        }
    }

    #[test]
    fn a_bare_pattern_matches_any_component() {
        check("  *.md \r\n# a\n", "a.md x/a.md a.md/b", "a.mdx a");
        check("docs/", "docs/a x/docs/a", "docs x/docs");
    }

    #[test]
    fn a_slash_anchors_a_pattern() {
        check("/a\nb/c", "a a/x b/c b/c/d", "x/a x/b/c b");
        check("a/**", "a a/b/c", "b/a");
    }

    #[test]
    fn two_stars_do_not_backtrack() {
        check("**/x/y", "x/y a/b/x/y/z", "x/x/y");
        check("a/b**", "", "a/b a/bc");
    }

    #[test]
    fn globs_are_gos() {
        check("[!a]\n[^a-y]?\n\\*", "! a z1 *", "b a1");
        check("[a\n[]\n[a-]\na\\", "", "a [a [] - a\\");
    }

    #[test]
    fn the_last_match_decides_even_inside_an_excluded_folder() {
        check("d/\n!keep", "d/other", "d/keep");
        let mut rules = Rules::default();
        rules.add("", "*.txt");
        rules.add("d/", "!a.txt\n/b");
        assert_eq!(
            ["a.txt", "d/a.txt", "d/b", "b"].map(|path| rules.excludes(path)),
            [true, false, true, false]
        );
    }
}
