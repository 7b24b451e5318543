//! `opshelf status -A` on the saved state of a large cluster, and of one ten times as large.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

use serde_json::{Value, json};

use crate::Bench;
use crate::measure::command;
use crate::table::Table;

const NAMESPACES: usize = 500;
const OPERATORS: usize = 200;
/// This many of the operators watch all namespaces, so that each namespace has a copy of their CSVs.
const GLOBAL_OPERATORS: usize = 40;
/// Each package has the versions from 1.1.0 to this minor one.
const LATEST_MINOR: usize = 20;
/// The states are gigabytes, so more runs would take too long.
const MAX_RUNS: u32 = 3;

#[derive(Clone, Copy)]
enum Format {
    Json,
    Yaml,
}

/// A generated cluster.
struct Cluster {
    name: &'static str,
    scale: usize,
    /// Each API adds about 4 kB to a CSV.
    apis_per_csv: usize,
}

const CLUSTERS: [Cluster; 3] = [
    Cluster {
        name: "500 namespaces, 200 operators, 20,000 copies",
        scale: 1,
        apis_per_csv: 1,
    },
    Cluster {
        name: "The same with large CSVs",
        scale: 1,
        apis_per_csv: 16,
    },
    Cluster {
        name: "Ten times the first",
        scale: 10,
        apis_per_csv: 1,
    },
];

pub fn run(bench: &Bench) {
    let scratch = tempfile::tempdir().expect("there is a temporary folder");
    let place = |name: &str| scratch.path().join(name).display().to_string();
    let catalog = place("catalog.json");
    let state = place("state");
    let mut time = Table::default();
    let mut memory = Table::default();
    for cluster in &CLUSTERS {
        fs::write(&catalog, cluster.catalog()).expect("there is room");
        for format in [Format::Json, Format::Yaml] {
            cluster.write_state(Path::new(&state), format);
            let megabytes = fs::metadata(&state).expect("it was written").len() / 1_000_000;
            let name = format!("{}: {megabytes} MB of {}", cluster.name, format.name());
            for _ in 0..bench.runs.min(MAX_RUNS) {
                let run = command(&bench.ours, &["status", &catalog, "-A", "--state", &state]);
                assert_eq!(run.code, Some(0), "status has failed");
                time.ours(&name, run.cpu_ms / 1000.0);
                memory.ours(&name, run.peak_mib);
            }
        }
    }
    time.print("status, CPU, s");
    memory.print("status, peak memory, MiB");
}

impl Cluster {
    fn catalog(&self) -> String {
        let mut documents = Vec::new();
        for operator in 0..OPERATORS * self.scale {
            let package = package(operator);
            let entry = |minor| json!({"name": bundle(operator, minor), "replaces": bundle(operator, minor - 1)});
            let entries: Vec<Value> = (1..=LATEST_MINOR).map(entry).collect();
            documents.extend([
                json!({"schema": "olm.package", "name": package, "defaultChannel": "stable"}),
                json!({"schema": "olm.channel", "package": package, "name": "stable", "entries": entries}),
            ]);
            documents.extend((1..=LATEST_MINOR).map(|minor| {
                json!({
                    "schema": "olm.bundle",
                    "package": package,
                    "name": bundle(operator, minor),
                    "image": format!("registry.example.com/{package}:v1.{minor}.0"),
                    "properties": properties(operator, minor),
                })
            }));
        }
        documents.iter().map(|it| format!("{it}\n")).collect()
    }

    /// Writes one List, as kubectl would.
    fn write_state(&self, path: &Path, format: Format) {
        let mut file = BufWriter::new(File::create(path).expect("it is writable"));
        let mut write = |text: &str| file.write_all(text.as_bytes()).expect("there is room");
        let (start, separator, end) = format.list_parts();
        write(start);
        let status = json!({"connectionState": {"lastObservedState": "READY"}});
        write(&format.item(&object("CatalogSource", "olm", "main", json!({}), status)));
        for object in (0..OPERATORS * self.scale).flat_map(|it| self.objects_of(it)) {
            write(separator);
            write(&format.item(&object));
        }
        for operator in 0..GLOBAL_OPERATORS {
            let mut copy = self.csv(operator, "NAMESPACE");
            copy["metadata"]["labels"] = json!({"olm.copiedFrom": "operators"});
            copy["status"]["reason"] = "Copied".into();
            let template = format.item(&copy);
            for number in 0..NAMESPACES * self.scale {
                write(separator);
                write(&template.replace("NAMESPACE", &format!("team-{number}")));
            }
        }
        write(end);
        file.into_inner().expect("there is room");
    }

