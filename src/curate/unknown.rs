//! A name that matches nothing, told with the names that come nearest.

use crate::model::names::{Quoted, listed};
use crate::plan::words::suggestion;

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Unknown(String);

impl Unknown {
    pub fn package<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        let cure = suggestion(name, known);
        let cure = cure
            .as_deref()
            .unwrap_or("`opshelf list` and `opshelf search` show what it has");
        Self(format!(
            "the catalog has no package {}: {cure}",
            Quoted(name)
        ))
    }

    /// A channel or a bundle of a package.
    pub fn part<'a>(
        package: &str,
        noun: &str,
        name: &str,
        known: impl Iterator<Item = &'a str> + Clone,
    ) -> Self {
        let cure =
            suggestion(name, known.clone()).unwrap_or_else(|| format!("it has {}", listed(known)));
        Self(format!(
            "package {} has no {noun} {}: {cure}",
            Quoted(package),
            Quoted(name)
        ))
    }
}
