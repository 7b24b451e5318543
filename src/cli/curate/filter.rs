//! The flags and the report of `opshelf filter`.

use std::collections::HashMap;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{ArgGroup, Args};

use super::state::StateFlags;
use crate::cli::output::{Output, print, print_json, tell};
use crate::cli::sources::SourceFlags;
use crate::curate::filter::{
    Error as SelectError, FilterResult, InstalledRelease, Keep, Selection,
};
use crate::format::imageset::CatalogChoice;
use crate::format::write::Syntax;
use crate::load;
use crate::model::names::{Plain, Quoted, counted, listed};
use crate::plan::needs::{ClusterScope, OperatorNeeds};
use crate::publish::destination::ExistingCatalog;
use crate::publish::filter::{self, imageset};

/// Write a smaller catalog that is valid and installable
///
/// Besides the selected releases, it keeps their dependencies and their upgrade paths to the
/// channel head, and says why. Given a cluster, it keeps the installed operators and their upgrade
/// paths.
#[derive(Args)]
#[command(group(
    ArgGroup::new("selection")
        .args(["state", "namespace", "all_namespaces"])
        .required(true)
        .multiple(true)
))]
pub struct Filter {
    /// The catalog to select from
    source: PathBuf,
    /// What to keep, such as etcd, etcd/stable, 'etcd@>=0.9.2' or etcd@head. May be repeated
    #[arg(long, value_name = "PACKAGE[/CHANNEL][@RANGE]", group = "selection")]
    keep: Vec<Keep>,
    /// Keep what the `operators` of this oc-mirror ImageSetConfiguration select
    #[arg(long, value_name = "FILE", group = "selection")]
    imageset: Option<PathBuf>,
    /// The `catalog` in the ImageSetConfiguration that SOURCE corresponds to, if it has several
    #[arg(long, value_name = "REF", requires = "imageset")]
    imageset_catalog: Option<String>,
    /// For this package, keep only the shortest upgrade path from this version or bundle. May be
    /// repeated
    #[arg(long, value_name = "PACKAGE[/CHANNEL]@INSTALLED", group = "selection")]
    from: Vec<InstalledRelease>,
    #[command(flatten)]
    cluster: StateFlags,
    /// The cluster's CatalogSource or ClusterCatalog that SOURCE corresponds to [default: all of
    /// them]
    #[arg(long, value_name = "NAME", requires = "cluster")]
    state_catalog: Option<String>,
    /// The folder to write, which must be new or empty
    #[arg(long, value_name = "DIR")]
    to: PathBuf,
    /// Replace an earlier result in that folder. A folder that holds anything else is still left
    /// alone
    #[arg(long)]
    force: bool,
    /// The format of the files
    #[arg(long, value_enum, default_value_t)]
    syntax: Syntax,
    /// The format of the report
    #[arg(short, long, value_enum, default_value_t)]
    output: Output,
    #[command(flatten)]
    flags: SourceFlags,
}

impl Filter {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let mut selection = self.read_imageset()?;
        selection.keeps.extend(self.keep);
        selection.installed = self.from;
        selection.cluster = self.cluster.read(&self.flags)?.map(|scope| ClusterScope {
            catalog: self.state_catalog,
            ..scope
        });
        let request = filter::Request {
            source: self.flags.to_request(&[self.source])?,
            selection,
            folder: self.to,
            existing_catalog: if self.force {
                ExistingCatalog::Replace
            } else {
                ExistingCatalog::Refuse
            },
            syntax: self.syntax,
        };
        let filtered = filter::run(&request).map_err(report_error)?;

        match self.output {
            Output::Json => print_json(&filtered)?,
            Output::Text => print(&describe(&filtered))?,
        }
        warn_of_operators(&filtered);
        warn_of_pre_releases(&filtered);
        warn_of_uninstallable(&filtered);
        let packages = &filtered.packages;
        let bundles = packages.iter().map(|package| package.bundles.len()).sum();
        tell(&format!(
            "wrote {} and {} to {}",
            counted(packages.len(), "package"),
            counted(bundles, "bundle"),
            request.folder.display()
        ));
        Ok(ExitCode::SUCCESS)
    }

    /// Returns what `--imageset` selects, which is nothing if that flag is absent.
    fn read_imageset(&self) -> anyhow::Result<Selection> {
        let Some(file) = &self.imageset else {
            return Ok(Selection::default());
        };
        let source = self.source.to_string_lossy();
        let choice = match &self.imageset_catalog {
            Some(catalog) => CatalogChoice::Named(catalog),
            None => CatalogChoice::OnlyOr(&source),
        };
        let image_set = imageset::read(file, choice)?;
        if image_set.skips_dependencies {
            tell("warning: `skipDependencies` is ignored, since the result must be installable");
        }
        for key in &image_set.ignored_keys {
            tell(&format!(
                "warning: {} is ignored: only what `mirror.operators` selects is read",
                Quoted(key)
            ));
        }
        Ok(image_set.selection)
    }
}

