//! Works out the edits that turn a document's `entries` into other ones.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use super::change::Edit;
use super::document;
use super::fragment::Fragment;
use crate::model::{Deprecation, Entry};

const ENTRIES: &str = "entries";

/// Returns the edits of an `olm.channel` document. New entries go after the others.
pub fn entries(old: &[Entry], new: &[Entry]) -> Vec<Edit> {
    list_edits(
        old,
        new,
        |entry| &entry.name,
        entry_edits,
        document::entry_fragment,
    )
}

/// Returns the edits of an `olm.deprecations` document. New notices go after the others.
pub fn deprecations(old: &[Deprecation], new: &[Deprecation]) -> Vec<Edit> {
    let message_edit = |old: &Deprecation, new: &Deprecation| {
        let is_changed = old.message != new.message;
        Vec::from_iter(is_changed.then(|| Edit::set("message", new.message.as_str())))
    };
    list_edits(
        old,
        new,
        Deprecation::subject,
        message_edit,
        document::deprecation,
    )
}

/// Two items with the same `key` are one item, before and after.
fn list_edits<'a, T, K: Eq + Hash>(
    old: &'a [T],
    new: &'a [T],
    key: impl Fn(&'a T) -> K,
    item_edits: impl Fn(&T, &T) -> Vec<Edit>,
    write: impl Fn(&T) -> Fragment,
) -> Vec<Edit> {
    let old_keys: HashSet<K> = old.iter().map(&key).collect();
    let new_by_key: HashMap<K, &T> = new.iter().rev().map(|item| (key(item), item)).collect();
    let mut edits = Vec::new();
    let mut length = old.len();
    for item in new {
        if !old_keys.contains(&key(item)) {
            edits.push(Edit::append(ENTRIES, length, write(item)));
            length += 1;
        }
    }
    // Going from the last to the first, a removal leaves the indexes still to come as they are.
    for (index, item) in old.iter().enumerate().rev() {
        if let Some(&changed) = new_by_key.get(&key(item)) {
            let of_item = item_edits(item, changed).into_iter();
            edits.extend(of_item.map(|edit| edit.under(index).under(ENTRIES)));
        } else {
            edits.push(Edit::remove_item(ENTRIES, index, length));
            length -= 1;
        }
    }
    edits
}

fn entry_edits(old: &Entry, new: &Entry) -> Vec<Edit> {
    let mut edits = Vec::from_iter(text_edit("replaces", &old.replaces, &new.replaces));
    match new.skips.strip_prefix(&old.skips[..]) {
        Some(added) => {
            for (length, name) in (old.skips.len()..).zip(added) {
                edits.push(Edit::append("skips", length, name.as_str().into()));
            }
        }
        None => edits.push(Edit::set("skips", document::names(&new.skips))),
    }
    edits.extend(text_edit("skipRange", &old.skip_range, &new.skip_range));
    edits
}

fn text_edit(key: &str, old: &Option<String>, new: &Option<String>) -> Option<Edit> {
    (old != new).then(|| match new {
        Some(text) => Edit::set(key, text.as_str()),
        None => Edit::unset(key),
    })
}
