//! Gathers what qualifies a plan: the resolver's doubts, the CRD findings, and what went unchecked.

use std::collections::BTreeSet;

use super::answer::{FoldedCrdFindings, ReleasePlan, label};
use super::error::Result;
use super::round::{Namespace, Refusal};
use super::state::{Move, State};
use crate::model::names::{Plain, Quoted, counted};
use crate::plan::compatibility::{ConcernKind, Unchecked};
use crate::plan::crd::Verdict;
use crate::plan::resolve::{Install, Note, Resolution};

/// The checks that could not be made, which are told once for the whole cluster.
#[derive(Default)]
pub struct Remarks {
    unchecked: Vec<Unchecked>,
    bundles_with_unknown_crds: BTreeSet<String>,
}

impl Remarks {
    pub fn add_moves<'a>(
        &mut self,
        namespace: &Namespace<'a>,
        moves: &[Move<'a>],
        plan: &mut ReleasePlan,
    ) -> Result<()> {
        for step in moves {
            match &step.round {
                Some(round) => self.add_round(namespace, step.before.release, round, plan),
                None => {
                    let operators = step.after.operators.iter();
                    let channels: Vec<_> = operators.map(|own| own.channel.clone()).collect();
                    check_at_rest(namespace, &step.before.with_channels(&channels), plan)?;
                }
            }
        }
        Ok(())
    }

    pub fn finish(self, plan: &mut ReleasePlan) {
        for unchecked in self.unchecked {
            plan.note(unchecked);
        }
        if !self.bundles_with_unknown_crds.is_empty() {
            let bundles = counted(self.bundles_with_unknown_crds.len(), "bundle");
            plan.note(format!(
                "CRDs not checked for {bundles}: the catalog has no manifests"
            ));
        }
    }

    fn add_round(
        &mut self,
        namespace: &Namespace<'_>,
        release: usize,
        round: &Resolution,
        plan: &mut ReleasePlan,
    ) {
        let name = &namespace.name;
        let version = namespace.releases[release].version;
        for uncertainty in &round.uncertain {
            plan.doubt(name, None, uncertainty);
        }
        for note in &round.notes {
            match note {
                Note::Unchecked(unchecked) => unchecked.add_to(&mut self.unchecked),
                Note::DependsOnOrder { .. } | Note::DependsOnChannel { .. } => {
                    plan.doubt(name, None, format!("on {version}, {note}"));
                }
                Note::CatalogsNotGiven { .. } | Note::TargetNamespacesUnknown => {
                    plan.note(format!("{}: {note}", label(name, None)));
                }
                _ => {}
            }
        }
        for concern in &round.concerns {
            // The plan itself deals with the limits.
            if !matches!(concern.kind, ConcernKind::BlocksClusterUpgrade(_)) {
                plan.note(format!("{}: {concern}", label(name, None)));
            }
        }
        for install in &round.install {
            if install.crds.verdict == Verdict::Unknown {
                self.bundles_with_unknown_crds
                    .insert(install.bundle.clone());
            }
            fold_crd_findings(name, install, &mut plan.crd_findings);
        }
    }
}

/// Resolves the namespace as a stage leaves it, since entering a release goes by the edges alone.
fn check_at_rest<'a>(
    namespace: &Namespace<'a>,
    state: &State<'a>,
    plan: &mut ReleasePlan,
) -> Result<()> {
    let release = &namespace.releases[state.release];
    let version = release.version;
    let round = namespace.resolve(state)?;
    if let Some(failure) = &round.failure {
        let refusal = Refusal::Unresolvable(failure.causes.clone());
        plan.doubt(&namespace.name, None, format!("on {version}, {refusal}"));
    }
    for operator in state.active_operators() {
        let graph = release.graph_of(&operator.subscription)?;
        let mut successors = graph.successors(operator.channel(), &operator.bundle);
        if state.release > 0
            && successors.next().is_some()
            && let Some(refusal) = Refusal::held_back(&round, operator)
        {
            let doubt = format!("{version} has an upgrade for it, but {refusal}");
            plan.doubt(&namespace.name, Some(operator.package()), doubt);
        }
    }
    Ok(())
}

fn fold_crd_findings(namespace: &str, install: &Install, all: &mut Vec<FoldedCrdFindings>) {
    for finding in &install.crds.findings {
        let same = all.iter_mut().find(|own| {
            (own.check, own.verdict) == (finding.check, finding.verdict)
                && own.namespace == namespace
                && own.package == install.package
        });
        if let Some(same) = same {
            same.count += 1;
            same.crds.insert(finding.crd.clone());
            continue;
        }
        all.push(FoldedCrdFindings {
            namespace: namespace.to_owned(),
            package: install.package.clone(),
            check: finding.check,
            verdict: finding.verdict,
            message: format!(
                "CRD {} of {}: {}",
                Quoted(&finding.crd),
                Quoted(&install.bundle),
                Plain(&finding.message)
            ),
            count: 1,
            crds: BTreeSet::from([finding.crd.clone()]),
        });
    }
}
