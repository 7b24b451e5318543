//! One change to a document, and what it does to the parsed document.

use super::error::Error;
use super::fragment::Fragment;
use crate::check::PathStep;
use crate::format::Value;

/// A change to one list or map of a document. Keys are found in any letter case.
#[derive(Clone, Debug)]
pub struct Edit {
    /// The path from the document's root to the list or the map.
    pub(super) path: Vec<PathStep>,
    pub(super) action: Action,
}

/// What an edit does to its list or map.
#[derive(Clone, Debug)]
pub(super) enum Action {
    SetField(String, Fragment),
    RemoveField(String),
    /// The new item goes after the one at this index.
    InsertItem(usize, Fragment),
    /// The list keeps at least one other item.
    RemoveItem(usize),
}

impl Edit {
    /// Sets a key of the document, or adds it.
    pub fn set(key: &str, value: impl Into<Fragment>) -> Self {
        Self::at_root(Action::SetField(key.to_owned(), value.into()))
    }

    /// Removes a key that the document has.
    pub fn unset(key: &str) -> Self {
        Self::at_root(Action::RemoveField(key.to_owned()))
    }

    /// Puts an item after the one at `index`, in the list under a key.
    pub fn insert_after(key: &str, index: usize, item: Fragment) -> Self {
        Self::at_root(Action::InsertItem(index, item)).under(key)
    }

    /// Adds an item to the list under a key, which has `length` items. If none, it need not exist.
    pub fn append(key: &str, length: usize, item: Fragment) -> Self {
        match length.checked_sub(1) {
            Some(last) => Self::insert_after(key, last, item),
            None => Self::set(key, Fragment::List(vec![item])),
        }
    }

    /// Removes an item of the list under a key, which has `length` items.
    pub fn remove_item(key: &str, index: usize, length: usize) -> Self {
        if length == 1 {
            return Self::set(key, Fragment::List(Vec::new()));
        }
        Self::at_root(Action::RemoveItem(index)).under(key)
    }

    /// Makes the edit apply to the value under a key or an index, and not to the root.
    pub fn under(mut self, step: impl Into<PathStep>) -> Self {
        self.path.insert(0, step.into());
        self
    }

    fn at_root(action: Action) -> Self {
        let path = Vec::new();
        Self { path, action }
    }

    pub(super) fn apply_to<'a>(&'a self, document: &mut Value<'a>) -> Result<(), Error> {
        let mut target = document;
        for step in &self.path {
            let child = match (step, target) {
                (PathStep::Key(key), map) => map.find_mut_ignore_case(key),
                (PathStep::Index(index), Value::List(items)) => items.get_mut(*index),
                (PathStep::Index(_), _) => None,
            };
            target = child.ok_or(Error::NoSuchValue)?;
        }
        match (&self.action, target) {
            (Action::SetField(key, value), map) => map.set_ignore_case(key, value.to_value()),
            (Action::RemoveField(key), map) => map.remove_ignore_case(key),
            (Action::InsertItem(index, item), Value::List(items)) if *index < items.len() => {
                items.insert(index + 1, item.to_value());
            }
            (Action::RemoveItem(index), Value::List(items)) if *index < items.len() => {
                items.remove(*index);
            }
            (Action::InsertItem(..) | Action::RemoveItem(_), _) => return Err(Error::NoSuchValue),
        }
        Ok(())
    }
}
