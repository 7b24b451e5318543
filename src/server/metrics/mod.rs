//! The metrics, in Prometheus' text format. `docs/reference/server.md` lists them.

mod calls;
mod catalogs;
mod labels;

use prometheus_client::encoding::text;
use prometheus_client::registry::Registry;

pub use self::calls::{CallMetrics, CallRecorder};
use crate::server::catalogs::Catalogs;

/// Writes out every metric.
pub fn render(calls: &CallMetrics, served: &Catalogs) -> String {
    let mut registry = Registry::with_prefix("opshelf");
    calls.register(&mut registry);
    catalogs::register(&mut registry, served);
    let mut text = String::new();
    text::encode(&mut text, &registry).expect("a string takes any write");
    text
}
