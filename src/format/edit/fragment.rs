//! A value to write into a document.

use crate::format::value::{Map, Value};

/// A new value. Unlike a [`Value`], it keeps its keys in the order in which they are written.
#[derive(Clone, Debug)]
pub enum Fragment {
    Text(String),
    List(Vec<Fragment>),
    Map(Vec<(String, Fragment)>),
}

impl Fragment {
    pub fn map<'a>(fields: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        let fields = fields.into_iter();
        Self::Map(fields.map(|(key, value)| (key.to_owned(), value)).collect())
    }

    pub fn to_value<'a>(&self) -> Value<'a> {
        match self {
            Self::Text(text) => Value::Text(text.clone().into()),
            Self::List(items) => Value::list(items.iter().map(Self::to_value)),
            Self::Map(fields) => {
                let fields = fields.iter();
                let fields = fields.map(|(key, value)| (key.clone().into(), value.to_value()));
                Value::Map(Map::new(fields.collect()))
            }
        }
    }
}

impl From<&str> for Fragment {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}
