//! The name of an object on a cluster.

use std::fmt;

use crate::model::names::Quoted;
use crate::plan::reported::Kind;

/// Names an object, which need not exist.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ObjectRef {
    pub kind: Kind,
    pub namespace: Option<String>,
    pub name: String,
}

impl ObjectRef {
    pub fn new(kind: Kind, namespace: &str, name: &str) -> Self {
        Self {
            namespace: Some(namespace.to_owned()),
            ..Self::cluster_scoped(kind, name)
        }
    }

    pub fn cluster_scoped(kind: Kind, name: &str) -> Self {
        Self {
            kind,
            namespace: None,
            name: name.to_owned(),
        }
    }

    /// Writes `Kind/namespace/name`, or `Kind/name`, for programs.
    pub fn path(&self) -> String {
        format!("{}/{}", self.kind, self.qualified_name())
    }

    fn qualified_name(&self) -> String {
        match &self.namespace {
            Some(namespace) => format!("{namespace}/{}", self.name),
            None => self.name.clone(),
        }
    }
}

/// Writes the object for a sentence, as in "CatalogSource `olm/community`".
impl fmt::Display for ObjectRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.kind, Quoted(&self.qualified_name()))
    }
}