    fn objects_of(&self, operator: usize) -> Vec<Value> {
        let is_global = operator < GLOBAL_OPERATORS;
        let namespace = if is_global {
            "operators".to_owned()
        } else {
            format!("team-{operator}")
        };
        let package = package(operator);
        let installed = bundle(operator, installed_minor(operator));
        let spec = json!({
            "name": package,
            "channel": "stable",
            "source": "main",
            "sourceNamespace": "olm",
            "installPlanApproval": "Manual",
        });
        let status =
            json!({"state": "AtLatestKnown", "currentCSV": installed, "installedCSV": installed});
        let mut objects = vec![
            object("Subscription", &namespace, &package, spec, status),
            self.csv(operator, &namespace),
        ];
        if !is_global || operator == 0 {
            objects.push(object(
                "OperatorGroup",
                &namespace,
                "group",
                json!({}),
                json!({}),
            ));
        }
        objects
    }

    fn csv(&self, operator: usize, namespace: &str) -> Value {
        let minor = installed_minor(operator);
        let descriptor = |number| {
            json!({
                "path": format!("settings.field{number}"),
                "displayName": format!("Field {number}"),
                "description": "It sets how the operand behaves when it starts, and when it is upgraded",
                "x-descriptors": ["urn:alm:descriptor:com.tectonic.ui:advanced"],
            })
        };
        let api = |number| {
            json!({
                "name": format!("kind{number}s.{}.example.com", package(operator)),
                "kind": format!("Kind{number}"),
                "version": "v1",
                "specDescriptors": (0..10).map(descriptor).collect::<Vec<_>>(),
            })
        };
        let spec = json!({
            "version": format!("1.{minor}.0"),
            "replaces": bundle(operator, minor - 1),
            "icon": [{"mediatype": "image/png", "base64data": "iVBO".repeat(200 * self.apis_per_csv)}],
            "customresourcedefinitions": {"owned": (0..self.apis_per_csv).map(api).collect::<Vec<_>>()},
        });
        let status = json!({"phase": "Succeeded", "reason": "InstallSucceeded"});
        let name = bundle(operator, minor);
        let mut csv = object("ClusterServiceVersion", namespace, &name, spec, status);
        let properties = json!({"properties": properties(operator, minor)}).to_string();
        csv["metadata"]["annotations"] = json!({"operatorframework.io/properties": properties});
        csv
    }
}

fn package(operator: usize) -> String {
    format!("operator-{operator}")
}

fn bundle(operator: usize, minor: usize) -> String {
    format!("{}.v1.{minor}.0", package(operator))
}

/// One operator in four has five upgrades ahead of it.
fn installed_minor(operator: usize) -> usize {
    match operator % 4 {
        0 => LATEST_MINOR - 5,
        _ => LATEST_MINOR,
    }
}

fn properties(operator: usize, minor: usize) -> Value {
    let package = package(operator);
    let api = json!({"group": format!("{package}.example.com"), "kind": "Kind0", "version": "v1"});
    json!([
        {"type": "olm.package", "value": {"packageName": package, "version": format!("1.{minor}.0")}},
        {"type": "olm.gvk", "value": api},
    ])
}

pub fn object(kind: &str, namespace: &str, name: &str, spec: Value, status: Value) -> Value {
    let uid = format!("{kind}-{namespace}-{name}");
    json!({
        "apiVersion": "operators.coreos.com/v1alpha1",
        "kind": kind,
        "metadata": {"namespace": namespace, "name": name, "uid": uid},
        "spec": spec,
        "status": status,
    })
}

impl Format {
    fn name(self) -> &'static str {
        match self {
            Self::Json => "JSON",
            Self::Yaml => "YAML",
        }
    }

    /// Returns what comes before a List's items, between them and after them.
    fn list_parts(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::Json => (
                "{\"apiVersion\": \"v1\", \"items\": [\n",
                ",\n",
                "], \"kind\": \"List\"}\n",
            ),
            Self::Yaml => ("apiVersion: v1\nitems:\n", "", "kind: List\n"),
        }
    }

    fn item(self, object: &Value) -> String {
        match self {
            Self::Json => format!("{object:#}"),
            Self::Yaml => format!("- {}", yaml(object, 2)),
        }
    }
}

/// Writes a value in block style. Its first line is taken to be indented already.
fn yaml(value: &Value, indent: usize) -> String {
    let margin = " ".repeat(indent);
    let field = |(key, value): (&String, &Value)| match value {
        Value::Array(_) => format!("{key}:\n{margin}{}", yaml(value, indent)),
        Value::Object(map) if !map.is_empty() => {
            format!("{key}:\n{margin}  {}", yaml(value, indent + 2))
        }
        _ => format!("{key}: {value}\n"),
    };
    let item = |item| format!("- {}", yaml(item, indent + 2));
    let parts: Vec<String> = match value {
        Value::Object(fields) => fields.iter().map(field).collect(),
        Value::Array(items) => items.iter().map(item).collect(),
        scalar => vec![format!("{scalar}\n")],
    };
    parts.join(&margin)
}
