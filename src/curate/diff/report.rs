//! Writes a diff for people. What matters most comes first, and long lists are cut, since the JSON
//! has everything.

use std::collections::HashSet;

use super::changes::{
    BundleChange, CatalogDiff, Change, ChannelChange, DeclaredEdge, Delta, DeprecationView,
    PackageChange, StrandedCause, StrandedRelease,
};
use crate::model::names::{counted, shown};
use crate::plan::Via;

/// The most names in one list, and the most lines of one kind in a package. The list of stranded
/// releases is never cut.
const MAX_ITEMS: usize = 8;
const MAX_PROPERTIES: usize = 3;
const MAX_EDGE_TARGETS: usize = 4;

#[derive(Clone, Copy)]
pub enum Markup {
    Text,
    Markdown,
}

pub fn report(diff: &CatalogDiff, markup: Markup) -> String {
    if diff.is_empty() {
        return "No changes.".to_owned();
    }
    let mut writer = ReportWriter {
        markup,
        text: totals(diff) + "\n",
    };
    writer.stranded_section(&diff.stranded);
    writer.names_section("Removed packages", &diff.packages.removed);
    writer.names_section("Added packages", &diff.packages.added);
    writer.changed_images_section(&diff.changed_packages);
    writer.changed_packages_section(&diff.changed_packages);
    writer.text.trim_end().to_owned()
}

fn totals(diff: &CatalogDiff) -> String {
    // A release that is stranded in several channels counts once.
    let releases: HashSet<_> = diff
        .stranded
        .iter()
        .map(|release| (&release.package, &release.bundle))
        .collect();
    format!(
        "{} stranded. Packages: {} added, {} removed, {} changed. Images: {} added, {} removed.",
        counted(releases.len(), "release"),
        diff.packages.added.len(),
        diff.packages.removed.len(),
        diff.changed_packages.len(),
        diff.images.added.len(),
        diff.images.removed.len(),
    )
}

/// Appends the sections of a report, each a heading over a nested list.
struct ReportWriter {
    markup: Markup,
    text: String,
}

impl ReportWriter {
    fn stranded_section(&mut self, stranded: &[StrandedRelease]) {
        if stranded.is_empty() {
            return;
        }
        self.heading("Stranded: these releases can no longer upgrade to the channel head");
        for in_channel in stranded.chunk_by(|a, b| a.package == b.package && a.channel == b.channel)
        {
            let package = self.markup.code(&in_channel[0].package);
            let channel = self.markup.code(&in_channel[0].channel);
            self.item(0, &format!("{package}, channel {channel}"));
            for alike in in_channel
                .chunk_by(|a, b| a.cause == b.cause && a.other_channels == b.other_channels)
            {
                self.stranded_releases(alike);
            }
        }
    }

    /// Writes one line for releases that have the same cause and the same other channels.
    fn stranded_releases(&mut self, releases: &[StrandedRelease]) {
        let labels = releases
            .iter()
            .map(|release| release.version.as_ref().unwrap_or(&release.bundle));
        let cause = match releases[0].cause {
            StrandedCause::ChannelRemoved => "the channel was removed",
            StrandedCause::ChannelBroken => "OLM cannot work out the channel's upgrade order",
            StrandedCause::NoSuccessor => "nothing upgrades from it",
            StrandedCause::DeadEnd => "its upgrades end before the head",
        };
        let mut line = format!("{}: {cause}", self.markup.list(labels, usize::MAX));
        let other_channels = &releases[0].other_channels;
        if !other_channels.is_empty() {
            line += "; it can still upgrade in ";
            line += &self.markup.list(other_channels, MAX_ITEMS);
        }
        self.item(1, &line);
    }

    fn names_section(&mut self, title: &str, names: &[String]) {
        if names.is_empty() {
            return;
        }
        self.heading(title);
        for name in names {
            self.item(0, &self.markup.code(name));
        }
    }

