//! ConfigMaps in a cluster. Reading one takes the verb `get` on that object, and no list or watch.

use std::path::PathBuf;
use std::time::Duration;

use k8s_openapi::api::core::v1::ConfigMap;
use kube::api::PostParams;
use kube::config::{KubeConfigOptions, Kubeconfig, KubeconfigError};
use kube::{Api, Config};
use tokio::runtime::Runtime;

use super::{Cause, Content, Fetched, Options, Scratch, path_from, root_cause, runtime};
use crate::model::names::{self, Quoted, is_dns_label, is_dns_subdomain};

const DEADLINE: Duration = Duration::from_secs(30);

/// Which cluster, and as whom.
#[derive(Clone, Debug, Default)]
pub enum Access {
    /// As kubectl: `KUBECONFIG`, then `~/.kube/config`, then the pod's service account.
    #[default]
    Usual,
    ServiceAccount,
    Kubeconfig(PathBuf),
}

/// Splits `NAMESPACE/NAME`.
pub(super) fn split_name(text: &str) -> Result<(&str, &str), Cause> {
    text.split_once('/')
        .filter(|(namespace, name)| is_dns_label(namespace) && is_dns_subdomain(name))
        .ok_or_else(|| {
            Cause::Spelling(format!(
                "{} is not the NAMESPACE/NAME of a ConfigMap, such as olm/my-catalog",
                Quoted(text)
            ))
        })
}

pub fn fetch(
    namespace: &str,
    name: &str,
    shown: &str,
    options: &Options,
) -> Result<Fetched, Cause> {
    let data = Object::open(namespace, name, &options.cluster)?.get()?.data;
    // Other metadata is left out, so that a new label or annotation is not a new catalog.
    let manifest = serde_json::json!({
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": name, "namespace": namespace},
        "data": data.unwrap_or_default(),
    });
    let scratch = Scratch::new(options)?;
    let path = scratch.path().join("configmap.json");
    std::fs::write(&path, format!("{manifest:#}\n")).map_err(Cause::Scratch)?;
    Ok(Fetched::new(
        scratch,
        path,
        shown.to_owned(),
        Content::ConfigMap,
    ))
}

pub fn revision(namespace: &str, name: &str, access: &Access) -> Result<String, Cause> {
    let object = Object::open(namespace, name, access)?;
    Ok(object
        .call("get", object.api.get_metadata(name))?
        .metadata
        .resource_version
        .unwrap_or_default())
}

/// One ConfigMap, which need not exist.
pub struct Object<'a> {
    api: Api<ConfigMap>,
    namespace: &'a str,
    name: &'a str,
    server: String,
    runtime: Runtime,
}

impl<'a> Object<'a> {
    pub fn open(namespace: &'a str, name: &'a str, access: &Access) -> Result<Self, Cause> {
        split_name(&format!("{namespace}/{name}"))?;
        let runtime = runtime()?;
        let (client, server) = runtime.block_on(async {
            let config = configuration(access).await?;
            let url = &config.cluster_url;
            let port = url
                .port()
                .map(|port| format!(":{port}"))
                .unwrap_or_default();
            let server = format!("{}{port}", url.host().unwrap_or_default());
            Ok((
                kube::Client::try_from(config).map_err(|error| unusable(&error))?,
                server,
            ))
        })?;
        Ok(Self {
            api: Api::namespaced(client, namespace),
            namespace,
            name,
            server,
            runtime,
        })
    }

    pub fn get(&self) -> Result<ConfigMap, Cause> {
        self.call("get", self.api.get(self.name))
    }

    pub fn replace(&self, content: &ConfigMap) -> Result<(), Cause> {
        self.call(
            "update",
            self.api.replace(self.name, &PostParams::default(), content),
        )
        .map(drop)
    }

    fn call<T>(
        &self,
        verb: &str,
        request: impl Future<Output = kube::Result<T>>,
    ) -> Result<T, Cause> {
        let Self {
            namespace,
            name,
            server,
            ..
        } = self;
        let unreachable = |problem| Cause::Unreachable {
            host: format!("the cluster at {server}"),
            problem,
        };
        let status = match self
            .runtime
            .block_on(async { tokio::time::timeout(DEADLINE, request).await })
        {
            Ok(Ok(value)) => return Ok(value),
            Ok(Err(kube::Error::Api(status))) => status,
            Ok(Err(error)) if is_about_the_login(&error) => return Err(unusable(&error)),
            Ok(Err(error)) => return Err(unreachable(root_cause(&error))),
            Err(_) => return Err(unreachable(format!("none came in {DEADLINE:?}"))),
        };
        let message = names::shown(&status.message);
        Err(Cause::Refused(match status.code {
            401 => {
                format!("the cluster at {server} refused the login; renew the token or certificate")
            }
            403 => format!(
                "{message}; bind this user to a Role in {namespace} with the verb {verb} on the ConfigMap {name}"
            ),
            404 => format!(
                "the cluster at {server} has no ConfigMap {name} in the namespace {namespace}; \
                 `kubectl get configmaps -n {namespace}` lists those that it has"
            ),
            code => format!("the cluster at {server} answered {code}: {message}"),
        }))
    }
}

async fn configuration(access: &Access) -> Result<Config, Cause> {
    let own = || {
        path_from("HOME")
            .map(|home| home.join(".kube/config"))
            .filter(|path| path.exists())
    };
    let (path, read) = match (access, path_from("KUBECONFIG").or_else(own)) {
        (Access::Kubeconfig(path), _) => (path.clone(), Kubeconfig::read_from(path)),
        (Access::Usual, Some(path)) => (path, Kubeconfig::read()),
        (Access::Usual, None) | (Access::ServiceAccount, _) => {
            return Config::incluster().map_err(|error| {
                Cause::Setup(format!(
                    "this is no pod with a service account ({error}); give --kubeconfig FILE"
                ))
            });
        }
    };
    let configure =
        async { Config::from_custom_kubeconfig(read?, &KubeConfigOptions::default()).await };
    configure.await.map_err(|error| {
        let problem = match error {
            // The parser's own message quotes lines of the file, which holds keys and tokens.
            KubeconfigError::Parse(error) => {
                let place = error
                    .location()
                    .map(|place| format!(" at line {}", place.line()))
                    .unwrap_or_default();
                format!("it is no valid kubeconfig{place}; check it with `kubectl config view`")
            }
            other => other.to_string(),
        };
        Cause::Settings { path, problem }
    })
}

fn is_about_the_login(error: &(dyn std::error::Error + 'static)) -> bool {
    std::iter::successors(Some(error), |&error| error.source())
        .any(|error| error.is::<kube::client::AuthError>())
}

/// A login plugin's error repeats its environment and its output, so it is not shown.
fn unusable(error: &kube::Error) -> Cause {
    let problem = if is_about_the_login(error) {
        "its login gives no credentials".to_owned()
    } else {
        root_cause(error)
    };
    Cause::Setup(format!(
        "cannot use the cluster's settings: {problem}; check that `kubectl get configmaps` works"
    ))
}
