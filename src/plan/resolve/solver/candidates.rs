//! Finds the first of a list's candidates that propagation accepts.
//!
//! Trying one release rules out all the others of its package, so trying a long range one by one
//! takes quadratic time. So the candidates after the first are tried as one batch, and a batch
//! that is not refuted as a whole is split in two.

use super::problem::NodeId;
use super::propagation::Propagator;
use crate::plan::budget::Budget;
use crate::plan::error::Result;

/// Picks the first candidate that leads to no conflict, and returns it.
///
/// `on_conflict` gets each batch that is refuted, while the propagator still holds the conflict.
/// Candidates that were ruled out from the start are in no batch.
pub fn pick_first(
    propagator: &mut Propagator<'_>,
    candidates: &[NodeId],
    budget: &Budget,
    mut on_conflict: impl FnMut(&Propagator<'_>, &[NodeId]),
) -> Result<Option<NodeId>> {
    let mut open = candidates.to_vec();
    open.retain(|&node| !propagator.is_ruled_out(node));
    let (best, others) = open.split_at(open.len().min(1));
    // This is a stack, with the most preferred candidates on top.
    let mut batches = vec![others, best];
    batches.retain(|batch| !batch.is_empty());
    let start = propagator.checkpoint();
    while let Some(batch) = batches.pop() {
        budget.check()?;
        if !propagator.assume_one_of(batch) {
            on_conflict(propagator, batch);
        } else if let [pick] = *batch {
            return Ok(Some(pick));
        } else {
            let (better, worse) = batch.split_at(batch.len() / 2);
            batches.extend([worse, better]);
        }
        propagator.restore(start);
    }
    Ok(None)
}

/// Counts the candidates before the first that leads to no conflict. Picks nothing.
pub fn count_refuted(
    propagator: &mut Propagator<'_>,
    candidates: &[NodeId],
    budget: &Budget,
) -> Result<usize> {
    let start = propagator.checkpoint();
    let accepted = pick_first(propagator, candidates, budget, |_, _| {})?;
    propagator.restore(start);
    let refuted = candidates
        .iter()
        .take_while(|&&node| Some(node) != accepted);
    Ok(refuted.count())
}
