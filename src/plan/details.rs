//! Describes one bundle: what it holds, what it needs, and whether it can run.

use schemars::JsonSchema;
use serde::Serialize;

use super::cluster::Cluster;
use super::compatibility::{Concern, DeclaredLimits, Judge, Judgement, Unchecked};
use super::crd::OlmVersion;
use super::error::{Error, Result};
use super::olm_v1::Support;
use super::package::PackageView;
use super::words::as_texts;
use crate::model::names::{Quoted, nearest};
use crate::model::{Api, Bundle, Catalog, Detail, Meaning, Property, Requirement};

/// One bundle, and what each version of OLM makes of it.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct BundleDetails {
    pub package: String,
    pub name: String,
    pub version: String,
    /// The bundle image. Without one, OLM v0 installs from the manifests in the catalog.
    pub image: Option<String>,
    /// The channels that hold it, with the default one first.
    pub channels: Vec<String>,
    pub provides: Vec<ApiView>,
    /// Other bundles must meet these. Only the resolver tells whether some do.
    pub requires: Vec<RequirementView>,
    #[serde(flatten)]
    pub limits: DeclaredLimits,
    pub related_images: Vec<RelatedImageView>,
    /// Whether it has the property `olm.deprecated`, for which OLM v0 never installs it.
    pub has_deprecated_property: bool,
    /// What keeps it from running with OLM v0, and what else its user must know.
    pub concerns: Vec<Concern>,
    /// The checks for OLM v0 that the catalog says too little for.
    #[serde(serialize_with = "as_texts")]
    #[schemars(with = "Vec<String>")]
    pub uncertain: Vec<Unchecked>,
    pub olm_v1: Support,
}

/// A Kubernetes API. The core group is empty.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ApiView {
    pub group: String,
    pub version: String,
    pub kind: String,
}

/// Something that a bundle asks of another.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct RequirementView {
    /// The requirement in words.
    pub text: String,
    /// The package, if it asks for just that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub package: Option<String>,
    /// The API, if it asks for just that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub api: Option<ApiView>,
    /// Whether OLM v0 cannot read it, and so fails any resolution that reaches the bundle.
    pub malformed: bool,
}

/// An image that the operator uses. Its name may be empty.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct RelatedImageView {
    pub name: String,
    pub image: String,
}

impl BundleDetails {
    /// Describes a bundle, and judges it for as much of a cluster as is known.
    pub fn load(
        catalog: &dyn Catalog,
        package: &str,
        name: &str,
        cluster: &Cluster,
    ) -> Result<Self> {
        let package = PackageView::load_existing(catalog, package, Detail::Full)?;
        let Some(bundle) = package.bundle(name) else {
            let known = package.bundles.iter().map(|bundle| bundle.name.as_str());
            return Err(Error::UnknownBundle {
                package: package.name.clone(),
                name: name.to_owned(),
                nearest: nearest(name, known).map(str::to_owned),
            });
        };
        let mut judgement = Judgement::of_package(&package);
        judgement.merge(Judge::new(cluster, OlmVersion::V0).candidate(catalog, &package, bundle)?);

        let channels = package.channels.iter();
        let channels =
            channels.filter(|channel| channel.entries.iter().any(|own| own.name == name));
        let related_images = bundle.related_images.iter().map(|image| RelatedImageView {
            name: image.name.clone(),
            image: image.image.clone(),
        });
        let properties = bundle.properties.iter();
        Ok(Self {
            package: package.name.clone(),
            name: bundle.name.clone(),
            version: bundle.full_version(),
            image: bundle.image.clone(),
            channels: channels.map(|channel| channel.name.clone()).collect(),
            provides: provided_apis(bundle),
            requires: properties.filter_map(|own| requirement_of(own)).collect(),
            limits: DeclaredLimits::load(catalog, bundle)?,
            related_images: related_images.collect(),
            has_deprecated_property: bundle.has_deprecated_property(),
            uncertain: judgement.unchecked(),
            concerns: judgement.concerns,
            olm_v1: Support::of(catalog, &package, bundle, cluster)?,
        })
    }
}

fn provided_apis(bundle: &Bundle) -> Vec<ApiView> {
    let mut apis = Vec::new();
    for meaning in bundle.meanings() {
        if let Meaning::Provides(api) = meaning {
            apis.push(api);
        }
    }
    apis.sort();
    apis.dedup();
    apis.into_iter().map(ApiView::from).collect()
}

fn requirement_of(property: &Property) -> Option<RequirementView> {
    let mut view = RequirementView::default();
    match property.requirement()? {
        Ok(requirement) => {
            view.text = requirement.to_string();
            match requirement {
                Requirement::Package { name, .. } => view.package = Some(name.clone()),
                Requirement::Api(api) => view.api = Some(api.into()),
                _ => {}
            }
        }
        Err(error) => {
            view.text = format!("its {} cannot be read: {error}", Quoted(&property.kind));
            view.malformed = true;
        }
    }
    Some(view)
}

impl From<&Api> for ApiView {
    fn from(api: &Api) -> Self {
        Self {
            group: api.group.clone(),
            version: api.version.clone(),
            kind: api.kind.clone(),
        }
    }
}
