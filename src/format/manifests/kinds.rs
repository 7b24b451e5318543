//! The `kind` of each Kubernetes object that opshelf looks into.

pub use crate::format::embedded::CSV_KIND;

pub const CRD_KIND: &str = "CustomResourceDefinition";
pub const CONFIG_MAP_KIND: &str = "ConfigMap";
