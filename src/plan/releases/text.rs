//! A plan across releases as the `plan` command prints it.

use std::fmt;

use super::answer::{Action, Blocker, FoldedCrdFindings, Reason, ReleasePlan, label};
use crate::model::names::{counted, shown};

impl fmt::Display for ReleasePlan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, stage) in self.stages.iter().enumerate() {
            let next = self.stages.get(index + 1).map(|next| next.release);
            let actions = stage.actions.iter().chain(&stage.alongside);
            let (on_arrival, before_next): (Vec<&Action>, Vec<&Action>) =
                actions.partition(|action| next.is_none() || action.is_due_on_arrival());
            let on = if index == 0 { "Now, on" } else { "On" };
            write_section(&format!("{on} {}", stage.release), &on_arrival, f)?;
            if let Some(next) = next {
                let mut lines: Vec<String> = before_next.iter().map(ToString::to_string).collect();
                let blockers = self.blockers.iter().filter(|own| own.release == next);
                lines.extend(blockers.map(ToString::to_string));
                write_section(&format!("Before upgrading to {next}"), &lines, f)?;
            }
        }
        if self.stages.iter().any(|stage| !stage.actions.is_empty()) || !self.blockers.is_empty() {
            writeln!(f)?;
        }
        if let Some(last) = self.stages.last() {
            let title = format!("Optional upgrades on {}", last.release);
            write_section(&title, &self.optional, f)?;
        }
        write_section("CRD findings", &self.crd_findings, f)?;
        for note in &self.notes {
            writeln!(f, "note: {note}")?;
        }
        for doubt in &self.uncertain {
            writeln!(f, "uncertain: {doubt}")?;
        }
        f.write_str(&self.summary())
    }
}

impl ReleasePlan {
    /// Gives the verdict in a sentence or two.
    pub(super) fn summary(&self) -> String {
        let target = self.stages.last().map(|stage| stage.release.to_string());
        let target = target.unwrap_or_default();
        let action_count: usize = self.stages.iter().map(|stage| stage.actions.len()).sum();
        let verdict = match self.blockers.first() {
            Some(first) => format!(
                "The cluster cannot upgrade to {}. The plan up to {target} has {}.",
                first.release,
                counted(self.blockers.len(), "blocker")
            ),
            None if action_count == 0 => {
                format!("No operator needs a change for the upgrade to {target}.")
            }
            None => format!(
                "To upgrade the cluster to {target}, the operators need {}.",
                counted(action_count, "action")
            ),
        };
        match self.uncertain.len() {
            0 => verdict,
            count => format!(
                "{verdict} This is uncertain, for {}.",
                counted(count, "reason")
            ),
        }
    }
}

impl Action {
    /// Tells whether the namespace fails to resolve, from the start of the release, until it is done.
    fn is_due_on_arrival(&self) -> bool {
        let is_repair = matches!(
            self.reason,
            Some(Reason::ChannelGone(_) | Reason::ChannelBroken)
        );
        is_repair && self.steps.is_empty()
    }
}

fn write_section(
    title: &str,
    lines: &[impl fmt::Display],
    f: &mut fmt::Formatter<'_>,
) -> fmt::Result {
    if !lines.is_empty() {
        writeln!(f, "{title}")?;
    }
    lines.iter().try_for_each(|line| writeln!(f, "  {line}"))
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: ", label(&self.namespace, Some(&self.package)))?;
        let channel = shown(&self.channel);
        if self.steps.is_empty() {
            if let Some(reason) = &self.reason {
                write!(f, "{reason}; ")?;
            }
            return write!(f, "switch to channel {channel}");
        }
        match &self.from_version {
            Some(from) => write!(f, "{} -> ", shown(from))?,
            None => f.write_str("install ")?,
        }
        write!(f, "{} in channel {channel}", shown(&self.to_version))?;
        if self.steps.len() > 1 {
            write!(f, " ({})", counted(self.steps.len(), "step"))?;
        }
        match &self.reason {
            Some(reason @ Reason::Barrier(_)) => write!(f, ", because {reason}"),
            Some(reason) => write!(f, "; {reason}"),
            None => Ok(()),
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Barrier(barrier) => barrier.fmt(f),
            Self::ChannelGone(channel) => {
                write!(f, "channel {} is not in the catalog", shown(channel))
            }
            Self::ChannelBroken => {
                f.write_str("OLM cannot work out the upgrade order of its channel")
            }
            Self::Dependency => f.write_str("another operator requires it"),
            Self::SharedInstallPlan => {
                f.write_str("another operator's InstallPlan needs this change of channel")
            }
            Self::Alongside => f.write_str("it is in the same InstallPlan as another operator"),
        }
    }
}

impl fmt::Display for Blocker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let operator = label(&self.namespace, Some(&self.package));
        write!(f, "{operator}: BLOCKED, {}", self.message)
    }
}

impl fmt::Display for FoldedCrdFindings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let operator = label(&self.namespace, Some(&self.package));
        write!(f, "{operator}: {}: {}", self.verdict, self.message)?;
        if self.count > 1 {
            let crds = counted(self.crds.len(), "CRD");
            write!(f, " ({} similar findings, in {crds})", self.count)?;
        }
        Ok(())
    }
}
