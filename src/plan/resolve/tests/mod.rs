//! Tests of the resolver, on catalogs that are written in a few words.

mod brute_force;
mod chance;
mod constraints;
mod controller;
mod explanations;
mod growth;
mod hints;
mod requests;
mod scenarios;

use serde_json::json;

use super::outcome::resolution::FailureReason;
use super::run::resolve;
use super::{
    CatalogSource, ClusterServiceVersion, Resolution, ResolveRequest, Source, Subscription,
};
use crate::plan::Budget;
use crate::plan::testing::{Sketch, package_of, version_of};

const LINE: &str = "a1, a2<a1, a3<a2";

/// Makes a request in namespace `ns`, with catalog `main`. An installed CSV has its catalog
/// properties, and belongs to the subscriptions of its package unless it is written
/// `unsubscribed:a1`.
fn request(catalog: &Sketch, installed: &str, subscriptions: &str) -> ResolveRequest {
    let csv = |word: &str| {
        let name = word.trim_start_matches("unsubscribed:");
        let properties = catalog.properties.get(name).map(|all| {
            let all: Vec<_> = all
                .iter()
                .map(|(kind, value)| json!({"type": kind, "value": value}))
                .collect();
            json!({"properties": all}).to_string()
        });
        ClusterServiceVersion {
            name: name.into(),
            version: Some(version_of(name)),
            properties,
            ..ClusterServiceVersion::default()
        }
    };
    let subscription = |word: &str| {
        let parsed: Subscription = word.parse().unwrap();
        let own = installed
            .split_whitespace()
            .find(|name| package_of(name) == parsed.package);
        Subscription {
            installed_csv: own.map(str::to_owned),
            ..parsed.with_source("main")
        }
    };
    ResolveRequest {
        namespace: Some("ns".into()),
        csvs: installed.split_whitespace().map(csv).collect(),
        subscriptions: subscriptions.split_whitespace().map(subscription).collect(),
        ..ResolveRequest::default()
    }
}

fn answer(catalog: &Sketch, request: &ResolveRequest) -> Resolution {
    resolve(&[Source::only(catalog)], request, &Budget::default()).unwrap()
}

fn ask(catalog: &str, installed: &str, subscriptions: &str) -> Resolution {
    let catalog = Sketch::new(catalog);
    answer(&catalog, &request(&catalog, installed, subscriptions))
}

fn sentences(values: &[impl ToString]) -> Vec<String> {
    values.iter().map(ToString::to_string).collect()
}

/// Returns the names of the bundles that a round installs, with spaces between them.
#[track_caller]
fn bundles(round: &Resolution) -> String {
    assert!(round.satisfiable, "{round}");
    round
        .install
        .iter()
        .map(|install| install.bundle.as_str())
        .collect::<Vec<_>>()
        .join(" ")
}

#[track_caller]
fn assert_fails(round: &Resolution, reason: FailureReason, olm_words: &[&str]) {
    let failure = round.failure.as_ref().unwrap_or_else(|| panic!("{round}"));
    assert!(
        !round.satisfiable && round.install.is_empty() && failure.reason == reason,
        "{round}"
    );
    assert!(
        !failure.causes.is_empty() && !failure.hints.is_empty(),
        "{round}"
    );
    for words in olm_words {
        let message = &failure.olm_message;
        assert!(message.contains(words), "{message}");
    }
}

#[track_caller]
fn assert_unsatisfiable(round: &Resolution, olm_words: &[&str]) {
    assert_fails(round, FailureReason::ConstraintsNotSatisfiable, olm_words);
}

#[track_caller]
fn assert_aborts(round: &Resolution, olm_words: &str) {
    assert_fails(round, FailureReason::ErrorPreventedResolution, &[olm_words]);
}
