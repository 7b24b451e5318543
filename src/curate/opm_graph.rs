//! Draws a whole catalog as the Mermaid chart that `opm alpha render-template -o mermaid` prints.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use crate::model::version::Version;
use crate::model::{Catalog, CatalogError, Channel, Detail, Entry, PackageContents, schema};

const HEADER: &str = "graph LR
  classDef deprecated fill:#E8960F
  classDef skipped stroke:#FF0000,stroke-width:4px
  classDef deprecatedskipped fill:#E8960F,stroke:#FF0000,stroke-width:4px";
const DEPRECATED_PACKAGE_STYLE: &str = "fill:#989695";
const DEPRECATED_CHANNEL_STYLE: &str = "fill:#DCD0FF";
const SKIPPED_LINK_STYLE: &str = "stroke:#FF0000,stroke-width:3px,stroke-dasharray:5;";

/// Returns the chart of every channel.
pub fn to_mermaid(catalog: &dyn Catalog) -> Result<String, CatalogError> {
    let mut chart = Chart::default();
    for name in catalog.package_names()? {
        chart.add_package(&catalog.package(&name, Detail::Basic)?);
    }
    Ok(chart.finish())
}

#[derive(Default)]
struct Chart {
    lines: Vec<String>,
    styles: Vec<String>,
    nodes_by_class: BTreeMap<&'static str, BTreeSet<String>>,
    /// Mermaid styles a link by its number in the whole chart.
    link_count: usize,
    skipped_links: Vec<String>,
}

/// One channel while it is drawn.
struct Subgraph<'a> {
    id: String,
    channel: &'a Channel,
    versions: &'a HashMap<&'a str, &'a Version>,
    /// The entries that have been drawn so far skip these.
    skipped: HashSet<&'a str>,
}

impl Chart {
    fn add_package(&mut self, package: &PackageContents) {
        if package.channels.is_empty() {
            return;
        }
        let name = label(&package.name);
        self.lines.push(format!("  %% package {name}"));
        self.lines.push(format!("  subgraph {name}"));
        if is_deprecated(package, schema::PACKAGE, None) {
            let id = identifier(&package.name);
            self.styles
                .push(format!("style {id} {DEPRECATED_PACKAGE_STYLE}"));
        }
        let mut versions = HashMap::new();
        for bundle in &package.bundles {
            versions.extend(bundle.version.tolerant().map(|v| (&*bundle.name, v)));
        }
        let mut channels = Vec::from_iter(&package.channels);
        channels.sort_by_key(|&channel| &channel.name);
        for channel in channels {
            let subgraph = Subgraph {
                id: identifier(&format!("{}-{}", package.name, channel.name)),
                channel,
                versions: &versions,
                skipped: HashSet::new(),
            };
            self.add_channel(package, subgraph);
        }
        self.lines.push("  end".to_owned());
    }

    fn add_channel(&mut self, package: &PackageContents, mut subgraph: Subgraph<'_>) {
        let id = &subgraph.id;
        let name = label(&subgraph.channel.name);
        self.lines.push(format!("    %% channel {name}"));
        self.lines.push(format!("    subgraph {id}[{name}]"));
        if is_deprecated(package, schema::CHANNEL, Some(&subgraph.channel.name)) {
            self.styles
                .push(format!("style {id} {DEPRECATED_CHANNEL_STYLE}"));
        }
        for entry in subgraph.newest_first() {
            let is_deprecated = is_deprecated(package, schema::BUNDLE, Some(&entry.name));
            self.add_node(&subgraph, entry, is_deprecated);
            self.add_links(&mut subgraph, entry);
        }
        self.lines.push("    end".to_owned());
    }

    fn add_node(&mut self, subgraph: &Subgraph<'_>, entry: &Entry, is_deprecated: bool) {
        let node = subgraph.node(&entry.name);
        self.lines.push(format!("      {node}"));
        let class = match (is_deprecated, subgraph.skipped.contains(&*entry.name)) {
            (true, true) => "deprecatedskipped",
            (true, false) => "deprecated",
            (false, true) => "skipped",
            (false, false) => return,
        };
        let nodes = self.nodes_by_class.entry(class).or_default();
        nodes.insert(subgraph.node_id(&entry.name));
    }

