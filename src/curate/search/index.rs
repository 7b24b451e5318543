//! Ranks the packages of a catalog for a query, and corrects a query that matches nothing.

use std::cmp::Reverse;

use super::apis::{API_SEPARATORS, IndexedApi, provided_apis};
use super::query::SearchQuery;
use super::text::{API_NAME_SCORE, PackageText};
use crate::curate::display::DisplayMetadata;
use crate::curate::list::summarize;
use crate::curate::views::{
    PackageSummaryView, ProvidedApiView, SearchHitView, SearchView, SuggestionView,
};
use crate::model::{Catalog, CatalogError, Detail, names};

/// A query with more terms is not corrected, since each may be compared with every known name.
const MAX_CORRECTED_TERMS: usize = 8;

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
    apis: Vec<IndexedApi>,
    text: PackageText,
}

/// The sort key of a hit. The best hit has the greatest.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    matched_words: usize,
    head_provides_api: bool,
    score: u32,
    tie_breaker_score: u32,
}

impl SearchIndex {
    pub fn build(catalog: &dyn Catalog) -> Result<Self, CatalogError> {
        let mut packages = Vec::new();
        for name in catalog.package_names()? {
            let contents = catalog.package(&name, Detail::Properties)?;
            let metadata = DisplayMetadata::load(catalog, &contents)?;
            let apis = provided_apis(&contents, &metadata.owned_crds);
            let api_words: Vec<&str> = apis.iter().flat_map(IndexedApi::kind_and_group).collect();
            packages.push(IndexedPackage {
                summary: summarize(&contents, &metadata),
                text: PackageText::new(&name, &metadata, &api_words),
                apis,
            });
        }
        Ok(Self { packages })
    }

    pub fn search(&self, query: &SearchQuery) -> SearchView<'_> {
        SearchView {
            packages: self.hits(query),
            suggestion: self.suggestion(query),
        }
    }

    /// Returns the packages that provide the APIs and have any of the words, best first.
    fn hits(&self, query: &SearchQuery) -> Vec<SearchHitView<'_>> {
        let packages = self.packages.iter();
        let mut ranked: Vec<_> = packages.filter_map(|package| package.hit(query)).collect();
        ranked.sort_by_key(|&(rank, _)| Reverse(rank));
        ranked.into_iter().map(|(_, hit)| hit).collect()
    }

    /// Replaces the terms that no package matches with the nearest known ones.
    fn suggestion(&self, query: &SearchQuery) -> Option<SuggestionView<'_>> {
        if query.words.len() + query.apis.len() > MAX_CORRECTED_TERMS {
            return None;
        }
        let mut corrected = SearchQuery::default();
        for word in &query.words {
            let is_known = query.is_tie_breaker(word)
                || self.packages.iter().any(|package| package.score(word) > 0);
            let nearest = if is_known {
                None
            } else {
                self.nearest_word(word)
            };
            corrected.add_word(nearest.unwrap_or(word));
        }
        for pattern in &query.apis {
            if self.apis().any(|api| api.matches(pattern)) {
                corrected.apis.push(pattern.clone());
            } else {
                corrected.apis.push(self.nearest_api(pattern));
            }
        }
        if corrected == *query {
            return None;
        }
        let packages = self.hits(&corrected);
        (!packages.is_empty()).then(|| SuggestionView {
            query: corrected.to_string(),
            packages,
        })
    }

    fn apis(&self) -> impl Iterator<Item = &IndexedApi> {
        self.packages.iter().flat_map(|package| &package.apis)
    }

    /// Finds the nearest package name, part of one, keyword or kind.
    fn nearest_word(&self, word: &str) -> Option<&str> {
        let headers = self.packages.iter().map(|package| &package.summary.header);
        let whole_names = headers.clone().map(|header| header.name.as_str());
        let name_parts = whole_names.clone().flat_map(|name| name.split('-'));
        let keywords = headers.flat_map(|header| &header.keywords);
        let keywords = keywords.flat_map(|keyword| keyword.split_whitespace());
        let kinds = self.apis().map(|api| api.view.kind.as_str());
        let known = whole_names.chain(name_parts).chain(keywords).chain(kinds);
        names::nearest(word, known)
    }

    /// Replaces each part of a pattern with the nearest kind, group, version or CRD name.
    fn nearest_api(&self, pattern: &str) -> String {
        let crd_names: Vec<String> = self.apis().map(IndexedApi::crd_name).collect();
        let mut known: Vec<&str> = self.apis().flat_map(IndexedApi::kind_and_group).collect();
        known.extend(self.apis().map(|api| api.view.version.as_str()));
        known.extend(crd_names.iter().map(String::as_str));
        let parts: Vec<&str> = pattern
            .splitn(3, API_SEPARATORS)
            .map(|part| names::nearest(part, known.iter().copied()).unwrap_or(part))
            .collect();
        parts.join("/")
    }
}

impl IndexedPackage {
    fn hit(&self, query: &SearchQuery) -> Option<(Rank, SearchHitView<'_>)> {
        let provides = |pattern: &String| self.apis.iter().any(|api| api.matches(pattern));
        if !query.apis.iter().all(provides) {
            return None;
        }

        let mut rank = Rank::default();
        let mut missing_words = Vec::new();
        for word in &query.words {
            let score = self.score(word);
            if query.is_tie_breaker(word) {
                rank.tie_breaker_score += score;
            } else if score == 0 {
                missing_words.push(word.clone());
            } else {
                rank.matched_words += 1;
                rank.score += score;
            }
        }
        if rank.matched_words == 0 && !missing_words.is_empty() {
            return None;
        }

        let apis = self.matching_apis(query);
        rank.head_provides_api = !query.apis.is_empty() && apis.iter().any(|api| api.at_head);
        let hit = SearchHitView {
            package: &self.summary,
            apis,
            missing_words,
        };
        Some((rank, hit))
    }

    /// Returns the APIs that the query asks for or, if it asks for none, those that a word names.
    fn matching_apis(&self, query: &SearchQuery) -> Vec<&ProvidedApiView> {
        let matches = |api: &&IndexedApi| {
            if query.apis.is_empty() {
                query.words.iter().any(|word| api.is_named(word))
            } else {
                query.apis.iter().any(|pattern| api.matches(pattern))
            }
        };
        let apis = self.apis.iter().filter(matches);
        apis.map(|api| &api.view).collect()
    }

    fn score(&self, word: &str) -> u32 {
        let score = self.text.score(word);
        if score < API_NAME_SCORE && self.apis.iter().any(|api| api.matches(word)) {
            return API_NAME_SCORE;
        }
        score
    }
}
