//! What could not be read from an API server, and why.

use std::fmt;

use crate::cluster::resources::Resource;
use crate::cluster::{api, objects};
use crate::model::names::{Plain, Quoted, listed};
use crate::plan::Kind;

/// Objects that the state lacks, although the cluster may have them.
#[derive(Debug)]
pub struct Omission {
    pub(super) resources: Vec<&'static Resource>,
    pub(super) place: Place,
    pub(super) cause: Cause,
}

/// Where the objects would be.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Place {
    /// They have no namespace, or were wanted in all of them.
    Cluster,
    Namespace(String),
    /// They are in the namespaces that were not listed one by one.
    OtherNamespaces,
}

#[derive(Debug)]
pub(super) enum Cause {
    Forbidden,
    /// The server has failed to list them.
    Failed(api::Error),
    /// This is why the first such object cannot be decoded. The valid ones were kept.
    Invalid(objects::Error),
}

impl Omission {
    /// Tells whether objects of a kind may be missing from a namespace, or from any.
    pub(super) fn concerns(&self, kind: Kind, namespace: Option<&str>) -> bool {
        let is_there = match &self.place {
            Place::Cluster => true,
            Place::Namespace(own) => namespace.is_none_or(|wanted| wanted == own),
            Place::OtherNamespaces => namespace.is_none(),
        };
        is_there && self.resources.iter().any(|own| own.kind == kind)
    }
}

impl fmt::Display for Omission {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let resources = listed(self.resources.iter().map(|resource| resource.plural));
        let place = &self.place;
        match &self.cause {
            Cause::Forbidden => write!(f, "you are not allowed to list {resources} {place}"),
            Cause::Failed(error) => {
                let error = error.to_string();
                write!(f, "listing {resources} {place} failed: {}", Plain(&error))
            }
            Cause::Invalid(error) => {
                write!(f, "some {resources} {place} were left out, such as {error}")
            }
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cluster => f.write_str("across the cluster"),
            Self::Namespace(name) => write!(f, "in namespace {}", Quoted(name)),
            Self::OtherNamespaces => f.write_str("in other namespaces"),
        }
    }
}
