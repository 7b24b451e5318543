//! What each stage of a plan needs of its release's catalogs, so that they can be cut down to it.

use super::answer::Stage;
use super::error::Result;
use super::round::Namespace;
use super::state::{Move, Operator, State};
use crate::plan::needs::EntryName;
use crate::plan::resolve::Namespaced;

/// Adds the namespace as each stage finds it, and every entry that its moves rely on.
pub fn add_needs(
    namespace: &Namespace<'_>,
    moves: &[Move<'_>],
    stages: &mut [Stage],
) -> Result<()> {
    for moves in moves.chunk_by(|a, b| a.before.release == b.before.release) {
        let start = &moves[0].before;
        let stage = &mut stages[start.release];
        add_objects(namespace, start, stage)?;
        for step in moves {
            for (index, after) in step.after.operators.iter().enumerate() {
                let before = step.before.operators.get(index);
                let has_switched = before.is_some_and(|before| before.channel != after.channel);
                add_entries(namespace, step, after, has_switched, stage)?;
            }
        }
    }
    Ok(())
}

/// Gives each catalog the Subscriptions that use it, and all the CSVs that run beside them.
fn add_objects(namespace: &Namespace<'_>, state: &State<'_>, stage: &mut Stage) -> Result<()> {
    let release = &namespace.releases[state.release];
    let name = Some(namespace.name.clone());
    for operator in state.active_operators() {
        if !release.graph_of(&operator.subscription)?.exists() {
            continue;
        }
        let catalog = release.index_of(&operator.subscription)?;
        let objects = &mut stage.needs.entry(catalog).or_default().state;
        if objects
            .subscriptions
            .iter()
            .all(|own| own.namespace != name)
        {
            let unsubscribed = namespace.request.csvs.iter().cloned();
            for object in state
                .operators
                .iter()
                .map(Operator::csv)
                .chain(unsubscribed)
            {
                let namespace = name.clone();
                objects.csvs.push(Namespaced { namespace, object });
            }
        }
        objects.subscriptions.push(Namespaced {
            namespace: name.clone(),
            object: operator.settled_subscription(),
        });
    }
    Ok(())
}

/// Adds the entry that a move installs for an operator, and the head of a channel that is new to it.
fn add_entries(
    namespace: &Namespace<'_>,
    step: &Move<'_>,
    operator: &Operator,
    has_switched: bool,
    stage: &mut Stage,
) -> Result<()> {
    let release = &namespace.releases[step.before.release];
    let graph = release.graph_of(&operator.subscription)?;
    let install = step.install_of(operator);
    let channel = install
        .map(|own| own.channel.as_str())
        .or(operator.channel());
    let head = graph.heads().find(|&(name, _)| Some(name) == channel);
    let Some((channel, head)) = head.filter(|_| has_switched || install.is_some()) else {
        return Ok(());
    };
    let catalog = release.index_of(&operator.subscription)?;
    let entries = &mut stage.needs.entry(catalog).or_default().entries;
    for bundle in install
        .map(|own| &own.bundle)
        .into_iter()
        .chain([&head.name])
    {
        entries.push(EntryName::new(operator.package(), channel, bundle));
    }
    Ok(())
}
