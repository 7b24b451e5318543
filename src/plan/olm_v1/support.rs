//! Whether OLM v1 would install a bundle, as `list --olm-v1` and `status --olm-v1` tell it.

use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

use crate::model::{Bundle, Catalog, Detail};
use crate::plan::cluster::Cluster;
use crate::plan::compatibility::{Concern, Judge, Unchecked};
use crate::plan::crd::OlmVersion;
use crate::plan::error::Result;
use crate::plan::package::PackageView;
use crate::plan::words::as_texts;

/// What OLM v1 makes of one bundle.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Support {
    pub verdict: SupportVerdict,
    /// The bundle that was judged. There is none if the catalog lacks it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bundle: Option<String>,
    /// The reasons for which OLM v1 refuses it.
    pub concerns: Vec<Concern>,
    /// The checks that could not be made.
    #[serde(serialize_with = "as_texts")]
    #[schemars(with = "Vec<String>")]
    pub uncertain: Vec<Unchecked>,
}

/// Whether OLM v1 installs a bundle.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum SupportVerdict {
    /// Nothing that is known of it stands in the way.
    Supported,
    Refused,
    /// Not even its install modes are known, which are the commonest reason for a refusal.
    #[default]
    Unknown,
}

impl fmt::Display for SupportVerdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Supported => "supported",
            Self::Refused => "refused",
            Self::Unknown => "unknown",
        })
    }
}

impl Support {
    /// Judges a bundle of a catalog for no cluster in particular.
    pub fn of_named(catalog: &dyn Catalog, package: &str, bundle: &str) -> Result<Self> {
        let package = PackageView::load(catalog, package, Detail::Properties)?;
        match package.bundle(bundle) {
            Some(bundle) => Self::of(catalog, &package, bundle, &Cluster::default()),
            None => Ok(Self::default()),
        }
    }

    /// Judges a bundle, which must have been loaded with its properties.
    pub(in crate::plan) fn of(
        catalog: &dyn Catalog,
        package: &PackageView,
        bundle: &Bundle,
        cluster: &Cluster,
    ) -> Result<Self> {
        let judgement = Judge::new(cluster, OlmVersion::V1).candidate(catalog, package, bundle)?;
        let uncertain = judgement.unchecked();
        let mut concerns = judgement.concerns;
        concerns.retain(|concern| concern.kind.is_blocking());
        let verdict = if !concerns.is_empty() {
            SupportVerdict::Refused
        } else if uncertain.iter().any(Unchecked::is_about_install_modes) {
            SupportVerdict::Unknown
        } else {
            SupportVerdict::Supported
        };
        Ok(Self {
            verdict,
            bundle: Some(bundle.name.clone()),
            concerns,
            uncertain,
        })
    }
}
