//! The bundles that OLM v1 refuses, with operator-controller's default feature gates.

use std::collections::HashSet;
use std::fmt;
use std::hash::Hash;

use super::contents::{Contents, Csv, Webhook, WebhookRule};
use super::install_mode::InstallMode;
use crate::model::names::{Quoted, is_dns_subdomain};
use crate::model::{Bundle, property_type};

/// OLM v1 installs no dependencies. It ignores `olm.label.required`.
const DEPENDENCY_PROPERTIES: [&str; 3] = [
    property_type::GVK_REQUIRED,
    property_type::PACKAGE_REQUIRED,
    property_type::CONSTRAINT,
];

/// The kinds that a bundle may hold besides its CSV and its CRDs.
const SUPPORTED_KINDS: [&str; 20] = [
    "ClusterRole",
    "ClusterRoleBinding",
    "ConfigMap",
    "ConsoleCLIDownload",
    "ConsoleLink",
    "ConsolePlugin",
    "ConsoleQuickStart",
    "ConsoleYAMLSample",
    "NetworkPolicy",
    "PodDisruptionBudget",
    "PodMonitor",
    "PriorityClass",
    "PrometheusRule",
    "Role",
    "RoleBinding",
    "Secret",
    "Service",
    "ServiceAccount",
    "ServiceMonitor",
    "VerticalPodAutoscaler",
];

/// No webhook may intercept these groups, since it could keep OLM from removing it.
const PROTECTED_GROUPS: [&str; 2] = ["*", "olm.operatorframework.io"];

/// The resources of `admissionregistration.k8s.io` that are protected likewise, in any letter case.
const PROTECTED_ADMISSION_RESOURCES: [&str; 5] = [
    "*",
    "mutatingwebhookconfiguration",
    "mutatingwebhookconfigurations",
    "validatingwebhookconfiguration",
    "validatingwebhookconfigurations",
];

/// A rule of OLM v1 that a bundle breaks. Each holds the name of the first thing that breaks it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Violation {
    Dependency { property: String },
    OwnsApiService,
    LacksAllNamespaces,
    RepeatedDeployment { name: String },
    InvalidDeploymentName { name: String },
    RepeatedCrd { name: String },
    MissingCrd { name: String },
    UnsupportedKind { kind: String },
    ConversionWebhookWithOtherModes,
    WebhookWithoutDeployment { webhook: String },
    RepeatedWebhook { webhook: String },
    InvalidWebhookName { webhook: String },
    ProtectedWebhookRule { webhook: String },
    CrdConvertedTwice { crd: String },
    ConvertedCrdNotOwned { crd: String },
    ConvertedCrdPreservesFields { crd: String },
}

/// Finds the rules that the bundle is known to break, those that OLM checks first coming first.
pub fn violations(bundle: &Bundle, contents: &Contents) -> Vec<Violation> {
    let mut found = Vec::from_iter(dependency(bundle));
    let Some(csv) = &contents.csv else {
        return found;
    };
    if csv.owns_api_service {
        found.push(Violation::OwnsApiService);
    }
    if let Some(modes) = contents.install_modes() {
        if !modes.supports(InstallMode::All) {
            found.push(Violation::LacksAllNamespaces);
        } else if modes.supports_another_than(InstallMode::All)
            && csv.webhooks.iter().any(Webhook::is_conversion)
        {
            found.push(Violation::ConversionWebhookWithOtherModes);
        }
    }
    check_deployments(csv, &mut found);
    check_manifests(csv, contents, &mut found);
    check_webhooks(csv, &mut found);
    check_converted_crds(csv, contents, &mut found);
    found
}

/// Finds the rules that a CSV on a cluster shows to be broken, from its properties and the install
/// modes that it supports.
pub fn violations_of_csv(bundle: &Bundle, install_modes: &[String]) -> Vec<Violation> {
    let mut found = Vec::from_iter(dependency(bundle));
    if !install_modes.is_empty() && !install_modes.contains(&InstallMode::All.to_string()) {
        found.push(Violation::LacksAllNamespaces);
    }
    found
}

