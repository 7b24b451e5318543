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
    limit: OpenShiftLimit,
    next: OpenShiftRelease,
}

/// A bundle's `olm.maxOpenShiftVersion`. One that is invalid or repeated allows no upgrade at all.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum OpenShiftLimit {
    Valid {
        text: String,
        release: OpenShiftRelease,
    },
    Invalid(String),
    Repeated,
}

impl OpenShiftLimit {
    pub fn of(bundle: &Bundle) -> Option<Self> {
        let limits: Vec<&str> = bundle
            .properties
            .iter()
            .filter(|property| property.kind == MAX_OPENSHIFT_VERSION)
            .map(|property| property.value.trim_matches('"'))
            .collect();
        let text = match limits[..] {
            [] => return None,
            [text] => text.to_owned(),
            _ => return Some(Self::Repeated),
        };
        let is_minor_release = |limit: &Version| limit.patch == 0 && limit.pre.is_empty();
        Some(match parse_tolerant(&text).filter(is_minor_release) {
            Some(limit) => Self::Valid {
                text,
                release: OpenShiftRelease::of(&limit),
            },
            None => Self::Invalid(text),
        })
    }

    /// Returns the last release that it allows.
    pub fn release(&self) -> Option<OpenShiftRelease> {
        match self {
            Self::Valid { release, .. } => Some(*release),
            Self::Invalid(_) | Self::Repeated => None,
        }
    }
}

pub fn upgrade_block(bundle: &Bundle, cluster: OpenShiftRelease) -> Option<UpgradeBlock> {
    let next = cluster.next();
    let limit = OpenShiftLimit::of(bundle).filter(|limit| limit.release() < Some(next))?;
    Some(UpgradeBlock { limit, next })
}

impl fmt::Display for OpenShiftLimit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "its `{MAX_OPENSHIFT_VERSION}` ")?;
        match self {
            Self::Valid { text, .. } => write!(f, "is {}", Quoted(text)),
            Self::Invalid(text) => write!(f, "{} is not a major.minor version", Quoted(text)),
            Self::Repeated => f.write_str("is given more than once"),
        }
    }
}

impl fmt::Display for UpgradeBlock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { limit, next } = self;
        write!(f, "{limit}, so it blocks the cluster's upgrade to {next}")
    }
}
