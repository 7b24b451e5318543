//! Plans on small catalogs. The first is that of 4.16, and all operators are in namespace `ns`.

mod brute_force;
mod rules;

use serde_json::json;

use super::{Release, ReleasePlan, ReleasePlanRequest, plan_releases};
use crate::model::Detail;
use crate::plan::resolve::bundle_to_csv;
use crate::plan::testing::{Sketch, csv, package_of};
use crate::plan::{
    Budget, ClusterState, Namespaced, OpenShiftRelease, PackageView, Source, Subscription,
};

const FIRST_MINOR: usize = 16;

fn in_namespace<T>(object: T) -> Namespaced<T> {
    let namespace = Some("ns".to_owned());
    Namespaced { namespace, object }
}

/// Makes a cluster that runs bundles such as `a1` or `beta:b2`, as this catalog has them.
fn cluster(catalog: &Sketch, installed: &[&str]) -> ClusterState {
    let mut state = ClusterState::default();
    for text in installed {
        let (channel, name) = text.split_once(':').unwrap_or(("stable", text));
        let package = PackageView::load(catalog, package_of(name), Detail::Properties).unwrap();
        let csv = bundle_to_csv(package.bundle(name).unwrap());
        state.csvs.push(in_namespace(csv));
        state.subscriptions.push(in_namespace(Subscription {
            installed_csv: Some(name.to_owned()),
            is_manual: true,
            ..Subscription::new(&package.name, Some(channel), None).with_source("main")
        }));
    }
    state
}

fn plan<'a>(state: &ClusterState, catalogs: &'a [Sketch]) -> ReleasePlan {
    let release = |(index, catalog): (usize, &'a Sketch)| Release {
        version: OpenShiftRelease::parse(&format!("4.{}", FIRST_MINOR + index)).unwrap(),
        sources: vec![Source::only(catalog)],
    };
    let releases: Vec<Release<'_>> = catalogs.iter().enumerate().map(release).collect();
    let request = ReleasePlanRequest::default();
    plan_releases(state, &releases, &request, &Budget::default()).unwrap()
}

/// Gives a bundle the `olm.maxOpenShiftVersion` 4.`minor`.
fn limited(catalog: Sketch, bundle: &str, minor: usize) -> Sketch {
    let limit = json!(format!("4.{minor}"));
    catalog.with(bundle, "olm.maxOpenShiftVersion", limit)
}

/// Gives a bundle the `minKubeVersion` that comes with OpenShift 4.`minor`.
fn needing(catalog: Sketch, bundle: &str, minor: usize) -> Sketch {
    let minimum = format!("1.{}.0", minor + 13);
    catalog.holding(bundle, &[csv(json!({"minKubeVersion": minimum}))])
}
