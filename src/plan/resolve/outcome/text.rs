//! A resolution as the `resolve` command prints it.

use std::collections::HashSet;
use std::fmt;

use super::cause::Cause;
use super::note::Note;
use super::resolution::{Failure, HeldBack, Install, Resolution};
use super::uncertainty::Uncertainty;
use crate::model::names::{Plain, Quoted, counted};
use crate::plan::crd;

impl fmt::Display for Resolution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let installs: Vec<&Install> = self.rounds().flat_map(|round| &round.install).collect();
        let catalogs: HashSet<&String> = installs.iter().map(|install| &install.catalog).collect();
        let names_catalogs = catalogs.len() > 1;
        for (number, round) in (1..).zip(self.rounds()) {
            if number > 1 {
                writeln!(f)?;
            }
            if !self.later_rounds.is_empty() {
                write!(f, "Round {number}: ")?;
            }
            match &round.failure {
                Some(failure) => write_failure(failure, f)?,
                None => write_plan(round, names_catalogs, f)?,
            }
            for obstacle in &round.stuck {
                write!(f, "\nstuck: {obstacle}")?;
            }
            for uncertainty in &round.uncertain {
                write!(f, "\nuncertain: {uncertainty}")?;
            }
            for note in &round.notes {
                write!(f, "\nnote: {note}")?;
            }
        }
        // What a later round moves on from was not held back for long.
        let last_round = self.later_rounds.last().unwrap_or(self);
        for held_back in &last_round.held_back {
            let is_on_its_way = matches!(held_back.causes[..], [Cause::OneUpgradePerRound { .. }]);
            if is_on_its_way && self.later_rounds.is_empty() && !self.needs_repair() {
                write_first_step(held_back, f)?;
            } else {
                write_held_back(held_back, f)?;
            }
        }
        crd::write_summary(installs.iter().map(|install| &install.crds), f)
    }
}

fn write_failure(failure: &Failure, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let reason = failure.reason;
    write!(
        f,
        "OLM cannot install or upgrade anything in this namespace ({reason}), because"
    )?;
    write_causes(&failure.causes, f)?;
    for hint in &failure.hints {
        write!(f, "\nhint: {hint}")?;
    }
    Ok(())
}

fn write_plan(round: &Resolution, names_catalogs: bool, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    if round.install.is_empty() {
        let mut notes = round.notes.iter();
        let is_waiting = notes.any(|note| matches!(note, Note::PlanPending { .. }));
        if is_waiting || !round.stuck.is_empty() {
            return f.write_str("OLM creates no new InstallPlan");
        }
        if !round.held_back.is_empty() {
            return f.write_str("OLM finds no upgrade that it can install");
        }
        return f.write_str("Up to date: every Subscription is at the latest in its channel");
    }
    write!(f, "OLM installs {}", counted(round.install.len(), "bundle"))?;
    if round
        .uncertain
        .contains(&Uncertainty::OperatorGroupsNotListed)
    {
        f.write_str(", if the namespace has an OperatorGroup")?;
    }
    if round.needs_approval {
        f.write_str(", once the InstallPlan is approved")?;
    }
    f.write_str(":")?;
    for install in &round.install {
        write!(
            f,
            "\n  {}, from channel {}",
            Plain(&install.bundle),
            Quoted(&install.channel)
        )?;
        if names_catalogs {
            write!(f, " of {}", Quoted(&install.catalog))?;
        }
        if let Some(replaced) = &install.replaces {
            write!(f, ", replacing {}", Plain(replaced))?;
        }
        write!(f, "\n      why: {}", install.reason())?;
        install.crds.write_details(&install.notes, f)?;
    }
    Ok(())
}

/// Describes an upgrade that takes several rounds, which is normal and must not read as a fault.
fn write_first_step(held_back: &HeldBack, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    write!(
        f,
        "\n\
         note: OLM upgrades one step at a time. The latest in channel {} is {}; use --all-rounds \
         to see the upgrades after {}",
        Quoted(&held_back.channel),
        Plain(&held_back.head),
        Plain(&held_back.bundle)
    )
}

fn write_held_back(held_back: &HeldBack, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    write!(
        f,
        "\n{} is behind {}, the latest in channel {}, because",
        Plain(&held_back.bundle),
        Plain(&held_back.head),
        Quoted(&held_back.channel)
    )?;
    write_causes(&held_back.causes, f)
}

fn write_causes(causes: &[Cause], f: &mut fmt::Formatter<'_>) -> fmt::Result {
    for cause in causes {
        write!(f, "\n  - {cause}")?;
    }
    Ok(())
}
