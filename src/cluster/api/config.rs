//! Finds the cluster to speak to, and the login for it.

use std::path::{Path, PathBuf};

use kube::Config;
use kube::config::{KubeConfigOptions, Kubeconfig, KubeconfigError};

use super::error::Error;

/// Which cluster to use, and as whom.
#[derive(Clone, Debug, Default)]
pub struct Access {
    pub config: ConfigSource,
    /// The context of the kubeconfig to use, if not its current one.
    pub context: Option<String>,
}

/// Where the address of a cluster and the login for it come from.
#[derive(Clone, Debug, Default)]
pub enum ConfigSource {
    /// As kubectl does, try `KUBECONFIG`, then `~/.kube/config`, then the pod's service account.
    #[default]
    LikeKubectl,
    ServiceAccount,
    Kubeconfig(PathBuf),
}

impl Access {
    /// Returns the flags that make kubectl use the same cluster and login.
    pub fn kubectl_flags(&self) -> Vec<String> {
        let mut flags = Vec::new();
        if let ConfigSource::Kubeconfig(path) = &self.config {
            flags.push(format!("--kubeconfig={}", path.display()));
        }
        if let Some(context) = &self.context {
            flags.push(format!("--context={context}"));
        }
        flags
    }

    pub(super) async fn config(&self) -> Result<Config, Error> {
        match &self.config {
            ConfigSource::LikeKubectl => match kubectls_kubeconfig() {
                // `KUBECONFIG` may list several files, which `read` merges.
                Some(path) => self.use_kubeconfig(Kubeconfig::read(), &path).await,
                None => match &self.context {
                    Some(context) => Err(Error::ContextWithoutKubeconfig(context.clone())),
                    None => Config::incluster().map_err(Error::NoKubeconfig),
                },
            },
            ConfigSource::ServiceAccount => Config::incluster().map_err(Error::NotInPod),
            ConfigSource::Kubeconfig(path) => {
                self.use_kubeconfig(Kubeconfig::read_from(path), path).await
            }
        }
    }

    async fn use_kubeconfig(
        &self,
        kubeconfig: Result<Kubeconfig, KubeconfigError>,
        path: &Path,
    ) -> Result<Config, Error> {
        let kubeconfig = kubeconfig.map_err(|error| unusable(error, path))?;
        let contexts = kubeconfig.contexts.iter();
        let known: Vec<String> = contexts.map(|context| context.name.clone()).collect();
        if let Some(name) = self.context.clone().filter(|name| !known.contains(name)) {
            let path = path.to_owned();
            return Err(Error::UnknownContext { path, name, known });
        }
        let options = KubeConfigOptions {
            context: self.context.clone(),
            ..KubeConfigOptions::default()
        };
        Config::from_custom_kubeconfig(kubeconfig, &options)
            .await
            .map_err(|error| unusable(error, path))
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
