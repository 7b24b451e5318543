//! The ways to the content of a cluster's catalog, and loading it by one of them.

use std::fmt;
use std::path::Path;

use http::Uri;

use crate::check::Severity;
use crate::cluster::api::{self, ApiServer, PodPort};
use crate::load::{self, Report, Request};
use crate::model::names::{Quoted, is_dns_label};
use crate::plan::CatalogSource;
use crate::source::{SourceSpec, spec};
use crate::store::Snapshot;

/// OLM gives the pod that serves a CatalogSource this label, with its name, and this port.
const POD_LABEL: &str = "olm.catalogSource";
const POD_PORT: u16 = 50051;

/// A way to the content of a catalog.
#[derive(Clone, Debug, PartialEq)]
pub enum Route {
    /// A port-forward leads to the pod that OLM runs for the CatalogSource of this name.
    Pod {
        namespace: String,
        name: String,
    },
    /// A port-forward leads to a pod of the Service that the CatalogSource's address names.
    Service {
        namespace: String,
        name: String,
        port: u16,
    },
    Address(String),
    Image(String),
    ConfigMap {
        namespace: String,
        name: String,
    },
}

/// Why a route does not lead to a catalog.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Cluster(#[from] api::Error),
    #[error(transparent)]
    Spec(#[from] spec::Error),
    #[error(transparent)]
    Load(load::Error),
    #[error("the catalog is not valid: {}", first_error(.0))]
    Invalid(Report),
    #[error("a port-forward needs a live cluster")]
    NotLive,
}

impl Route {
    /// Lists the ways to a CatalogSource, first those that show what OLM sees. OLM dials an
    /// `address` even if it also runs a pod.
    pub fn all_to(source: &CatalogSource) -> Vec<Self> {
        let details = &source.details;
        let mut routes = Vec::new();
        if let Some(address) = &details.address {
            routes.extend(Self::service_at(address));
            routes.push(Self::Address(address.clone()));
        } else if let Some(namespace) = source.namespace.clone() {
            let name = source.name.clone();
            routes.push(Self::Pod { namespace, name });
        }
        routes.extend(details.image.clone().map(Self::Image));
        if let (Some(namespace), Some(name)) = (&source.namespace, &details.config_map) {
            routes.push(Self::ConfigMap {
                namespace: namespace.clone(),
                name: name.clone(),
            });
        }
        routes
    }

    /// Reads `NAME.NAMESPACE.svc:PORT`, with or without the cluster's domain.
    fn service_at(address: &str) -> Option<Self> {
        let (host, port) = address.rsplit_once(':')?;
        let labels: Vec<&str> = host.split('.').collect();
        let [name, namespace, "svc", ..] = labels[..] else {
            return None;
        };
        (is_dns_label(name) && is_dns_label(namespace)).then_some(Self::Service {
            namespace: namespace.to_owned(),
            name: name.to_owned(),
            port: port.parse().ok()?,
        })
    }

    pub fn goes_through_api_server(&self) -> bool {
        !matches!(self, Self::Address(_) | Self::Image(_))
    }

    /// Tells whether it is sure to give what the cluster is served. A tag may have moved, and an
    /// address may mean another server outside the cluster.
    pub fn is_exact(&self) -> bool {
        match self {
            Self::Pod { .. } | Self::Service { .. } | Self::ConfigMap { .. } => true,
            Self::Image(reference) => reference.contains('@'),
            Self::Address(_) => false,
        }
    }

    /// Loads the catalog. `settings` says how to reach registries, and its sources are ignored.
    pub fn load(&self, server: Option<&ApiServer>, settings: &Request) -> Result<Snapshot, Error> {
        let server = server.ok_or(Error::NotLive);
        match self {
            Self::Pod { namespace, name } => {
                let server = server?;
                let selector = format!("{POD_LABEL}={name}");
                let pod = server.pod_with_labels(namespace, &selector, POD_PORT)?;
                load_from_pod(server, &pod, None, settings)
            }
            Self::Service {
                namespace,
                name,
                port,
            } => {
                let server = server?;
                let pod = server.pod_of_service(namespace, name, *port)?;
                let origin = format!("http://{name}.{namespace}.svc:{port}").parse().ok();
                load_from_pod(server, &pod, origin, settings)
            }
            // With its scheme, no text from a cluster can name a local file.
            Self::Address(address) => inspect(parse(&format!("grpc://{address}"))?, settings),
            Self::Image(reference) => inspect(parse(&format!("docker://{reference}"))?, settings),
            Self::ConfigMap { namespace, name } => {
                inspect(SourceSpec::config_map(namespace, name)?, settings)
            }
        }
    }
}

/// Writes the route as it follows "from".
impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Pod { .. } => f.write_str("its pod"),
            Self::Service { .. } => f.write_str("the pod of its Service"),
            Self::Address(address) => write!(f, "its address {}", Quoted(address)),
            Self::Image(reference) => write!(f, "its image {}", Quoted(reference)),
            Self::ConfigMap { name, .. } => write!(f, "its ConfigMap {}", Quoted(name)),
        }
    }
}

/// `origin` is the address that OLM dials, if the pod may need it to tell which catalog is meant.
fn load_from_pod(
    server: &ApiServer,
    pod: &PodPort,
    origin: Option<Uri>,
    settings: &Request,
) -> Result<Snapshot, Error> {
    server.with_port_forward(pod, |local_address| {
        let mut source = parse(&format!("grpc://{local_address}"))?;
        if let SourceSpec::Server { written, address } = &mut source {
            *written = pod.to_string();
            if let Some(origin) = origin {
                address.origin = origin;
            }
        }
        inspect(source, settings)
    })
}

fn parse(source: &str) -> Result<SourceSpec, spec::Error> {
    SourceSpec::parse(Path::new(source))
}

fn inspect(source: SourceSpec, settings: &Request) -> Result<Snapshot, Error> {
    let mut request = Request {
        sources: vec![source],
        ..settings.clone()
    };
    request.remote.is_quiet = true;
    load::inspect(&request).map_err(|error| match error {
        load::Error::Invalid(report) => Error::Invalid(report),
        other => Error::Load(other),
    })
}

fn first_error(report: &Report) -> String {
    let mut findings = report.findings.iter();
    let first = findings.find(|finding| finding.severity == Severity::Error);
    first.map_or_else(String::new, |it| format!("{}: {}", it.place(), it.message))
}
