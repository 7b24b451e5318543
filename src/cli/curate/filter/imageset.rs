//! The `operators` of an oc-mirror ImageSetConfiguration, read as oc-mirror 2 reads them.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, anyhow, bail, ensure};

use crate::check::{Findings, Severity, Spot, Step};
use crate::cli::tell;
use crate::curate::filter::{Bound, Keep, Selection, Versions};
use crate::format::{Locator, Splitter, Value, utf8};
use crate::model::Origin;
use crate::model::names::{Quoted, listed, nearest};

const KIND: &str = "ImageSetConfiguration";
const MOST_BYTES: u64 = 4 << 20;

const OPERATOR_KEYS: &[&str] = &[
    "catalog",
    "packages",
    "full",
    "skipDependencies",
    "targetCatalog",
    "targetName",
    "targetTag",
    "targetCatalogSourceTemplate",
    "platforms",
];
const PACKAGE_KEYS: &[&str] = &[
    "name",
    "channels",
    "defaultChannel",
    "minVersion",
    "maxVersion",
];
const CHANNEL_KEYS: &[&str] = &["name", "minVersion", "maxVersion"];

/// `catalog` says which of several entries is meant. Without it, that is the one that names `source`.
pub fn read(file: &Path, catalog: Option<&str>, source: &Path) -> anyhow::Result<Selection> {
    let (shown, mut bytes) = (file.display(), Vec::new());
    let read =
        File::open(file).and_then(|file| utf8(file).take(MOST_BYTES + 1).read_to_end(&mut bytes));
    ensure!(
        read.with_context(|| format!("cannot read {shown}"))? as u64 <= MOST_BYTES,
        "{shown} is over the limit of 4 MiB"
    );
    let fault = |origin: Origin, spot: &Spot, message: &str| {
        let text = String::from_utf8_lossy(bytes.get(origin.offset as usize..).unwrap_or_default());
        let text = &text[..text.floor_char_boundary(origin.length as usize)];
        anyhow!(
            "{shown}:{}: {message}",
            origin.line.max(1) as usize + Locator::new(text).locate(spot).line
        )
    };

    let (mut findings, mut found) = (Findings::default(), Vec::new());
    let mut splitter = Splitter::new(&bytes[..], 0, false);
    while let Some(piece) = splitter.next_piece()? {
        piece.parse(&mut findings, &mut |origin, value, _| {
            if value.get_ignore_case("kind").text() == KIND {
                let selection = selection(
                    &Node {
                        value,
                        path: Vec::new(),
                    },
                    catalog,
                    &source.to_string_lossy(),
                );
                found
                    .push(selection.map_err(|Fault(spot, message)| fault(origin, &spot, &message)));
            }
        });
    }
    if let Some(error) = findings
        .kept()
        .iter()
        .find(|finding| finding.code.severity() == Severity::Error)
    {
        return Err(fault(error.origin, &error.spot, &error.message));
    }
    match found.len() {
        0 => bail!("{shown} has no document with `kind: {KIND}`"),
        1 => found.remove(0),
        count => bail!("{shown} has {count} documents with `kind: {KIND}`: give one"),
    }
}

struct Fault(Spot, String);

/// A value, and the way to it.
struct Node<'a> {
    value: &'a Value<'a>,
    path: Vec<Step>,
}

impl<'a> Node<'a> {
    fn child(&self, value: &'a Value<'a>, step: Step) -> Self {
        Self {
            value,
            path: self.path.iter().cloned().chain([step]).collect(),
        }
    }

    fn at(&self, key: &'static str) -> Self {
        self.child(self.value.get_ignore_case(key), key.into())
    }

    fn fault<T>(&self, message: impl Into<String>) -> Result<T, Fault> {
        Err(Fault(Spot::Value(self.path.clone()), message.into()))
    }

