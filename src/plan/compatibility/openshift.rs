//! `olm.maxOpenShiftVersion`, by which an installed bundle holds back the cluster's own upgrade.

use std::fmt;

use crate::model::Bundle;
use crate::model::names::Quoted;
use crate::model::property_type::MAX_OPENSHIFT_VERSION;
use crate::model::version::{Version, parse_tolerant};
use crate::plan::cluster::OpenShiftRelease;

/// A limit that keeps the cluster from its next minor release.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct UpgradeBlock {
    limit: Limit,
    next: OpenShiftRelease,
}

/// The forms of `olm.maxOpenShiftVersion` that block an upgrade.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Limit {
    Reached(String),
    Invalid(String),
    Repeated,
}

pub fn upgrade_block(bundle: &Bundle, cluster: OpenShiftRelease) -> Option<UpgradeBlock> {
    let next = cluster.next();
    let limits: Vec<&str> = bundle
        .properties
        .iter()
        .filter(|property| property.kind == MAX_OPENSHIFT_VERSION)
        .map(|property| property.value.trim_matches('"'))
        .collect();
    let limit = match limits[..] {
        [] => return None,
        [text] => {
            let is_minor_release = |limit: &Version| limit.patch == 0 && limit.pre.is_empty();
            match parse_tolerant(text).filter(is_minor_release) {
                Some(limit) if OpenShiftRelease::of(&limit) >= next => return None,
                Some(_) => Limit::Reached(text.to_owned()),
                None => Limit::Invalid(text.to_owned()),
            }
        }
        _ => Limit::Repeated,
    };
    Some(UpgradeBlock { limit, next })
}

impl fmt::Display for UpgradeBlock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "its `{MAX_OPENSHIFT_VERSION}` ")?;
        match &self.limit {
            Limit::Reached(text) => write!(f, "is {}", Quoted(text))?,
            Limit::Invalid(text) => write!(f, "{} is not a major.minor version", Quoted(text))?,
            Limit::Repeated => f.write_str("is given more than once")?,
        }
        write!(f, ", so it blocks the cluster's upgrade to {}", self.next)
    }
}
