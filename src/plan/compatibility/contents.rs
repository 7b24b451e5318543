//! Reads the parts of a bundle's CSV and manifests that the judge looks at.

use serde::Deserialize;
use serde_json::Value;

use super::install_mode::InstallModes;
use crate::model::{Api, Bundle, Catalog};
use crate::plan::error::Result;
use crate::plan::json::{items, text};

const CSV_KIND: &str = "ClusterServiceVersion";
const CRD_KIND: &str = "CustomResourceDefinition";

/// What a catalog shows of the inside of a bundle.
pub struct Contents {
    pub csv: Option<Csv>,
    /// Whether the CSV is a manifest. One made from `olm.csv.metadata` lacks most fields.
    is_csv_embedded: bool,
    /// The manifests besides the CSV.
    pub manifests: Vec<Manifest>,
    /// Whether these are known to be all the manifests of the bundle.
    pub has_all_manifests: bool,
}

impl Contents {
    pub fn load(catalog: &dyn Catalog, bundle: &Bundle) -> Result<Self> {
        let mut csv = None;
        let mut manifests = Vec::new();
        let mut are_readable = true;
        for json in catalog.manifests(&bundle.package, &bundle.name)? {
            match serde_json::from_str::<Manifest>(&json) {
                Ok(manifest) if manifest.kind == CSV_KIND => csv = Csv::parse(&json),
                Ok(manifest) => manifests.push(manifest),
                Err(_) => are_readable = false,
            }
        }
        // Some catalogs embed only the CSV, for the console, and leave the rest to the image.
        let is_cut_down = bundle.image.is_some()
            && manifests.is_empty()
            && csv.as_ref().is_some_and(|csv| !csv.owned_crds.is_empty());
        let is_csv_embedded = csv.is_some();
        if !is_csv_embedded && let Some(json) = catalog.csv(&bundle.package, &bundle.name)? {
            csv = Csv::parse(&json);
        }
        Ok(Self {
            csv,
            is_csv_embedded,
            manifests,
            has_all_manifests: is_csv_embedded && are_readable && !is_cut_down,
        })
    }

    /// Returns the install modes, if they are known. Metadata that lists none may be incomplete.
    pub fn install_modes(&self) -> Option<&InstallModes> {
        let modes = &self.csv.as_ref()?.install_modes;
        (self.is_csv_embedded || !modes.is_empty()).then_some(modes)
    }
}

/// The head of a Kubernetes object. The rest is skipped, since a CRD can have megabytes.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Manifest {
    api_version: Option<String>,
    pub kind: String,
    #[serde(default)]
    metadata: Value,
    spec: Option<ManifestSpec>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ManifestSpec {
    preserve_unknown_fields: Option<bool>,
}

impl Manifest {
    pub fn name(&self) -> &str {
        text(&self.metadata, "name")
    }

    pub fn api(&self) -> Api {
        let api_version = self.api_version.as_deref().unwrap_or_default();
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        Api {
            group: group.to_owned(),
            version: version.to_owned(),
            kind: self.kind.clone(),
        }
    }

    pub fn is_crd(&self) -> bool {
        self.kind == CRD_KIND
    }

    pub fn preserves_unknown_fields(&self) -> bool {
        let spec = self.spec.as_ref();
        spec.is_some_and(|spec| spec.preserve_unknown_fields == Some(true))
    }
}

/// The fields of a ClusterServiceVersion that can keep it from running. As in Go, a string that is
/// left out is empty.
pub struct Csv {
    install_modes: InstallModes,
    pub min_kube_version: String,
    native_apis: Vec<Api>,
    pub owns_api_service: bool,
    pub owned_crds: Vec<String>,
    pub deployments: Vec<String>,
    pub webhooks: Vec<Webhook>,
}

/// An item of a CSV's `webhookdefinitions`.
pub struct Webhook {
    pub name: String,
    /// Its `type`, such as `ValidatingAdmissionWebhook`.
    pub kind: String,
    pub deployment: String,
    pub conversion_crds: Vec<String>,
    pub rules: Vec<WebhookRule>,
}

/// The requests that an admission webhook intercepts.
pub struct WebhookRule {
    pub api_groups: Vec<String>,
    pub resources: Vec<String>,
}

impl Csv {
    fn parse(json: &str) -> Option<Self> {
        let csv: Value = serde_json::from_str(json).ok()?;
        let spec = &csv["spec"];
        let native_apis = items(&spec["nativeAPIs"]).iter().map(|api| Api {
            group: text(api, "group").to_owned(),
            version: text(api, "version").to_owned(),
            kind: text(api, "kind").to_owned(),
        });
        let webhooks = items(&spec["webhookdefinitions"]);
        Some(Self {
            install_modes: InstallModes::read(&spec["installModes"]),
            min_kube_version: text(spec, "minKubeVersion").to_owned(),
            native_apis: native_apis.collect(),
            owns_api_service: !items(&spec["apiservicedefinitions"]["owned"]).is_empty(),
            owned_crds: names(&spec["customresourcedefinitions"]["owned"]),
            deployments: names(&spec["install"]["spec"]["deployments"]),
            webhooks: webhooks.iter().map(Webhook::read).collect(),
        })
    }

    pub fn native_apis(&self) -> impl Iterator<Item = Api> {
        self.native_apis.iter().cloned()
    }
}

impl Webhook {
    fn read(definition: &Value) -> Self {
        let rules = items(&definition["rules"]).iter().map(|rule| WebhookRule {
            api_groups: strings(&rule["apiGroups"]),
            resources: strings(&rule["resources"]),
        });
        Self {
            name: text(definition, "generateName").to_owned(),
            kind: text(definition, "type").to_owned(),
            deployment: text(definition, "deploymentName").to_owned(),
            conversion_crds: strings(&definition["conversionCRDs"]),
            rules: rules.collect(),
        }
    }

    pub fn is_conversion(&self) -> bool {
        self.kind == "ConversionWebhook"
    }
}

/// Returns the `name` of each object in a list.
fn names(list: &Value) -> Vec<String> {
    let names = items(list).iter().map(|item| text(item, "name"));
    names.map(str::to_owned).collect()
}

fn strings(list: &Value) -> Vec<String> {
    let strings = items(list).iter().filter_map(Value::as_str);
    strings.map(str::to_owned).collect()
}
