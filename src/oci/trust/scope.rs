//! The scopes by which `policy.json` and `registries.d` choose the settings of an image.

use std::collections::BTreeMap;
use std::iter::successors;

use crate::oci::reference::{FullReference, canonical_host};

/// Returns the entries whose scopes hold an image, the narrowest first.
pub fn matching<'a, T>(
    entries: &'a BTreeMap<String, T>,
    reference: &FullReference,
) -> impl Iterator<Item = (&'a String, &'a T)> + use<'a, T> {
    scopes(reference).into_iter().filter_map(move |scope| {
        entries.get_key_value(&scope).or_else(|| {
            entries
                .iter()
                .find(|(written, _)| with_canonical_host(written) == scope)
        })
    })
}

fn scopes(reference: &FullReference) -> Vec<String> {
    let repository = format!("{}/{}", reference.host(), reference.repository());
    let namespaces = successors(Some(repository.as_str()), |name| {
        Some(name.rsplit_once('/')?.0)
    });
    let host = reference.host().split(':').next();
    let domains = successors(host, |name| Some(name.split_once('.')?.1)).skip(1);

    let mut scopes = vec![reference.to_string()];
    scopes.extend(namespaces.map(str::to_owned));
    scopes.extend(domains.map(|domain| format!("*.{domain}")));
    scopes
}

/// Spells the host of a scope as a [`FullReference`] does, so that no spelling evades the scope.
pub fn with_canonical_host(scope: &str) -> String {
    let (host, path) = scope.split_at(scope.find('/').unwrap_or(scope.len()));
    canonical_host(host) + path
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scopes_widen_from_the_tag_to_the_domain() {
        let reference = FullReference::parse("a.b.test:5000/x/y:v1").unwrap();
        assert_eq!(
            scopes(&reference).join(" "),
            "a.b.test:5000/x/y:v1 a.b.test:5000/x/y a.b.test:5000/x a.b.test:5000 *.b.test *.test"
        );
    }

    #[test]
    fn no_spelling_of_a_host_evades_its_scope() {
        for (scope, image) in [
            ("R.test/a", "r.test/a/b:1"),
            ("r.test/a", "R.TEST/a/b:1"),
            ("docker.io/library/a", "index.docker.io/a"),
            ("registry-1.docker.io", "registry-1.docker.io/a/b"),
        ] {
            let entries = BTreeMap::from([(scope.to_owned(), ())]);
            let image = FullReference::parse(image).unwrap();
            assert_eq!(matching(&entries, &image).count(), 1, "{scope}");
        }
    }
}
