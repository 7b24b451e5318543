//! A diff for people: what matters most comes first, and long lists are cut. The JSON has everything.

use std::collections::HashSet;

use super::stranded::{Cause, Stranded};
use super::{BundleChange, Change, ChannelChange, Delta, Diff, Edge, PackageChange};
use crate::model::names::{counted, shown};

/// The most names in one list, and the most lines of one kind in a package. Stranded releases are never cut.
const MOST: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub enum Markup {
    Text,
    Markdown,
}

impl Diff {
    pub fn report(&self, markup: Markup) -> String {
        let mut page = Page {
            markup,
            text: String::new(),
        };
        if self.is_empty() {
            return "No changes.".to_owned();
        }
        page.text += &self.totals();
        page.text.push('\n');
        if !self.stranded.is_empty() {
            page.heading("Stranded: no way to the channel's head any more");
            for of_channel in self
                .stranded
                .chunk_by(|a, b| (&a.package, &a.channel) == (&b.package, &b.channel))
            {
                page.stranded(of_channel);
            }
        }
        for (title, names) in [
            ("Removed packages", &self.packages.removed),
            ("Added packages", &self.packages.added),
        ] {
            if !names.is_empty() {
                page.heading(title);
                names.iter().for_each(|name| page.item(0, &page.code(name)));
            }
        }
        let rebuilt = |package: &&PackageChange| {
            package
                .changed_bundles
                .iter()
                .any(|bundle| bundle.image.is_some())
        };
        if self
            .changed_packages
            .iter()
            .any(|package| rebuilt(&package))
        {
            page.heading("Another image under the same name");
            self.changed_packages
                .iter()
                .filter(rebuilt)
                .for_each(|package| page.rebuilt(package));
        }
        if !self.changed_packages.is_empty() {
            page.heading("Changed packages");
            self.changed_packages
                .iter()
                .for_each(|package| page.package(package));
        }
        page.text.trim_end().to_owned()
    }

    fn totals(&self) -> String {
        let releases: HashSet<_> = self
            .stranded
            .iter()
            .map(|release| (&release.package, &release.bundle))
            .collect();
        format!(
            "{} stranded. Packages: {} added, {} removed, {} changed. Images: {} added, {} removed.",
            counted(releases.len(), "release"),
            self.packages.added.len(),
            self.packages.removed.len(),
            self.changed_packages.len(),
            self.images.added.len(),
            self.images.removed.len(),
        )
    }
}

struct Page {
    markup: Markup,
    text: String,
}

impl Page {
    fn heading(&mut self, title: &str) {
        self.text += &match self.markup {
            Markup::Text => format!("\n{title}\n"),
            Markup::Markdown => format!("\n### {title}\n\n"),
        };
    }

    fn item(&mut self, depth: usize, text: &str) {
        let bullet = if self.markup == Markup::Markdown {
            "- "
        } else {
            "  "
        };
        self.text += &format!("{}{bullet}{text}\n", "  ".repeat(depth));
    }

    fn items(&mut self, depth: usize, lines: Vec<String>) {
        lines
            .iter()
            .take(MOST)
            .for_each(|line| self.item(depth, line));
        if lines.len() > MOST {
            self.item(depth, &format!("and {} more", lines.len() - MOST));
        }
    }

    /// All catalog text passes through here. A code span keeps it from being a link, a mention or HTML.
    fn code(&self, text: &str) -> String {
        let text = shown(text);
        match self.markup {
            _ if text.is_empty() => "none".to_owned(),
            Markup::Text => text,
            Markup::Markdown => {
                match text.split(|character| character != '`').map(str::len).max() {
                    None | Some(0) => format!("`{text}`"),
                    Some(longest) => format!("{0} {text} {0}", "`".repeat(longest + 1)),
                }
            }
        }
    }

