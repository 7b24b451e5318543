//! opm's catalog templates: catalogs whose bundles are only named.

use super::legacy::Site;
use super::{Value, canonical};
use crate::check::{Code, Findings, at};
use crate::model::names::{Quoted, listed};
use crate::model::schema;

pub const BASIC: &str = "olm.template.basic";
pub const SEMVER: &str = "olm.semver";
pub const SUBSTITUTES: &str = "olm.template.substitutes";

/// The tiers of a semver template, in rising rank.
pub const TIERS: [&str; 3] = ["candidate", "fast", "stable"];

#[derive(Debug)]
pub struct Template {
    pub site: Site,
    /// Each distinct image or folder, with the place that first names it.
    pub bundles: Vec<(String, Site)>,
    pub body: Body,
}

#[derive(Debug)]
pub enum Body {
    /// The entries that are not bundles, as JSON.
    Basic(Vec<String>),
    Semver(Semver),
}

#[derive(Debug)]
pub struct Semver {
    /// For each of [`TIERS`], indexes into [`Template::bundles`].
    pub tiers: [Vec<usize>; 3],
    /// The kinds of channel to make. The last wins a tie for the default channel.
    pub streams: Vec<Stream>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Major,
    Minor,
}

impl Template {
    pub fn read(site: Site, value: &Value<'_>, findings: &mut Findings) -> Self {
        let mut reader = Reader {
            bundles: Vec::new(),
            indexes: Default::default(),
            findings,
        };
        let body = match value.get_ignore_case("schema").text() {
            BASIC => reader.basic(&site, value),
            SEMVER => reader.semver(&site, value),
            other => {
                let message = format!(
                    "templates of the schema {} are not supported",
                    Quoted(other)
                );
                reader.refuse(
                    &site.below("schema"),
                    message,
                    "write a basic template, or render this one with opm",
                );
                Body::Basic(Vec::new())
            }
        };
        Self {
            site,
            bundles: reader.bundles,
            body,
        }
    }
}

struct Reader<'a> {
    bundles: Vec<(String, Site)>,
    indexes: std::collections::HashMap<String, usize>,
    findings: &'a mut Findings,
}

impl Reader<'_> {
    fn basic(&mut self, site: &Site, value: &Value<'_>) -> Body {
        let mut others = Vec::new();
        if value.find_ignore_case("entries").is_none() {
            self.refuse(
                site,
                "the template has no `entries`".to_owned(),
                "list the catalog's documents under `entries`",
            );
        }
        for (site, entry) in self.list(site, value, "entries") {
            if entry.get_ignore_case("schema").text() != schema::BUNDLE {
                others.push(canonical::to_string(entry));
                continue;
            }
            let is_given = |key: &&str| {
                !entry.get_ignore_case(key).text().is_empty()
                    || !entry.get_ignore_case(key).items().is_empty()
            };
            for key in ["package", "properties", "relatedImages"]
                .into_iter()
                .filter(is_given)
            {
                let message = format!("a bundle in a basic template cannot have `{key}`");
                self.refuse(
                    &site.below(key),
                    message,
                    "keep only `schema` and `image`: the rest is read from the bundle",
                );
            }
            self.bundle(&site, entry);
        }
        Body::Basic(others)
    }

    fn semver(&mut self, site: &Site, value: &Value<'_>) -> Body {
        let [major, minor, preference] = [
            "generateMajorChannels",
            "generateMinorChannels",
            "defaultChannelTypePreference",
        ];
        self.only_keys(
            site,
            value,
            &[&["schema", major, minor, preference], &TIERS[..]].concat(),
        );
        let [has_major, has_minor] = [major, minor].map(|key| match value.get_ignore_case(key) {
            Value::Bool(is_set, _) => *is_set,
            Value::Null => false,
            _ => {
                self.refuse(
                    &site.below(key),
                    format!("`{key}` is not a boolean"),
                    "write `true` or `false`",
                );
                false
            }
        });
        let streams = [
            has_major.then_some(Stream::Major),
            (has_minor || !has_major).then_some(Stream::Minor),
        ];
        let mut streams: Vec<Stream> = streams.into_iter().flatten().collect();
        match value.get_ignore_case(preference).text() {
            "" => {}
            "minor" if streams.contains(&Stream::Minor) => {}
            "major" if has_major => streams.reverse(),
            other => {
                let message = format!(
                    "{} is no kind of channel that the template generates",
                    Quoted(other)
                );
                self.refuse(
                    &site.below(preference),
                    message,
                    "write `major` or `minor`, and generate those channels",
                );
            }
        }
        let tiers = TIERS.map(|tier| {
            let (site, value) = (site.below(tier), value.get_ignore_case(tier));
            self.only_keys(&site, value, &["bundles"]);
            let items = self.list(&site, value, "bundles").into_iter();
            let bundle = |(site, item)| {
                self.only_keys(&site, item, &["image"]);
                self.bundle(&site, item)
            };
            items.filter_map(bundle).collect()
        });
        if self.bundles.is_empty() {
            self.refuse(
                site,
                "the template has no bundles".to_owned(),
                "list some under `stable.bundles`, each with an `image`",
            );
        }
        Body::Semver(Semver { tiers, streams })
    }

    fn bundle(&mut self, site: &Site, item: &Value<'_>) -> Option<usize> {
        let image = item.string("image");
        if image.is_empty() {
            self.refuse(
                site,
                "a bundle of the template has no `image`".to_owned(),
                "name its image, or its folder",
            );
            return None;
        }
        Some(*self.indexes.entry(image.clone()).or_insert_with(|| {
            self.bundles.push((image, site.below("image")));
            self.bundles.len() - 1
        }))
    }

    fn list<'v>(
        &mut self,
        site: &Site,
        value: &'v Value<'v>,
        key: &str,
    ) -> Vec<(Site, &'v Value<'v>)> {
        let (site, list) = (site.below(key), value.get_ignore_case(key));
        if !matches!(list, Value::List(_) | Value::Null) {
            self.refuse(
                &site,
                format!("`{key}` is {}, not a list", list.noun()),
                "start each item with `- `",
            );
        }
        list.items()
            .iter()
            .enumerate()
            .map(|(index, item)| (site.below(index), item))
            .collect()
    }

    fn only_keys(&mut self, site: &Site, value: &Value<'_>, known: &[&str]) {
        let hint = format!("the keys here are {}", listed(known.iter().copied()));
        match value {
            Value::Null => {}
            Value::Map(map) => {
                for (key, _) in map
                    .iter()
                    .filter(|(key, _)| !known.iter().any(|known| known.eq_ignore_ascii_case(key)))
                {
                    self.refuse(
                        &site.below(key),
                        format!("a semver template has no key {} here", Quoted(key)),
                        &hint,
                    );
                }
            }
            other => self.refuse(
                site,
                format!("expected a map, but found {}", other.noun()),
                &hint,
            ),
        }
    }

    fn refuse(&mut self, site: &Site, message: String, hint: &str) {
        self.findings
            .push(site.finding(Code::InvalidTemplate, at![], message, hint));
    }
}
