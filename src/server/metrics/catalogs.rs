//! The metrics of the catalogs, which are read off their status at each scrape.

use std::sync::atomic::AtomicU64;
use std::time::UNIX_EPOCH;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::{ConstGauge, Gauge};
use prometheus_client::metrics::info::Info;
use prometheus_client::registry::Registry;

use super::labels::{Labels, labels};
use crate::load::follow::CatalogStatus;
use crate::server::catalogs::{Catalogs, Entry};

/// A metric's name, its help, and how to get its value.
type Definition<Of, Value> = (&'static str, &'static str, fn(&Of) -> Value);

/// Every listed catalog has these.
const ENTRY_GAUGES: [Definition<Entry, f64>; 2] = [
    (
        "catalog_ready",
        "1 while the catalog answers calls",
        |entry| entry.is_ready().into(),
    ),
    (
        "reload_failing",
        "1 while the sources cannot be loaded",
        |entry| entry.error().is_some().into(),
    ),
];

/// A catalog has these once it has been loaded.
const STATUS_GAUGES: [Definition<CatalogStatus, f64>; 7] = [
    ("catalog_packages", "Packages in the catalog", |status| {
        status.snapshot.packages as f64
    }),
    ("catalog_bundles", "Bundles in the catalog", |status| {
        status.snapshot.bundles as f64
    }),
    ("catalog_warnings", "Warnings about the catalog", |status| {
        status.snapshot.warnings as f64
    }),
    ("catalog_size_bytes", "The size of the snapshot", |status| {
        status.snapshot.bytes as f64
    }),
    (
        "catalog_age_seconds",
        "Time since the catalog was loaded",
        |status| status.loaded_at.elapsed().unwrap_or_default().as_secs_f64(),
    ),
    (
        "catalog_loaded_timestamp_seconds",
        "When it was loaded",
        |status| {
            let timestamp = status.loaded_at.duration_since(UNIX_EPOCH);
            timestamp.unwrap_or_default().as_secs_f64()
        },
    ),
    (
        "catalog_fallback",
        "1 while the cache is served because a source was unreachable at startup",
        |status| status.catalog.is_fallback().into(),
    ),
];

const STATUS_COUNTERS: [Definition<CatalogStatus, u64>; 2] = [
    ("reloads", "Successful reloads", |status| status.reloads),
    (
        "reload_failures",
        "Reloads that failed and changed nothing",
        |status| status.failures,
    ),
];

/// Each value comes with its `catalog` label, if it has one.
type Labelled<'a, T> = (Option<&'a str>, T);

pub fn register(registry: &mut Registry, catalogs: &Catalogs) {
    let has_many = catalogs.sole_name().is_none();
    let table = catalogs.table();
    let mut entries = Vec::new();
    let mut statuses = Vec::new();
    for (name, entry) in &table.entries {
        let label = has_many.then_some(name.as_str());
        statuses.extend(entry.status().map(|status| (label, status)));
        entries.push((label, entry.clone()));
    }

    register_gauges(registry, &ENTRY_GAUGES, &entries);
    register_gauges(registry, &STATUS_GAUGES, &statuses);
    register_counters(registry, &statuses);
    register_digests(registry, &statuses);
    register_images(registry, &statuses);
    if has_many {
        registry.register(
            "catalog_list_failing",
            "1 while the file that lists the catalogs cannot be used",
            ConstGauge::new(f64::from(table.list_error.is_some())),
        );
    }
}

fn register_gauges<T>(
    registry: &mut Registry,
    definitions: &[Definition<T, f64>],
    catalogs: &[Labelled<'_, T>],
) {
    for &(name, help, value) in definitions {
        let family = Family::<Labels, Gauge<f64, AtomicU64>>::default();
        for (label, catalog) in catalogs {
            family
                .get_or_create(&labels(*label, &[]))
                .set(value(catalog));
        }
        registry.register(name, help, family);
    }
}

fn register_counters(registry: &mut Registry, statuses: &[Labelled<'_, CatalogStatus>]) {
    for (name, help, value) in STATUS_COUNTERS {
        let family = Family::<Labels, Counter>::default();
        for (label, status) in statuses {
            family
                .get_or_create(&labels(*label, &[]))
                .inc_by(value(status));
        }
        registry.register(name, help, family);
    }
}

fn register_digests(registry: &mut Registry, statuses: &[Labelled<'_, CatalogStatus>]) {
    let digests = Family::<Labels, Info<Labels>>::new_with_constructor(|| Info::new(Vec::new()));
    for (label, status) in statuses {
        let labels = labels(*label, &[("digest", &status.snapshot.digest)]);
        drop(digests.get_or_create(&labels));
    }
    registry.register("catalog", "The catalog in service", digests);
}

fn register_images(registry: &mut Registry, statuses: &[Labelled<'_, CatalogStatus>]) {
    let verified = Family::<Labels, Gauge>::default();
    for (label, status) in statuses {
        for image in status.catalog.images() {
            let labels = labels(
                *label,
                &[("source", &image.source), ("digest", &image.digest)],
            );
            verified
                .get_or_create(&labels)
                .set(image.is_verified.into());
        }
    }
    registry.register(
        "image_verified",
        "For each image in service, 1 if its signature was checked",
        verified,
    );
}
