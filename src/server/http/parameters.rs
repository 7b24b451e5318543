//! The query string of a JSON route. A misspelt parameter is refused, since ignoring it would answer another question.

use axum::extract::Query;
use http::Uri;

use super::problem::Problem;
use crate::model::names::{Quoted, listed};

/// Far above any name, range or search.
const LONGEST_VALUE: usize = 1024;

pub struct Parameters(Vec<(String, String)>);

impl Parameters {
    pub fn of(uri: &Uri, known: &[&str]) -> Result<Self, Problem> {
        let Query(pairs) = Query::<Vec<(String, String)>>::try_from_uri(uri)
            .map_err(|rejection| Problem::bad_request(rejection.body_text()))?;
        for (key, value) in &pairs {
            if !known.contains(&key.as_str()) {
                let known = listed(known.iter().copied());
                return Err(Problem::bad_request(format!(
                    "unknown parameter {}: this route takes {known}",
                    Quoted(key)
                )));
            } else if value.len() > LONGEST_VALUE {
                return Err(Problem::bad_request(format!(
                    "`{key}` is longer than {LONGEST_VALUE} bytes"
                )));
            }
        }
        Ok(Self(pairs))
    }

    /// An empty value counts as absent.
    pub fn all(&self, key: &str) -> Vec<String> {
        self.0
            .iter()
            .filter(|pair| pair.0 == key && !pair.1.is_empty())
            .map(|pair| pair.1.clone())
            .collect()
    }

    pub fn optional(&self, key: &str) -> Result<Option<String>, Problem> {
        let mut values = self.all(key);
        if values.len() > 1 {
            Err(Problem::bad_request(format!(
                "`{key}` may be given only once"
            )))
        } else {
            Ok(values.pop())
        }
    }

    pub fn required(&self, key: &str) -> Result<String, Problem> {
        self.optional(key)?
            .ok_or_else(|| Problem::bad_request(format!("the parameter `{key}` is required")))
    }

    pub fn flag(&self, key: &str) -> Result<bool, Problem> {
        self.optional(key)?.map_or(Ok(false), |value| {
            let refusal = |_| {
                Problem::bad_request(format!(
                    "`{key}` must be `true` or `false`, not {}",
                    Quoted(&value)
                ))
            };
            value.parse().map_err(refusal)
        })
    }
}
