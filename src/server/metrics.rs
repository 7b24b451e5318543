//! The metrics, in Prometheus' text format. `docs/reference/server.md` lists them.

use std::collections::HashSet;
use std::time::{Duration, UNIX_EPOCH};

use prometheus_client::encoding::{EncodeLabelSet, text};
use prometheus_client::metrics::counter::{ConstCounter, Counter};
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::{ConstGauge, Gauge};
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::metrics::info::Info;
use prometheus_client::registry::Registry;
use prost::Message;
use prost_types::FileDescriptorSet;
use tonic::Code;

use crate::load::follow::CatalogStatus;

/// Counts and times the gRPC calls. The catalog's metrics are read off its status at each scrape.
pub struct Metrics {
    /// Only these become labels, so that a client cannot make up new series.
    known_rpcs: HashSet<String>,
    calls: Family<CallLabels, Counter>,
    durations: Family<DurationLabels, Histogram, fn() -> Histogram>,
}

#[derive(Clone, Debug, Hash, PartialEq, Eq, EncodeLabelSet)]
struct CallLabels {
    rpc: String,
    code: String,
}

#[derive(Clone, Debug, Hash, PartialEq, Eq, EncodeLabelSet)]
struct DurationLabels {
    rpc: String,
}

#[derive(Clone, Debug, Hash, PartialEq, Eq, EncodeLabelSet)]
struct ImageLabels {
    source: String,
    digest: String,
}

impl Default for Metrics {
    fn default() -> Self {
        Self {
            known_rpcs: known_rpcs(),
            calls: Family::default(),
            durations: Family::new_with_constructor(duration_histogram),
        }
    }
}

impl Metrics {
    /// Records a finished call. `rpc` has the form `api.Registry/GetPackage`.
    pub fn record_call(&self, rpc: &str, code: Code, duration: Duration) {
        let rpc = self.known_rpcs.get(rpc).map_or("other", String::as_str);
        let labels = DurationLabels {
            rpc: rpc.to_owned(),
        };
        self.durations
            .get_or_create(&labels)
            .observe(duration.as_secs_f64());

        let code = if code == Code::Ok {
            "OK".to_owned()
        } else {
            format!("{code:?}")
        };
        let labels = CallLabels {
            rpc: labels.rpc,
            code,
        };
        self.calls.get_or_create(&labels).inc();
    }

    /// Writes out every metric. `status` is `None` until the first catalog is loaded.
    pub fn render(&self, status: Option<&CatalogStatus>) -> String {
        let mut registry = Registry::with_prefix("opshelf");
        registry.register("grpc_calls", "Finished gRPC calls", self.calls.clone());
        registry.register(
            "grpc_call_seconds",
            "Time from a request to the end of its reply",
            self.durations.clone(),
        );
        if let Some(status) = status {
            register_catalog(&mut registry, status);
            register_images(&mut registry, status);
            register_reloads(&mut registry, status);
        }
        let mut text = String::new();
        text::encode(&mut text, &registry).expect("a string takes any write");
        text
    }
}

fn register_catalog(registry: &mut Registry, status: &CatalogStatus) {
    let snapshot = &status.snapshot;
    let digest = Info::new([("digest", snapshot.digest.clone())]);
    registry.register("catalog", "The catalog in service", digest);

    let age = status.loaded_at.elapsed().unwrap_or_default();
    let timestamp = status.loaded_at.duration_since(UNIX_EPOCH);
    let mut gauge = |name, help, value: f64| registry.register(name, help, ConstGauge::new(value));
    gauge(
        "catalog_packages",
        "Packages in the catalog",
        snapshot.packages as f64,
    );
    gauge(
        "catalog_bundles",
        "Bundles in the catalog",
        snapshot.bundles as f64,
    );
    gauge(
        "catalog_warnings",
        "Warnings about the catalog",
        snapshot.warnings as f64,
    );
    gauge(
        "catalog_size_bytes",
        "The size of the snapshot",
        snapshot.bytes as f64,
    );
    gauge(
        "catalog_age_seconds",
        "Time since the catalog was loaded",
        age.as_secs_f64(),
    );
    gauge(
        "catalog_loaded_timestamp_seconds",
        "When it was loaded",
        timestamp.unwrap_or_default().as_secs_f64(),
    );
}

fn register_images(registry: &mut Registry, status: &CatalogStatus) {
    let verified = Family::<ImageLabels, Gauge>::default();
    for image in status.catalog.images() {
        let labels = ImageLabels {
            source: image.source,
            digest: image.digest,
        };
        verified
            .get_or_create(&labels)
            .set(image.is_verified.into());
    }
    registry.register(
        "image_verified",
        "For each image in service, 1 if its signature was checked",
        verified,
    );
}

fn register_reloads(registry: &mut Registry, status: &CatalogStatus) {
    registry.register(
        "catalog_fallback",
        "1 while the cache stands in for sources that could not be reached at the start",
        ConstGauge::new(f64::from(status.catalog.is_fallback())),
    );
    registry.register(
        "reload_failing",
        "1 while the sources cannot be loaded",
        ConstGauge::new(f64::from(status.error().is_some())),
    );
    registry.register(
        "reloads",
        "Swaps to a new catalog",
        ConstCounter::new(status.reloads),
    );
    registry.register(
        "reload_failures",
        "Reloads that left the last good catalog",
        ConstCounter::new(status.failures),
    );
}

/// Lists the RPCs of opshelf's own services and of the health service.
fn known_rpcs() -> HashSet<String> {
    let descriptor_sets = [
        crate::wire::DESCRIPTORS,
        tonic_health::pb::FILE_DESCRIPTOR_SET,
    ];
    let mut rpcs = HashSet::new();
    for encoded in descriptor_sets {
        let descriptors = FileDescriptorSet::decode(encoded).expect("the descriptors are built in");
        for file in &descriptors.file {
            for service in &file.service {
                let prefix = format!("{}.{}", file.package(), service.name());
                for method in &service.method {
                    rpcs.insert(format!("{prefix}/{}", method.name()));
                }
            }
        }
    }
    rpcs
}

/// The buckets run from 0.1 ms to about 100 s, each four times the last.
fn duration_histogram() -> Histogram {
    Histogram::new(exponential_buckets(0.0001, 4.0, 11))
}