fn dependency(bundle: &Bundle) -> Option<Violation> {
    let mut kinds = bundle.properties.iter().map(|property| &property.kind);
    let property = kinds.find(|kind| DEPENDENCY_PROPERTIES.contains(&kind.as_str()))?;
    let property = property.clone();
    Some(Violation::Dependency { property })
}

fn check_deployments(csv: &Csv, found: &mut Vec<Violation>) {
    if let Some(name) = first_repeated(&csv.deployments).cloned() {
        found.push(Violation::RepeatedDeployment { name });
    }
    let mut names = csv.deployments.iter();
    if let Some(name) = names.find(|name| !is_dns_subdomain(name)).cloned() {
        found.push(Violation::InvalidDeploymentName { name });
    }
}

fn check_manifests(csv: &Csv, contents: &Contents, found: &mut Vec<Violation>) {
    let mut crds = HashSet::new();
    let mut repeated_crd = None;
    let mut unsupported_kind = None;
    for manifest in &contents.manifests {
        if manifest.is_crd() {
            if !crds.insert(manifest.name()) {
                repeated_crd.get_or_insert(manifest.name());
            }
        } else if !SUPPORTED_KINDS.contains(&manifest.kind.as_str()) {
            unsupported_kind.get_or_insert(&manifest.kind);
        }
    }
    if let Some(name) = repeated_crd.map(str::to_owned) {
        found.push(Violation::RepeatedCrd { name });
    }
    let mut owned = csv.owned_crds.iter();
    if contents.has_all_manifests
        && let Some(name) = owned.find(|name| !crds.contains(name.as_str())).cloned()
    {
        found.push(Violation::MissingCrd { name });
    }
    if let Some(kind) = unsupported_kind.cloned() {
        found.push(Violation::UnsupportedKind { kind });
    }
}

fn check_webhooks(csv: &Csv, found: &mut Vec<Violation>) {
    let deployments: HashSet<&String> = csv.deployments.iter().collect();
    if let Some(webhook) = first_webhook(csv, |hook| !deployments.contains(&hook.deployment)) {
        found.push(Violation::WebhookWithoutDeployment { webhook });
    }
    let identities = csv.webhooks.iter().map(|hook| (&hook.kind, &hook.name));
    if let Some((_, name)) = first_repeated(identities) {
        let webhook = name.clone();
        found.push(Violation::RepeatedWebhook { webhook });
    }
    if let Some(webhook) = first_webhook(csv, |hook| !is_dns_subdomain(&hook.name)) {
        found.push(Violation::InvalidWebhookName { webhook });
    }
    let has_protected_rule =
        |hook: &Webhook| !hook.is_conversion() && hook.rules.iter().any(is_protected);
    if let Some(webhook) = first_webhook(csv, has_protected_rule) {
        found.push(Violation::ProtectedWebhookRule { webhook });
    }
}

fn check_converted_crds(csv: &Csv, contents: &Contents, found: &mut Vec<Violation>) {
    let conversions = csv.webhooks.iter().filter(|hook| hook.is_conversion());
    let converted = conversions.flat_map(|hook| &hook.conversion_crds);
    if let Some(crd) = first_repeated(converted.clone()).cloned() {
        found.push(Violation::CrdConvertedTwice { crd });
    }
    let owned: HashSet<&String> = csv.owned_crds.iter().collect();
    if let Some(crd) = converted.clone().find(|crd| !owned.contains(crd)).cloned() {
        found.push(Violation::ConvertedCrdNotOwned { crd });
    }
    let converted: HashSet<&str> = converted.map(String::as_str).collect();
    let preserving = contents.manifests.iter().find(|manifest| {
        manifest.is_crd()
            && manifest.preserves_unknown_fields()
            && converted.contains(manifest.name())
    });
    if let Some(manifest) = preserving {
        let crd = manifest.name().to_owned();
        found.push(Violation::ConvertedCrdPreservesFields { crd });
    }
}

