//! The names of objects, checked so that they are safe in a URL.

use std::fmt;
use std::str::FromStr;

use crate::model::names::{Quoted, is_dns_label, is_dns_subdomain};

/// The namespace and the name of a ConfigMap, which need not exist.
#[derive(Clone, Debug)]
pub struct ConfigMapName {
    namespace: String,
    name: String,
}

#[derive(Debug, thiserror::Error)]
#[error("{} is not the NAMESPACE/NAME of a ConfigMap, such as olm/my-catalog", Quoted(.text))]
pub struct NameError {
    text: String,
}

#[derive(Debug, thiserror::Error)]
#[error("{} is not the name of a namespace", Quoted(.0))]
pub struct NamespaceError(String);

/// Returns the name of a namespace, if Kubernetes allows it.
pub(super) fn checked_namespace(name: &str) -> Result<&str, NamespaceError> {
    if is_dns_label(name) {
        Ok(name)
    } else {
        Err(NamespaceError(name.to_owned()))
    }
}

impl ConfigMapName {
    pub fn new(namespace: &str, name: &str) -> Result<Self, NameError> {
        if !is_dns_label(namespace) || !is_dns_subdomain(name) {
            let text = format!("{namespace}/{name}");
            return Err(NameError { text });
        }
        Ok(Self {
            namespace: namespace.to_owned(),
            name: name.to_owned(),
        })
    }

    pub fn namespace(&self) -> &str {
        &self.namespace
    }

    pub fn name(&self) -> &str {
        &self.name
    }
}

impl FromStr for ConfigMapName {
    type Err = NameError;

    fn from_str(text: &str) -> Result<Self, NameError> {
        match text.split_once('/') {
            Some((namespace, name)) => Self::new(namespace, name),
            None => Err(NameError { text: text.into() }),
        }
    }
}

impl fmt::Display for ConfigMapName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.namespace, self.name)
    }
}