    /// Draws the links into an entry. As in opm, a second `skips` of a bundle is marked, and so are
    /// the other links into a bundle that is skipped.
    fn add_links<'a>(&mut self, subgraph: &mut Subgraph<'a>, entry: &'a Entry) {
        let to = subgraph.node(&entry.name);
        for skip in &entry.skips {
            let is_repeated = !subgraph.skipped.insert(skip);
            self.add_link(&subgraph.node(skip), "skip", &to, is_repeated);
        }
        let is_skipped = subgraph.skipped.contains(&*entry.name);
        if let (Some(range), Some(text)) = (entry.valid_skip_range(), &entry.skip_range) {
            let caption = format!("\"skipRange({})\"", escape(text, "<>"));
            for older in &subgraph.channel.entries {
                if subgraph.version(older).is_some_and(|v| range.contains(v)) {
                    self.add_link(&subgraph.node(&older.name), &caption, &to, is_skipped);
                }
            }
        }
        if let Some(replaced) = &entry.replaces {
            self.add_link(&subgraph.node(replaced), "replace", &to, is_skipped);
        }
    }

    fn add_link(&mut self, from: &str, caption: &str, to: &str, is_marked: bool) {
        self.lines
            .push(format!("      {from}-- {caption} --> {to}"));
        if is_marked {
            self.skipped_links.push(self.link_count.to_string());
        }
        self.link_count += 1;
    }

    fn finish(self) -> String {
        let mut lines = vec![HEADER.to_owned()];
        lines.extend(self.lines);
        lines.extend(self.styles);
        for (class, nodes) in self.nodes_by_class {
            lines.push(format!("class {} {class}", Vec::from_iter(nodes).join(",")));
        }
        if !self.skipped_links.is_empty() {
            let links = self.skipped_links.join(",");
            lines.push(format!("linkStyle {links} {SKIPPED_LINK_STYLE}"));
        }
        lines.join("\n")
    }
}

impl<'a> Subgraph<'a> {
    fn version(&self, entry: &Entry) -> Option<&'a Version> {
        self.versions.get(&*entry.name).copied()
    }

    fn newest_first(&self) -> Vec<&'a Entry> {
        let rising = |a: &Entry, b: &Entry| -> Ordering {
            match (self.version(a), self.version(b)) {
                (Some(a), Some(b)) => a.cmp_precedence(b),
                (a, b) => a.is_some().cmp(&b.is_some()),
            }
        };
        let mut entries = Vec::from_iter(&self.channel.entries);
        entries.sort_by(|a, b| rising(b, a));
        entries
    }

    fn node_id(&self, bundle: &str) -> String {
        format!("{}-{}", self.id, identifier(bundle))
    }

    fn node(&self, bundle: &str) -> String {
        format!("{}[{}]", self.node_id(bundle), label(bundle))
    }
}

fn is_deprecated(package: &PackageContents, schema: &str, name: Option<&str>) -> bool {
    let mut notices = package.deprecation_notices();
    notices.any(|notice| notice.schema == schema && notice.name.as_deref() == name)
}

/// Spells out each character that could end an identifier, so that a name stays a name.
fn identifier(name: &str) -> String {
    let mut id = String::new();
    for character in name.chars() {
        if character.is_ascii_alphanumeric() || "._+-".contains(character) {
            id.push(character);
        } else {
            id += &format!("_{}_", u32::from(character));
        }
    }
    id
}

fn label(name: &str) -> String {
    format!("\"{}\"", escape(name, ""))
}

/// Turns all but plain characters and those of `also_plain` into entities, since Mermaid reads
/// HTML, Markdown and directives even inside quotes.
fn escape(text: &str, also_plain: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        let is_plain = character.is_alphanumeric() || " ._+-=!|".contains(character);
        if is_plain || also_plain.contains(character) {
            escaped.push(character);
        } else {
            escaped += &format!("#{};", u32::from(character));
        }
    }
    escaped
}
