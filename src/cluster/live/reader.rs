//! Lists each resource in the namespaces that bear on a question, as far as the user may.

use std::collections::BTreeSet;

use http::StatusCode;
use serde_json::Value;

use super::error::Error;
use super::omission::{Cause, Omission, Place};
use crate::cluster::api::{self, ApiServer, Selection};
use crate::cluster::objects;
use crate::cluster::progress::spinner;
use crate::cluster::resources::{OLM_GROUPS, RESOURCES, Resource, Scope};
use crate::cluster::visibility::catalog_namespaces;
use crate::model::names::is_dns_label;
use crate::plan::{Cluster, ClusterState, Kind, Listing};

/// Objects of these kinds can explain a fault in another namespace: an API that has an owner
/// already, or a CatalogSource that is out of sight.
const KINDS_THAT_ACT_ELSEWHERE: [Kind; 4] = [
    Kind::Subscription,
    Kind::ClusterServiceVersion,
    Kind::CatalogSource,
    Kind::OperatorGroup,
];

/// What to read from a cluster.
#[derive(Clone, Copy, Default)]
pub struct Query<'a> {
    /// The namespace that the question is about. Without one, it is about all of them.
    pub namespace: Option<&'a str>,
    /// The namespace whose catalogs all others see, if the user has named it.
    pub global_namespace: Option<&'a str>,
    /// The kinds to list. Without a list, all the [`RESOURCES`] are.
    pub kinds: Option<&'a [Kind]>,
}

struct Reader<'a> {
    server: &'a ApiServer,
    query: Query<'a>,
    state: ClusterState,
    omissions: Vec<Omission>,
}

/// Returns a cluster's objects and versions, and what is missing from them.
pub fn read_state(
    server: &ApiServer,
    query: Query<'_>,
) -> Result<(ClusterState, Vec<Omission>), Error> {
    let progress = spinner(format!("connecting to {}", server.address()));
    let version = unless_refused(server.version())?;
    let api_versions = unless_refused(server.api_versions())?;
    if api_versions.as_ref().is_some_and(|all| !has_olm(all)) {
        let server = server.address().to_owned();
        return Err(Error::NoOlm { server });
    }

    let mut reader = Reader {
        server,
        query,
        state: ClusterState::default(),
        omissions: Vec::new(),
    };
    let cluster = Cluster::new(version.as_deref(), None, Vec::new());
    reader.state.kube_version = cluster.ok().and_then(|cluster| cluster.kube_version);
    for resource in RESOURCES.iter().filter(|it| query.wants(it.kind)) {
        progress.set_message(format!("listing {}", resource.plural));
        // A server answers 403 before it looks whether it has a resource.
        let is_served = |all: &BTreeSet<String>| all.contains(resource.api_version);
        if api_versions.as_ref().is_none_or(is_served) {
            reader.read(resource)?;
        } else {
            reader.record_listing(resource, None, true);
        }
    }
    Ok((reader.state, reader.omissions))
}

impl Query<'_> {
    fn wants(&self, kind: Kind) -> bool {
        self.kinds.is_none_or(|kinds| kinds.contains(&kind))
    }
}

impl Reader<'_> {
    fn read(&mut self, resource: &'static Resource) -> Result<(), Error> {
        let own_namespace = self.query.namespace;
        let own_namespace = own_namespace.filter(|_| resource.scope != Scope::Cluster);
        let acts_elsewhere = KINDS_THAT_ACT_ELSEWHERE.contains(&resource.kind);
        if own_namespace.is_none() || acts_elsewhere {
            match self.list(resource, None)? {
                None => return Ok(()),
                Some(Cause::Forbidden) if own_namespace.is_some() => {}
                Some(cause) => {
                    self.omit(resource, Place::Cluster, cause);
                    return Ok(());
                }
            }
        }

        let namespaces = match resource.scope {
            Scope::Catalog => {
                catalog_namespaces(&self.state, own_namespace, self.query.global_namespace)
            }
            Scope::Operator | Scope::Cluster => own_namespace.into_iter().map(Into::into).collect(),
        };
        // A Subscription's `sourceNamespace` may be any text.
        let is_possible = |name: &String| is_dns_label(name) || Some(&**name) == own_namespace;
        for namespace in namespaces.into_iter().filter(is_possible) {
            if let Some(cause) = self.list(resource, Some(&namespace))? {
                self.omit(resource, Place::Namespace(namespace), cause);
            }
        }
        if acts_elsewhere {
            self.omit(resource, Place::OtherNamespaces, Cause::Forbidden);
        }
        Ok(())
    }

    /// Adds the objects of a resource to the state, and returns why some may be missing. An error
    /// means that the server is out of reach.
    fn list(
        &mut self,
        resource: &Resource,
        namespace: Option<&str>,
    ) -> Result<Option<Cause>, Error> {
        let selection = Selection {
            api_version: resource.api_version,
            plural: resource.plural,
            namespace,
            label_selector: resource.label_selector,
        };
        let mut has_objects = false;
        let mut first_invalid = None;
        let outcome = self.server.list(&selection, |object| {
            has_objects = true;
            if let Err(error) = objects::add(&mut self.state, with_type(object, resource)) {
                first_invalid.get_or_insert(error);
            }
        });
        let cause = match outcome {
            Ok(()) => first_invalid.map(Cause::Invalid),
            Err(error) => match error.status_code() {
                Some(StatusCode::NOT_FOUND) if !has_objects => None,
                Some(StatusCode::FORBIDDEN) if !has_objects => Some(Cause::Forbidden),
                Some(_) => Some(Cause::Failed(error)),
                None => return Err(error.into()),
            },
        };
        self.record_listing(resource, namespace, cause.is_none());
        Ok(cause)
    }

    fn record_listing(&mut self, resource: &Resource, namespace: Option<&str>, is_complete: bool) {
        self.state.listings.push(Listing {
            kind: resource.kind,
            namespace: namespace.map(str::to_owned),
            is_complete,
        });
    }

    /// Records an omission. All that is forbidden in one place shares one.
    fn omit(&mut self, resource: &'static Resource, place: Place, cause: Cause) {
        let is_forbidden = |cause: &Cause| matches!(cause, Cause::Forbidden);
        let mut omissions = self.omissions.iter_mut();
        match omissions.find(|other| other.place == place && is_forbidden(&other.cause)) {
            Some(shared) if is_forbidden(&cause) => shared.resources.push(resource),
            _ => self.omissions.push(Omission {
                resources: vec![resource],
                place,
                cause,
            }),
        }
    }
}

/// A cluster may keep its version and its list of APIs from a user, and both can be done without.
fn unless_refused<T>(reply: Result<T, api::Error>) -> Result<Option<T>, api::Error> {
    match reply {
        Err(error) if error.status_code().is_some_and(|it| it.is_client_error()) => Ok(None),
        reply => reply.map(Some),
    }
}

fn has_olm(api_versions: &BTreeSet<String>) -> bool {
    let mut groups = api_versions.iter().filter_map(|it| it.split('/').next());
    groups.any(|group| OLM_GROUPS.contains(&group))
}

/// Gives an object the `kind` and `apiVersion` that a server leaves out of a list's items.
fn with_type(mut object: Value, resource: &Resource) -> Value {
    if let Value::Object(fields) = &mut object {
        fields.insert("kind".to_owned(), resource.kind.to_string().into());
        fields.insert("apiVersion".to_owned(), resource.api_version.into());
    }
    object
}
