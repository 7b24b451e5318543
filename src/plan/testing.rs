//! A catalog in memory, written in few words.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::format;
use crate::model::names::non_empty;
use crate::model::{
    Api, Bundle, Catalog, CatalogError, Channel, Deprecation, Deprecations, Detail, Entry, Package,
    PackageContents, PackageLabel,
};

type Result<T> = std::result::Result<T, CatalogError>;

/// Bundle `a2` is version 2.0.0 of package `a`, whose default channel is `stable`.
#[derive(Debug, Default)]
pub struct Sketch {
    entries: Vec<(String, Entry)>,
    pub properties: BTreeMap<String, Vec<(String, Value)>>,
    pub manifests: BTreeMap<String, Vec<Value>>,
    pub versions: BTreeMap<String, String>,
    pub with_deprecation_notice: Vec<String>,
    /// The notices besides those for the bundles in `with_deprecation_notice`.
    pub notices: Vec<Deprecation>,
    /// The packages that were asked for.
    pub read: RefCell<BTreeSet<String>>,
    /// How many times each package was asked for.
    pub read_counts: RefCell<BTreeMap<String, usize>>,
}

pub fn package_of(bundle: &str) -> &str {
    bundle.trim_end_matches(|last: char| last.is_ascii_digit())
}

pub fn version_of(bundle: &str) -> String {
    format!("{}.0.0", &bundle[package_of(bundle).len()..])
}

pub fn gvk(kind: &str) -> Value {
    json!({"group": "example.com", "version": "v1", "kind": kind})
}

/// Makes a CSV with this `spec`, which supports AllNamespaces unless it has modes of its own.
pub fn csv(mut spec: Value) -> Value {
    if spec["installModes"].is_null() {
        spec["installModes"] = json!([{"type": "AllNamespaces", "supported": true}]);
    }
    json!({"kind": "ClusterServiceVersion", "spec": spec})
}

impl Sketch {
    /// Reads entries such as `a1 +X, beta:a2<a1 ?X ?b=>=1.0.0 skips=a0 range=<2.0.0 deprecated`,
    /// in which `+` provides an API and `?` requires an API or a package. In a `range`, `_`
    /// stands for a space.
    pub fn new(text: &str) -> Self {
        let mut sketch = Self::default();
        for mut words in text.split(',').map(str::split_whitespace) {
            let first = words.next().unwrap();
            let (channel, first) = first.split_once(':').unwrap_or(("stable", first));
            let (name, replaces) = first.split_once('<').unwrap_or((first, ""));
            let mut entry = Entry {
                name: name.into(),
                replaces: non_empty(replaces.into()),
                ..Entry::default()
            };
            let identity = json!({"packageName": package_of(name), "version": version_of(name)});
            sketch
                .properties
                .entry(name.into())
                .or_insert(vec![("olm.package".into(), identity)]);
            for word in words {
                sketch = match (word.split_at(1), word.split_once('=')) {
                    (("+", kind), _) => sketch.with(name, "olm.gvk", gvk(kind)),
                    (("?", kind), None) => sketch.with(name, "olm.gvk.required", gvk(kind)),
                    (("?", _), Some((package, range))) => sketch.with(
                        name,
                        "olm.package.required",
                        json!({"packageName": &package[1..], "versionRange": range}),
                    ),
                    (_, Some(("skips", skip))) => {
                        entry.skips.push(skip.into());
                        continue;
                    }
                    (_, Some((_, range))) => {
                        entry.skip_range = Some(range.replace('_', " "));
                        continue;
                    }
                    _ => sketch.with(name, &format!("olm.{word}"), json!({})),
                };
            }
            sketch.entries.push((channel.into(), entry));
        }
        sketch
    }

    pub fn with(mut self, bundle: &str, kind: &str, value: Value) -> Self {
        self.properties
            .get_mut(bundle)
            .unwrap()
            .push((kind.into(), value));
        self
    }

    /// Gives a bundle its manifests.
    pub fn holding(mut self, bundle: &str, manifests: &[Value]) -> Self {
        self.manifests.insert(bundle.to_owned(), manifests.to_vec());
        self
    }

