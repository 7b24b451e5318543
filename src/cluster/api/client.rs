//! Requests to the API server, each with a timeout.

use std::time::Duration;

use http::Uri;
use k8s_openapi::api::core::v1::ConfigMap;
use kube::api::PostParams;
use kube::client::AuthError;
use kube::{Api, Client};
use tokio::runtime::Runtime;

use super::config::Access;
use super::error::Error;
use super::name::ConfigMapName;
use crate::oci::net::{client_runtime, find_cause, root_cause};

pub(super) const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);

/// A client for one cluster, as one user.
pub struct ApiServer {
    client: Client,
    /// Messages name the server by `HOST[:PORT]`, because its URL may hold a login.
    address: String,
    runtime: Runtime,
}

impl ApiServer {
    /// Reads the settings for a cluster. Nothing is sent before the first request.
    pub fn new(access: &Access) -> Result<Self, Error> {
        let runtime = client_runtime().map_err(Error::Runtime)?;
        let config = runtime.block_on(access.config())?;
        let address = host_and_port(&config.cluster_url);
        // The client spawns a task, so it must be made inside the runtime.
        let client = runtime
            .block_on(async { Client::try_from(config) })
            .map_err(|error| setup_error(&error))?;
        Ok(Self {
            client,
            address,
            runtime,
        })
    }

    /// Returns the server's `HOST[:PORT]`.
    pub fn address(&self) -> &str {
        &self.address
    }

    /// Returns the namespace of the kubeconfig's context, or of the pod, or else `default`.
    pub fn default_namespace(&self) -> &str {
        self.client.default_namespace()
    }

    pub fn config_map(&self, object: &ConfigMapName) -> Result<ConfigMap, Error> {
        let api = self.config_maps(object);
        self.call("get", object, api.get(object.name()))
    }

    /// Returns a ConfigMap's `resourceVersion`, without downloading its data.
    pub fn config_map_version(&self, object: &ConfigMapName) -> Result<Option<String>, Error> {
        let api = self.config_maps(object);
        let reply = self.call("get", object, api.get_metadata(object.name()))?;
        Ok(reply.metadata.resource_version)
    }

    pub fn replace_config_map(
        &self,
        object: &ConfigMapName,
        content: &ConfigMap,
    ) -> Result<(), Error> {
        let api = self.config_maps(object);
        let parameters = PostParams::default();
        let request = api.replace(object.name(), &parameters, content);
        self.call("update", object, request)?;
        Ok(())
    }

    fn config_maps(&self, object: &ConfigMapName) -> Api<ConfigMap> {
        Api::namespaced(self.client.clone(), object.namespace())
    }

    /// Runs a request for a ConfigMap. `verb` is what a Role must allow for it.
    fn call<T>(
        &self,
        verb: &'static str,
        object: &ConfigMapName,
        request: impl Future<Output = kube::Result<T>>,
    ) -> Result<T, Error> {
        let object = object.clone();
        self.send(REQUEST_TIMEOUT, request)
            .map_err(|error| match error {
                Error::Status {
                    code: 403, message, ..
                } => Error::Forbidden {
                    message,
                    verb,
                    object,
                },
                Error::Status {
                    code: 404, server, ..
                } => Error::NotFound { server, object },
                other => other,
            })
    }

    pub(super) fn client(&self) -> &Client {
        &self.client
    }

    /// Runs a request to its end.
    pub(super) fn send<T>(
        &self,
        timeout: Duration,
        request: impl Future<Output = kube::Result<T>>,
    ) -> Result<T, Error> {
        self.block_on(self.reply(timeout, request))
    }

    /// Runs a future on the client's runtime. The client makes progress only during such a call.
    pub(super) fn block_on<T>(&self, future: impl Future<Output = T>) -> T {
        self.runtime.block_on(future)
    }

    /// Waits for the reply to a request.
    pub(super) async fn reply<T>(
        &self,
        timeout: Duration,
        request: impl Future<Output = kube::Result<T>>,
    ) -> Result<T, Error> {
        let Ok(reply) = tokio::time::timeout(timeout, request).await else {
            let server = self.address.clone();
            return Err(Error::Timeout { server, timeout });
        };
        reply.map_err(|error| self.request_error(&error))
    }

    fn request_error(&self, error: &kube::Error) -> Error {
        if is_about_the_login(error) {
            return Error::NoCredentials;
        }
        let server = self.address.clone();
        match error {
            kube::Error::Api(status) if status.code == 401 => Error::Unauthorized { server },
            kube::Error::Api(status) => Error::Status {
                server,
                code: status.code,
                message: status.message.clone(),
            },
            kube::Error::SerdeError(_) => Error::InvalidReply { server },
            _ => Error::Unreachable {
                server,
                cause: root_cause(error),
            },
        }
    }
}

fn host_and_port(url: &Uri) -> String {
    let host = url.host().unwrap_or_default();
    match url.port() {
        Some(port) => format!("{host}:{port}"),
        None => host.to_owned(),
    }
}

fn setup_error(error: &kube::Error) -> Error {
    if is_about_the_login(error) {
        return Error::NoCredentials;
    }
    let cause = root_cause(error);
    Error::ClientSetup { cause }
}

fn is_about_the_login(error: &kube::Error) -> bool {
    find_cause::<AuthError>(error).is_some()
}
