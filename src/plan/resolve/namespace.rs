//! The Subscriptions and installed CSVs of a namespace, from round to round.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;
use std::str::FromStr;

use serde_json::{Value, json};

use super::property::{Bundle, Meaning};
use super::shelf::Shelf;
use super::sources::Bound;
use super::{Failure, ResolveRequest};
use crate::model::names::Quoted;
use crate::model::{Api, property_type};
use crate::plan::json::{field, items, string};
use crate::plan::{Error, Result, tolerant};

#[derive(Clone, Debug, Default)]
pub struct Subscription {
    /// If empty, the package's.
    pub name: String,
    pub package: String,
    /// If empty, all of the package's.
    pub channel: String,
    pub starting_csv: String,
    /// If empty, the most preferred catalog that has the package.
    pub source: String,
    pub source_namespace: String,
    pub is_manual: bool,
    pub installed_csv: String,
    /// If empty, the installed one.
    pub current_csv: String,
    /// Whether it is `UpgradePending` with an InstallPlan.
    pub is_pending: bool,
}

impl Subscription {
    /// Makes a Subscription with nothing installed. What is `None` is left to OLM.
    pub fn new(package: &str, channel: Option<&str>, starting_csv: Option<&str>) -> Self {
        Self {
            package: package.to_owned(),
            channel: channel.unwrap_or_default().to_owned(),
            starting_csv: starting_csv.unwrap_or_default().to_owned(),
            ..Self::default()
        }
    }

    /// Names the catalog that the Subscription installs from.
    pub fn with_source(mut self, catalog: &str) -> Self {
        self.source = catalog.to_owned();
        self
    }
}

impl FromStr for Subscription {
    type Err = Error;

    /// Reads `PACKAGE[/CHANNEL][@BUNDLE]`.
    fn from_str(text: &str) -> Result<Self> {
        let (rest, bundle) = text
            .split_once('@')
            .map_or((text, None), |(rest, bundle)| (rest, Some(bundle)));
        let (package, channel) = rest
            .split_once('/')
            .map_or((rest, None), |(package, it)| (package, Some(it)));
        if [Some(package), channel, bundle].contains(&Some("")) {
            return Err(Error::Invalid(format!(
                "{} is not PACKAGE[/CHANNEL][@BUNDLE]",
                Quoted(text)
            )));
        }
        let [channel, starting_csv] =
            [channel, bundle].map(|part| part.unwrap_or_default().to_owned());
        Ok(Self {
            package: package.to_owned(),
            channel,
            starting_csv,
            ..Self::default()
        })
    }
}

/// An installed ClusterServiceVersion.
#[derive(Clone, Debug, Default)]
pub struct Csv {
    pub name: String,
    pub version: String,
    pub phase: String,
    pub replaces: String,
    /// Its `operatorframework.io/properties` annotation. The APIs count only without that.
    pub properties: Option<String>,
    pub owned_apis: Vec<Api>,
    pub required_apis: Vec<Api>,
}

#[derive(Clone)]
pub(super) struct Namespace {
    pub name: String,
    pub subscriptions: Vec<Bound>,
    /// By name.
    pub installed: Vec<Installed>,
}

#[derive(Clone)]
pub(super) struct Installed {
    pub bundle: Rc<Bundle>,
    pub phase: String,
}

