//! What the user should know about how a cluster's catalog was read.

use std::fmt;

use super::route::{self, Route};
use crate::model::names::Plain;
use crate::plan::status::ObjectRef;

/// A catalog was not read, or not in a way that is sure to show what OLM sees.
#[derive(Debug)]
pub struct Note {
    pub catalog: ObjectRef,
    /// The route that gave its content, if one did.
    pub(super) read_from: Option<Route>,
    /// The routes that were tried without success, in order.
    pub(super) failures: Vec<(Route, route::Error)>,
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let catalog = &self.catalog;
        match &self.read_from {
            Some(route) => write!(
                f,
                "{catalog} was read from {route}, which may differ from what OLM sees"
            )?,
            None if self.failures.is_empty() => {
                write!(f, "{catalog} was not read: it has no address or image")?;
            }
            None => write!(f, "{catalog} was not read")?,
        }
        for (route, error) in &self.failures {
            write!(f, ". From {route}: {}", Plain(&error.to_string()))?;
        }
        Ok(())
    }
}