    fn version(&self, bundle: &str) -> String {
        self.versions
            .get(bundle)
            .cloned()
            .unwrap_or_else(|| version_of(bundle))
    }

    fn all_properties(&self) -> impl Iterator<Item = (&str, &str, &Value)> {
        self.properties.iter().flat_map(|(bundle, all)| {
            all.iter()
                .map(move |(kind, value)| (&**bundle, &**kind, value))
        })
    }
}

impl Catalog for Sketch {
    fn package_names(&self) -> Result<Vec<String>> {
        Ok(Vec::from_iter(
            self.properties
                .keys()
                .map(|it| package_of(it).to_owned())
                .collect::<BTreeSet<_>>(),
        ))
    }

    fn package(&self, name: &str, detail: Detail) -> Result<PackageContents> {
        self.read.borrow_mut().insert(name.to_owned());
        *self
            .read_counts
            .borrow_mut()
            .entry(name.to_owned())
            .or_default() += 1;
        let mut contents = PackageContents {
            name: name.to_owned(),
            ..PackageContents::default()
        };
        let mut channels: BTreeMap<&str, Vec<Entry>> = BTreeMap::new();
        for (channel, entry) in &self.entries {
            if package_of(&entry.name) == name {
                channels.entry(channel).or_default().push(entry.clone());
            }
        }
        if channels.is_empty() {
            return Ok(contents);
        }
        contents.declarations.push(Package {
            name: name.to_owned(),
            default_channel: Some("stable".to_owned()),
            ..Package::default()
        });
        for (channel, entries) in channels {
            contents.channels.push(Channel {
                package: name.to_owned(),
                name: channel.to_owned(),
                entries,
                ..Channel::default()
            });
        }
        // The documents of the bundles come in the order of their first entries.
        let mut seen = BTreeSet::new();
        for (_, Entry { name: bundle, .. }) in &self.entries {
            if package_of(bundle) != name || !seen.insert(bundle) {
                continue;
            }
            let properties = &self.properties[bundle];
            let wanted = properties.iter().filter(|(kind, _)| match kind.as_str() {
                "olm.deprecated" => detail.includes_deprecated_property(),
                _ => detail.includes_properties(),
            });
            let parsed = wanted
                .map(|(kind, value)| format::property::parse(kind, &value.to_string()).into());
            contents.bundles.push(Bundle {
                package: name.to_owned(),
                name: bundle.clone(),
                version: self.version(bundle).into(),
                properties: parsed.collect(),
                ..Bundle::default()
            });
        }
        let notices = self
            .with_deprecation_notice
            .iter()
            .map(|bundle| Deprecation {
                schema: "olm.bundle".to_owned(),
                name: Some(bundle.clone()),
                message: "do not use".to_owned(),
            });
        contents.deprecations.push(Deprecations {
            entries: notices.chain(self.notices.clone()).collect(),
            ..Deprecations::default()
        });
        Ok(contents)
    }

    fn providers(&self, api: &Api) -> Result<Vec<String>> {
        let providing = self
            .all_properties()
            .filter(|it| it.1 == "olm.gvk" && it.2["kind"] == *api.kind);
        Ok(providing.map(|it| package_of(it.0).to_owned()).collect())
    }

    fn labels(&self) -> Result<Vec<PackageLabel>> {
        let labels = self.all_properties().filter(|it| it.1 == "olm.label");
        Ok(labels
            .map(|it| PackageLabel {
                package: package_of(it.0).to_owned(),
                label: it.2["label"].as_str().unwrap().to_owned(),
            })
            .collect())
    }

    fn manifests(&self, _: &str, bundle: &str) -> Result<Vec<String>> {
        Ok(self
            .manifests
            .get(bundle)
            .into_iter()
            .flatten()
            .map(Value::to_string)
            .collect())
    }

    fn csv(&self, package: &str, bundle: &str) -> Result<Option<String>> {
        Ok(self
            .manifests(package, bundle)?
            .into_iter()
            .find(|it| it.contains("ClusterServiceVersion")))
    }
}
