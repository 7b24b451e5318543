//! Counts and times the gRPC calls.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;
use prost::Message;
use prost_types::FileDescriptorSet;
use tonic::Code;

use super::labels::{Labels, labels};

const OTHER_RPC: &str = "other";

pub struct CallMetrics {
    /// Only these become labels, so that a client cannot make up new series.
    known_rpcs: HashSet<String>,
    calls: Family<Labels, Counter>,
    durations: Family<Labels, Histogram, fn() -> Histogram>,
}

/// Records the calls of one catalog. The series that have its name go when this is dropped.
pub struct CallRecorder {
    metrics: Arc<CallMetrics>,
    catalog: Option<String>,
}

impl Default for CallMetrics {
    fn default() -> Self {
        Self {
            known_rpcs: known_rpcs(),
            calls: Family::default(),
            durations: Family::new_with_constructor(duration_histogram),
        }
    }
}

impl CallMetrics {
    pub(super) fn register(&self, registry: &mut Registry) {
        registry.register("grpc_calls", "Finished gRPC calls", self.calls.clone());
        registry.register(
            "grpc_call_seconds",
            "Time from a request to the end of its reply",
            self.durations.clone(),
        );
    }
}

impl CallRecorder {
    pub fn new(metrics: Arc<CallMetrics>, catalog: Option<&str>) -> Arc<Self> {
        let catalog = catalog.map(str::to_owned);
        Arc::new(Self { metrics, catalog })
    }

    /// Records a finished call. `rpc` has the form `api.Registry/GetPackage`.
    pub fn record(&self, rpc: &str, code: Code, duration: Duration) {
        let metrics = &self.metrics;
        let is_known = metrics.known_rpcs.contains(rpc);
        let labels = self.labels_of(if is_known { rpc } else { OTHER_RPC });
        let seconds = duration.as_secs_f64();
        metrics.durations.get_or_create(&labels).observe(seconds);
        metrics.calls.get_or_create(&with_code(labels, code)).inc();
    }

    fn labels_of(&self, rpc: &str) -> Labels {
        labels(self.catalog.as_deref(), &[("rpc", rpc)])
    }
}

impl Drop for CallRecorder {
    fn drop(&mut self) {
        if self.catalog.is_none() {
            return;
        }
        let metrics = &self.metrics;
        let known = metrics.known_rpcs.iter().map(String::as_str);
        for labels in known.chain([OTHER_RPC]).map(|rpc| self.labels_of(rpc)) {
            metrics.durations.remove(&labels);
            for code in Code::Ok as i32..=Code::Unauthenticated as i32 {
                metrics
                    .calls
                    .remove(&with_code(labels.clone(), code.into()));
            }
        }
    }
}

fn with_code(mut labels: Labels, code: Code) -> Labels {
    let code = if code == Code::Ok {
        "OK".to_owned()
    } else {
        format!("{code:?}")
    };
    labels.push(("code", code));
    labels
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
