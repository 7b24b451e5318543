//! The metrics, in Prometheus' text format. `docs/operating.md` lists them.

use std::collections::HashSet;
use std::time::{Duration, UNIX_EPOCH};

use prometheus_client::encoding::{EncodeLabelSet, text};
use prometheus_client::metrics::counter::{ConstCounter, Counter};
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::metrics::info::Info;
use prometheus_client::registry::Registry;
use prost::Message;
use tonic::Code;

use super::Status;

pub struct Metrics {
    /// Only these become labels, so that a client cannot make up new series.
    rpcs: HashSet<String>,
    calls: Family<Outcome, Counter>,
    seconds: Family<Rpc, Histogram, fn() -> Histogram>,
}

#[derive(Clone, Debug, Hash, PartialEq, Eq, EncodeLabelSet)]
struct Rpc {
    rpc: String,
}

#[derive(Clone, Debug, Hash, PartialEq, Eq, EncodeLabelSet)]
struct Outcome {
    rpc: String,
    code: String,
}

impl Default for Metrics {
    fn default() -> Self {
        let descriptors = [
            crate::wire::DESCRIPTORS,
            tonic_health::pb::FILE_DESCRIPTOR_SET,
        ]
        .concat();
        let files = prost_types::FileDescriptorSet::decode(&*descriptors)
            .expect("the descriptors are built in")
            .file;
        let services = files.iter().flat_map(|file| {
            file.service
                .iter()
                .map(move |service| (file.package(), service))
        });
        let rpcs = services.flat_map(|(package, service)| {
            service
                .method
                .iter()
                .map(move |method| format!("{package}.{}/{}", service.name(), method.name()))
        });
        let seconds: fn() -> Histogram = || Histogram::new(exponential_buckets(0.0001, 4.0, 11));
        Self {
            rpcs: rpcs.collect(),
            calls: Family::default(),
            seconds: Family::new_with_constructor(seconds),
        }
    }
}

impl Metrics {
    pub fn record(&self, rpc: &str, code: Code, elapsed: Duration) {
        let rpc = Rpc {
            rpc: if self.rpcs.contains(rpc) {
                rpc
            } else {
                "other"
            }
            .to_owned(),
        };
        self.seconds
            .get_or_create(&rpc)
            .observe(elapsed.as_secs_f64());
        let code = if code == Code::Ok {
            "OK".to_owned()
        } else {
            format!("{code:?}")
        };
        self.calls
            .get_or_create(&Outcome { rpc: rpc.rpc, code })
            .inc();
    }

    /// `status` is `None` until the first catalog is loaded.
    pub fn render(&self, status: Option<&Status>) -> String {
        let mut registry = Registry::with_prefix("opshelf");
        registry.register("grpc_calls", "Finished gRPC calls", self.calls.clone());
        registry.register(
            "grpc_call_seconds",
            "Time from a request to the end of its reply",
            self.seconds.clone(),
        );
        if let Some(status) = status {
            let Status {
                snapshot,
                loaded_at,
                ..
            } = status;
            registry.register(
                "catalog",
                "The catalog in service",
                Info::new([("digest", snapshot.digest.clone())]),
            );
            let seconds = |time: Result<Duration, _>| time.unwrap_or_default().as_secs_f64();
            let gauges = [
                (
                    "catalog_packages",
                    "Packages in the catalog",
                    snapshot.packages as f64,
                ),
                (
                    "catalog_bundles",
                    "Bundles in the catalog",
                    snapshot.bundles as f64,
                ),
                (
                    "catalog_warnings",
                    "Warnings about the catalog",
                    snapshot.warnings as f64,
                ),
                (
                    "catalog_size_bytes",
                    "The size of the snapshot",
                    snapshot.bytes as f64,
                ),
                (
                    "catalog_age_seconds",
                    "Time since the catalog was loaded",
                    seconds(loaded_at.elapsed()),
                ),
                (
                    "catalog_loaded_timestamp_seconds",
                    "When it was loaded",
                    seconds(loaded_at.duration_since(UNIX_EPOCH)),
                ),
                (
                    "reload_failing",
                    "1 while the sources cannot be loaded",
                    f64::from(u8::from(status.error.is_some())),
                ),
            ];
            for (name, help, value) in gauges {
                registry.register(name, help, ConstGauge::new(value));
            }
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
        let mut out = String::new();
        text::encode(&mut out, &registry).expect("a string takes any write");
        out
    }
}
