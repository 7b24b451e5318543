//! Parses opm's catalog templates, which are catalogs whose bundles are only named.

use std::collections::HashMap;

use super::Value;
use super::manifests::ValueLocation;
use crate::check::{Code, Findings, at};
use crate::model::names::{Quoted, listed};
use crate::model::schema;

pub const BASIC: &str = schema::BASIC_TEMPLATE;
pub const SEMVER: &str = schema::SEMVER_TEMPLATE;
pub const SUBSTITUTES: &str = schema::SUBSTITUTES_TEMPLATE;

/// The tiers of a semver template, from the lowest rank to the highest.
pub(super) const TIER_NAMES: [&str; 3] = ["candidate", "fast", "stable"];
pub(super) const GENERATE_MAJOR: &str = "generateMajorChannels";
pub(super) const GENERATE_MINOR: &str = "generateMinorChannels";
pub(super) const DEFAULT_PREFERENCE: &str = "defaultChannelTypePreference";

/// A basic, a semver or a substitutes template.
#[derive(Debug)]
pub struct Template {
    pub location: ValueLocation,
    /// Each bundle is here once, however often the template names it.
    pub bundles: Vec<BundleReference>,
    pub body: Body,
}

/// An image or a folder that a template names as a bundle.
#[derive(Debug)]
pub struct BundleReference {
    pub image: String,
    /// The template names it here for the first time.
    pub location: ValueLocation,
}

/// A position in [`Template::bundles`].
#[derive(Clone, Copy, Debug)]
pub struct BundlePosition(pub usize);

/// What a template says besides which bundles it has.
#[derive(Debug)]
pub enum Body {
    /// The entries of a basic template that are not bundles are documents of the catalog.
    Basic,
    Semver(Semver),
    /// The entries are a whole catalog, and these take the place of some of its bundles.
    Substitutes(Vec<Substitution>),
}

/// A bundle that takes the place of another.
#[derive(Debug)]
pub struct Substitution {
    pub bundle: BundlePosition,
    /// This is the name of the bundle whose place it takes.
    pub base: String,
    pub location: ValueLocation,
}

/// The channels that a semver template asks for.
#[derive(Debug)]
pub struct Semver {
    /// The tiers go from the lowest rank to the highest.
    pub tiers: Vec<Tier>,
    /// The last of these wins a tie for the default channel.
    pub channel_types: Vec<ChannelType>,
}

/// The bundles of one level of maturity, such as `stable`.
#[derive(Debug)]
pub struct Tier {
    pub name: &'static str,
    pub bundles: Vec<BundlePosition>,
}

/// Whether a generated channel holds one major version or one minor version.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChannelType {
    Major,
    Minor,
}

impl Template {
    /// Reads what it can of a template, and reports the rest.
    pub fn read(location: ValueLocation, value: &Value<'_>, findings: &mut Findings) -> Self {
        let mut parser = Parser {
            bundles: Vec::new(),
            indexes_by_image: HashMap::new(),
            findings,
        };
        let body = match value.get_ignore_case("schema").text() {
            BASIC => parser.basic(&location, value),
            SEMVER => Body::Semver(parser.semver(&location, value)),
            SUBSTITUTES => Body::Substitutes(parser.substitutes(&location, value)),
            other => {
                parser.report(
                    &location.child("schema"),
                    format!(
                        "templates of the schema {} are not supported",
                        Quoted(other)
                    ),
                    "write a basic, a semver or a substitutes template",
                );
                Body::Basic
            }
        };
        Self {
            location,
            bundles: parser.bundles,
            body,
        }
    }
}

struct Parser<'a> {
    bundles: Vec<BundleReference>,
    indexes_by_image: HashMap<String, BundlePosition>,
    findings: &'a mut Findings,
}

