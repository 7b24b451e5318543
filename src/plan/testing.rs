//! A catalog in memory, written in few words.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::{Catalog, Listed, Outline, Release, Result};
use crate::model::{Api, Entry};

/// Bundle `a2` is version 2.0.0 of package `a`, whose default channel is `stable`.
#[derive(Debug, Default)]
pub struct Sketch {
    entries: Vec<(String, Entry)>,
    pub properties: BTreeMap<String, Vec<(String, Value)>>,
    pub manifests: BTreeMap<String, Vec<Value>>,
    pub versions: BTreeMap<String, String>,
    pub discouraged: Vec<String>,
    /// The packages that were asked for.
    pub read: RefCell<BTreeSet<String>>,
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

impl Sketch {
    /// Reads entries such as `a1 +X, beta:a2<a1 ?X ?b=>=1.0.0 skips=a0 range=<2.0.0 deprecated`, in which `+` provides
    /// an API and `?` requires an API or a package.
    pub fn new(text: &str) -> Self {
        let mut sketch = Self::default();
        for mut words in text.split(',').map(str::split_whitespace) {
            let first = words.next().unwrap();
            let (channel, first) = first.split_once(':').unwrap_or(("stable", first));
            let (name, replaces) = first.split_once('<').unwrap_or((first, ""));
            let mut entry = Entry {
                name: name.into(),
                replaces: replaces.into(),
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
                        entry.skip_range = range.into();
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

    fn outline(&self, package: &str) -> Result<Option<Outline>> {
        self.read.borrow_mut().insert(package.to_owned());
        let own = self
            .entries
            .iter()
            .filter(|(_, entry)| package_of(&entry.name) == package);
        let mut channels = Vec::from_iter(
            own.map(|(channel, _)| channel.clone())
                .collect::<BTreeSet<_>>(),
        );
        channels.sort_by_key(|channel| channel != "stable");
        Ok((!channels.is_empty()).then(|| Outline {
            default_channel: "stable".into(),
            channels,
        }))
    }

    fn listed(&self, package: &str, channel: &str) -> Result<Listed> {
        let own = self
            .entries
            .iter()
            .filter(|(own, entry)| own == channel && package_of(&entry.name) == package);
        let (entries, versions) = own
            .map(|(_, entry)| (entry.clone(), self.version(&entry.name)))
            .unzip();
        Ok(Listed { entries, versions })
    }

    fn releases(&self, package: &str) -> Result<Vec<Release>> {
        let own = self
            .properties
            .keys()
            .filter(|bundle| package_of(bundle) == package);
        Ok(own
            .map(|bundle| Release {
                bundle: bundle.clone(),
                version: self.version(bundle),
            })
            .collect())
    }

    fn properties(
        &self,
        package: &str,
        only: Option<&str>,
        each: &mut dyn FnMut(&str, &str, &str),
    ) -> Result<()> {
        self.read.borrow_mut().insert(package.to_owned());
        let own = self
            .all_properties()
            .filter(|it| package_of(it.0) == package && only.is_none_or(|only| only == it.0));
        own.for_each(|(bundle, kind, value)| each(bundle, kind, &value.to_string()));
        Ok(())
    }

    fn providers(&self, api: &Api) -> Result<Vec<String>> {
        let providing = self
            .all_properties()
            .filter(|it| it.1 == "olm.gvk" && it.2["kind"] == *api.kind);
        Ok(providing.map(|it| package_of(it.0).to_owned()).collect())
    }

    fn labels(&self) -> Result<Vec<(String, String)>> {
        let labels = self.all_properties().filter(|it| it.1 == "olm.label");
        Ok(labels
            .map(|it| (package_of(it.0).to_owned(), it.2.to_string()))
            .collect())
    }

    fn discouraged(&self, _: &str) -> Result<Vec<String>> {
        Ok(self.discouraged.clone())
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

    fn csv(&self, package: &str, bundle: &str) -> Result<String> {
        Ok(self
            .manifests(package, bundle)?
            .into_iter()
            .find(|it| it.contains("ClusterServiceVersion"))
            .unwrap_or_default())
    }
}
