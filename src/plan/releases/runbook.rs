//! A plan across releases as a Markdown runbook, with a timeline and the `kubectl` commands.

use std::fmt::{self, Display, Formatter, Write};

use serde_json::json;

use super::answer::{ReleasePlan, Task, Timeline, label};
use crate::model::names::{Plain, listed};
use crate::plan::reported::Kind;
use crate::plan::status::{Kubectl, ObjectRef, ShellWord};

/// The flag by which each `kubectl wait` gives up.
const TIMEOUT: &str = "--timeout=15m";

const ABOUT_APPROVALS: &str = "Run the blocks in order, with kubectl 1.31 or later, and stop at \
    the first failure. A block approves an InstallPlan only if it contains exactly the named \
    bundles. Do not approve any other.\n\
    \n\
    OLM keeps an InstallPlan that it created before a change of channel or catalog. If one \
    contains other bundles than those named, delete it, and OLM creates a new one. Do not delete \
    it while a Subscription that OLM created for a dependency is waiting for an upgrade: the \
    namespace can then fail to resolve.";

/// Displays a plan as Markdown.
pub struct Runbook<'a> {
    pub plan: &'a ReleasePlan,
    /// The flags that point `kubectl` at the cluster.
    pub kubectl_flags: &'a [String],
}

impl Display for Runbook<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let plan = self.plan;
        let (Some(first), Some(last)) = (plan.stages.first(), plan.stages.last()) else {
            return Ok(());
        };
        writeln!(f, "# Upgrade from {} to {}", first.release, last.release)?;
        writeln!(f, "\n{}", plan.summary())?;
        write_list("Uncertain", &plan.uncertain, f)?;
        self.write_timeline(f)?;
        self.write_preparation(f)?;
        for index in 0..plan.stages.len() {
            self.write_stage(index, f)?;
        }
        let optional = format!("Optional upgrades on {}", last.release);
        write_list(&optional, &plan.optional, f)?;
        write_list("CRD findings", &plan.crd_findings, f)?;
        write_list("Notes", &plan.notes, f)
    }
}

