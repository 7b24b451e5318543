//! Why a cluster did not serve a request. Each message names the cure, and none holds a credential.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use http::StatusCode;
use kube::config::{InClusterError, KubeconfigError};

use super::name::{ConfigMapName, NamespaceError};
use crate::model::names::{self, Quoted};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Runtime(io::Error),
    #[error("this is not a pod with a service account ({0}); give --kubeconfig FILE")]
    NotInPod(InClusterError),
    #[error(
        "there is no kubeconfig in KUBECONFIG or ~/.kube/config, and this is not a pod with a \
         service account ({0}); give --kubeconfig FILE"
    )]
    NoKubeconfig(InClusterError),
    #[error("there is no kubeconfig, and so no context {}; give --kubeconfig FILE", Quoted(.0))]
    ContextWithoutKubeconfig(String),
    #[error(
        "{} has no context {}; it has {}",
        .path.display(), Quoted(.name), names::listed(.known.iter().map(String::as_str))
    )]
    UnknownContext {
        path: PathBuf,
        name: String,
        known: Vec<String>,
    },
    /// The parser's own message is left out: it quotes the file, which holds keys and tokens.
    #[error(
        "cannot use {}: it is not a valid kubeconfig{}; check it with `kubectl config view`",
        .path.display(), at_line(.line)
    )]
    KubeconfigSyntax { path: PathBuf, line: Option<u64> },
    #[error("cannot use {}: {cause}", .path.display())]
    Kubeconfig {
        path: PathBuf,
        cause: Box<KubeconfigError>,
    },
    /// A login plugin's own error is left out: it repeats the plugin's environment and output.
    #[error(
        "cannot use the cluster's settings: its login gives no credentials; check that \
         `kubectl get configmaps` works"
    )]
    NoCredentials,
    #[error(
        "cannot use the cluster's settings: {cause}; check that `kubectl get configmaps` works"
    )]
    ClientSetup { cause: String },
    #[error(
        "no answer from the cluster at {server}: {cause}; check the address, the network and \
         HTTPS_PROXY"
    )]
    Unreachable { server: String, cause: String },
    #[error(
        "no answer from the cluster at {server}: timed out after {timeout:?}; check the address, \
         the network and HTTPS_PROXY"
    )]
    Timeout { server: String, timeout: Duration },
    #[error("the cluster at {server} refused the login; renew the token or certificate")]
    Unauthorized { server: String },
    #[error(
        "{}; bind this user to a Role in {} with the verb {verb} on the ConfigMap {}",
        names::shown(.message), .object.namespace(), .object.name()
    )]
    Forbidden {
        message: String,
        verb: &'static str,
        object: ConfigMapName,
    },
    #[error(
        "the cluster at {server} has no ConfigMap {name} in the namespace {namespace}; \
         `kubectl get configmaps -n {namespace}` lists those that it has",
        name = .object.name(), namespace = .object.namespace()
    )]
    NotFound {
        server: String,
        object: ConfigMapName,
    },
    #[error("the cluster at {server} answered {code}: {}", names::shown(.message))]
    Status {
        server: String,
        code: u16,
        message: String,
    },
    #[error(
        "the answer from {server} is not that of a Kubernetes API server; check the address and \
         HTTPS_PROXY"
    )]
    InvalidReply { server: String },
    #[error(transparent)]
    Namespace(#[from] NamespaceError),
    #[error("no pod with {} is ready in namespace {}", Quoted(.selector), Quoted(.namespace))]
    NoReadyPod { namespace: String, selector: String },
    #[error("Service {} selects no pods for port {port}", Quoted(.service))]
    ServiceWithoutPods { service: String, port: u16 },
    #[error("cannot use a local port for the port-forward: {0}")]
    LocalPort(io::Error),
    #[error("the port-forward failed: {}", names::shown(.message))]
    PortForward { message: String },
}

impl Error {
    /// Returns the code with which the server has turned down one request of a valid login.
    pub fn status_code(&self) -> Option<StatusCode> {
        match self {
            Self::Status { code, .. } => StatusCode::from_u16(*code).ok(),
            _ => None,
        }
    }
}

impl Error {
    /// Tells whether the API server was away or failing.
    pub fn is_outage(&self) -> bool {
        matches!(
            self,
            Self::Unreachable { .. }
                | Self::Timeout { .. }
                | Self::Status {
                    code: 429 | 500..,
                    ..
                }
        )
    }
}

fn at_line(line: &Option<u64>) -> String {
    match line {
        Some(line) => format!(" at line {line}"),
        None => String::new(),
    }
}
