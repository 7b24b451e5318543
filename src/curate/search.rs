//! Finds packages by words, or by an API that they provide.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use serde::Serialize;

use super::{ProvidedApi, Summary};
use crate::model::names;
use crate::plan::words::did_you_mean;

#[derive(Clone, Debug, Serialize)]
pub struct Hit<'a> {
    #[serde(flatten)]
    pub package: &'a Summary,
    /// Those that matched.
    pub apis: Vec<&'a ProvidedApi>,
}

/// The packages that have every word and provide the API, best first. Letter case never counts.
///
/// `api` is a kind, a group, `group/kind`, `group/version` or `group/version/kind`.
pub fn search<'a>(packages: &'a [Summary], words: &str, api: Option<&str>) -> Vec<Hit<'a>> {
    let words = words.to_lowercase();
    let words: BTreeSet<&str> = words.split_whitespace().collect();
    let mut hits = Vec::new();
    for package in packages {
        let is_wanted = |provided: &&ProvidedApi| match api {
            Some(api) => is_api(provided, api),
            None => words.contains(&*provided.kind.to_lowercase()),
        };
        let apis: Vec<_> = package.apis.iter().filter(is_wanted).collect();
        if api.is_some() && apis.is_empty() {
            continue;
        }
        let fields = fields(package);
        if let Some(score) = words
            .iter()
            .map(|word| score(&fields, &package.prose, word))
            .sum::<Option<u32>>()
        {
            let is_current = api.is_some() && apis.iter().any(|provided| provided.at_head);
            hits.push((Reverse((is_current, score)), Hit { package, apis }));
        }
    }
    hits.sort_by_key(|&(rank, _)| rank);
    hits.into_iter().map(|(_, hit)| hit).collect()
}

/// For a search that found nothing: what its words or its API may have been slips for.
pub fn suggestion(packages: &[Summary], words: &str, api: Option<&str>) -> Option<String> {
    let apis = || packages.iter().flat_map(|package| &package.apis);
    let near: Vec<&str> = match api.filter(|api| !apis().any(|provided| is_api(provided, api))) {
        Some(api) => {
            let known = || apis().flat_map(|provided| [&*provided.kind, &provided.group]);
            api.split(['/', ' '])
                .filter_map(|part| names::nearest(part, known()))
                .collect()
        }
        None => {
            let names = || packages.iter().map(|package| &*package.about.name);
            let known = || names().chain(names().flat_map(|name| name.split('-')));
            let unmatched = words
                .split_whitespace()
                .filter(|word| search(packages, word, None).is_empty());
            unmatched
                .filter_map(|word| names::nearest(word, known()))
                .collect()
        }
    };
    did_you_mean(near)
}

fn is_api(provided: &ProvidedApi, wanted: &str) -> bool {
    let ProvidedApi {
        group,
        version,
        kind,
        ..
    } = provided;
    let same = |a: &str, b: &str| a.eq_ignore_ascii_case(b);
    match wanted.trim().splitn(3, ['/', ' ']).collect::<Vec<_>>()[..] {
        // `Kind.group` is how kubectl names one.
        [one] => {
            same(one, kind)
                || same(one, group)
                || one
                    .split_once('.')
                    .is_some_and(|(first, rest)| same(first, kind) && same(rest, group))
        }
        [first, second] => same(first, group) && (same(second, kind) || same(second, version)),
        [first, second, third] => same(first, group) && same(second, version) && same(third, kind),
        _ => false,
    }
}

/// The short texts of a package in lower case, each with its weight.
fn fields(package: &Summary) -> [(u32, String); 6] {
    let about = &package.about;
    let apis: Vec<&str> = package
        .apis
        .iter()
        .flat_map(|api| [&*api.kind, &api.group])
        .collect();
    [
        (32, about.name.to_lowercase()),
        (24, about.display_name.to_lowercase()),
        (8, about.keywords.join(" ").to_lowercase()),
        (6, about.summary.to_lowercase()),
        (4, about.provider.to_lowercase()),
        (4, apis.join(" ").to_lowercase()),
    ]
}

/// `None` if the word is nowhere. A whole field counts more than a whole word, and that more than a part of one.
fn score(fields: &[(u32, String)], prose: &str, word: &str) -> Option<u32> {
    let starts_word = |text: &str, at: usize| !text[..at].ends_with(char::is_alphanumeric);
    let closeness = |text: &str| {
        let is_whole = |at| {
            starts_word(text, at) && !text[at + word.len()..].starts_with(char::is_alphanumeric)
        };
        let places = text.match_indices(word);
        if text == word {
            8
        } else {
            places
                .map(|(at, _)| 1 + u32::from(is_whole(at)))
                .max()
                .unwrap_or(0)
        }
    };
    let short: u32 = fields
        .iter()
        .map(|(weight, text)| weight * closeness(text))
        .sum();
    // A long text holds any few letters somewhere, so there a match must start a word.
    let is_in_prose = || {
        prose
            .match_indices(word)
            .any(|(at, _)| starts_word(prose, at))
    };
    if short > 0 {
        Some(short)
    } else {
        is_in_prose().then_some(1)
    }
}
