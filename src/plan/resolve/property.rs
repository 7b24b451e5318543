//! A bundle as the resolver sees it: a name, a version and properties.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::rc::Rc;

use serde_json::Value;

use super::requirement::{Fault, Test};
use crate::model::version::{self, Version};
use crate::model::{Api, property_type as types};
use crate::plan::json;

/// The types of property that ask for another bundle.
pub const REQUIREMENTS: [&str; 4] = [
    types::GVK_REQUIRED,
    types::PACKAGE_REQUIRED,
    types::LABEL_REQUIRED,
    types::CONSTRAINT,
];

pub struct Bundle {
    pub name: String,
    /// Empty for an installed CSV that does not say.
    pub package: String,
    /// The version as written.
    pub written: String,
    pub version: Option<Version>,
    pub properties: Vec<Rc<Property>>,
}

pub struct Property {
    /// The same for the same type and value.
    pub id: usize,
    pub kind: String,
    /// JSON.
    pub value: String,
    pub meaning: Meaning,
    test: OnceCell<Result<Test, Fault>>,
    /// The map that a CEL rule sees.
    pub for_cel: OnceCell<cel::Value>,
}

#[derive(PartialEq)]
pub enum Meaning {
    Package(String, Option<Version>),
    Api(Api),
    Label(String),
    Deprecated,
    Requirement,
    Other,
}

impl Bundle {
    pub fn meanings(&self) -> impl Iterator<Item = &Meaning> {
        self.properties.iter().map(|property| &property.meaning)
    }

    /// Each package and version that it goes by: those of its `olm.package` properties, then its own.
    pub fn identities(&self) -> impl Iterator<Item = (&str, Option<&Version>)> {
        let stated = self.meanings().filter_map(|meaning| match meaning {
            Meaning::Package(name, version) => Some((name.as_str(), version.as_ref())),
            _ => None,
        });
        stated.chain([(self.package.as_str(), self.version.as_ref())])
    }

    pub fn is_deprecated(&self) -> bool {
        self.meanings()
            .any(|meaning| *meaning == Meaning::Deprecated)
    }
}

impl Property {
    /// Of a requirement. It is parsed late, because a malformed one matters only on a bundle that is reached.
    pub fn test(&self) -> Result<&Test, &Fault> {
        self.test
            .get_or_init(|| Test::parse(&self.kind, &self.value))
            .as_ref()
    }
}

/// Successive bundles repeat most of their properties, so each is parsed and kept once.
#[derive(Default)]
pub struct Properties {
    by_kind: HashMap<String, HashMap<String, Rc<Property>>>,
    count: usize,
}

impl Properties {
    pub fn get(&mut self, kind: &str, value: &str) -> Rc<Property> {
        if let Some(known) = self.by_kind.get(kind).and_then(|values| values.get(value)) {
            return Rc::clone(known);
        }
        self.count += 1;
        let property = Rc::new(Property {
            id: self.count,
            kind: kind.to_owned(),
            value: value.to_owned(),
            meaning: meaning(kind, value).unwrap_or(Meaning::Other),
            test: OnceCell::new(),
            for_cel: OnceCell::new(),
        });
        self.by_kind
            .entry(kind.to_owned())
            .or_default()
            .insert(value.to_owned(), Rc::clone(&property));
        property
    }
}

/// OLM passes over a property that it cannot decode, unless that is a requirement.
pub fn meaning(kind: &str, value: &str) -> Option<Meaning> {
    let parsed = || serde_json::from_str::<Value>(value).ok();
    Some(match kind {
        types::PACKAGE => {
            let value = parsed()?;
            let version = version::parse(json::text(&value, "version").ok()?).ok();
            Meaning::Package(json::text(&value, "packageName").ok()?.to_owned(), version)
        }
        types::GVK => Meaning::Api(json::api(&parsed()?).ok()?),
        types::LABEL => Meaning::Label(json::text(&parsed()?, "label").ok()?.to_owned()),
        types::DEPRECATED => Meaning::Deprecated,
        _ if REQUIREMENTS.contains(&kind) => Meaning::Requirement,
        _ => Meaning::Other,
    })
}
