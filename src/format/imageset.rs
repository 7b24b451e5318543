//! The `operators` of an oc-mirror ImageSetConfiguration, read as oc-mirror 2 reads them.

use std::collections::BTreeSet;

use crate::check::{Findings, PathStep, Severity, Spot};
use crate::format::{Locator, Splitter, Value};
use crate::model::names::{Quoted, listed, nearest};
use crate::model::version::{Version, parse_tolerant};
use crate::model::{FileId, Origin};

const KIND: &str = "ImageSetConfiguration";

/// The other keys at the top are reported as ignored. These say nothing of what is mirrored.
const TOP_KEYS: &[&str] = &[
    "kind",
    "apiVersion",
    "metadata",
    "mirror",
    "archiveSize",
    "storageConfig",
];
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

/// What a configuration says of one catalog.
#[derive(Debug)]
pub struct Configuration {
    pub operators: Vec<Operator>,
    /// These keys, such as `mirror.blockedImages`, may change what oc-mirror copies, and are not
    /// read.
    pub ignored_keys: Vec<String>,
}

/// An item of `mirror.operators`, which selects from one catalog.
#[derive(Debug)]
pub struct Operator {
    /// Whether a channel without bounds keeps every version, and not only its head.
    pub full: bool,
    pub skip_dependencies: bool,
    /// The selected packages. An empty list selects them all.
    pub packages: Vec<SelectedPackage>,
}

/// An item of an operator's `packages`. It and its channels never both have bounds.
#[derive(Debug)]
pub struct SelectedPackage {
    pub name: String,
    pub default_channel: Option<String>,
    pub bounds: Option<Bounds>,
    /// The selected channels. An empty list selects them all.
    pub channels: Vec<SelectedChannel>,
}

/// An item of a package's `channels`.
#[derive(Debug)]
pub struct SelectedChannel {
    pub name: String,
    pub bounds: Option<Bounds>,
}

/// A `minVersion`, a `maxVersion`, or both.
#[derive(Debug)]
pub struct Bounds {
    pub min: Option<WrittenVersion>,
    pub max: Option<WrittenVersion>,
}

/// A version with its spelling, which may lack the last numbers.
#[derive(Debug)]
pub struct WrittenVersion {
    pub version: Version,
    pub text: String,
}

/// Says which `catalog` of a configuration is meant.
#[derive(Clone, Copy, Debug)]
pub enum CatalogChoice<'a> {
    /// The catalog with this reference is meant.
    Named(&'a str),
    /// The only catalog is meant or, if there are several, the one with this reference.
    OnlyOr(&'a str),
}

/// What is wrong with a configuration.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("has no document with `kind: {KIND}`")]
    NoConfiguration,
    #[error("has {0} documents with `kind: {KIND}`: give one")]
    SeveralConfigurations(usize),
    /// The text is neither YAML nor JSON. This holds the parser's message.
    #[error("{0}")]
    Syntax(String),
    #[error("`{key}` is missing")]
    Missing { key: &'static str },
    #[error("`{key}` is {found}, not {expected}")]
    WrongType {
        key: &'static str,
        found: &'static str,
        expected: &'static str,
    },
    #[error("an item of `{list}` is {found}, not a map with `{first_key}`")]
    ItemNotAMap {
        list: &'static str,
        found: &'static str,
        first_key: &'static str,
    },
    #[error("{} is given twice: is a `-` missing?", Quoted(.0))]
    DuplicateKey(String),
    #[error("an item of `{list}` has the unknown key {}: {}", Quoted(.key), key_hint(.key, .known))]
    UnknownKey {
        list: &'static str,
        key: String,
        known: &'static [&'static str],
    },
    #[error("`{key}` is {}, which is not a version", Quoted(.text))]
    NotAVersion { key: &'static str, text: String },
    #[error("`mirror.operators` lists no catalog, so nothing is selected")]
    NoCatalog,
    #[error(
        "say with --imageset-catalog which catalog the source is, of {}",
        listed(.catalogs.iter().map(String::as_str))
    )]
    UnknownCatalog { catalogs: BTreeSet<String> },
    #[error("both the package and its channel bound the versions: keep one")]
    BoundedTwice,
    #[error("`full: true` cannot go with `minVersion` or `maxVersion`")]
    FullWithBounds,
}

/// An [`Error`] with its line, which counts from 1. An error of the whole file has none.
#[derive(Debug)]
pub struct LocatedError {
    pub line: Option<usize>,
    pub error: Error,
}

