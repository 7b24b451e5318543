//! The tree that JSON and YAML both become. It borrows from the text wherever it can.

use std::borrow::Cow;

/// A parsed JSON or YAML value.
#[derive(Clone, Debug)]
pub enum Value<'a> {
    Null,
    /// Holds the value and its spelling in YAML, such as `yes`. From JSON the spelling is empty.
    Bool(bool, &'a str),
    /// Holds a finite number and its spelling in YAML, such as `1.10`. From JSON that is empty.
    Number(f64, &'a str),
    Text(Cow<'a, str>),
    List(Vec<Value<'a>>),
    Map(Map<'a>),
}

/// The entries of a map, sorted by key. Of duplicate keys the last counts, but all are kept so that
/// they can be reported.
#[derive(Clone, Debug, Default)]
pub struct Map<'a>(Vec<(Cow<'a, str>, Value<'a>)>);

impl<'a> Map<'a> {
    pub fn new(mut entries: Vec<(Cow<'a, str>, Value<'a>)>) -> Self {
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        Self(entries)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Returns the entries that count: of each key, the last.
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

    /// Returns the map with one key set. A value that is no map becomes one.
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

    /// Looks a key up as Kubernetes does, in this very letter case. What is absent gives null.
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

/// The accessors read a record as opm does: keys in any letter case, and the zero value for what is
/// absent. They give the zero value for a wrong type too, which `shape` has reported by then.
impl<'a> Value<'a> {
    /// Looks a key up in any letter case.
    pub fn find_ignore_case(&self, name: &str) -> Option<&Self> {
        let Self::Map(map) = self else { return None };
        map.0
            .iter()
            .rev()
            .find(|(key, _)| key.eq_ignore_ascii_case(name))
            .map(|(_, value)| value)
    }

    /// Looks a key up in any letter case. What is absent gives null.
    pub fn get_ignore_case(&self, name: &str) -> &Self {
        self.find_ignore_case(name).unwrap_or(&Value::Null)
    }

    /// Sets the value that [`Self::find_ignore_case`] finds, keeping the spelling of its key, or
    /// else adds the key. A value that is no map becomes one.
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

    /// Returns the value that [`Self::find_ignore_case`] finds, to change it.
    pub fn find_mut_ignore_case(&mut self, key: &str) -> Option<&mut Self> {
        let Self::Map(map) = self else { return None };
        let mut entries = map.0.iter_mut();
        let (_, value) = entries.rfind(|(other, _)| other.eq_ignore_ascii_case(key))?;
        Some(value)
    }

    /// Removes a key in every letter case.
    pub fn remove_ignore_case(&mut self, key: &str) {
        if let Self::Map(map) = self {
            map.0.retain(|(other, _)| !other.eq_ignore_ascii_case(key));
        }
    }

    /// Returns the text of a string. A number or a boolean gives its spelling, so that one missing
    /// pair of quotes is one error.
    pub fn text(&self) -> &str {
        match self {
            Self::Text(text) => text,
            Self::Bool(_, spelling) | Self::Number(_, spelling) => spelling,
            _ => "",
        }
    }

    /// Returns the text under a key, which may be in any letter case.
    pub fn string(&self, name: &str) -> String {
        self.get_ignore_case(name).text().to_owned()
    }

    /// Returns the items of a list. Any other value has none.
    pub fn items(&self) -> &[Self] {
        if let Self::List(items) = self {
            items
        } else {
            &[]
        }
    }

    /// Names the type of the value, for a message.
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
