//! One upgrade of a path.

use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

use crate::model::Bundle;
use crate::model::version::{Version, parse_tolerant};
use crate::plan::compatibility::ConcernKind;
use crate::plan::crd::Safety;
use crate::plan::successors::Via;
use crate::plan::words::as_texts;

/// A bundle by name and version. The catalog need not have it.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct BundleRef {
    pub bundle: String,
    /// The version as written. It is empty if it is not known.
    pub version: String,
}

/// One upgrade.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Step {
    pub bundle: String,
    pub version: String,
    pub channel: String,
    pub via: StepVia,
    pub crds: Safety,
    /// The concerns about this bundle.
    #[serde(serialize_with = "as_texts")]
    #[schemars(with = "Vec<String>")]
    pub notes: Vec<ConcernKind>,
}

/// What lets OLM take a step. OLM v1 needs no edge to go to another bundle of the same version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum StepVia {
    Replaces,
    Skips,
    SkipRange,
    SameVersion,
}

impl BundleRef {
    pub(super) fn of(bundle: &Bundle) -> Self {
        Self {
            bundle: bundle.name.clone(),
            version: bundle.version.to_string(),
        }
    }

    pub fn parsed_version(&self) -> Option<Version> {
        parse_tolerant(&self.version)
    }
}

impl Step {
    pub(super) fn new(bundle: &Bundle, channel: &str, via: StepVia) -> Self {
        Self {
            bundle: bundle.name.clone(),
            version: bundle.version.to_string(),
            channel: channel.to_owned(),
            via,
            crds: Safety::default(),
            notes: Vec::new(),
        }
    }

    /// Returns the bundle that this step installs.
    pub fn target(&self) -> BundleRef {
        BundleRef {
            bundle: self.bundle.clone(),
            version: self.version.clone(),
        }
    }
}

impl StepVia {
    /// Returns the edge that the step follows, if it follows one.
    pub fn edge(self) -> Option<Via> {
        match self {
            Self::Replaces => Some(Via::Replaces),
            Self::Skips => Some(Via::Skips),
            Self::SkipRange => Some(Via::SkipRange),
            Self::SameVersion => None,
        }
    }
}

impl From<Via> for StepVia {
    fn from(edge: Via) -> Self {
        match edge {
            Via::Replaces => Self::Replaces,
            Via::Skips => Self::Skips,
            Via::SkipRange => Self::SkipRange,
        }
    }
}

impl fmt::Display for StepVia {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.edge() {
            Some(edge) => edge.fmt(f),
            None => f.pad("the same version"),
        }
    }
}