/// Reads the operators of one catalog from the UTF-8 text of a file. Of the other catalogs'
/// operators, only the keys and the `catalog` are checked.
pub fn read(bytes: &[u8], choice: CatalogChoice<'_>) -> Result<Configuration, LocatedError> {
    let mut findings = Findings::default();
    let mut configurations = Vec::new();
    let mut splitter = Splitter::new(bytes, FileId::default(), false);
    while let Some(raw) = splitter
        .next_document()
        .expect("reading a slice cannot fail")
    {
        raw.parse(&mut findings, &mut |origin, value, _| {
            if value.get_ignore_case("kind").text() == KIND {
                configurations.push((origin, read_configuration(&Cursor::root(value), choice)));
            }
        });
    }

    let mut kept = findings.kept().iter();
    if let Some(finding) = kept.find(|finding| finding.code.severity() == Severity::Error) {
        return Err(LocatedError {
            line: Some(line_of(bytes, finding.origin, &finding.spot)),
            error: Error::Syntax(finding.message.clone()),
        });
    }
    if configurations.len() > 1 {
        let error = Error::SeveralConfigurations(configurations.len());
        return Err(LocatedError { line: None, error });
    }
    let Some((origin, configuration)) = configurations.pop() else {
        let error = Error::NoConfiguration;
        return Err(LocatedError { line: None, error });
    };
    configuration.map_err(|(spot, error)| LocatedError {
        line: Some(line_of(bytes, origin, &spot)),
        error,
    })
}

/// The result of reading a part of the document. An error comes with its place.
type Parsed<T> = Result<T, (Spot, Error)>;

fn read_configuration(document: &Cursor<'_>, choice: CatalogChoice<'_>) -> Parsed<Configuration> {
    let mut ignored_keys = document.other_keys(TOP_KEYS)?;
    for key in document.field("mirror").other_keys(&["operators"])? {
        ignored_keys.push(format!("mirror.{key}"));
    }
    Ok(Configuration {
        operators: read_operators(document, choice)?,
        ignored_keys,
    })
}

fn read_operators(document: &Cursor<'_>, choice: CatalogChoice<'_>) -> Parsed<Vec<Operator>> {
    let mirror = document.field("mirror");
    let items = mirror.records("operators", OPERATOR_KEYS)?;
    let mut catalogs = BTreeSet::new();
    for item in &items {
        catalogs.insert(catalog_of(item)?);
    }
    let Some(&first) = catalogs.first() else {
        return mirror.fail(Error::NoCatalog);
    };
    let chosen = match choice {
        CatalogChoice::OnlyOr(_) if catalogs.len() == 1 => first,
        CatalogChoice::OnlyOr(name) | CatalogChoice::Named(name) => without_scheme(name),
    };
    if !catalogs.contains(chosen) {
        let catalogs = catalogs.into_iter().map(str::to_owned).collect();
        return mirror
            .field("operators")
            .fail(Error::UnknownCatalog { catalogs });
    }

    let mut operators = Vec::new();
    for item in &items {
        if catalog_of(item)? == chosen {
            operators.push(read_operator(item)?);
        }
    }
    Ok(operators)
}

fn catalog_of<'a>(operator: &Cursor<'a>) -> Parsed<&'a str> {
    operator.required_text("catalog").map(without_scheme)
}

fn without_scheme(reference: &str) -> &str {
    reference.trim_start_matches("docker://")
}

fn read_operator(item: &Cursor<'_>) -> Parsed<Operator> {
    let skip_dependencies = item.flag("skipDependencies")?;
    let full = item.flag("full")?;
    let mut packages = Vec::new();
    for package in item.records("packages", PACKAGE_KEYS)? {
        packages.push(read_package(&package, full)?);
    }
    Ok(Operator {
        full,
        skip_dependencies,
        packages,
    })
}

fn read_package(item: &Cursor<'_>, full: bool) -> Parsed<SelectedPackage> {
    let name = item.required_text("name")?;
    let default_channel = item.text("defaultChannel")?;
    let channel_items = item.records("channels", CHANNEL_KEYS)?;
    let package_bounds = read_bounds(item)?;
    if full && package_bounds.is_some() && channel_items.is_empty() {
        return item.fail(Error::FullWithBounds);
    }

    let mut channels = Vec::new();
    for channel in channel_items {
        let bounds = read_bounds(&channel)?;
        if package_bounds.is_some() && bounds.is_some() {
            return channel.fail(Error::BoundedTwice);
        }
        if full && (package_bounds.is_some() || bounds.is_some()) {
            return channel.fail(Error::FullWithBounds);
        }
        let name = channel.required_text("name")?.to_owned();
        channels.push(SelectedChannel { name, bounds });
    }
    Ok(SelectedPackage {
        name: name.to_owned(),
        default_channel: default_channel.map(str::to_owned),
        bounds: package_bounds,
        channels,
    })
}

fn read_bounds(item: &Cursor<'_>) -> Parsed<Option<Bounds>> {
    let min = item.version("minVersion")?;
    let max = item.version("maxVersion")?;
    let is_bounded = min.is_some() || max.is_some();
    Ok(is_bounded.then_some(Bounds { min, max }))
}

/// Returns the line of the file on which a spot of one of its documents is.
fn line_of(bytes: &[u8], document: Origin, spot: &Spot) -> usize {
    let rest = bytes.get(document.offset as usize..).unwrap_or_default();
    let rest = String::from_utf8_lossy(rest);
    let text = &rest[..rest.floor_char_boundary(document.length as usize)];
    document.line.max(1) as usize + Locator::new(text).locate(spot).line
}

