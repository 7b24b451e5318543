//! The limits that a bundle declares on where it runs, whatever the cluster.

use schemars::JsonSchema;
use serde::Serialize;

use super::contents::Contents;
use super::openshift::OpenShiftLimit;
use crate::model::names::non_empty;
use crate::model::{Bundle, Catalog};
use crate::plan::error::Result;

/// What a bundle says of the clusters and namespaces that it can run in.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DeclaredLimits {
    /// Whether the catalog has its CSV. Without that, `minKubeVersion` is not known.
    pub has_csv: bool,
    /// The install modes that it supports, or null if the catalog does not give them.
    pub install_modes: Option<Vec<String>>,
    pub min_kube_version: Option<String>,
    /// The value of `olm.maxOpenShiftVersion`, if it is valid.
    pub max_openshift_version: Option<String>,
    /// Why `olm.maxOpenShiftVersion` is not valid. It then blocks every upgrade of OpenShift.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_openshift_version_problem: Option<String>,
}

impl DeclaredLimits {
    /// Reads the limits of a bundle, which must have been loaded with its properties.
    pub fn load(catalog: &dyn Catalog, bundle: &Bundle) -> Result<Self> {
        let contents = Contents::load(catalog, bundle)?;
        let (max_openshift_version, max_openshift_version_problem) =
            match OpenShiftLimit::of(bundle) {
                None => (None, None),
                Some(OpenShiftLimit::Valid { text, .. }) => (Some(text), None),
                Some(invalid) => (None, Some(invalid.to_string())),
            };
        Ok(Self {
            has_csv: contents.csv.is_some(),
            install_modes: contents
                .install_modes()
                .map(|modes| modes.supported().map(str::to_owned).collect()),
            min_kube_version: contents.csv.and_then(|csv| non_empty(csv.min_kube_version)),
            max_openshift_version,
            max_openshift_version_problem,
        })
    }
}