/// Returns the error to end with. A failed load is recognised by its type, and printed with its
/// findings.
fn report_error(error: filter::Error) -> anyhow::Error {
    if matches!(error, filter::Error::InvalidResult(_)) {
        tell(&format!("{error}:\n"));
    }
    match error {
        filter::Error::InvalidResult(report) => load::Error::Invalid(report).into(),
        filter::Error::Load(cause) => cause.into(),
        filter::Error::Select(SelectError::Several(errors)) => {
            for error in &errors {
                tell(&format!("error: {}", Plain(&error.to_string())));
            }
            let count = errors.len();
            anyhow::anyhow!("nothing was written, because {count} selections cannot be satisfied")
        }
        other => other.into(),
    }
}

fn describe(filtered: &FilterResult) -> String {
    let operators = by_package(&filtered.operators, |operator| &operator.package);
    let additions = by_package(&filtered.additions, |addition| &addition.package);
    let mut lines = Vec::new();
    for package in &filtered.packages {
        lines.push(format!(
            "{}: {} in {}",
            Plain(&package.name),
            counted(package.bundles.len(), "bundle"),
            listed(package.channels.keys().map(String::as_str))
        ));
        if let Some(former) = &package.former_default_channel {
            lines.push(format!(
                "  the default channel is {}, not {}",
                Quoted(&package.default_channel),
                Quoted(former)
            ));
        }
        for operator in operators.get(&package.name).into_iter().flatten() {
            lines.push(format!("  {}", describe_operator(operator)));
        }
        if filtered.kept_whole.contains(&package.name) {
            lines.push(
                "  kept in full: removing any of it would change what OLM does on the cluster"
                    .to_owned(),
            );
        }
        for addition in additions.get(&package.name).into_iter().flatten() {
            lines.push(format!(
                "  added {} to {}: {}",
                Quoted(&addition.bundle),
                Quoted(&addition.channel),
                Plain(&addition.reason)
            ));
        }
    }
    lines.join("\n")
}

fn by_package<T>(items: &[T], package: fn(&T) -> &String) -> HashMap<&String, Vec<&T>> {
    let mut groups: HashMap<_, Vec<_>> = HashMap::new();
    for item in items {
        groups.entry(package(item)).or_default().push(item);
    }
    groups
}

fn describe_operator(operator: &OperatorNeeds) -> String {
    let installed = operator.installed.as_deref();
    let mut text = match installed {
        Some(bundle) => format!("{} runs {}", operator.label(), Quoted(bundle)),
        None => format!("{} has nothing installed yet", operator.label()),
    };
    if let Some(target) = operator.target.as_deref()
        && Some(target) != installed
    {
        text += &format!("; kept up to {}", Quoted(target));
    }
    for (index, channel) in operator.switches.iter().enumerate() {
        let lead = if index == 0 {
            "with a channel switch"
        } else {
            "then"
        };
        text += &format!(", {lead} to {}", Quoted(channel));
    }
    text
}

fn warn_of_operators(filtered: &FilterResult) {
    for operator in &filtered.operators {
        for warning in &operator.warnings {
            tell(&format!("warning: {}: {warning}", operator.label()));
        }
    }
    for reason in &filtered.uncertain {
        tell(&format!("warning: {reason}"));
    }
}

fn warn_of_pre_releases(filtered: &FilterResult) {
    let bundles = &filtered.just_below_minimum;
    if !bundles.is_empty() {
        tell(&format!(
            "warning: `minVersion` excludes its own pre-releases, here {}: to keep them, write it \
             as major.minor, or add `-0`",
            listed(bundles.iter().map(String::as_str))
        ));
    }
}

/// Warns once for each package, with the causes of its last such bundle.
fn warn_of_uninstallable(filtered: &FilterResult) {
    for of_package in filtered
        .uninstallable
        .chunk_by(|a, b| a.package == b.package)
    {
        let bundles = listed(of_package.iter().map(|item| item.bundle.as_str()));
        tell(&format!(
            "warning: OLM cannot install {bundles} from the source either, without another catalog:"
        ));
        let last = &of_package[of_package.len() - 1];
        for cause in &last.causes {
            tell(&format!("  {}", Plain(cause)));
        }
    }
}