fn is_protected(rule: &WebhookRule) -> bool {
    let mut resources = rule.resources.iter().map(|name| name.to_lowercase());
    let has_protected_resource =
        resources.any(|name| PROTECTED_ADMISSION_RESOURCES.contains(&name.as_str()));
    rule.api_groups.iter().any(|group| {
        PROTECTED_GROUPS.contains(&group.as_str())
            || (group == "admissionregistration.k8s.io" && has_protected_resource)
    })
}

/// Returns the name of the first webhook that meets the condition.
fn first_webhook(csv: &Csv, condition: impl Fn(&Webhook) -> bool) -> Option<String> {
    let webhook = csv.webhooks.iter().find(|webhook| condition(webhook))?;
    Some(webhook.name.clone())
}

fn first_repeated<T: Copy + Eq + Hash>(values: impl IntoIterator<Item = T>) -> Option<T> {
    let mut seen = HashSet::new();
    values.into_iter().find(|&value| !seen.insert(value))
}

impl Violation {
    pub(super) fn code(&self) -> &'static str {
        match self {
            Self::Dependency { .. } => "olm-v1-dependency",
            Self::OwnsApiService => "olm-v1-api-service",
            Self::LacksAllNamespaces => "olm-v1-install-mode",
            Self::RepeatedDeployment { .. }
            | Self::InvalidDeploymentName { .. }
            | Self::RepeatedCrd { .. }
            | Self::MissingCrd { .. }
            | Self::UnsupportedKind { .. } => "olm-v1-manifest",
            Self::ConversionWebhookWithOtherModes
            | Self::WebhookWithoutDeployment { .. }
            | Self::RepeatedWebhook { .. }
            | Self::InvalidWebhookName { .. }
            | Self::ProtectedWebhookRule { .. }
            | Self::CrdConvertedTwice { .. }
            | Self::ConvertedCrdNotOwned { .. }
            | Self::ConvertedCrdPreservesFields { .. } => "olm-v1-webhook",
        }
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Dependency { property } => write!(f, "it has a dependency (`{property}`)"),
            Self::OwnsApiService => f.write_str("it owns an API service"),
            Self::LacksAllNamespaces => {
                f.write_str("it does not support the install mode AllNamespaces")
            }
            Self::RepeatedDeployment { name } => {
                write!(f, "it has two deployments named {}", Quoted(name))
            }
            Self::InvalidDeploymentName { name } => {
                write!(f, "{} is not a valid name for a deployment", Quoted(name))
            }
            Self::RepeatedCrd { name } => write!(f, "it has the CRD {} twice", Quoted(name)),
            Self::MissingCrd { name } => {
                write!(
                    f,
                    "it owns the CRD {} but does not include it",
                    Quoted(name)
                )
            }
            Self::UnsupportedKind { kind } => {
                write!(
                    f,
                    "it includes an object of the unsupported kind {}",
                    Quoted(kind)
                )
            }
            Self::ConversionWebhookWithOtherModes => {
                f.write_str("it has a conversion webhook and an install mode besides AllNamespaces")
            }
            Self::WebhookWithoutDeployment { webhook } => {
                let webhook = Quoted(webhook);
                write!(f, "its webhook {webhook} names none of its deployments")
            }
            Self::RepeatedWebhook { webhook } => {
                write!(f, "it has two webhooks named {}", Quoted(webhook))
            }
            Self::InvalidWebhookName { webhook } => {
                write!(f, "{} is not a valid name for a webhook", Quoted(webhook))
            }
            Self::ProtectedWebhookRule { webhook } => write!(
                f,
                "its webhook {} intercepts every API group, OLM's own, or webhook configurations",
                Quoted(webhook)
            ),
            Self::CrdConvertedTwice { crd } => {
                write!(f, "its conversion webhooks name {} twice", Quoted(crd))
            }
            Self::ConvertedCrdNotOwned { crd } => {
                let crd = Quoted(crd);
                write!(f, "it converts the CRD {crd}, which it does not own")
            }
            Self::ConvertedCrdPreservesFields { crd } => {
                let crd = Quoted(crd);
                write!(f, "it converts {crd}, which has `preserveUnknownFields`")
            }
        }
    }
}
