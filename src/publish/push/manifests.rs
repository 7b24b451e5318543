//! The CatalogSource and the ClusterCatalog that make a cluster use a pushed image.

use std::path::PathBuf;

use super::contents::CONFIGS_PATH;
use super::error::ManifestError;
use super::target::Target;
use crate::format::canonical::quoted;
use crate::model::names::is_dns_label;
use crate::publish::manifest_file::ManifestFile;

const CATALOG_SOURCE_FILE: &str = "catalog-source.yaml";
const CLUSTER_CATALOG_FILE: &str = "cluster-catalog.yaml";

/// Where to write the manifests, and what they call the catalog.
#[derive(Debug)]
pub struct ManifestOptions {
    pub folder: PathBuf,
    /// The default is the last part of the repository's name.
    pub name: Option<String>,
    /// This is the CatalogSource's. A ClusterCatalog has none.
    pub namespace: String,
}

/// Manifests that have been found possible, and lack only the image's digest.
pub struct Manifests {
    name: String,
    namespace: String,
    catalog_source: ManifestFile,
    cluster_catalog: ManifestFile,
}

impl Manifests {
    /// Checks all that can be checked before the push.
    pub fn check(options: &ManifestOptions, target: &Target) -> Result<Self, ManifestError> {
        let Target::Registry(reference) = target else {
            return Err(ManifestError::Layout);
        };
        let name = options
            .name
            .clone()
            .unwrap_or_else(|| default_name(reference.repository()));
        // OLM gives the name to a Service too, which must start with a letter.
        if !is_dns_label(&name) || !name.starts_with(|first: char| first.is_ascii_lowercase()) {
            return Err(ManifestError::Name(name));
        }
        let namespace = options.namespace.clone();
        if !is_dns_label(&namespace) {
            return Err(ManifestError::Namespace(namespace));
        }
        Ok(Self {
            name,
            namespace,
            catalog_source: ManifestFile::check(options.folder.join(CATALOG_SOURCE_FILE))?,
            cluster_catalog: ManifestFile::check(options.folder.join(CLUSTER_CATALOG_FILE))?,
        })
    }

    /// Writes both files. `has_server` tells whether the image can run as a pod by itself.
    pub fn write(&self, image: &str, has_server: bool) -> Result<(), ManifestError> {
        self.catalog_source
            .write(&self.catalog_source(image, has_server))?;
        Ok(self.cluster_catalog.write(&self.cluster_catalog(image))?)
    }

    fn catalog_source(&self, image: &str, has_server: bool) -> String {
        // Quotes keep a name such as `no` or `1` a string.
        let [name, namespace, image] = [&self.name, &self.namespace, image].map(quoted);
        let mut yaml = format!(
            "\
apiVersion: operators.coreos.com/v1alpha1
kind: CatalogSource
metadata:
  name: {name}
  namespace: {namespace}
spec:
  sourceType: grpc
  image: {image}
"
        );
        if !has_server {
            // The image has no cache of opm's, and the pod fails if `cacheDir` names one.
            yaml += &format!(
                "  grpcPodConfig:\n    extractContent:\n      catalogDir: {CONFIGS_PATH}\n"
            );
        }
        yaml
    }

    fn cluster_catalog(&self, image: &str) -> String {
        let [name, image] = [&self.name, image].map(quoted);
        format!(
            "\
apiVersion: olm.operatorframework.io/v1
kind: ClusterCatalog
metadata:
  name: {name}
spec:
  source:
    type: Image
    image:
      ref: {image}
"
        )
    }
}

fn default_name(repository: &str) -> String {
    let last_part = repository.rsplit('/').next().unwrap_or(repository);
    last_part.replace(['.', '_'], "-")
}
