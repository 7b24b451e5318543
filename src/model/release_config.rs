//! Where a bundle's `release-config.yaml` asks for it to be released.

/// A `release-config.yaml`, with the catalogs that the operator's `ci.yaml` maps its templates to.
#[derive(Clone, Debug)]
pub struct ReleaseConfig {
    pub default_channel: Option<String>,
    pub templates: Vec<TemplateRelease>,
    pub mappings: Vec<CatalogMapping>,
}

impl ReleaseConfig {
    /// Returns the items for one template. It has several if its channels get different edges.
    pub fn items(&self, template: &str) -> Vec<&TemplateRelease> {
        let items = self.templates.iter();
        items.filter(|item| item.template == template).collect()
    }
}

/// The channels and upgrade edges of a bundle in one template.
#[derive(Clone, Debug)]
pub struct TemplateRelease {
    /// The template's file name.
    pub template: String,
    /// For a semver template, these are tiers.
    pub channels: Vec<String>,
    pub replaces: Option<String>,
    pub skips: Vec<String>,
    pub skip_range: Option<String>,
}

/// The catalogs that are rendered from one template.
#[derive(Clone, Debug)]
pub struct CatalogMapping {
    /// The template's file name.
    pub template: String,
    /// Each is named after a release of OpenShift, such as `v4.18`.
    pub catalogs: Vec<String>,
    pub is_semver: bool,
}
