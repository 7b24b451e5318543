//! Decides which files an `.indexignore` excludes, by opm's rules.
//!
//! The `ignore` crate follows git, and opm does not: it enters excluded folders, its `**` never
//! backtracks, and `[!a]` is no negation. A catalog must be the same files under both servers.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};

use xxhash_rust::xxh3::xxh3_64;

use super::glob;

pub const FILE_NAME: &str = ".indexignore";

/// The rules of every `.indexignore` below one root.
#[derive(Default)]
pub struct IgnoreRules {
    by_folder: HashMap<String, IgnoreFile>,
}

/// One `.indexignore`, indexed so that a path is tested against few of its lines.
///
/// Each rule has a key, which is a piece of text that a path must contain to match it. A rule of
/// wildcards alone has the empty key, and so is tested against every path.
struct IgnoreFile {
    /// This is its place among the files, in walk order.
    number: usize,
    text: String,
    /// For each rule, the hash of its key and the offset of its line.
    index: BTreeSet<(u64, usize)>,
    /// The hashes in `index`. Most pieces of a path are no key, and this says so in constant time.
    key_hashes: HashSet<u64>,
    /// The lengths of the keys that are not empty.
    key_lengths: BTreeSet<usize>,
}

/// One line of an `.indexignore`.
struct Rule<'a> {
    /// A leading `!` makes the rule include what it matches.
    is_negated: bool,
    /// A trailing `/` makes the rule match only folders.
    is_for_folders: bool,
    /// Any other `/` makes the rule start at the folder of its file, and not at any depth.
    is_anchored: bool,
    pattern: &'a str,
}

impl IgnoreRules {
    /// Adds the rules of one file. `folder` is empty for the root, and otherwise ends in a slash.
    pub fn add(&mut self, folder: &str, text: &str) {
        let file = IgnoreFile::new(self.by_folder.len(), text);
        self.by_folder.insert(folder.to_owned(), file);
    }

    /// Tells whether the rules exclude a path below the root. The last rule that matches decides.
    pub fn excludes(&self, path: &str) -> bool {
        if path.is_empty() {
            return false;
        }
        let matches = folders_above(path).filter_map(|folder| {
            let file = self.by_folder.get(folder)?;
            Some((file.number, file.last_match(&path[folder.len()..])?))
        });
        let last = matches.max_by_key(|&(number, _)| number);
        last.is_some_and(|(_, rule)| !rule.is_negated)
    }
}

/// Returns the folders above a relative path, outermost first: `""`, `a/` and `a/b/` for `a/b/c`.
pub fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    let nested = path.match_indices('/').map(|(slash, _)| &path[..=slash]);
    std::iter::once("").chain(nested)
}

impl IgnoreFile {
    fn new(number: usize, text: &str) -> Self {
        let mut index = BTreeSet::new();
        let mut key_lengths = BTreeSet::new();
        let mut later_lines = HashSet::new();
        let mut key_uses: HashMap<&str, usize> = HashMap::new();
        let mut offset = text.len();
        for line in text.split_inclusive('\n').rev() {
            offset -= line.len();
            let line = line.trim();
            if line.is_empty() || line.starts_with('#') || !later_lines.insert(line) {
                continue;
            }
            // Many rules may name one folder or extension, so the rarest text is the best key.
            let literals = Rule::parse(line).parts().flat_map(glob::literals);
            let key = literals
                .min_by_key(|literal| (key_uses.get(literal).copied(), Reverse(literal.len())))
                .unwrap_or_default();
            *key_uses.entry(key).or_default() += 1;
            index.insert((xxh3_64(key.as_bytes()), offset));
            key_lengths.insert(key.len());
        }
        key_lengths.remove(&0);
        Self {
            number,
            text: text.to_owned(),
            key_hashes: index.iter().map(|&(hash, _)| hash).collect(),
            index,
            key_lengths,
        }
    }

    /// Returns the last rule that matches a path below the file's folder.
    fn last_match(&self, path: &str) -> Option<Rule<'_>> {
        let components: Vec<&str> = path.split('/').collect();
        let candidates = self.candidates(&components).into_iter().rev();
        let lines = candidates.filter_map(|offset| self.text[offset..].lines().next());
        lines
            .map(|line| Rule::parse(line.trim()))
            .find(|rule| rule.matches(&components))
    }

    /// Returns the offset of each rule whose key is in one of these names.
    fn candidates(&self, components: &[&str]) -> BTreeSet<usize> {
        let mut hashes = BTreeSet::from([xxh3_64(b"")]);
        for name in components {
            for &length in self.key_lengths.range(..=name.len()) {
                let pieces = name.as_bytes().windows(length).map(xxh3_64);
                hashes.extend(pieces.filter(|hash| self.key_hashes.contains(hash)));
            }
        }
        hashes
            .into_iter()
            .flat_map(|hash| self.index.range((hash, 0)..=(hash, usize::MAX)))
            .map(|&(_, offset)| offset)
            .collect()
    }
}

impl<'a> Rule<'a> {
    fn parse(line: &'a str) -> Self {
        let is_negated = line.starts_with('!');
        let line = line.strip_prefix('!').unwrap_or(line);
        let is_for_folders = line.ends_with('/');
        let pattern = line.strip_suffix('/').unwrap_or(line);
        Self {
            is_negated,
            is_for_folders,
            is_anchored: pattern.contains('/'),
            pattern,
        }
    }

    /// Returns what the rule has between its slashes.
    fn parts(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.pattern.split('/').filter(|part| !part.is_empty())
    }

    fn matches(&self, components: &[&str]) -> bool {
        let mut matched = 0;
        let mut may_skip = !self.is_anchored;
        for part in self.parts() {
            // A `**` stands for any number of folders, and is malformed beside other characters.
            if self.is_anchored && part.contains("**") {
                if part != "**" {
                    return false;
                }
                may_skip = true;
                continue;
            }
            let rest = &components[matched..];
            let Some(skipped) = rest.iter().position(|name| glob::matches(part, name)) else {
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

    #[test]
    fn a_path_is_tested_against_few_of_many_rules() {
        for shape in [
            "nN.md",
            "/notes/nN.md",
            "notes/*N.md",
            "[mn]N.*",
            "*N*",
            "n",
        ] {
            let line = |number: u32| shape.replace('N', &number.to_string()) + "\n";
            let file = IgnoreFile::new(0, &(1000..2000).map(line).collect::<String>());
            let count = file.candidates(&["notes", "n1500.md"]).len();
            assert!((1..=3).contains(&count), "{count} rules like {shape}");
        }
    }

    proptest::proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn the_index_finds_the_rule_that_testing_every_line_does(
            lines in proptest::collection::vec(r"!?(a|b|é|ab|/|/|\*|\*\*|\?|\[ab\]|\[|\\){1,4}", 0..8),
            paths in proptest::collection::vec("[abé]{1,3}(/[abé]{1,3}){0,2}", 30),
        ) {
            let file = IgnoreFile::new(0, &lines.join(" \r\n"));
            let summary = |rule: Rule<'_>| (rule.is_negated, rule.pattern.to_owned());
            for path in paths {
                let components: Vec<&str> = path.split('/').collect();
                let mut rules = lines.iter().map(|line| Rule::parse(line));
                let expected = rules.rfind(|rule| rule.matches(&components));
                assert_eq!(file.last_match(&path).map(summary), expected.map(summary), "{path}");
            }
        }
    }
}