impl Runbook<'_> {
    fn write_timeline(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str("\n## Timeline\n\n| Operator |")?;
        for stage in &self.plan.stages {
            write!(f, " {} |", stage.release)?;
        }
        writeln!(f, "\n|---|{}", "---|".repeat(self.plan.stages.len()))?;
        for timeline in &self.plan.timelines {
            let operator = label(&timeline.namespace, Some(&timeline.package));
            write!(f, "| {} |", Escaped(operator))?;
            for index in 0..timeline.versions.len() {
                write!(f, " {} |", cell(timeline, index))?;
            }
            writeln!(f)?;
        }
        Ok(())
    }

    fn write_preparation(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "\n## Before you start\n\n{ABOUT_APPROVALS}")?;
        let manual = json!({"spec": {"installPlanApproval": "Manual"}});
        let mut commands = Vec::new();
        for (namespace, name) in &self.plan.automatic_subscriptions {
            let subscription = ObjectRef::new(Kind::Subscription, namespace, name);
            commands.push(self.command(Kubectl::patch(&subscription, &manual)));
        }
        if commands.is_empty() {
            return Ok(());
        }
        let title =
            "Set approval to manual. One manual Subscription makes its whole namespace manual";
        write_commands(title, &commands, f)
    }

    fn write_stage(&self, index: usize, f: &mut Formatter<'_>) -> fmt::Result {
        let stage = &self.plan.stages[index];
        writeln!(f, "\n## On {}\n", stage.release)?;
        if stage.tasks.is_empty() {
            writeln!(f, "No operator needs a change.")?;
        }
        for action in stage.actions.iter().chain(&stage.alongside) {
            writeln!(f, "- {}", Escaped(action))?;
        }
        for task in &stage.tasks {
            self.write_task(task, f)?;
        }
        let Some(next) = self.plan.stages.get(index + 1).map(|next| next.release) else {
            return Ok(());
        };
        let blockers = self.plan.blockers.iter();
        let blockers: Vec<_> = blockers.filter(|own| own.release == next).collect();
        if blockers.is_empty() {
            return writeln!(
                f,
                "\nThen upgrade the cluster, and its catalogs, to {next}."
            );
        }
        writeln!(
            f,
            "\n**Stop.** Remove or replace these before you upgrade the cluster to {next}:\n"
        )?;
        blockers
            .iter()
            .try_for_each(|blocker| writeln!(f, "- {}", Escaped(blocker)))
    }

    fn write_task(&self, task: &Task, f: &mut Formatter<'_>) -> fmt::Result {
        match task {
            Task::Switch {
                namespace,
                subscription,
                channel,
            } => {
                let object = ObjectRef::new(Kind::Subscription, namespace, subscription);
                let patch = Kubectl::patch(&object, &json!({"spec": {"channel": channel}}));
                let operator = label(namespace, Some(subscription));
                let title = format!("Switch {operator} to channel {channel}");
                write_commands(&title, &[self.command(patch)], f)
            }
            Task::Approve {
                namespace,
                upgrades,
                new_dependencies,
            } => {
                let upgraded = upgrades.iter().map(|(_, bundle)| bundle);
                let bundles: Vec<&str> = upgraded
                    .chain(new_dependencies)
                    .map(String::as_str)
                    .collect();
                let names = listed(bundles.iter().copied());
                let title = format!("In {namespace}, approve {names}");
                write_commands(&title, &self.approval(namespace, upgrades, &bundles), f)
            }
        }
    }

    /// Returns the commands that await an InstallPlan, approve it, and await its bundles.
    fn approval(
        &self,
        namespace: &str,
        upgrades: &[(String, String)],
        bundles: &[&str],
    ) -> Vec<String> {
        let object = |kind, name: &str| ObjectRef::new(kind, namespace, name);
        let wait = |object: ObjectRef, condition: String| {
            self.command(Kubectl::on(&object, "wait", &[&condition, TIMEOUT]))
        };
        let mut commands = Vec::new();
        for (subscription, bundle) in upgrades {
            let condition = format!("--for=jsonpath={{.status.currentCSV}}={bundle}");
            commands.push(wait(object(Kind::Subscription, subscription), condition));
        }
        if let Some((subscription, _)) = upgrades.first() {
            let subscription = object(Kind::Subscription, subscription);
            let field = ["-o", "jsonpath={.status.installPlanRef.name}"];
            let get = self.command(Kubectl::on(&subscription, "get", &field));
            let approved = json!({"spec": {"approved": true}}).to_string();
            let arguments = ["--type", "merge", "-p", &approved, "installplan"];
            let patch = self.command(Kubectl::new(Some(namespace), "patch", &arguments));
            commands.push(format!("plan=$({get})"));
            commands.push(self.check_bundles(namespace, bundles));
            commands.push(format!("{patch} \"$plan\""));
        }
        for bundle in bundles {
            for condition in ["--for=create", "--for=jsonpath={.status.phase}=Succeeded"] {
                let csv = object(Kind::ClusterServiceVersion, bundle);
                commands.push(wait(csv, condition.to_owned()));
            }
        }
        commands
    }

    /// Returns the command that fails unless the InstallPlan `$plan` holds just these bundles.
    fn check_bundles(&self, namespace: &str, bundles: &[&str]) -> String {
        let names = r#"jsonpath={range .spec.clusterServiceVersionNames[*]}{@}{"\n"}{end}"#;
        let get = Kubectl::new(Some(namespace), "get", &["-o", names, "installplan"]);
        let get = self.command(get);
        let words = bundles.iter().map(|bundle| ShellWord(bundle).to_string());
        let planned = format!(r"printf '%s\n' {}", Vec::from_iter(words).join(" "));
        format!(r#"test "$({get} "$plan" | sort -u)" = "$({planned} | sort -u)""#)
    }

    fn command(&self, mut command: Kubectl) -> String {
        command.set_cluster_flags(self.kubectl_flags);
        command.to_string()
    }
}

fn cell(timeline: &Timeline, index: usize) -> String {
    match timeline.versions[index].as_slice() {
        [] if timeline.blocked_at == Some(index) => "**blocked**".to_owned(),
        [] => String::new(),
        [only] => Escaped(only).to_string(),
        [first, .., last] => format!("{} → **{}**", Escaped(first), Escaped(last)),
    }
}

fn write_list(title: &str, items: &[impl Display], f: &mut Formatter<'_>) -> fmt::Result {
    if !items.is_empty() {
        writeln!(f, "\n## {title}\n")?;
    }
    items
        .iter()
        .try_for_each(|item| writeln!(f, "- {}", Escaped(item)))
}

/// A command is one line that starts with a word of ours, so no name can end the block.
fn write_commands(title: &str, commands: &[String], f: &mut Formatter<'_>) -> fmt::Result {
    let script = commands.join(" &&\n");
    writeln!(f, "\n{}:\n\n```sh\n{script}\n```", Escaped(title))
}

/// Displays text on one line, with nothing that Markdown would take for markup. The backticks that
/// messages put around names become plain quotes, since a name may hold backticks of its own.
struct Escaped<T>(T);

impl<T: Display> Display for Escaped<T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let text = Plain(&self.0.to_string()).to_string();
        text.chars().try_for_each(|character| match character {
            '`' => f.write_char('"'),
            '\\' | '*' | '_' | '[' | ']' | '<' | '|' | '~' | '&' | '#' | '$' => {
                write!(f, "\\{character}")
            }
            _ => f.write_char(character),
        })
    }
}
