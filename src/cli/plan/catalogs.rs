//! The catalogs that `resolve` and `status` are given on the command line.

use std::path::PathBuf;

use anyhow::ensure;

use crate::cli::sources::SourceFlags;
use crate::load;
use crate::model::names::non_empty;
use crate::plan::Source;
use crate::store::Snapshot;

/// The content of one CatalogSource, as the command line gives it.
#[derive(Clone)]
pub struct CatalogArgument {
    pub namespace: Option<String>,
    /// Without a name, it stands for whichever catalog a Subscription names.
    pub name: Option<String>,
    pub sources: Vec<PathBuf>,
}

pub fn parse_catalog(text: &str) -> anyhow::Result<CatalogArgument> {
    let (key, source) = text.split_once('=').unwrap_or_default();
    let (namespace, name) = key.split_once('/').unwrap_or(("", key));
    ensure!(
        !name.is_empty() && !source.is_empty(),
        "write it as NAME=SOURCE or NAMESPACE/NAME=SOURCE"
    );
    Ok(CatalogArgument {
        namespace: non_empty(namespace.to_owned()),
        name: Some(name.to_owned()),
        sources: vec![source.into()],
    })
}

/// A catalog that has been read, and the CatalogSource that it is the content of.
pub struct LoadedCatalog {
    pub namespace: Option<String>,
    pub name: Option<String>,
    pub snapshot: Snapshot,
}

impl LoadedCatalog {
    pub fn as_source(&self) -> Source<'_> {
        Source {
            name: self.name.as_deref(),
            namespace: self.namespace.as_deref(),
            catalog: &self.snapshot,
        }
    }
}

/// Reads the named catalogs, and then the SOURCE arguments as one that has no name.
pub fn load_catalogs(
    mut catalogs: Vec<CatalogArgument>,
    unnamed: Vec<PathBuf>,
    flags: &SourceFlags,
) -> anyhow::Result<Vec<LoadedCatalog>> {
    if !unnamed.is_empty() {
        catalogs.push(CatalogArgument {
            namespace: None,
            name: None,
            sources: unnamed,
        });
    }
    let mut loaded = Vec::new();
    for catalog in catalogs {
        loaded.push(LoadedCatalog {
            snapshot: load::inspect(&flags.to_request(&catalog.sources)?)?,
            namespace: catalog.namespace,
            name: catalog.name,
        });
    }
    Ok(loaded)
}
