//! Names: which are allowed, how to show one safely, and which was probably meant.

use std::fmt::{self, Write};

/// Past this many characters a name is cut when shown, and no longer compared.
const MAX_SHOWN_CHARS: usize = 256;

/// Displays catalog text in a message: in backticks, on one line, and of bounded length.
pub struct Quoted<'a>(pub &'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`", Plain(&shortened(self.0)))
    }
}

/// Displays catalog text with whatever could steer a terminal, or forge a log line, spelt out.
pub struct Plain<'a>(pub &'a str);

impl fmt::Display for Plain<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|character| match character {
            '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
                write!(f, "{}", character.escape_unicode())
            }
            _ if character.is_control() => write!(f, "{}", character.escape_debug()),
            _ => f.write_char(character),
        })
    }
}

/// Returns catalog text as [`Quoted`] displays it, without the backticks.
pub fn shown(text: &str) -> String {
    Plain(&shortened(text)).to_string()
}

/// Cuts a long text, and marks the cut.
pub fn shortened(text: &str) -> std::borrow::Cow<'_, str> {
    match text.char_indices().nth(MAX_SHOWN_CHARS) {
        Some((end, _)) => format!("{}…", &text[..end]).into(),
        None => text.into(),
    }
}

/// Writes "`a`, `b` and `c`", ending in "and 5 more" if the list is long.
pub fn listed<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let mut names = names.into_iter();
    let mut shown: Vec<String> = names
        .by_ref()
        .take(10)
        .map(|name| Quoted(name).to_string())
        .collect();
    let more = names.count();
    if more > 0 {
        shown.push(format!("{more} more"));
    }
    match shown.split_last() {
        None => "none".to_owned(),
        Some((last, [])) => last.clone(),
        Some((last, rest)) => format!("{} and {last}", rest.join(", ")),
    }
}

/// Writes "1 bundle" or "2 bundles".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Finds the candidate that `name` is likeliest to be a typo for, if any is within a third of its
/// length.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    nearest_within((name.len() / 3).max(1), name, candidates)
}

/// Finds the first candidate with the fewest edits from `name`, letter case aside.
pub fn nearest_within<'a>(
    edits: usize,
    name: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    if name.is_empty() || name.len() > MAX_SHOWN_CHARS {
        return None;
    }
    let name = name.to_lowercase();
    candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(name.len()) <= edits)
        .map(|candidate| {
            (
                strsim::osa_distance(&name, &candidate.to_lowercase()),
                candidate,
            )
        })
        .filter(|&(distance, _)| distance <= edits)
        .min_by_key(|&(distance, _)| distance)
        .map(|(_, candidate)| candidate)
}

/// Returns up to three names that the user may have meant: the likeliest typo, then names that
/// overlap with this one, as `project-quay` does with `quay`.
pub fn suggestions<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    // A package without a channel is known to the catalog, and yet is not found by OLM.
    let known: Vec<&str> = known.into_iter().filter(|&other| other != name).collect();
    let typo = nearest(name, known.iter().copied());
    let name = name.to_lowercase();
    let overlaps = |other: &str| {
        let is_long_enough = name.len().min(other.len()) >= 3;
        is_long_enough && (other.to_lowercase().contains(&name) || name.contains(other))
    };
    let overlapping = known
        .into_iter()
        .filter(|&other| overlaps(other) && Some(other) != typo);
    typo.into_iter().chain(overlapping).take(3).collect()
}

/// Writes "did you mean `a` or `b`?", or returns `None` if there are no names.
pub fn did_you_mean<'a>(names: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let quoted: Vec<String> = names
        .into_iter()
        .map(|name| Quoted(name).to_string())
        .collect();
    if quoted.is_empty() {
        return None;
    }
    Some(format!("did you mean {}?", quoted.join(" or ")))
}

/// Reads a field of a format in which the empty string means "none".
pub fn non_empty(text: String) -> Option<String> {
    if text.is_empty() { None } else { Some(text) }
}

/// Tells whether a name is a DNS label, as that of a package must be.
pub fn is_dns_label(name: &str) -> bool {
    name.len() <= 63 && !name.contains('.') && is_dns_subdomain(name)
}

/// Tells whether a Kubernetes object can have this name. Kubernetes sets no limit on the length of
/// one label here.
pub fn is_dns_subdomain(name: &str) -> bool {
    let allowed = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-';
    let is_label = |label: &str| {
        !label.is_empty()
            && label.bytes().all(allowed)
            && !label.starts_with('-')
            && !label.ends_with('-')
    };
    name.len() <= 253 && name.split('.').all(is_label)
}

/// The names that opm allows as the schema or package of a custom document.
pub const CUSTOM_NAME_PATTERN: &str = "^[a-zA-Z0-9][a-zA-Z0-9._-]*$";

/// Tells whether a name matches [`CUSTOM_NAME_PATTERN`].
pub fn is_custom_name(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphanumeric())
        && name
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quoted_text_cannot_steer_a_terminal() {
        assert_eq!(
            Quoted("a\n\u{1b}[2J\u{202e}é").to_string(),
            "`a\\n\\u{1b}[2J\\u{202e}é`"
        );
        assert_eq!(
            Quoted(&"é".repeat(300)).to_string(),
            format!("`{}…`", "é".repeat(256))
        );
    }

    #[test]
    fn a_name_is_not_suggested_for_itself() {
        assert_eq!(
            suggestions("etcd", ["etcd", "etcd-operator"]),
            ["etcd-operator"]
        );
    }

    #[test]
    fn only_a_close_name_is_suggested() {
        assert_eq!(
            nearest("Stabel", ["alpha", "stable", "stable-2"]),
            Some("stable")
        );
        assert_eq!(nearest("beta", ["alpha", "stable"]), None);
    }
}
