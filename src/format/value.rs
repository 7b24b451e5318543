//! The tree that JSON and YAML both become. It borrows from the text wherever it can.

use std::borrow::Cow;

#[derive(Clone, Debug)]
pub enum Value<'a> {
    Null,
    /// With its spelling, if YAML made it of a word.
    Bool(bool, &'a str),
    /// Finite. With its spelling, if it came from YAML.
    Number(f64, &'a str),
    Text(Cow<'a, str>),
    List(Vec<Value<'a>>),
    Map(Map<'a>),
}

/// Sorted by key. Of duplicate keys the last counts, but all are kept so that they can be reported.
#[derive(Clone, Debug, Default)]
pub struct Map<'a>(Vec<(Cow<'a, str>, Value<'a>)>);

impl<'a> Map<'a> {
    pub fn new(mut entries: Vec<(Cow<'a, str>, Value<'a>)>) -> Self {
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        Self(entries)
    }

    /// The entries that count.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Value<'a>)> {
        self.0
            .chunk_by(|a, b| a.0 == b.0)
            .map(|run| &run[run.len() - 1])
            .map(|(key, value)| (&**key, value))
    }

    pub fn duplicate_keys(&self) -> impl Iterator<Item = &str> {
        self.0
            .chunk_by(|a, b| a.0 == b.0)
            .filter(|run| run.len() > 1)
            .map(|run| &*run[0].0)
    }

    pub fn into_entries(self) -> Vec<(Cow<'a, str>, Value<'a>)> {
        self.0
    }
}

impl<'a> From<&'a str> for Value<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text.into())
    }
}

impl<'a> Value<'a> {
    pub fn map(entries: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        Self::Map(Map::new(
            entries
                .into_iter()
                .map(|(key, value)| (key.into(), value))
                .collect(),
        ))
    }

    pub fn list(items: impl IntoIterator<Item = Self>) -> Self {
        Self::List(items.into_iter().collect())
    }

    /// The map with one key set.
    pub fn with(self, key: &'a str, value: Self) -> Self {
        let mut entries = if let Self::Map(map) = self {
            map.0
        } else {
            Vec::new()
        };
        entries.retain(|(other, _)| other != key);
        entries.push((key.into(), value));
        Self::Map(Map::new(entries))
    }

    /// As Kubernetes reads an object: the key in this very letter case, and null for what is absent.
    pub fn get_exact(&self, key: &str) -> &Self {
        let Self::Map(map) = self else {
            return &Value::Null;
        };
        map.0
            .iter()
            .rev()
            .find(|(other, _)| other == key)
            .map_or(&Value::Null, |(_, value)| value)
    }
}

/// The accessors read a record as opm does: keys in any letter case, and the zero value for what is absent.
/// They give the zero value for a wrong type too, which `shape` has reported by then.
impl<'a> Value<'a> {
    pub fn find_ignore_case(&self, name: &str) -> Option<&Self> {
        let Self::Map(map) = self else { return None };
        map.0
            .iter()
            .rev()
            .find(|(key, _)| key.eq_ignore_ascii_case(name))
            .map(|(_, value)| value)
    }

    pub fn get_ignore_case(&self, name: &str) -> &Self {
        self.find_ignore_case(name).unwrap_or(&Value::Null)
    }

    // TRANSITIONAL
    pub fn at(&self, name: &str) -> &Self {
        self.get_ignore_case(name)
    }

    /// Sets the value that [`Self::find_ignore_case`] finds, keeping the spelling of its key, or else
    /// adds the key. A value that is no map becomes one.
    pub fn set_ignore_case(&mut self, key: &'a str, value: Self) {
        if let Self::Map(map) = self
            && let Some(entry) = map
                .0
                .iter_mut()
                .rfind(|(other, _)| other.eq_ignore_ascii_case(key))
        {
            entry.1 = value;
            return;
        }
        *self = std::mem::replace(self, Self::Null).with(key, value);
    }

    /// A number or a boolean gives its spelling, so that one missing pair of quotes is one error.
    pub fn text(&self) -> &str {
        match self {
            Self::Text(text) => text,
            Self::Bool(_, spelling) | Self::Number(_, spelling) => spelling,
            _ => "",
        }
    }

    pub fn string(&self, name: &str) -> String {
        self.get_ignore_case(name).text().to_owned()
    }

    pub fn items(&self) -> &[Self] {
        if let Self::List(items) = self {
            items
        } else {
            &[]
        }
    }

    /// Its type, for a message.
    pub fn noun(&self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Bool(..) => "a boolean",
            Self::Number(..) => "a number",
            Self::Text(_) => "a string",
            Self::List(_) => "a list",
            Self::Map(_) => "a map",
        }
    }
}
