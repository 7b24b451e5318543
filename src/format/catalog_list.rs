//! The file that lists the catalogs of `serve --catalogs`.

use crate::format::{Value, cursor};
use crate::model::names::{Quoted, is_dns_label};

const CATALOGS: &str = "catalogs";
const CATALOG_KEYS: &[&str] = &["name", "source", "port"];

/// An item of `catalogs`.
#[derive(Debug)]
pub struct ListedCatalog {
    pub name: String,
    /// There is at least one. Several merge into one catalog.
    pub sources: Vec<String>,
    pub port: Option<u16>,
}

/// What is wrong with a list.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Structure(#[from] cursor::Error),
    #[error("there is no list `{CATALOGS}`; to serve no catalog, write `{CATALOGS}: []`")]
    NoList,
    #[error("there are {0} documents: put all catalogs in one")]
    SeveralDocuments(usize),
    #[error("{} is an unknown key: the file has only `{CATALOGS}`", Quoted(.0))]
    UnknownKey(String),
    #[error(
        "{} cannot be the name of a catalog: use a DNS label, which has at most 63 lower-case \
         letters, digits and `-`, and no `-` at either end",
        Quoted(.0)
    )]
    InvalidName(String),
    #[error("two catalogs are named {}; to merge sources, list them under one `source`", Quoted(.0))]
    DuplicateName(String),
    #[error("`source` must be a path or an address, or a list of one or more of them")]
    InvalidSources,
    #[error("`port` must be a whole number from 0 to 65535")]
    InvalidPort,
    #[error("two catalogs have the port {0}")]
    DuplicatePort(u16),
}

pub type LocatedError = cursor::LocatedError<Error>;
type Cursor<'a> = cursor::Cursor<'a, Error>;
type Parsed<T> = cursor::Parsed<T, Error>;

/// Reads the UTF-8 text of a file. An empty file is an error, since it may be half written.
pub fn read(bytes: &[u8]) -> Result<Vec<ListedCatalog>, LocatedError> {
    let mut lists = cursor::read_documents(bytes, |document| Some(read_list(document)))?;
    let error = match lists.len() {
        0 => Error::NoList,
        1 => return lists.remove(0),
        count => Error::SeveralDocuments(count),
    };
    Err(LocatedError { line: None, error })
}

/// A catalog's name is the first label of its address, so it must be a DNS label.
pub fn check_name(name: &str) -> Result<(), Error> {
    if !is_dns_label(name) {
        return Err(Error::InvalidName(name.to_owned()));
    }
    Ok(())
}

fn read_list(document: &Cursor<'_>) -> Parsed<Vec<ListedCatalog>> {
    if let Some(key) = document.other_keys(&[CATALOGS])?.pop() {
        return document.field(&key).fail(Error::UnknownKey(key));
    }
    if matches!(document.field(CATALOGS).value, Value::Null) {
        return document.fail(Error::NoList);
    }
    let mut catalogs: Vec<ListedCatalog> = Vec::new();
    for item in document.records(CATALOGS, CATALOG_KEYS)? {
        let name = item.required_text("name")?.to_owned();
        if let Err(error) = check_name(&name) {
            return item.field("name").fail(error);
        }
        if catalogs.iter().any(|earlier| earlier.name == name) {
            return item.field("name").fail(Error::DuplicateName(name));
        }
        let port = read_port(&item)?;
        if let Some(number @ 1..) = port
            && catalogs.iter().any(|earlier| earlier.port == port)
        {
            return item.field("port").fail(Error::DuplicatePort(number));
        }
        catalogs.push(ListedCatalog {
            name,
            sources: read_sources(&item)?,
            port,
        });
    }
    Ok(catalogs)
}

fn read_sources(item: &Cursor<'_>) -> Parsed<Vec<String>> {
    let Value::List(values) = item.field("source").value else {
        return Ok(vec![item.required_text("source")?.to_owned()]);
    };
    if values.is_empty() || values.iter().any(|value| value.text().is_empty()) {
        return item.field("source").fail(Error::InvalidSources);
    }
    Ok(values.iter().map(|value| value.text().to_owned()).collect())
}

fn read_port(item: &Cursor<'_>) -> Parsed<Option<u16>> {
    let field = item.field("port");
    let text = match field.value {
        Value::Null => return Ok(None),
        Value::Number(number, _) => number.to_string(),
        other => other.text().to_owned(),
    };
    match text.parse() {
        Ok(port) => Ok(Some(port)),
        Err(_) => field.fail(Error::InvalidPort),
    }
}