    fn changed_images_section(&mut self, packages: &[PackageChange]) {
        let mut has_heading = false;
        for package in packages {
            let mut lines = Vec::new();
            for bundle in &package.changed_bundles {
                if let Some(image) = &bundle.image {
                    let name = self.markup.code(&bundle.bundle);
                    lines.push(format!("{name}: {}", self.markup.change(image)));
                }
            }
            if lines.is_empty() {
                continue;
            }
            if !has_heading {
                self.heading("Bundles whose image changed");
                has_heading = true;
            }
            self.item(0, &self.markup.code(&package.package));
            self.first_items(1, &lines);
        }
    }

    fn changed_packages_section(&mut self, packages: &[PackageChange]) {
        if packages.is_empty() {
            return;
        }
        self.heading("Changed packages");
        for package in packages {
            self.package(package);
        }
    }

    fn package(&mut self, package: &PackageChange) {
        let markup = self.markup;
        self.item(0, &markup.code(&package.package));
        if let Some(change) = &package.default_channel {
            self.item(1, &format!("default channel: {}", markup.change(change)));
        }

        self.added_and_removed("bundle", &package.bundles);
        let bundles = package.changed_bundles.iter();
        let lines: Vec<String> = bundles.map(|bundle| bundle_line(markup, bundle)).collect();
        self.first_items(1, &lines);

        self.added_and_removed("channel", &package.channels);
        for channel in &package.changed_channels {
            self.channel(channel, package);
        }

        self.deprecations("deprecated", &package.deprecations.added);
        self.deprecations("deprecation removed", &package.deprecations.removed);
    }

    fn added_and_removed(&mut self, noun: &str, delta: &Delta<String>) {
        for (verb, names) in [("added", &delta.added), ("removed", &delta.removed)] {
            if !names.is_empty() {
                let count = counted(names.len(), noun);
                let names = self.markup.list(names, MAX_ITEMS);
                self.item(1, &format!("{count} {verb}: {names}"));
            }
        }
    }

    fn channel(&mut self, channel: &ChannelChange, package: &PackageChange) {
        let is_new = package.channels.added.contains(&channel.channel);
        let mut title = format!("channel {}", self.markup.code(&channel.channel));
        if let Some(heads) = &channel.heads {
            title += ": head ";
            if !is_new {
                title += &self.markup.list(&heads.old, MAX_ITEMS);
                title += " → ";
            }
            title += &self.markup.list(&heads.new, MAX_ITEMS);
        }
        self.item(1, &title);
        self.entries("added", &channel.entries.added, &package.bundles.added);
        self.entries(
            "removed",
            &channel.entries.removed,
            &package.bundles.removed,
        );

        // The edges of an entry that left go with it, and need no line.
        let left: HashSet<&String> = channel.entries.removed.iter().collect();
        let removed = channel.edges.removed.iter();
        self.edges(
            "no longer",
            removed.filter(|edge| !left.contains(&edge.bundle)),
        );
        if !is_new {
            self.edges("now", channel.edges.added.iter());
        }
    }

    /// Writes the entries that joined or left a channel. `bundles` are those that did the same in
    /// the package, which the report has listed already.
    fn entries(&mut self, verb: &str, entries: &[String], bundles: &[String]) {
        if entries.is_empty() {
            return;
        }
        let line = if let [only] = entries {
            format!("{} {verb}", self.markup.code(only))
        } else if entries == bundles {
            format!("the {} bundles above were {verb}", entries.len())
        } else {
            let names = self.markup.list(entries, MAX_ITEMS);
            format!("{} {verb}: {names}", counted(entries.len(), "bundle"))
        };
        self.item(2, &line);
    }