impl Namespace {
    pub fn new(
        request: &ResolveRequest,
        mut subscriptions: Vec<Bound>,
        shelf: &mut Shelf<'_>,
    ) -> Result<Self, Failure> {
        let name = request.namespace().to_owned();
        if let Some(count @ 2..) = request.operator_groups {
            let message = format!("expected 1 OperatorGroup in the namespace, found {count}");
            return Err(Failure::abort(
                format!("the namespace has {count} OperatorGroups"),
                "keep one of them",
                message,
            ));
        }
        let mut uses: HashMap<String, usize> = subscriptions
            .iter()
            .map(|(it, _)| (it.name.clone(), 1))
            .collect();
        for (subscription, _) in &mut subscriptions {
            if subscription.name.is_empty() {
                subscription.name = match uses
                    .entry(subscription.package.clone())
                    .and_modify(|n| *n += 1)
                    .or_insert(1)
                {
                    1 => subscription.package.clone(),
                    number => format!("{}-{number}", subscription.package),
                };
            }
            if subscription.current_csv.is_empty() {
                subscription.current_csv = subscription.installed_csv.clone();
            }
        }
        let replacers: HashMap<&str, &Csv> = request
            .csvs
            .iter()
            .map(|csv| (csv.replaces.as_str(), csv))
            .collect();
        let mut installed = Vec::new();
        for csv in &request.csvs {
            if !(request.fail_forward && is_failed_past(csv, &replacers, &name)?) {
                let bundle = Rc::new(installed_bundle(csv, &subscriptions, shelf)?);
                installed.push(Installed {
                    bundle,
                    phase: csv.phase.clone(),
                });
            }
        }
        installed.sort_by(|a, b| a.bundle.name.cmp(&b.bundle.name));
        installed.dedup_by(|a, b| a.bundle.name == b.bundle.name);
        Ok(Self {
            name,
            subscriptions,
            installed,
        })
    }

    pub fn notes(&self, request: &ResolveRequest) -> Vec<String> {
        let mut notes = Vec::new();
        if request.operator_groups == Some(0) {
            notes.push(
                "no OperatorGroup was given, and OLM resolves nothing until the namespace has one"
                    .to_owned(),
            );
        }
        if self
            .subscriptions
            .iter()
            .all(|(subscription, _)| subscription.is_pending)
        {
            notes.push(
                "every Subscription awaits an InstallPlan, and OLM starts no round until that ends"
                    .to_owned(),
            );
        }
        for (
            Subscription {
                name,
                installed_csv,
                ..
            },
            _,
        ) in &self.subscriptions
        {
            if !installed_csv.is_empty() && self.find(installed_csv).is_none() {
                let (name, csv) = (Quoted(name), Quoted(installed_csv));
                notes.push(format!(
                    "subscription {name} names {csv} as installed, but OLM sees no such CSV"
                ));
            }
        }
        notes
    }

    /// The position of an installed CSV.
    pub fn find(&self, name: &str) -> Option<usize> {
        self.installed
            .binary_search_by(|it| it.bundle.name.as_str().cmp(name))
            .ok()
    }

    pub fn is_subscribed(&self, csv: &str) -> bool {
        self.subscriptions
            .iter()
            .any(|(subscription, _)| subscription.installed_csv == csv)
    }

    /// Each installed bundle, with the catalog to look for its manifests in.
    pub fn origins(&self, shelf: &mut Shelf<'_>) -> Result<Vec<(usize, Rc<Bundle>)>> {
        let mut origins = Vec::new();
        for Installed { bundle, .. } in &self.installed {
            let own = self
                .subscriptions
                .iter()
                .filter(|(it, _)| it.installed_csv == bundle.name)
                .filter_map(|it| it.1);
            let catalogs: Vec<usize> = own.chain(0..shelf.catalogs.len()).collect();
            let mut origin = catalogs.first().copied();
            for catalog in catalogs {
                if shelf.catalogs[catalog]
                    .catalog
                    .releases(&bundle.package)?
                    .iter()
                    .any(|it| it.bundle == bundle.name)
                {
                    origin = Some(catalog);
                    break;
                }
            }
            origins.extend(origin.map(|catalog| (catalog, Rc::clone(bundle))));
        }
        Ok(origins)
    }

    /// Equal for two states from which the same rounds follow.
    pub fn fingerprint(&self) -> (usize, Vec<String>) {
        (
            self.subscriptions.len(),
            self.installed
                .iter()
                .map(|it| it.bundle.name.clone())
                .collect(),
        )
    }
}

