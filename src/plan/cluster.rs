//! What is known of the cluster, and the limits of a bundle that OLM heeds only after it has chosen.

use serde_json::Value;

use super::crd::Crd;
use super::{Catalog, Error, Result, tolerant};
use crate::model::names::Quoted;
use crate::model::property_type::MAX_OPENSHIFT_VERSION;
use crate::model::version::{self, Version};

#[derive(Clone, Debug, Default)]
pub struct Cluster {
    pub kube_version: Option<Version>,
    pub openshift_version: Option<Version>,
    pub crds: Vec<Crd>,
}

impl Cluster {
    /// An empty version is one that is not known.
    pub fn new(kube_version: &str, openshift_version: &str, crds: Vec<Crd>) -> Result<Self> {
        let parse = |text: &str, product: &str, example: &str| {
            // As OLM does, so that a vendor's suffix does not make it a pre-release.
            match tolerant(text.split(['-', '+']).next().unwrap_or_default()) {
                None if !text.is_empty() => Err(Error::Invalid(format!(
                    "{} is not a version of {product}, such as {example}",
                    Quoted(text)
                ))),
                version => Ok(version),
            }
        };
        Ok(Self {
            kube_version: parse(kube_version, "Kubernetes", "1.31.2")?,
            openshift_version: parse(openshift_version, "OpenShift", "4.18")?,
            crds,
        })
    }

    /// What the bundle's `minKubeVersion` and `olm.maxOpenShiftVersion` mean for this cluster.
    pub(super) fn notes(
        &self,
        catalog: &dyn Catalog,
        package: &str,
        bundle: &str,
    ) -> Result<Vec<String>> {
        let mut notes = Vec::new();
        if let Some(kube) = &self.kube_version {
            let csv: Value =
                serde_json::from_str(&catalog.csv(package, bundle)?.unwrap_or_default())
                    .unwrap_or_default();
            notes.extend(match csv["spec"]["minKubeVersion"].as_str() {
                None if csv.is_null() => {
                    Some("the catalog does not have its CSV, so `minKubeVersion` is unknown".into())
                }
                least => kube_note(least.unwrap_or_default(), kube),
            });
        }
        if let Some(openshift) = &self.openshift_version {
            let values = catalog.values(package, bundle, MAX_OPENSHIFT_VERSION)?;
            let limits: Vec<&str> = values
                .lines()
                .map(|value| value.trim_matches('"'))
                .collect();
            notes.extend(openshift_note(&limits, openshift));
        }
        Ok(notes)
    }
}

fn kube_note(least: &str, kube: &Version) -> Option<String> {
    let fault = match version::parse(least.strip_prefix('v').unwrap_or(least)) {
        _ if least.is_empty() => return None,
        Ok(least) if least.cmp_precedence(kube).is_le() => return None,
        Ok(_) => format!("is above the cluster's {kube}"),
        Err(_) => "is not a full x.y.z version".to_owned(),
    };
    Some(format!(
        "its `minKubeVersion` {} {fault}, so its CSV stays Pending (RequirementsNotMet)",
        Quoted(least)
    ))
}

fn openshift_note(limits: &[&str], openshift: &Version) -> Option<String> {
    // 4.23 and 5.0 are one release.
    let release = |version: &Version| match (version.major, version.minor) {
        (4, 23) => (5, 0),
        other => other,
    };
    let next = (release(openshift).0, release(openshift).1.saturating_add(1));
    let fault = match limits {
        [] => return None,
        [text] => match tolerant(text).filter(|limit| limit.patch == 0 && limit.pre.is_empty()) {
            Some(limit) if release(&limit) >= next => return None,
            Some(_) => format!("is {}", Quoted(text)),
            None => format!("{} is not a major.minor version", Quoted(text)),
        },
        _ => "is given more than once".to_owned(),
    };
    Some(format!(
        "its `{MAX_OPENSHIFT_VERSION}` {fault}, so it blocks the cluster's upgrade to {}.{}",
        next.0, next.1
    ))
}