fn key_hint(unknown: &str, known: &[&str]) -> String {
    match nearest(unknown, known.iter().copied()) {
        Some(near) => format!("did you mean `{near}`?"),
        None => format!("it may have {}", listed(known.iter().copied())),
    }
}

/// A value of the document, and the path to it.
struct Cursor<'a> {
    value: &'a Value<'a>,
    path: Vec<PathStep>,
}

impl<'a> Cursor<'a> {
    fn root(value: &'a Value<'a>) -> Self {
        let path = Vec::new();
        Self { value, path }
    }

    fn child(&self, step: PathStep, value: &'a Value<'a>) -> Self {
        let mut path = self.path.clone();
        path.push(step);
        Self { value, path }
    }

    fn field(&self, key: &str) -> Self {
        self.child(key.into(), self.value.get_ignore_case(key))
    }

    fn fail<T>(&self, error: Error) -> Parsed<T> {
        Err((Spot::Value(self.path.clone()), error))
    }

    fn wrong_type<T>(&self, key: &'static str, expected: &'static str) -> Parsed<T> {
        let field = self.field(key);
        let found = field.value.noun();
        field.fail(Error::WrongType {
            key,
            found,
            expected,
        })
    }

    /// Reads a string. An unquoted `4.10` is taken as it is spelt.
    fn text(&self, key: &'static str) -> Parsed<Option<&'a str>> {
        let value = self.value.get_ignore_case(key);
        if !value.text().is_empty() {
            Ok(Some(value.text()))
        } else if matches!(value, Value::Null | Value::Text(_)) {
            Ok(None)
        } else {
            self.wrong_type(key, "a string")
        }
    }

    fn required_text(&self, key: &'static str) -> Parsed<&'a str> {
        match self.text(key)? {
            Some(text) => Ok(text),
            None => self.fail(Error::Missing { key }),
        }
    }

    fn version(&self, key: &'static str) -> Parsed<Option<WrittenVersion>> {
        let Some(text) = self.text(key)? else {
            return Ok(None);
        };
        let text = text.to_owned();
        match parse_tolerant(&text) {
            Some(version) => Ok(Some(WrittenVersion { version, text })),
            None => self.field(key).fail(Error::NotAVersion { key, text }),
        }
    }

    fn flag(&self, key: &'static str) -> Parsed<bool> {
        match self.value.get_ignore_case(key) {
            Value::Null => Ok(false),
            Value::Bool(flag, _) => Ok(*flag),
            Value::Number(..) | Value::Text(_) | Value::List(_) | Value::Map(_) => {
                self.wrong_type(key, "`true` or `false`")
            }
        }
    }

    /// Reads a list of maps that may have only the `known` keys.
    fn records(&self, key: &'static str, known: &'static [&'static str]) -> Parsed<Vec<Self>> {
        let list = self.field(key);
        if !matches!(list.value, Value::List(_) | Value::Null) {
            return self.wrong_type(key, "a list");
        }
        let mut records = Vec::new();
        for (index, value) in list.value.items().iter().enumerate() {
            let record = list.child(PathStep::Index(index), value);
            record.check_keys(key, known)?;
            records.push(record);
        }
        Ok(records)
    }

    /// Returns the keys of a map that are not `known`, less those with an empty value. It refuses a
    /// key that comes twice, since the first value would be lost.
    fn other_keys(&self, known: &[&str]) -> Parsed<Vec<String>> {
        let mut others = Vec::new();
        let Value::Map(map) = self.value else {
            return Ok(others);
        };
        if let Some(key) = map.duplicate_keys().next() {
            return self.field(key).fail(Error::DuplicateKey(key.to_owned()));
        }
        for (key, value) in map.iter() {
            let is_empty = match value {
                Value::Null => true,
                Value::List(items) => items.is_empty(),
                Value::Map(fields) => fields.is_empty(),
                Value::Bool(..) | Value::Number(..) | Value::Text(_) => false,
            };
            if !is_empty && !known.iter().any(|name| name.eq_ignore_ascii_case(key)) {
                others.push(key.to_owned());
            }
        }
        Ok(others)
    }

    /// Refuses an unknown key in an item of `list`, since a misspelt one would change what is kept.
    fn check_keys(&self, list: &'static str, known: &'static [&'static str]) -> Parsed<()> {
        let Value::Map(map) = self.value else {
            return self.fail(Error::ItemNotAMap {
                list,
                found: self.value.noun(),
                first_key: known[0],
            });
        };
        if let Some(key) = map.duplicate_keys().next() {
            return self.fail(Error::DuplicateKey(key.to_owned()));
        }
        for (key, _) in map.iter() {
            if !known.iter().any(|name| name.eq_ignore_ascii_case(key)) {
                let field = self.field(key);
                let key = key.to_owned();
                return field.fail(Error::UnknownKey { list, key, known });
            }
        }
        Ok(())
    }
}