    /// An unquoted `4.10` is taken as it is spelt.
    fn text(&self, key: &'static str) -> Result<Option<&'a str>, Fault> {
        match self.value.get_ignore_case(key) {
            Value::Null => Ok(None),
            Value::Text(text) if text.is_empty() => Ok(None),
            other if other.text().is_empty() => self
                .at(key)
                .fault(format!("`{key}` is {}, not a string", other.noun())),
            other => Ok(Some(other.text())),
        }
    }

    fn required(&self, key: &'static str) -> Result<&'a str, Fault> {
        self.text(key)?
            .map_or_else(|| self.fault(format!("`{key}` is missing")), Ok)
    }

    fn flag(&self, key: &'static str) -> Result<bool, Fault> {
        match self.value.get_ignore_case(key) {
            Value::Null => Ok(false),
            Value::Bool(flag, _) => Ok(*flag),
            other => self.at(key).fault(format!(
                "`{key}` is {}, not `true` or `false`",
                other.noun()
            )),
        }
    }

    /// A list of records. A key that is not known is refused, since a misspelt one would change what is kept.
    fn records(&self, key: &'static str, known: &[&str]) -> Result<Vec<Self>, Fault> {
        let list = self.at(key);
        if !matches!(list.value, Value::List(_) | Value::Null) {
            return list.fault(format!("`{key}` is {}, not a list", list.value.noun()));
        }
        let record = |(index, value): (usize, &'a Value<'a>)| {
            let item = list.child(value, Step::Index(index));
            let Value::Map(map) = value else {
                return item.fault(format!(
                    "an item of `{key}` is {}, not a map with `{}`",
                    value.noun(),
                    known[0]
                ));
            };
            let is_unknown =
                |name: &&str| !known.iter().any(|known| known.eq_ignore_ascii_case(name));
            if let Some(twice) = map.duplicate_keys().next() {
                return item.fault(format!(
                    "{} is given twice: is a `-` missing?",
                    Quoted(twice)
                ));
            }
            let Some(unknown) = map.iter().map(|(name, _)| name).find(is_unknown) else {
                return Ok(item);
            };
            let cure = match nearest(unknown, known.iter().copied()) {
                Some(near) => format!("did you mean `{near}`?"),
                None => format!("it may have {}", listed(known.iter().copied())),
            };
            let message = format!(
                "an item of `{key}` has the unknown key {}: {cure}",
                Quoted(unknown)
            );
            item.child(value, unknown.into()).fault(message)
        };
        list.value.items().iter().enumerate().map(record).collect()
    }

    fn bounds(&self) -> Result<Option<Versions>, Fault> {
        let bound = |key| {
            let refuse = |text| {
                self.at(key).fault(format!(
                    "`{key}` is {}, which is not a version",
                    Quoted(text)
                ))
            };
            self.text(key)?
                .map(|text| Bound::parse(text).map_or_else(|| refuse(text), Ok))
                .transpose()
        };
        Ok(match (bound("minVersion")?, bound("maxVersion")?) {
            (None, None) => None,
            (least, most) => Some(Versions::Between(least, most)),
        })
    }
}

fn selection(document: &Node<'_>, catalog: Option<&str>, source: &str) -> Result<Selection, Fault> {
    let mirror = document.at("mirror");
    let operators = mirror.records("operators", OPERATOR_KEYS)?;
    let bare = |reference: &str| reference.trim_start_matches("docker://").to_owned();
    let catalogs = operators
        .iter()
        .map(|operator| operator.required("catalog").map(bare));
    let catalogs = catalogs.collect::<Result<Vec<_>, _>>()?;
    let distinct: BTreeSet<&str> = catalogs.iter().map(String::as_str).collect();
    let wanted = match (catalog, catalogs.first()) {
        (_, None) => {
            return mirror.fault("`mirror.operators` lists no catalog, so nothing is selected");
        }
        (None, Some(only)) if distinct.len() == 1 => only.clone(),
        _ => bare(catalog.unwrap_or(source)),
    };
    if !distinct.contains(&*wanted) {
        let message = format!(
            "say with --imageset-catalog which catalog the source is, of {}",
            listed(distinct)
        );
        return mirror.at("operators").fault(message);
    }

    let mut selection = Selection::default();
    for (operator, _) in operators
        .iter()
        .zip(&catalogs)
        .filter(|(_, catalog)| **catalog == wanted)
    {
        if operator.flag("skipDependencies")? {
            tell("warning: `skipDependencies` is ignored, since the result must be installable");
        }
        let unbounded = if operator.flag("full")? {
            Versions::All
        } else {
            Versions::Head
        };
        let packages = operator.records("packages", PACKAGE_KEYS)?;
        if packages.is_empty() {
            selection.keeps.push(Keep {
                package: None,
                channel: None,
                versions: unbounded.clone(),
            });
        }
        packages
            .iter()
            .try_for_each(|package| select(package, &unbounded, &mut selection))?;
    }
    Ok(selection)
}

/// `unbounded` is what a channel with no bounds keeps.
fn select(
    package: &Node<'_>,
    unbounded: &Versions,
    selection: &mut Selection,
) -> Result<(), Fault> {
    let name = package.required("name")?;
    if let Some(channel) = package.text("defaultChannel")? {
        selection
            .default_channels
            .insert(name.to_owned(), channel.to_owned());
    }
    let channels = package.records("channels", CHANNEL_KEYS)?;
    let channels: Vec<Option<&Node<'_>>> = if channels.is_empty() {
        vec![None]
    } else {
        channels.iter().map(Some).collect()
    };
    for channel in channels {
        let place = channel.unwrap_or(package);
        let versions = match (
            package.bounds()?,
            channel.map(Node::bounds).transpose()?.flatten(),
        ) {
            (None, None) => unbounded.clone(),
            (Some(_), Some(_)) => {
                return place
                    .fault("both the package and its channel bound the versions: keep one");
            }
            _ if matches!(unbounded, Versions::All) => {
                return place.fault("`full: true` cannot go with `minVersion` or `maxVersion`");
            }
            (Some(bounds), None) | (None, Some(bounds)) => bounds,
        };
        let channel = channel
            .map(|channel| channel.required("name"))
            .transpose()?
            .map(str::to_owned);
        selection.keeps.push(Keep {
            package: Some(name.to_owned()),
            channel,
            versions,
        });
    }
    Ok(())
}
