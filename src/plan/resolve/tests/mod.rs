mod brute_force;
mod constraints;
mod explanations;
mod scenarios;

use serde_json::json;

use super::*;
use crate::plan::testing::{Sketch, package_of, version_of};

const LINE: &str = "a1, a2<a1, a3<a2";

/// In namespace `ns`, with catalog `main`. An installed CSV has its catalog properties, and belongs to the
/// subscriptions of its package unless it is written `loose:a1`.
fn request(catalog: &Sketch, installed: &str, subscriptions: &str) -> ResolveRequest {
    let csv = |word: &str| {
        let name = word.trim_start_matches("loose:");
        let properties = catalog.properties.get(name).map(|all| {
            let all: Vec<_> = all
                .iter()
                .map(|(kind, value)| json!({"type": kind, "value": value}))
                .collect();
            json!({"properties": all}).to_string()
        });
        Csv {
            name: name.into(),
            version: version_of(name),
            properties,
            ..Csv::default()
        }
    };
    let subscription = |word: &str| {
        let parsed: Subscription = word.parse().unwrap();
        let own = installed
            .split_whitespace()
            .find(|name| package_of(name) == parsed.package);
        Subscription {
            installed_csv: own.unwrap_or_default().into(),
            source: "main".into(),
            ..parsed
        }
    };
    ResolveRequest {
        namespace: "ns".into(),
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
fn assert_fails(round: &Resolution, reason: &str, olm_words: &[&str]) {
    let failure = round.failure.as_ref().unwrap_or_else(|| panic!("{round}"));
    assert!(
        !round.satisfiable && round.install.is_empty() && failure.reason == reason,
        "{round}"
    );
    assert!(
        !failure.causes.is_empty() && !failure.hints.is_empty(),
        "{round}"
    );
    olm_words.iter().for_each(|words| {
        assert!(
            failure.olm_message.contains(words),
            "{}",
            failure.olm_message
        )
    });
}

#[track_caller]
fn assert_unsatisfiable(round: &Resolution, olm_words: &[&str]) {
    assert_fails(round, "ConstraintsNotSatisfiable", olm_words);
}

#[track_caller]
fn assert_aborts(round: &Resolution, olm_words: &str) {
    assert_fails(round, "ErrorPreventedResolution", &[olm_words]);
}
