//! Which catalogs a namespace sees, in what order, and which one each Subscription means.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::{ResolveRequest, Subscription};
use crate::model::names::{Quoted, listed};
use crate::plan::{Catalog, Error, Result};

/// The content of a catalog.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    /// Of its CatalogSource. With none, it stands for whichever a Subscription names that no other source is.
    pub name: &'a str,
    /// If empty, that of the CatalogSource with the name.
    pub namespace: &'a str,
    pub catalog: &'a dyn Catalog,
}

impl<'a> Source<'a> {
    /// Gives the content of the CatalogSource that has this name.
    pub fn named(name: &'a str, catalog: &'a dyn Catalog) -> Self {
        Self {
            name,
            namespace: "",
            catalog,
        }
    }

    pub fn only(catalog: &'a dyn Catalog) -> Self {
        Self {
            name: "",
            namespace: "",
            catalog,
        }
    }
}

#[derive(Clone, Debug)]
pub struct CatalogSource {
    pub name: String,
    pub namespace: String,
    pub priority: i64,
}

/// A catalog that the namespace sees.
pub(super) struct Visible<'a> {
    pub name: String,
    pub namespace: String,
    pub catalog: &'a dyn Catalog,
    priority: i64,
    is_stand_in: bool,
}

/// A Subscription, with the position of its catalog if the namespace sees that.
pub(super) type Bound = (Subscription, Option<usize>);

/// The catalogs in OLM's order of preference, the subscriptions, and notes on what was assumed.
pub(super) fn arrange<'a>(
    sources: &[Source<'a>],
    request: &ResolveRequest,
) -> Result<(Vec<Visible<'a>>, Vec<Bound>, Vec<String>)> {
    let own = request.namespace();
    let is_given = |subscription: &&Subscription| {
        sources
            .iter()
            .any(|source| source.name == subscription.source)
    };
    let others = request
        .subscriptions
        .iter()
        .filter(|it| !it.source.is_empty() && !is_given(it));
    let others: BTreeSet<&str> = others
        .map(|subscription| subscription.source.as_str())
        .collect();
    let mut catalogs: Vec<Visible<'a>> = sources
        .iter()
        .map(|source| place(source, &others, request))
        .collect();
    let mut keys = BTreeSet::new();
    if let Some(twice) = catalogs
        .iter()
        .find(|it| !keys.insert((&it.namespace, &it.name)))
    {
        return Err(Error::Invalid(format!(
            "catalog {} is given twice",
            Quoted(&twice.name)
        )));
    }

    let global = global_namespace(&catalogs, request)?;
    let is_seen = |namespace: &str| {
        namespace == own || (namespace == global && !request.excludes_global_catalogs)
    };
    let mut notes = Vec::new();
    let hidden: Vec<Visible<'a>> = catalogs
        .extract_if(.., |it| !is_seen(&it.namespace))
        .collect();
    if !hidden.is_empty() {
        notes.push(format!(
            "namespace {} does not see {}",
            Quoted(own),
            listed(hidden.iter().map(|it| &*it.name))
        ));
    }
    catalogs.sort_by_key(|it| (Reverse(it.priority), it.namespace != own, it.name.clone()));
    let stand_in = catalogs.iter().position(|it| it.is_stand_in);
    if stand_in.is_some() && others.len() > 1 {
        notes.push(format!(
            "one catalog stands for all of {}",
            listed(others.iter().copied())
        ));
    }
    let is_absent = |source: &&CatalogSource| {
        let is_it = |it: &Visible<'_>| {
            it.name == source.name && (it.namespace == source.namespace || it.is_stand_in)
        };
        let is_stood_for = stand_in.is_some() && others.contains(source.name.as_str());
        is_seen(&source.namespace) && !catalogs.iter().any(is_it) && !is_stood_for
    };
    let absent: Vec<&CatalogSource> = request.catalog_sources.iter().filter(is_absent).collect();
    if !absent.is_empty() {
        let names = listed(absent.iter().map(|source| source.name.as_str()));
        notes.push(format!(
            "OLM also looks for dependencies in {names}, whose content was not given"
        ));
    }

    let bind = |subscription: &Subscription| {
        let Subscription {
            name,
            package,
            source,
            source_namespace,
            ..
        } = subscription;
        let is_meant = |name: &str, namespace: &str| {
            name == source && (source_namespace.is_empty() || namespace == source_namespace)
        };
        if absent.iter().any(|it| is_meant(&it.name, &it.namespace)) {
            let (name, source) = (Quoted(name), Quoted(source));
            return Err(Error::Invalid(format!(
                "subscription {name} uses catalog {source}, whose content was not given"
            )));
        }
        let catalog = if source.is_empty() {
            let outlines = catalogs
                .iter()
                .map(|it| it.catalog.outline(package))
                .collect::<Result<Vec<_>>>()?;
            outlines
                .iter()
                .position(Option::is_some)
                .or((!catalogs.is_empty()).then_some(0))
        } else {
            let named = catalogs
                .iter()
                .position(|it| is_meant(&it.name, &it.namespace));
            named.or(stand_in.filter(|_| others.contains(source.as_str())))
        };
        Ok((subscription.clone(), catalog))
    };
    let subscriptions = request
        .subscriptions
        .iter()
        .map(bind)
        .collect::<Result<_>>()?;
    Ok((catalogs, subscriptions, notes))
}

