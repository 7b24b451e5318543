//! Reads the query string of a JSON route. A misspelt parameter is refused, since ignoring it would
//! answer another question.

use axum::extract::Query;
use axum::extract::rejection::QueryRejection;
use http::Uri;

use super::routes::{Arity, Route};
use crate::model::names::{Quoted, listed};

/// This is far above the length of any name, range or search.
const MAX_VALUE_BYTES: usize = 1024;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}", .0.body_text())]
    Malformed(QueryRejection),
    #[error(
        "unknown parameter {}: this route takes {}",
        Quoted(.name),
        listed(.known.iter().copied())
    )]
    Unknown {
        name: String,
        known: Vec<&'static str>,
    },
    #[error("`{name}` is longer than {MAX_VALUE_BYTES} bytes")]
    TooLong { name: String },
    #[error("`{name}` may be given only once")]
    Repeated { name: &'static str },
    #[error("the parameter `{name}` is required")]
    Missing { name: &'static str },
    #[error("`{name}` must be `true` or `false`, not {}", Quoted(.value))]
    NotBoolean { name: &'static str, value: String },
}

/// The parameters of one request. An empty value counts as absent.
pub struct Parameters {
    route: &'static Route,
    pairs: Vec<(String, String)>,
}

impl Parameters {
    pub fn parse(uri: &Uri, route: &'static Route) -> Result<Self, Error> {
        let Query(pairs) =
            Query::<Vec<(String, String)>>::try_from_uri(uri).map_err(Error::Malformed)?;
        let known: Vec<&str> = route.parameters.iter().map(|known| known.name).collect();
        for (name, value) in &pairs {
            if !known.contains(&name.as_str()) {
                let name = name.clone();
                return Err(Error::Unknown { name, known });
            }
            if value.len() > MAX_VALUE_BYTES {
                return Err(Error::TooLong { name: name.clone() });
            }
        }
        Ok(Self { route, pairs })
    }

    pub fn optional(&self, name: &'static str) -> Result<Option<String>, Error> {
        self.single_value(name, Arity::Optional)
    }

    pub fn required(&self, name: &'static str) -> Result<String, Error> {
        self.single_value(name, Arity::Required)?
            .ok_or(Error::Missing { name })
    }

    pub fn flag(&self, name: &'static str) -> Result<bool, Error> {
        let Some(value) = self.single_value(name, Arity::Flag)? else {
            return Ok(false);
        };
        value.parse().map_err(|_| Error::NotBoolean { name, value })
    }

    pub fn zero_or_more(&self, name: &'static str) -> Vec<String> {
        self.values(name, Arity::ZeroOrMore)
    }

    pub fn one_or_more(&self, name: &'static str) -> Result<Vec<String>, Error> {
        let values = self.values(name, Arity::OneOrMore);
        if values.is_empty() {
            return Err(Error::Missing { name });
        }
        Ok(values)
    }

    fn single_value(&self, name: &'static str, arity: Arity) -> Result<Option<String>, Error> {
        let mut values = self.values(name, arity);
        if values.len() > 1 {
            return Err(Error::Repeated { name });
        }
        Ok(values.pop())
    }

    fn values(&self, name: &str, arity: Arity) -> Vec<String> {
        let mut described = self.route.parameters.iter();
        debug_assert!(
            described.any(|parameter| parameter.name == name && parameter.arity == arity),
            "the route does not describe `{name}` as {arity:?}"
        );
        self.pairs
            .iter()
            .filter(|(key, value)| key == name && !value.is_empty())
            .map(|(_, value)| value.clone())
            .collect()
    }
}