    fn list<'a>(&self, names: impl IntoIterator<Item = &'a String>, most: usize) -> String {
        let mut names: Vec<String> = names.into_iter().map(|name| self.code(name)).collect();
        if names.len() > most {
            let hidden = names.len() - most + 1;
            names.splice(most / 2..most / 2 + hidden, [format!("… {hidden} more …")]);
        }
        if names.is_empty() {
            "none".to_owned()
        } else {
            names.join(", ")
        }
    }

    fn delta(&mut self, depth: usize, noun: &str, delta: &Delta<String>) {
        for (verb, names) in [("added", &delta.added), ("removed", &delta.removed)] {
            if !names.is_empty() {
                self.item(
                    depth,
                    &format!(
                        "{} {verb}: {}",
                        counted(names.len(), noun),
                        self.list(names, MOST)
                    ),
                );
            }
        }
    }

    fn change(&self, change: &Change<String>) -> String {
        format!("{} → {}", self.code(&change.old), self.code(&change.new))
    }

    fn stranded(&mut self, of_channel: &[Stranded]) {
        self.item(
            0,
            &format!(
                "{}, channel {}",
                self.code(&of_channel[0].package),
                self.code(&of_channel[0].channel)
            ),
        );
        for alike in
            of_channel.chunk_by(|a, b| (a.cause, &a.other_channels) == (b.cause, &b.other_channels))
        {
            let releases = alike
                .iter()
                .map(|release| release.version.as_ref().unwrap_or(&release.bundle));
            let cause = match alike[0].cause {
                Cause::ChannelRemoved => "the channel is gone",
                Cause::ChannelBroken => "OLM cannot put the channel in order",
                Cause::NoSuccessor => "no `replaces`, `skips` or `skipRange` leads on",
                Cause::DeadEnd => "the upgrades lead away from the head",
            };
            let way = match &alike[0].other_channels[..] {
                [] => String::new(),
                others => format!("; there is a way in {}", self.list(others, MOST)),
            };
            self.item(
                1,
                &format!("{}: {cause}{way}", self.list(releases, usize::MAX)),
            );
        }
    }

    fn rebuilt(&mut self, package: &PackageChange) {
        self.item(0, &self.code(&package.package));
        let line = |bundle: &BundleChange| {
            Some(format!(
                "{}: {}",
                self.code(&bundle.bundle),
                self.change(bundle.image.as_ref()?)
            ))
        };
        self.items(1, package.changed_bundles.iter().filter_map(line).collect());
    }

    fn package(&mut self, package: &PackageChange) {
        self.item(0, &self.code(&package.package));
        if let Some(change) = &package.default_channel {
            self.item(1, &format!("default channel: {}", self.change(change)));
        }
        self.delta(1, "bundle", &package.bundles);
        self.items(
            1,
            package
                .changed_bundles
                .iter()
                .map(|bundle| self.bundle(bundle))
                .collect(),
        );
        self.delta(1, "channel", &package.channels);
        for channel in &package.changed_channels {
            self.channel(channel, package);
        }
        let Delta { added, removed } = &package.deprecations;
        for (verb, list) in [("deprecated", added), ("deprecation withdrawn", removed)] {
            let lines = list.iter().map(|entry| {
                let subject = if entry.name.is_empty() {
                    "the package".to_owned()
                } else {
                    self.code(&entry.name)
                };
                format!("{verb}: {subject}: {}", self.code(entry.message.trim()))
            });
            self.items(1, lines.collect());
        }
    }

    fn bundle(&self, bundle: &BundleChange) -> String {
        let mut parts = Vec::from_iter(bundle.image.as_ref().map(|_| "another image".to_owned()));
        let Delta { added, removed } = &bundle.related_images;
        if !bundle.related_images.is_empty() {
            parts.push(format!(
                "{} added and {} removed",
                counted(added.len(), "related image"),
                removed.len()
            ));
        }
        for (verb, properties) in [
            ("gains", &bundle.properties.added),
            ("loses", &bundle.properties.removed),
        ] {
            if !properties.is_empty() {
                parts.push(format!("{verb} {}", self.list(properties, 3)));
            }
        }
        format!("bundle {}: {}", self.code(&bundle.bundle), parts.join("; "))
    }

    fn channel(&mut self, channel: &ChannelChange, package: &PackageChange) {
        let title = format!("channel {}", self.code(&channel.channel));
        let is_new = package.channels.added.contains(&channel.channel);
        let head = channel
            .heads
            .as_ref()
            .map(|Change { old, new }| match is_new {
                true => format!(": head {}", self.list(new, MOST)),
                false => format!(": head {} → {}", self.list(old, MOST), self.list(new, MOST)),
            });
        self.item(1, &(title + &head.unwrap_or_default()));
        for (verb, entries, bundles) in [
            ("joined", &channel.entries.added, &package.bundles.added),
            ("left", &channel.entries.removed, &package.bundles.removed),
        ] {
            match entries.len() {
                0 => {}
                1 => self.item(2, &format!("{} {verb}", self.code(&entries[0]))),
                count if entries == bundles => {
                    self.item(2, &format!("the {count} bundles above {verb}"))
                }
                count => self.item(
                    2,
                    &format!(
                        "{} {verb}: {}",
                        counted(count, "bundle"),
                        self.list(entries, MOST)
                    ),
                ),
            }
        }
        // The edges of an entry that left go with it, and need no line.
        let left: HashSet<&String> = channel.entries.removed.iter().collect();
        let lost: Vec<Edge> = channel
            .edges
            .removed
            .iter()
            .filter(|edge| !left.contains(&edge.bundle))
            .cloned()
            .collect();
        self.items(2, self.edges("no longer", &lost));
        if !is_new {
            self.items(2, self.edges("now", &channel.edges.added));
        }
    }

    fn edges(&self, when: &str, edges: &[Edge]) -> Vec<String> {
        let line = |of_bundle: &[Edge]| {
            let kinds = of_bundle.chunk_by(|a, b| a.via == b.via).map(|alike| {
                let verb = if alike[0].via == "skipRange" {
                    "has "
                } else {
                    ""
                };
                format!(
                    "{when} {verb}{} {}",
                    alike[0].via,
                    self.list(alike.iter().map(|edge| &edge.target), 4)
                )
            });
            format!(
                "{} {}",
                self.code(&of_bundle[0].bundle),
                kinds.collect::<Vec<_>>().join("; ")
            )
        };
        edges
            .chunk_by(|a, b| a.bundle == b.bundle)
            .map(line)
            .collect()
    }
}
