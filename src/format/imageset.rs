//! The `operators` of an oc-mirror ImageSetConfiguration, read as oc-mirror 2 reads them.

use std::collections::BTreeSet;

use crate::format::cursor;
use crate::model::names::{Quoted, listed};
use crate::model::version::{Version, parse_tolerant};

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
    #[error(transparent)]
    Structure(#[from] cursor::Error),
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

pub type LocatedError = cursor::LocatedError<Error>;
type Cursor<'a> = cursor::Cursor<'a, Error>;
type Parsed<T> = cursor::Parsed<T, Error>;

/// Reads the operators of one catalog from the UTF-8 text of a file. Of the other catalogs'
/// operators, only the keys and the `catalog` are checked.
pub fn read(bytes: &[u8], choice: CatalogChoice<'_>) -> Result<Configuration, LocatedError> {
    let mut configurations = cursor::read_documents(bytes, |document: &Cursor<'_>| {
        let is_configuration = document.value.get_ignore_case("kind").text() == KIND;
        is_configuration.then(|| read_configuration(document, choice))
    })?;
    if configurations.len() > 1 {
        let error = Error::SeveralConfigurations(configurations.len());
        return Err(LocatedError { line: None, error });
    }
    configurations.pop().unwrap_or(Err(LocatedError {
        line: None,
        error: Error::NoConfiguration,
    }))
}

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
    let min = read_version(item, "minVersion")?;
    let max = read_version(item, "maxVersion")?;
    let is_bounded = min.is_some() || max.is_some();
    Ok(is_bounded.then_some(Bounds { min, max }))
}

fn read_version(item: &Cursor<'_>, key: &'static str) -> Parsed<Option<WrittenVersion>> {
    let Some(text) = item.text(key)? else {
        return Ok(None);
    };
    let text = text.to_owned();
    match parse_tolerant(&text) {
        Some(version) => Ok(Some(WrittenVersion { version, text })),
        None => item.field(key).fail(Error::NotAVersion { key, text }),
    }
}
