//! Finds packages by words, or by an API that they provide.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::display::DisplayMetadata;
use super::list::summarize;
use super::package::default_channel_head;
use super::views::{PackageSummaryView, ProvidedApiView, SearchHitView};
use crate::model::{Catalog, CatalogError, Detail, Meaning, PackageContents, Property, names};

// A word scores the weight of each field that has it, times how closely it matches there.
const NAME_WEIGHT: u32 = 32;
const DISPLAY_NAME_WEIGHT: u32 = 24;
const KEYWORDS_WEIGHT: u32 = 8;
const SUMMARY_WEIGHT: u32 = 6;
const PROVIDER_WEIGHT: u32 = 4;
const APIS_WEIGHT: u32 = 4;

const WHOLE_FIELD_MATCH: u32 = 8;
const WHOLE_WORD_MATCH: u32 = 2;
const PARTIAL_MATCH: u32 = 1;

/// A word that is only in the long text scores less than one in any field.
const LONG_TEXT_SCORE: u32 = 1;

/// The characters that separate a group, a version and a kind in a query.
const API_SEPARATORS: [char; 2] = ['/', ' '];

/// What to search for. Letter case never counts.
#[derive(Clone, Copy, Debug)]
pub struct SearchQuery<'a> {
    /// The words that a package must all have, separated by white space.
    pub words: &'a str,
    /// An API that the package must provide: a kind, a group, `group/kind`, `group/version` or
    /// `group/version/kind`.
    pub api: Option<&'a str>,
}

/// The searchable text of every package of a catalog.
///
/// Building it reads a CSV for each package, so a server keeps one for each snapshot.
#[derive(Debug)]
pub struct SearchIndex {
    packages: Vec<IndexedPackage>,
}

#[derive(Debug)]
struct IndexedPackage {
    summary: PackageSummaryView,
    apis: Vec<ProvidedApiView>,
    /// The long description and the categories, in lower case.
    long_text: String,
}

/// A short text of a package, in lower case.
struct Field {
    text: String,
    weight: u32,
}

/// The sort key of a hit. The best hit has the greatest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    head_provides_api: bool,
    score: u32,
}

impl SearchIndex {
    pub fn build(catalog: &dyn Catalog) -> Result<Self, CatalogError> {
        let mut packages = Vec::new();
        for name in catalog.package_names()? {
            let contents = catalog.package(&name, Detail::Properties)?;
            let metadata = DisplayMetadata::load(catalog, &contents)?;
            let long_text = format!("{}\n{}", metadata.description, metadata.categories);
            packages.push(IndexedPackage {
                summary: summarize(&contents, &metadata),
                apis: provided_apis(&contents),
                long_text: long_text.to_lowercase(),
            });
        }
        Ok(Self { packages })
    }

    /// Returns the packages that have every word and provide the API, best first.
    pub fn search(&self, query: SearchQuery<'_>) -> Vec<SearchHitView<'_>> {
        let words = query.words.to_lowercase();
        let words: BTreeSet<&str> = words.split_whitespace().collect();
        let mut ranked = Vec::new();
        for package in &self.packages {
            let apis = package.matching_apis(&words, query.api);
            if query.api.is_some() && apis.is_empty() {
                continue;
            }
            let Some(score) = package.score(&words) else {
                continue;
            };
            let rank = Rank {
                head_provides_api: query.api.is_some() && apis.iter().any(|api| api.at_head),
                score,
            };
            let package = &package.summary;
            ranked.push((rank, SearchHitView { package, apis }));
        }
        ranked.sort_by_key(|&(rank, _)| Reverse(rank));
        ranked.into_iter().map(|(_, hit)| hit).collect()
    }

    /// Guesses what was meant by a query that found nothing, and puts that as a question.
    pub fn suggestion(&self, query: SearchQuery<'_>) -> Option<String> {
        let guesses = match query.api {
            Some(api) if !self.apis().any(|provided| api_matches(provided, api)) => {
                self.nearest_api_parts(api)
            }
            Some(_) | None => self.nearest_names(query.words),
        };
        names::did_you_mean(guesses)
    }

    fn apis(&self) -> impl Iterator<Item = &ProvidedApiView> {
        self.packages.iter().flat_map(|package| &package.apis)
    }

    /// Returns the nearest kind or group for each part of an API.
    fn nearest_api_parts(&self, api: &str) -> Vec<&str> {
        let known: Vec<&str> = self.apis().flat_map(kind_and_group).collect();
        api.split(API_SEPARATORS)
            .filter_map(|part| names::nearest(part, known.iter().copied()))
            .collect()
    }

    /// Returns the nearest package name, or part of one, for each word that no package has.
    fn nearest_names(&self, words: &str) -> Vec<&str> {
        let packages = self.packages.iter();
        let whole_names = packages.map(|package| package.summary.header.name.as_str());
        let parts = whole_names.clone().flat_map(|name| name.split('-'));
        let known: Vec<&str> = whole_names.chain(parts).collect();
        words
            .split_whitespace()
            .filter(|&words| self.search(SearchQuery { words, api: None }).is_empty())
            .filter_map(|word| names::nearest(word, known.iter().copied()))
            .collect()
    }
}

impl IndexedPackage {
    /// Returns the APIs that match `api` or, without one, those whose kind is among the words.
    fn matching_apis(&self, words: &BTreeSet<&str>, api: Option<&str>) -> Vec<&ProvidedApiView> {
        let matches = |provided: &&ProvidedApiView| match api {
            Some(api) => api_matches(provided, api),
            None => words.contains(provided.kind.to_lowercase().as_str()),
        };
        self.apis.iter().filter(matches).collect()
    }

