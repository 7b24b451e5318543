//! The choice that OLM v0's resolver makes for one namespace, and the reasons for it.
//!
//! `shelf` reads packages as they are reached, and `universe` turns their entries into the rules of a `problem`.
//! `choice` follows OLM's preferences through those with the `sat` solver, `conflict` finds a minimal set of rules
//! that cannot all hold, and `explain` tells it. `failure` adds what to do about it, and `round` puts these
//! together.

mod cel;
mod channel;
mod choice;
mod conflict;
mod explain;
mod failure;
mod held;
mod namespace;
mod objects;
mod olm_words;
mod problem;
mod property;
mod report;
mod requirement;
mod round;
mod sat;
mod shelf;
mod sources;
mod universe;

use std::collections::HashSet;

pub use namespace::{Csv, Subscription};
pub use objects::Objects;
pub use property::REQUIREMENTS;
pub use report::{Failure, HeldBack, Install, Resolution};
pub use sources::{CatalogSource, Source};

use self::namespace::Namespace;
use self::shelf::Shelf;
use super::budget::at_most;
use super::crd::Tracker;
use super::{Budget, Cluster, Error, Result};

const MOST_SUBSCRIPTIONS: usize = 500;
const MOST_CSVS: usize = 1000;

#[derive(Clone, Debug, Default)]
pub struct ResolveRequest {
    pub namespace: String,
    /// The namespace whose catalogs every other one sees. If empty, it is inferred from the catalogs.
    pub global_namespace: String,
    pub subscriptions: Vec<Subscription>,
    /// Those of the namespace, in any phase, that are no copies.
    pub csvs: Vec<Csv>,
    pub catalog_sources: Vec<CatalogSource>,
    /// How many the namespace has, if that is known.
    pub operator_groups: Option<usize>,
    pub fail_forward: bool,
    pub excludes_global_catalogs: bool,
    /// Whether to go on until nothing moves, taking each plan to be approved and to succeed.
    pub every_round: bool,
    pub skip_crds: bool,
    pub cluster: Cluster,
}

/// Why a round ends before it is solved.
#[derive(Clone, Debug)]
enum Stop {
    /// OLM gives up here too.
    Abort(Failure),
    Error(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

pub fn resolve(
    sources: &[Source<'_>],
    request: &ResolveRequest,
    budget: &Budget,
) -> Result<Resolution> {
    if request.subscriptions.is_empty() {
        return Err(Error::Invalid(
            "there is no Subscription, and OLM resolves nothing without one".to_owned(),
        ));
    }
    at_most(
        MOST_SUBSCRIPTIONS,
        request.subscriptions.len(),
        "subscriptions",
    )?;
    at_most(MOST_CSVS, request.csvs.len(), "installed CSVs")?;
    let (catalogs, subscriptions, mut notes) = sources::arrange(sources, request)?;
    let mut shelf = Shelf::new(catalogs, budget);
    let mut namespace = match Namespace::new(request, subscriptions, &mut shelf) {
        Ok(namespace) => namespace,
        Err(failure) => {
            return Ok(Resolution {
                notes,
                ..failure.into()
            });
        }
    };
    notes.extend(namespace.notes(request));

    let mut crds = Tracker::new(&request.cluster.crds, false, budget);
    if !request.skip_crds {
        for (catalog, installed) in namespace.origins(&mut shelf)? {
            crds.start_from(
                shelf.catalogs[catalog].catalog,
                &installed.package,
                &installed.name,
            )?;
        }
    }
    let (mut rounds, mut seen) = (Vec::new(), HashSet::from([namespace.fingerprint()]));
    loop {
        let (mut round, chosen) = round::play(&mut shelf, &mut namespace)?;
        for (install, catalog) in round.install.iter_mut().zip(chosen) {
            let catalog = shelf.catalogs[catalog].catalog;
            budget.check()?;
            install.notes.extend(request.cluster.notes(
                catalog,
                &install.package,
                &install.bundle,
            )?);
            if !request.skip_crds {
                install.crds = crds.install(catalog, &install.package, &install.bundle)?;
            }
        }
        let goes_on = request.every_round && !round.install.is_empty();
        let repeats = goes_on && !seen.insert(namespace.fingerprint());
        if repeats {
            round.notes.push(
                "the namespace was in this state before, so OLM goes round for ever".to_owned(),
            );
        }
        rounds.push(round);
        if repeats || !goes_on {
            let mut first = rounds.remove(0);
            first.notes.append(&mut notes);
            return Ok(Resolution {
                later_rounds: rounds,
                ..first
            });
        }
    }
}

#[cfg(test)]
mod tests;