/// Whether fail-forward leaves the CSV out: the last of those that replace it has failed.
fn is_failed_past(
    csv: &Csv,
    replacers: &HashMap<&str, &Csv>,
    namespace: &str,
) -> Result<bool, Failure> {
    let abort = |cause: String, csv: &Csv, fault: &str| {
        let message = format!(
            "error using catalogsource {namespace}/@existing: csv {namespace}/{} {fault}",
            csv.name
        );
        Err(Failure::abort(
            cause,
            &format!("delete the CSV {}", Quoted(&csv.name)),
            message,
        ))
    };
    let mut last = csv;
    for _ in 0..=replacers.len() {
        let Some(&next) = replacers.get(last.name.as_str()) else {
            return Ok(csv.phase == "Replacing" && last.phase == "Failed");
        };
        if last.phase != "Replacing" {
            let (name, phase) = (Quoted(&last.name), Quoted(&last.phase));
            let cause = format!(
                "{name} is replaced by {}, but its phase is {phase}, not `Replacing`",
                Quoted(&next.name)
            );
            return abort(
                cause,
                last,
                &format!("in phase {} instead of Replacing", last.phase),
            );
        }
        last = next;
    }
    abort(
        format!(
            "the CSVs that replace {} run in a circle",
            Quoted(&csv.name)
        ),
        last,
        "has already been seen",
    )
}

/// Its properties are those that it was installed with, whatever the catalog says now.
fn installed_bundle(
    csv: &Csv,
    subscriptions: &[Bound],
    shelf: &mut Shelf<'_>,
) -> Result<Bundle, Failure> {
    let listed = match &csv.properties {
        Some(annotation) => annotated(annotation).map_err(|error| {
            let cause = format!(
                "the properties annotation of {} cannot be read: {error}",
                Quoted(&csv.name)
            );
            let message = format!(
                "failed to retrieve properties of csv {:?}: {error}",
                csv.name
            );
            Failure::abort(
                cause,
                "mend or remove `operatorframework.io/properties` on that CSV",
                message,
            )
        })?,
        None => inferred(csv, subscriptions),
    };
    let properties: Vec<_> = listed
        .iter()
        .map(|(kind, value)| shelf.properties.get(kind, &value.to_string()))
        .collect();
    let package = properties
        .iter()
        .rev()
        .find_map(|property| match &property.meaning {
            Meaning::Package(name, _) => Some(name.clone()),
            _ => None,
        });
    let version = Some(tolerant(&csv.version).unwrap_or(semver::Version::new(0, 0, 0)));
    let (name, written) = (csv.name.clone(), csv.version.clone());
    Ok(Bundle {
        name,
        package: package.unwrap_or_default(),
        written,
        version,
        properties,
    })
}

fn annotated(annotation: &str) -> serde_json::Result<Vec<(String, Value)>> {
    let list = Value::Object(serde_json::from_str(annotation)?);
    let property = |property| {
        (
            string(field(property, "type")),
            field(property, "value").clone(),
        )
    };
    Ok(items(field(&list, "properties"))
        .iter()
        .map(property)
        .collect())
}

fn inferred(csv: &Csv, subscriptions: &[Bound]) -> Vec<(String, Value)> {
    let mut properties = Vec::new();
    for (kind, apis) in [
        (property_type::GVK, &csv.owned_apis),
        (property_type::GVK_REQUIRED, &csv.required_apis),
    ] {
        let sorted: BTreeSet<_> = apis
            .iter()
            .map(|api| (&api.group, &api.kind, &api.version))
            .collect();
        let values = sorted.into_iter().map(
            |(group, kind, version)| json!({"group": group, "kind": kind, "version": version}),
        );
        properties.extend(values.map(|value| (kind.to_owned(), value)));
    }
    let owners = subscriptions
        .iter()
        .filter(|(subscription, _)| subscription.installed_csv == csv.name);
    if let [package] =
        Vec::from_iter(owners.map(|(it, _)| &it.package).collect::<BTreeSet<_>>())[..]
    {
        properties.push((
            property_type::PACKAGE.to_owned(),
            json!({"packageName": package, "version": csv.version}),
        ));
    }
    properties
}
