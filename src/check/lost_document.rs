//! Works out which package has lost a document, from text that does not parse.
//!
//! Only keys count. A description or a comment may well say `package: etcd` of another package.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use crate::model::{Origin, schema};

/// One of these keys tells a catalog document from a file that is no part of the catalog.
const DOCUMENT_KEYS: [&str; 6] = [
    "schema",
    "name",
    "defaultChannel",
    "entries",
    "image",
    "properties",
];

/// Matches a line of YAML that starts with a key.
static BLOCK_FIELD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"^(?<indent>(?:\s|- )*)(?<key>[A-Za-z0-9_./-]+)\s*:\s*(?<rest>.*)"#)
});
/// Matches a key of JSON and the start of its value. Inside a string their quotes would be escaped.
/// One quoted part is enough, as the others may be what is broken.
static QUOTED_FIELD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?<key>[A-Za-z0-9_./-]+)(?:["']\s*:\s*["']?|\s*:\s*")(?<value>[A-Za-z0-9_.+-]*)"#)
});
/// Matches the start of a YAML map in braces whose keys have no quotes.
static FLOW_START: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[\s\[-]*\{\s*[A-Za-z]"));
/// Matches a key of such a map and the start of its value.
static FLOW_FIELD: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"[{,]\s*(?<key>[A-Za-z]+)\s*:\s*["']?(?<value>[A-Za-z0-9_.+-]*)"#));

/// What is known of the documents that were lost and do not surely name their package, as when a
/// file is cut short before that key.
#[derive(Clone, Debug, Default)]
pub struct UnownedDocuments {
    pub origins: BTreeSet<Origin>,
    /// These are the values of their `name` keys, which may be the names of bundles.
    pub names: BTreeSet<String>,
}

impl UnownedDocuments {
    pub(super) fn append(&mut self, other: Self) {
        self.origins.extend(other.origins);
        self.names.extend(other.names);
    }
}

/// Returns the packages that a lost document may belong to. If the text does not tell for sure, the
/// document is also added to `unowned`.
pub(super) fn owners<'a>(
    origin: Origin,
    text: &'a str,
    unowned: &mut UnownedDocuments,
) -> Vec<&'a str> {
    let fields = fields(text);
    let top = fields.iter().filter_map(|field| field.indent).min();
    let (outer, nested): (Vec<Field<'_>>, Vec<Field<'_>>) = fields
        .iter()
        .partition(|field| field.indent.is_none() || field.indent == top);

    let has_key = |key: &str| outer.iter().any(|field| field.has_key(key));
    if !DOCUMENT_KEYS.into_iter().any(has_key) && !starts_with_package_key(text) {
        // It is prose, or too little of a document is left to tell.
        unowned.origins.insert(origin);
        return Vec::new();
    }
    let mut packages = values_of("package", &outer);
    if let Some(last) = packages.last() {
        // The text may be cut in the middle of that name, and surely is if a quote is left open.
        if let Some(before) = text.strip_suffix(last) {
            unowned.origins.insert(origin);
            if before.ends_with(['"', '\'']) {
                packages.pop();
            }
        }
        return packages;
    }
    // The other documents of a package report the loss of its `olm.package`.
    let is_declaration =
        has_key("defaultChannel") || values_of("schema", &outer).contains(&schema::PACKAGE);
    if is_declaration && !has_key("entries") {
        return Vec::new();
    }
    unowned.origins.insert(origin);
    for name in values_of("name", &fields) {
        unowned.names.insert(name.to_owned());
    }
    // The indentation of the key may be what is broken.
    values_of("package", &nested)
}

fn starts_with_package_key(text: &str) -> bool {
    let before_colon = text.split(':').next().unwrap_or_default();
    let key = before_colon.trim_matches(|c: char| c.is_whitespace() || "{\"'".contains(c));
    key.eq_ignore_ascii_case("package")
}

/// A key, and the first word of its value.
#[derive(Clone, Copy)]
struct Field<'a> {
    key: &'a str,
    value: &'a str,
    /// A key between braces has no indent. Its depth is not known, since braces may be missing.
    indent: Option<usize>,
}

impl Field<'_> {
    fn has_key(&self, key: &str) -> bool {
        self.key.eq_ignore_ascii_case(key)
    }
}

fn values_of<'a>(key: &str, fields: &[Field<'a>]) -> Vec<&'a str> {
    fields
        .iter()
        .filter(|field| field.has_key(key) && !field.value.is_empty())
        .map(|field| field.value)
        .collect()
}