/// Fills in what the source does not say from the CatalogSources and the Subscriptions.
fn place<'a>(
    source: &Source<'a>,
    others: &BTreeSet<&str>,
    request: &ResolveRequest,
) -> Visible<'a> {
    let name = match (source.name, others.first()) {
        ("", Some(only)) if others.len() == 1 => only,
        ("", _) => "catalog",
        (name, _) => name,
    };
    let declared = || request.catalog_sources.iter().filter(|it| it.name == name);
    let used = request
        .subscriptions
        .iter()
        .filter(|it| it.source == name)
        .map(|it| it.source_namespace.as_str());
    let known = [source.namespace]
        .into_iter()
        .chain(used)
        .chain(declared().map(|it| it.namespace.as_str()));
    let namespace = known
        .into_iter()
        .find(|namespace| !namespace.is_empty())
        .unwrap_or(request.namespace());
    let declared = declared().find(|it| it.namespace == namespace || it.namespace.is_empty());
    Visible {
        name: name.to_owned(),
        namespace: namespace.to_owned(),
        catalog: source.catalog,
        priority: declared.map_or(0, |it| it.priority),
        is_stand_in: source.name.is_empty(),
    }
}

fn global_namespace(catalogs: &[Visible<'_>], request: &ResolveRequest) -> Result<String> {
    let declared = request
        .catalog_sources
        .iter()
        .map(|it| it.namespace.as_str());
    let all: BTreeSet<&str> = catalogs
        .iter()
        .map(|it| it.namespace.as_str())
        .chain(declared)
        .collect();
    let usual = ["openshift-marketplace", "olm"]
        .into_iter()
        .find(|name| all.contains(name));
    let foreign: Vec<&str> = all
        .into_iter()
        .filter(|&name| name != request.namespace() && !name.is_empty())
        .collect();
    match (request.global_namespace.as_str(), usual, &foreign[..]) {
        ("", Some(usual), _) => Ok(usual.to_owned()),
        ("", None, [_, _, ..]) => Err(Error::Invalid(format!(
            "there are catalogs in {}: name the global namespace",
            listed(foreign)
        ))),
        ("", None, _) => Ok(foreign.concat()),
        (given, ..) => Ok(given.to_owned()),
    }
}

impl ResolveRequest {
    pub(super) fn namespace(&self) -> &str {
        if self.namespace.is_empty() {
            "default"
        } else {
            &self.namespace
        }
    }
}
