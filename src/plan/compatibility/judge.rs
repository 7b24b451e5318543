//! Holds a bundle against a cluster, by the rules of one version of OLM.

use super::concern::ConcernKind;
use super::contents::Contents;
use super::install_mode::InstallMode;
use super::judgement::{Gap, Judgement};
use super::{olm_v1, openshift, removed_apis};
use crate::model::{Bundle, Catalog, version};
use crate::plan::cluster::{Cluster, KubeVersion, TargetNamespaces};
use crate::plan::crd::OlmVersion;
use crate::plan::error::Result;
use crate::plan::package::PackageView;

/// The kinds that OLM v0 creates through the current API, whatever version the manifest names.
const KINDS_CONVERTED_BY_OLM_V0: [&str; 4] =
    ["ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding"];

/// Decides whether bundles can run on one cluster. It makes no check for which the cluster's side
/// is unknown. Bundles must have been loaded with their properties.
#[derive(Clone, Copy)]
pub struct Judge<'a> {
    cluster: &'a Cluster,
    olm_version: OlmVersion,
}

impl<'a> Judge<'a> {
    pub fn new(cluster: &'a Cluster, olm_version: OlmVersion) -> Self {
        Self {
            cluster,
            olm_version,
        }
    }

    /// Judges a bundle that OLM has chosen.
    pub fn candidate(
        &self,
        catalog: &dyn Catalog,
        package: &PackageView,
        bundle: &Bundle,
    ) -> Result<Judgement> {
        let mut checks = Checks::default();
        let cluster = self.cluster;
        match self.olm_version {
            OlmVersion::V0 => {
                if cluster.kube_version.is_some() || cluster.target_namespaces.is_some() {
                    checks.as_olm_v0(cluster, &Contents::load(catalog, bundle)?);
                }
            }
            OlmVersion::V1 => checks.as_olm_v1(cluster, bundle, &Contents::load(catalog, bundle)?),
        }
        if checks.found.iter().any(ConcernKind::is_blocking) {
            // No further check could change the verdict.
            checks.gaps.clear();
        }
        let mut judgement = Judgement::of_bundle(&bundle.name, checks.found, checks.gaps);
        judgement.merge(self.installed(Some(package), bundle));
        Ok(judgement)
    }

    /// Judges a bundle that runs already. No catalog need have it.
    pub fn installed(&self, package: Option<&PackageView>, bundle: &Bundle) -> Judgement {
        let mut found = Vec::new();
        if let Some(release) = self.cluster.openshift_release
            && let Some(block) = openshift::upgrade_block(bundle, release)
        {
            found.push(ConcernKind::BlocksClusterUpgrade(block));
        }
        if let Some(message) = package.and_then(|package| package.bundle_notice(&bundle.name)) {
            let message = message.to_owned();
            found.push(ConcernKind::DeprecatedBundle { message });
        }
        Judgement::of_bundle(&bundle.name, found, Vec::new())
    }
}

/// The results of the checks of one bundle's contents.
#[derive(Default)]
struct Checks {
    found: Vec<ConcernKind>,
    gaps: Vec<Gap>,
}

impl Checks {
    /// Makes the checks in the order in which OLM would come upon the faults.
    fn as_olm_v0(&mut self, cluster: &Cluster, contents: &Contents) {
        if let Some(kube_version) = cluster.kube_version {
            self.manifest_apis(contents, kube_version, &KINDS_CONVERTED_BY_OLM_V0);
        }
        if let Some(targets) = cluster.target_namespaces {
            self.install_modes(contents, targets);
        }
        if let Some(kube_version) = cluster.kube_version {
            self.min_kube_version(contents, kube_version);
            self.native_apis(contents, kube_version);
        }
    }

    /// OLM v1 has no OperatorGroups, and reads neither `minKubeVersion` nor `nativeAPIs`.
    fn as_olm_v1(&mut self, cluster: &Cluster, bundle: &Bundle, contents: &Contents) {
        for violation in olm_v1::violations(bundle, contents) {
            self.found.push(ConcernKind::RefusedByOlmV1(violation));
        }
        if let Some(kube_version) = cluster.kube_version {
            self.manifest_apis(contents, kube_version, &[]);
        }
        if contents.install_modes().is_none() {
            self.gaps.push(Gap::InstallModes);
        }
        if !contents.has_all_manifests {
            self.gaps.push(Gap::OlmV1Manifests);
        }
    }

    fn install_modes(&mut self, contents: &Contents, targets: TargetNamespaces) {
        let Some(needed) = InstallMode::needed_for(targets) else {
            self.found.push(ConcernKind::NoTargetNamespace);
            return;
        };
        let Some(modes) = contents.install_modes() else {
            self.gaps.push(Gap::InstallModes);
            return;
        };
        if let Some(repeated) = modes.repeated() {
            let mode = repeated.to_owned();
            self.found.push(ConcernKind::RepeatedInstallMode(mode));
        } else if let Some(&lacking) = needed.iter().find(|&&mode| !modes.supports(mode)) {
            self.found
                .push(ConcernKind::UnsupportedInstallMode(lacking));
        }
    }

    fn min_kube_version(&mut self, contents: &Contents, cluster: KubeVersion) {
        let Some(csv) = &contents.csv else {
            self.gaps.push(Gap::MinKubeVersion);
            return;
        };
        let minimum = csv.min_kube_version.clone();
        if minimum.is_empty() {
            return;
        }
        let Ok(parsed) = version::parse(minimum.strip_prefix('v').unwrap_or(&minimum)) else {
            self.found
                .push(ConcernKind::MinKubeVersionInvalid { minimum });
            return;
        };
        match cluster.satisfies(&parsed) {
            Some(true) => {}
            Some(false) => {
                let cluster = cluster.lowest();
                self.found
                    .push(ConcernKind::MinKubeVersionTooHigh { minimum, cluster });
            }
            None => self.gaps.push(Gap::KubePatchVersion),
        }
    }

    fn manifest_apis(&mut self, contents: &Contents, cluster: KubeVersion, exempt_kinds: &[&str]) {
        let apis = contents.manifests.iter().map(|manifest| manifest.api());
        let apis = apis.filter(|api| !exempt_kinds.contains(&api.kind.as_str()));
        for api in removed_apis::among(apis, cluster) {
            self.found.push(ConcernKind::ManifestOfRemovedApi(api));
        }
        if !contents.has_all_manifests {
            self.gaps.push(Gap::RemovedApis);
        }
    }

    fn native_apis(&mut self, contents: &Contents, cluster: KubeVersion) {
        let Some(csv) = &contents.csv else {
            return;
        };
        for api in removed_apis::among(csv.native_apis(), cluster) {
            self.found.push(ConcernKind::NeedsRemovedApi(api));
        }
    }
}