/// Finds the keys of JSON or YAML line by line, so that a fault hides no more than its own line.
fn fields(text: &str) -> Vec<Field<'_>> {
    let mut fields = Vec::new();
    // The lines that are indented by more than this continue a string.
    let mut string_indent = None;
    for line in text.split(['\n', '\r']) {
        let content = line.trim_start();
        let is_in_string = string_indent.is_some_and(|indent| line.len() - content.len() > indent);
        if content.is_empty() || content.starts_with('#') || is_in_string {
            continue;
        }
        string_indent = None;
        let Some(captures) = BLOCK_FIELD.captures(line) else {
            add_fields_in_braces(line, &mut fields);
            continue;
        };
        let (_, [indent, key, rest]) = captures.extract();
        if opens_a_string(rest.trim_end()) {
            string_indent = Some(indent.len());
        }
        fields.push(Field {
            key,
            value: first_word(rest),
            indent: Some(indent.len()),
        });
    }
    fields
}

fn add_fields_in_braces<'a>(line: &'a str, fields: &mut Vec<Field<'a>>) {
    let field = if FLOW_START.is_match(line) {
        &FLOW_FIELD
    } else {
        &QUOTED_FIELD
    };
    for captures in field.captures_iter(line) {
        let (_, [key, value]) = captures.extract();
        fields.push(Field {
            key,
            value,
            indent: None,
        });
    }
}

/// Tells whether a YAML value is a string that goes on below its first line.
fn opens_a_string(value: &str) -> bool {
    let is_unclosed = |quote| value.starts_with(quote) && !value[1..].ends_with(quote);
    value.starts_with(['|', '>']) || is_unclosed('"') || is_unclosed('\'')
}

fn first_word(value: &str) -> &str {
    let unquoted = value.trim_start_matches(['"', '\'', '[']);
    let is_boundary = |c: char| !c.is_ascii_alphanumeric() && !"_.+-".contains(c);
    unquoted.split(is_boundary).next().unwrap_or_default()
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the owners, followed by `?` if the text does not tell for sure.
    fn blamed(text: &str) -> String {
        let mut unowned = UnownedDocuments::default();
        let mut blamed = owners(Origin::default(), text, &mut unowned).join(" ");
        if !unowned.origins.is_empty() {
            blamed.push('?');
        }
        blamed
    }

    #[test]
    fn a_key_names_the_package_however_the_text_is_broken() {
        let cases = [
            ("schema: olm.channel\npackage: a\nentries: [", "a"),
            ("Package: 'a' # mine\r\nentr", "a"),
            ("entries:\n- name: a.v1\n\tpackage: a\n", "a?"),
            (
                "- schema: x\n  package: a\n- {schema: x, package: b,",
                "a b",
            ),
            (r#"{"schema":"olm.bundle,"package":"a","#, "a"),
            (r#"{"schema":"x",package:"a","#, "a"),
            (r#"{"package":"a","pro{"schema":"x","package":"b","#, "a b"),
            (
                "<<<<<<< HEAD\n{\n  \"name\": \"x\"\n  \"package\": \"a\",",
                "a",
            ),
            ("entries:\n- name: a.v1\n  repl", "?"),
            (r#"{"schema":"olm.deprecations","package":"et"#, "?"),
            ("schema: olm.deprecations\npackage: et", "et?"),
            (r#"{"sche"#, "?"),
        ];
        for (text, expected) in cases {
            assert_eq!(blamed(text), expected, "{text}");
        }
    }

    #[test]
    fn prose_names_no_package() {
        let cases = [
            ("name: x\npackage: a\nnote: use package: b", "a"),
            ("# package: b\nname: x\npackage: a\nsubpackage: c\n[", "a"),
            ("name: x\npackage: a\nvalue:\n  package: b\n[", "a"),
            ("defaultChannel: s\ndescription: |\n  package: b\n[", ""),
            (
                "name: x\nnote: 'see\n  package: b\n  {\"package\": \"c\"}",
                "?",
            ),
            (
                r#"{"name":"x","package":"a","note":"x, package: b \"package\": \"c\""#,
                "a",
            ),
            ("# Notes\n\nInstall the\npackage: b\n\n* and [more", "?"),
        ];
        for (text, expected) in cases {
            assert_eq!(blamed(text), expected, "{text}");
        }
    }
}
