//! Puts together the answer for a round that is unsatisfiable.

use super::causes::Explainer;
use super::hints::hints;
use super::olm_message::olm_message;
use super::remedy::find_remedy;
use super::trial::Trial;
use crate::plan::budget::Budget;
use crate::plan::resolve::cache::CatalogCache;
use crate::plan::resolve::error::Result;
use crate::plan::resolve::graph::CandidateGraph;
use crate::plan::resolve::outcome::hint::Hint;
use crate::plan::resolve::outcome::resolution::{Failure, FailureReason};
use crate::plan::resolve::request::Explanation;
use crate::plan::resolve::solver::conflict::{Conflict, ConflictFinder};
use crate::plan::resolve::solver::problem::{Rule, RuleId};

/// Explains the first component that has no solution, and mentions the others that have none.
pub fn explain_failure(
    graph: &CandidateGraph<'_>,
    component: &[RuleId],
    other_components: &[&[RuleId]],
    cache: &mut CatalogCache<'_>,
) -> Result<Failure> {
    let mut failure = Failure {
        reason: FailureReason::ConstraintsNotSatisfiable,
        causes: Vec::new(),
        hints: Vec::new(),
        olm_message: String::new(),
    };
    if graph.namespace.explanation == Explanation::Nothing {
        return Ok(failure);
    }
    let conflict = conflict_in(graph, component, cache.budget)?;
    let catalogs = cache.catalogs;
    failure.causes = Explainer { graph, catalogs }.causes(&conflict, &[]);
    failure.olm_message = olm_message(graph, catalogs, &conflict);
    if graph.namespace.explanation == Explanation::Causes {
        return Ok(failure);
    }

    let mut trial = Trial {
        graph,
        cache,
        failure_count: 1 + other_components.len(),
    };
    let mut all_hints = Vec::new();
    // A change to one Subscription cannot fix two components.
    if other_components.is_empty()
        && let Some(remedy) = find_remedy(&mut trial, &conflict)?
    {
        all_hints.push(remedy);
    }
    all_hints.extend(hints(&mut trial, &conflict)?);
    if all_hints.is_empty() {
        all_hints.push(last_resort(graph, &conflict));
    }

    let mut objects = Vec::new();
    for other in other_components {
        objects.extend(root_names(graph, &conflict_in(graph, other, cache.budget)?));
    }
    if !objects.is_empty() {
        all_hints.push(Hint::MoreFailures { objects });
    }

    failure.hints = all_hints;
    Ok(failure)
}

/// A conflict that takes only one Subscription and no installed CSV lies within the catalog.
fn last_resort(graph: &CandidateGraph<'_>, conflict: &Conflict) -> Hint {
    let mut subscription_count = 0;
    for &rule in &conflict.rules {
        match *graph.problem.rule(rule) {
            Rule::Subscription(_) => subscription_count += 1,
            Rule::Unsubscribed(_) | Rule::Deprecated(_) => return Hint::NoSingleChange,
            Rule::Requires(..) | Rule::AtMostOne(_) => {}
        }
    }
    if subscription_count > 1 {
        Hint::NoSingleChange
    } else {
        Hint::TellMaintainers
    }
}

fn conflict_in(
    graph: &CandidateGraph<'_>,
    component: &[RuleId],
    budget: &Budget,
) -> Result<Conflict> {
    let mut finder = ConflictFinder::new(&graph.problem, component, budget);
    Ok(finder.why_unsatisfiable()?.unwrap_or_default())
}

/// Returns the names of the Subscriptions and unsubscribed CSVs that take part in a conflict.
fn root_names(graph: &CandidateGraph<'_>, conflict: &Conflict) -> Vec<String> {
    let mut names = Vec::new();
    for &rule in &conflict.rules {
        match *graph.problem.rule(rule) {
            Rule::Subscription(list) => names.push(graph.subscription(list).name.clone()),
            Rule::Unsubscribed(node) => names.push(graph.bundle_name(node).to_owned()),
            Rule::Requires(..) | Rule::AtMostOne(_) | Rule::Deprecated(_) => {}
        }
    }
    names
}
