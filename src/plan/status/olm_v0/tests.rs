//! What an object's absence means, which only a state from an API server can show. The tests of the
//! command, in `tests/it/status`, have the rest.

use super::report::report;
use crate::plan::budget::Budget;
use crate::plan::reported::{Kind, Listing};
use crate::plan::resolve::{ClusterServiceVersion, ClusterState, Namespaced, Subscription};
use crate::plan::status::code::Code;
use crate::plan::status::request::StatusRequest;

fn in_shop<T>(object: T) -> Vec<Namespaced<T>> {
    let namespace = Some("shop".to_owned());
    vec![Namespaced { namespace, object }]
}

fn subscribed(subscription: Subscription) -> ClusterState {
    ClusterState {
        subscriptions: in_shop(subscription.with_source("main")),
        ..ClusterState::default()
    }
}

/// Returns the code of the first row's gravest reason, once `kind` is listed and once it is refused.
fn listed_and_refused(kind: Kind, mut state: ClusterState) -> [Code; 2] {
    [true, false].map(|is_complete| {
        state.listings = vec![Listing {
            kind,
            namespace: None,
            is_complete,
        }];
        let report = report(&state, &[], &StatusRequest::default(), &Budget::default());
        report.unwrap().operators[0].reasons()[0].code
    })
}

#[test]
fn a_csv_is_no_orphan_if_subscriptions_cannot_be_listed() {
    let state = ClusterState {
        csvs: in_shop(ClusterServiceVersion {
            name: "kiln.v1".to_owned(),
            phase: Some("Succeeded".to_owned()),
            ..ClusterServiceVersion::default()
        }),
        ..ClusterState::default()
    };
    let codes = listed_and_refused(Kind::Subscription, state);
    assert_eq!(codes, [Code::NoSubscription, Code::NotChecked]);
}

#[test]
fn a_group_or_a_catalog_is_missing_only_if_its_kind_was_listed() {
    let state = subscribed(Subscription {
        was_never_resolved: true,
        ..Subscription::new("kiln", None, None)
    });
    let codes = listed_and_refused(Kind::OperatorGroup, state);
    assert_eq!(codes, [Code::NoOperatorGroup, Code::InProgress]);

    let state = subscribed(Subscription::new("kiln", None, None));
    let codes = listed_and_refused(Kind::CatalogSource, state);
    assert_eq!(codes, [Code::CatalogNotFound, Code::InProgress]);
}

#[test]
fn an_installed_csv_is_missing_only_if_csvs_were_listed() {
    let state = subscribed(Subscription {
        installed_csv: Some("kiln.v1".to_owned()),
        ..Subscription::new("kiln", None, None)
    });
    let codes = listed_and_refused(Kind::ClusterServiceVersion, state);
    assert_eq!(codes, [Code::CsvMissing, Code::NotChecked]);
}

#[test]
fn a_dependency_is_blocked_if_the_plan_that_created_it_is_gone() {
    let mut subscription = Subscription::new("kiln", None, None);
    subscription.status.generated_by = Some("install-1".to_owned());
    let codes = listed_and_refused(Kind::InstallPlan, subscribed(subscription));
    assert_eq!(codes, [Code::InstallPlanMissing, Code::InProgress]);
}
