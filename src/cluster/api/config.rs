//! Finds the cluster to speak to, and the login for it.

use std::path::{Path, PathBuf};

use kube::Config;
use kube::config::{KubeConfigOptions, Kubeconfig, KubeconfigError};

use super::error::Error;

/// Which cluster to use, and as whom.
#[derive(Clone, Debug, Default)]
pub enum Access {
    /// As kubectl does, try `KUBECONFIG`, then `~/.kube/config`, then the pod's service account.
    #[default]
    LikeKubectl,
    ServiceAccount,
    Kubeconfig(PathBuf),
}

impl Access {
    pub(super) async fn config(&self) -> Result<Config, Error> {
        match self {
            Self::LikeKubectl => match kubectls_kubeconfig() {
                // `KUBECONFIG` may list several files, which `read` merges.
                Some(path) => from_kubeconfig(Kubeconfig::read(), &path).await,
                None => from_service_account(),
            },
            Self::ServiceAccount => from_service_account(),
            Self::Kubeconfig(path) => from_kubeconfig(Kubeconfig::read_from(path), path).await,
        }
    }
}

fn kubectls_kubeconfig() -> Option<PathBuf> {
    let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty());
    if let Some(paths) = variable("KUBECONFIG") {
        return Some(paths.into());
    }
    let in_home = Path::new(&variable("HOME")?).join(".kube/config");
    in_home.exists().then_some(in_home)
}

fn from_service_account() -> Result<Config, Error> {
    Config::incluster().map_err(Error::NotInPod)
}

async fn from_kubeconfig(
    kubeconfig: Result<Kubeconfig, KubeconfigError>,
    path: &Path,
) -> Result<Config, Error> {
    let kubeconfig = kubeconfig.map_err(|error| unusable(error, path))?;
    Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default())
        .await
        .map_err(|error| unusable(error, path))
}

fn unusable(error: KubeconfigError, path: &Path) -> Error {
    let path = path.to_owned();
    match error {
        KubeconfigError::Parse(error) => {
            let line = error.location().map(|location| location.line());
            Error::KubeconfigSyntax { path, line }
        }
        other => {
            let cause = Box::new(other);
            Error::Kubeconfig { path, cause }
        }
    }
}