    fn edges<'a>(&mut self, adverb: &str, edges: impl Iterator<Item = &'a DeclaredEdge>) {
        let edges: Vec<&DeclaredEdge> = edges.collect();
        let lines: Vec<String> = edges
            .chunk_by(|a, b| a.bundle == b.bundle)
            .map(|of_bundle| edges_line(self.markup, adverb, of_bundle))
            .collect();
        self.first_items(2, &lines);
    }

    fn deprecations(&mut self, label: &str, notices: &[DeprecationView]) {
        let mut lines = Vec::new();
        for notice in notices {
            let subject = if notice.name.is_empty() {
                "the package".to_owned()
            } else {
                self.markup.code(&notice.name)
            };
            let message = self.markup.code(notice.message.trim());
            lines.push(format!("{label}: {subject}: {message}"));
        }
        self.first_items(1, &lines);
    }

    fn heading(&mut self, title: &str) {
        self.text += &match self.markup {
            Markup::Text => format!("\n{title}\n"),
            Markup::Markdown => format!("\n### {title}\n\n"),
        };
    }

    fn item(&mut self, depth: usize, text: &str) {
        let indent = "  ".repeat(depth);
        let bullet = match self.markup {
            Markup::Text => "  ",
            Markup::Markdown => "- ",
        };
        self.text += &format!("{indent}{bullet}{text}\n");
    }

    /// Writes the first few lines as items, and counts the rest.
    fn first_items(&mut self, depth: usize, lines: &[String]) {
        for line in lines.iter().take(MAX_ITEMS) {
            self.item(depth, line);
        }
        if lines.len() > MAX_ITEMS {
            self.item(depth, &format!("and {} more", lines.len() - MAX_ITEMS));
        }
    }
}

fn bundle_line(markup: Markup, bundle: &BundleChange) -> String {
    let mut parts = Vec::new();
    if bundle.image.is_some() {
        parts.push("image changed".to_owned());
    }
    if !bundle.related_images.is_empty() {
        let added = counted(bundle.related_images.added.len(), "related image");
        let removed = bundle.related_images.removed.len();
        parts.push(format!("{added} added and {removed} removed"));
    }
    let Delta { added, removed } = &bundle.properties;
    for (verb, properties) in [("gains", added), ("loses", removed)] {
        if !properties.is_empty() {
            parts.push(format!(
                "{verb} {}",
                markup.list(properties, MAX_PROPERTIES)
            ));
        }
    }
    format!(
        "bundle {}: {}",
        markup.code(&bundle.bundle),
        parts.join("; ")
    )
}

/// Describes edges that all belong to one entry.
fn edges_line(markup: Markup, adverb: &str, edges: &[&DeclaredEdge]) -> String {
    let mut clauses = Vec::new();
    for alike in edges.chunk_by(|a, b| a.via == b.via) {
        let verb = match alike[0].via {
            Via::Replaces => "replaces",
            Via::Skips => "skips",
            Via::SkipRange => "has skipRange",
        };
        let targets = markup.list(alike.iter().map(|edge| &edge.target), MAX_EDGE_TARGETS);
        clauses.push(format!("{adverb} {verb} {targets}"));
    }
    format!("{} {}", markup.code(&edges[0].bundle), clauses.join("; "))
}

impl Markup {
    /// Quotes a text from the catalog. All such text passes through here, since a code span keeps
    /// it from being a link, a mention or HTML.
    fn code(self, text: &str) -> String {
        let text = shown(text);
        if text.is_empty() {
            return "none".to_owned();
        }
        match self {
            Self::Text => text,
            Self::Markdown => code_span(&text),
        }
    }

    /// Joins names with commas. If there are more than `limit`, a count replaces the middle ones.
    fn list<'a>(self, names: impl IntoIterator<Item = &'a String>, limit: usize) -> String {
        let mut names: Vec<String> = names.into_iter().map(|name| self.code(name)).collect();
        if names.is_empty() {
            return "none".to_owned();
        }
        if names.len() > limit {
            let start = limit / 2;
            let hidden = names.len() - limit + 1;
            names.splice(start..start + hidden, [format!("… {hidden} more …")]);
        }
        names.join(", ")
    }

    fn change(self, change: &Change<String>) -> String {
        format!("{} → {}", self.code(&change.old), self.code(&change.new))
    }
}

/// Fences the text with more backticks than it has in a row.
fn code_span(text: &str) -> String {
    let backtick_runs = text.split(|character| character != '`');
    let longest_run = backtick_runs.map(str::len).max().unwrap_or(0);
    if longest_run == 0 {
        return format!("`{text}`");
    }
    let fence = "`".repeat(longest_run + 1);
    format!("{fence} {text} {fence}")
}