impl Parser<'_> {
    fn basic(&mut self, location: &ValueLocation, template: &Value<'_>) -> Body {
        self.check_has_entries(location, template);
        for (location, entry) in self.list(location, template, "entries") {
            if entry.get_ignore_case("schema").text() == schema::BUNDLE {
                self.check_only_image_is_set(&location, entry);
                self.bundle(&location, entry);
            }
        }
        Body::Basic
    }

    fn check_has_entries(&mut self, location: &ValueLocation, template: &Value<'_>) {
        if template.find_ignore_case("entries").is_none() {
            self.report(
                location,
                "the template has no `entries`",
                "list the catalog's documents under `entries`",
            );
        }
    }

    fn check_only_image_is_set(&mut self, location: &ValueLocation, bundle: &Value<'_>) {
        for key in ["package", "properties", "relatedImages"] {
            let value = bundle.get_ignore_case(key);
            if !value.text().is_empty() || !value.items().is_empty() {
                self.report(
                    &location.child(key),
                    format!("a bundle in a basic template cannot have `{key}`"),
                    "keep only `schema` and `image`: the rest is read from the bundle",
                );
            }
        }
    }

    fn substitutes(&mut self, location: &ValueLocation, template: &Value<'_>) -> Vec<Substitution> {
        self.check_has_entries(location, template);
        // opm ignores a misspelt `substitutions`, and so leaves out the rebuilds in silence.
        self.check_keys(location, template, &["schema", "entries", "substitutions"]);
        // This reports `entries` that are no list. The items are checked when they are loaded.
        self.list(location, template, "entries");
        let mut substitutions = Vec::new();
        for (location, item) in self.list(location, template, "substitutions") {
            let substitution = self.substitution(location, item, &substitutions);
            substitutions.extend(substitution);
        }
        substitutions
    }

    fn substitution(
        &mut self,
        location: ValueLocation,
        item: &Value<'_>,
        earlier: &[Substitution],
    ) -> Option<Substitution> {
        let image = item.string("name");
        let base = item.string("base");
        if image.is_empty() || base.is_empty() {
            self.report(
                &location,
                "a substitution needs both `name` and `base`",
                "put the rebuild's image in `name`, and the name of the old bundle in `base`",
            );
            return None;
        }
        if earlier.iter().any(|other| other.base == base) {
            self.report(
                &location.child("base"),
                format!("{} is the base of two substitutions", Quoted(&base)),
                "give the second rebuild the name of the first as its `base`",
            );
            return None;
        }
        if self.indexes_by_image.contains_key(&image) {
            self.report(
                &location.child("name"),
                format!("{} is in two substitutions", Quoted(&image)),
                "a rebuild takes the place of one bundle: remove one of them",
            );
            return None;
        }
        let bundle = self.add_reference(image, location.child("name"));
        Some(Substitution {
            bundle,
            base,
            location,
        })
    }

    fn semver(&mut self, location: &ValueLocation, template: &Value<'_>) -> Semver {
        let mut keys = vec!["schema", GENERATE_MAJOR, GENERATE_MINOR, DEFAULT_PREFERENCE];
        keys.extend(TIER_NAMES);
        self.check_keys(location, template, &keys);

        let channel_types = self.channel_types(location, template);
        let mut tiers = Vec::new();
        for name in TIER_NAMES {
            let bundles = self.tier(&location.child(name), template.get_ignore_case(name));
            tiers.push(Tier { name, bundles });
        }
        if self.bundles.is_empty() {
            self.report(
                location,
                "the template has no bundles",
                "list some under `stable.bundles`, each with an `image`",
            );
        }
        Semver {
            tiers,
            channel_types,
        }
    }

    /// Returns the types of channel to generate, with the preferred one last.
    fn channel_types(
        &mut self,
        location: &ValueLocation,
        template: &Value<'_>,
    ) -> Vec<ChannelType> {
        let has_major = self.flag(location, template, GENERATE_MAJOR);
        let has_minor = self.flag(location, template, GENERATE_MINOR) || !has_major;
        let mut types = Vec::new();
        if has_major {
            types.push(ChannelType::Major);
        }
        if has_minor {
            types.push(ChannelType::Minor);
        }
        match template.get_ignore_case(DEFAULT_PREFERENCE).text() {
            "" => {}
            "minor" if has_minor => {}
            "major" if has_major => types.reverse(),
            other => self.report(
                &location.child(DEFAULT_PREFERENCE),
                format!(
                    "{} is not a kind of channel that the template generates",
                    Quoted(other)
                ),
                "write `major` or `minor`, and generate those channels",
            ),
        }
        types
    }

    fn tier(&mut self, location: &ValueLocation, tier: &Value<'_>) -> Vec<BundlePosition> {
        self.check_keys(location, tier, &["bundles"]);
        let mut bundles = Vec::new();
        for (location, item) in self.list(location, tier, "bundles") {
            self.check_keys(&location, item, &["image"]);
            if let Some(index) = self.bundle(&location, item) {
                bundles.push(index);
            }
        }
        bundles
    }

    /// Records the bundle that an item names, unless an earlier item has named it.
    fn bundle(&mut self, location: &ValueLocation, item: &Value<'_>) -> Option<BundlePosition> {
        let image = item.string("image");
        if image.is_empty() {
            self.report(
                location,
                "a bundle of the template has no `image`",
                "name its image, or its folder",
            );
            return None;
        }
        if let Some(&index) = self.indexes_by_image.get(&image) {
            return Some(index);
        }
        Some(self.add_reference(image, location.child("image")))
    }

    fn add_reference(&mut self, image: String, location: ValueLocation) -> BundlePosition {
        let index = BundlePosition(self.bundles.len());
        self.indexes_by_image.insert(image.clone(), index);
        self.bundles.push(BundleReference { image, location });
        index
    }

    fn flag(&mut self, location: &ValueLocation, map: &Value<'_>, key: &str) -> bool {
        let value = map.get_ignore_case(key);
        if !matches!(value, Value::Bool(..) | Value::Null) {
            self.report(
                &location.child(key),
                format!("`{key}` is not a boolean"),
                "write `true` or `false`",
            );
        }
        matches!(value, Value::Bool(true, _))
    }

    /// Returns the items of the list under a key, each with its location.
    fn list<'v>(
        &mut self,
        location: &ValueLocation,
        map: &'v Value<'v>,
        key: &str,
    ) -> Vec<(ValueLocation, &'v Value<'v>)> {
        let location = location.child(key);
        let list = map.get_ignore_case(key);
        if !matches!(list, Value::List(_) | Value::Null) {
            self.report(
                &location,
                format!("`{key}` is {}, not a list", list.noun()),
                "start each item with `- `",
            );
        }
        let items = list.items().iter().enumerate();
        items
            .map(|(index, item)| (location.child(index), item))
            .collect()
    }

    fn check_keys(&mut self, location: &ValueLocation, value: &Value<'_>, known: &[&str]) {
        let hint = format!("the keys here are {}", listed(known.iter().copied()));
        let Value::Map(map) = value else {
            if !matches!(value, Value::Null) {
                let message = format!("expected a map, but found {}", value.noun());
                self.report(location, message, &hint);
            }
            return;
        };
        for (key, _) in map.iter() {
            if !known.iter().any(|known| known.eq_ignore_ascii_case(key)) {
                let message = format!("this kind of template has no key {} here", Quoted(key));
                self.report(&location.child(key), message, &hint);
            }
        }
    }

    fn report(&mut self, location: &ValueLocation, message: impl Into<String>, hint: &str) {
        let finding = location.finding(Code::InvalidTemplate, at![], message, hint);
        self.findings.push(finding);
    }
}
