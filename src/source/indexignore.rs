//! Decides which files an `.indexignore` excludes, by opm's rules.
//!
//! The `ignore` crate follows git, and opm does not: it enters excluded folders, its `**` never
//! backtracks, and `[!a]` is no negation. A catalog must be the same files under both servers.

use std::collections::HashMap;

use super::glob::Glob;

pub const FILE_NAME: &str = ".indexignore";

/// The rules of every `.indexignore` below one root.
#[derive(Default)]
pub struct IgnoreRules {
    by_folder: HashMap<String, Vec<Rule>>,
    count: usize,
}

/// One line of an `.indexignore`.
struct Rule {
    /// This is its place among all rules, in walk order. The last rule that matches decides.
    order: usize,
    /// A leading `!` makes the rule include what it matches.
    is_negated: bool,
    /// A trailing `/` makes the rule match only folders.
    is_for_folders: bool,
    /// Any other `/` makes the rule start at the folder of its file, and not at any depth.
    is_anchored: bool,
    parts: Vec<Part>,
}

/// What a rule has between two slashes.
enum Part {
    /// A `**` stands for any number of folders.
    AnyFolders,
    Glob(Glob),
    /// A malformed pattern matches nothing.
    Malformed,
}

impl IgnoreRules {
    /// Adds the rules of one file. `folder` is empty for the root, and otherwise ends in a slash.
    pub fn add(&mut self, folder: &str, text: &str) {
        let rules = self.by_folder.entry(folder.to_owned()).or_default();
        for line in text.lines().map(str::trim) {
            if !line.is_empty() && !line.starts_with('#') {
                rules.push(Rule::parse(line, self.count));
                self.count += 1;
            }
        }
    }

    /// Tells whether the rules exclude a path below the root.
    pub fn excludes(&self, path: &str) -> bool {
        if path.is_empty() {
            return false;
        }
        let deciding_rule = folders_above(path)
            .filter_map(|folder| self.last_match(folder, &path[folder.len()..]))
            .max_by_key(|rule| rule.order);
        deciding_rule.is_some_and(|rule| !rule.is_negated)
    }

    /// Returns the last rule of one folder that matches a path below that folder.
    fn last_match(&self, folder: &str, path: &str) -> Option<&Rule> {
        let rules = self.by_folder.get(folder)?;
        let components: Vec<&str> = path.split('/').collect();
        rules.iter().rfind(|rule| rule.matches(&components))
    }
}

/// Returns the folders above a relative path, outermost first: `""`, `a/` and `a/b/` for `a/b/c`.
pub fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    let nested = path.match_indices('/').map(|(slash, _)| &path[..=slash]);
    std::iter::once("").chain(nested)
}

impl Rule {
    fn parse(line: &str, order: usize) -> Self {
        let is_negated = line.starts_with('!');
        let line = line.strip_prefix('!').unwrap_or(line);
        let is_for_folders = line.ends_with('/');
        let line = line.strip_suffix('/').unwrap_or(line);
        let is_anchored = line.contains('/');
        let parts = line
            .split('/')
            .filter(|part| !part.is_empty())
            .map(|part| Part::parse(part, is_anchored))
            .collect();
        Self {
            order,
            is_negated,
            is_for_folders,
            is_anchored,
            parts,
        }
    }

    fn matches(&self, components: &[&str]) -> bool {
        let mut matched = 0;
        let mut may_skip = !self.is_anchored;
        for part in &self.parts {
            let glob = match part {
                Part::Glob(glob) => glob,
                Part::Malformed => return false,
                Part::AnyFolders => {
                    may_skip = true;
                    continue;
                }
            };
            let rest = &components[matched..];
            let Some(skipped) = rest.iter().position(|name| glob.matches(name)) else {
                return false;
            };
            if skipped > 0 && !may_skip {
                return false;
            }
            matched += skipped + 1;
            may_skip = false;
        }
        let ends_at_the_file = matched == components.len();
        matched > 0 && !(self.is_for_folders && ends_at_the_file)
    }
}

impl Part {
    fn parse(part: &str, is_anchored: bool) -> Self {
        if is_anchored && part == "**" {
            Self::AnyFolders
        } else if is_anchored && part.contains("**") {
            Self::Malformed
        } else {
            Glob::parse(part).map_or(Self::Malformed, Self::Glob)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(text: &str, excluded: &str, kept: &str) {
        let mut rules = IgnoreRules::default();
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
        let mut rules = IgnoreRules::default();
        rules.add("", "*.txt");
        rules.add("d/", "!a.txt\n/b");
        assert_eq!(
            ["a.txt", "d/a.txt", "d/b", "b"].map(|path| rules.excludes(path)),
            [true, false, true, false]
        );
    }
}