    /// Adds up the scores of the words, or returns `None` if the package lacks one of them.
    fn score(&self, words: &BTreeSet<&str>) -> Option<u32> {
        let fields = self.fields();
        words
            .iter()
            .map(|word| self.word_score(&fields, word))
            .sum()
    }

    fn word_score(&self, fields: &[Field], word: &str) -> Option<u32> {
        let score: u32 = fields.iter().map(|field| field.score(word)).sum();
        if score > 0 {
            return Some(score);
        }
        // A long text holds any few letters somewhere, so there a match must start a word.
        let mut matches = self.long_text.match_indices(word);
        let is_found = matches.any(|(start, _)| starts_word(&self.long_text, start));
        is_found.then_some(LONG_TEXT_SCORE)
    }

    fn fields(&self) -> [Field; 6] {
        let header = &self.summary.header;
        let api_words: Vec<&str> = self.apis.iter().flat_map(kind_and_group).collect();
        [
            Field::new(&header.name, NAME_WEIGHT),
            Field::new(&header.display_name, DISPLAY_NAME_WEIGHT),
            Field::new(&header.keywords.join(" "), KEYWORDS_WEIGHT),
            Field::new(&header.summary, SUMMARY_WEIGHT),
            Field::new(&header.provider, PROVIDER_WEIGHT),
            Field::new(&api_words.join(" "), APIS_WEIGHT),
        ]
    }
}

impl Field {
    fn new(text: &str, weight: u32) -> Self {
        Self {
            text: text.to_lowercase(),
            weight,
        }
    }

    fn score(&self, word: &str) -> u32 {
        if self.text == word {
            return self.weight * WHOLE_FIELD_MATCH;
        }
        let mut closeness = 0;
        for (start, _) in self.text.match_indices(word) {
            if starts_word(&self.text, start) && ends_word(&self.text, start + word.len()) {
                return self.weight * WHOLE_WORD_MATCH;
            }
            closeness = PARTIAL_MATCH;
        }
        self.weight * closeness
    }
}

fn starts_word(text: &str, offset: usize) -> bool {
    !text[..offset].ends_with(char::is_alphanumeric)
}

fn ends_word(text: &str, offset: usize) -> bool {
    !text[offset..].starts_with(char::is_alphanumeric)
}

/// Lists the distinct `olm.gvk` properties of a package, in the order of their JSON.
fn provided_apis(contents: &PackageContents) -> Vec<ProvidedApiView> {
    let head = default_channel_head(contents);
    let mut views: BTreeMap<&Property, ProvidedApiView> = BTreeMap::new();
    for bundle in &contents.bundles {
        for property in &bundle.properties {
            let Meaning::Provides(api) = &property.meaning else {
                continue;
            };
            let view = views.entry(property).or_insert_with(|| ProvidedApiView {
                group: api.group.clone(),
                version: api.version.clone(),
                kind: api.kind.clone(),
                at_head: false,
            });
            view.at_head |= head == Some(bundle.name.as_str());
        }
    }
    views.into_values().collect()
}

fn kind_and_group(api: &ProvidedApiView) -> [&str; 2] {
    [&api.kind, &api.group]
}

fn api_matches(api: &ProvidedApiView, pattern: &str) -> bool {
    let is_group = |text: &str| text.eq_ignore_ascii_case(&api.group);
    let is_version = |text: &str| text.eq_ignore_ascii_case(&api.version);
    let is_kind = |text: &str| text.eq_ignore_ascii_case(&api.kind);

    let parts: Vec<&str> = pattern.trim().splitn(3, API_SEPARATORS).collect();
    match parts[..] {
        [only] => {
            // `Kind.group` is how kubectl names an API.
            let is_kubectl_name = only
                .split_once('.')
                .is_some_and(|(kind, group)| is_kind(kind) && is_group(group));
            is_kind(only) || is_group(only) || is_kubectl_name
        }
        [group, second] => is_group(group) && (is_kind(second) || is_version(second)),
        [group, version, kind] => is_group(group) && is_version(version) && is_kind(kind),
        _ => false,
    }
}
