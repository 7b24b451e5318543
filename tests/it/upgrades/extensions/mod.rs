//! The rows of `status` for ClusterExtensions.

mod remedies;
mod reported;
mod resolution;

use serde_json::{Value, json};

use crate::curate::column;
use crate::support::{Folder, Outcome, package, run};

const THREE_VERSIONS: &str = "1.0.0; 2.0.0 replaces 1.0.0; 3.0.0 replaces 2.0.0";

/// A cluster with a ClusterExtension of the package `kiln`.
struct Cluster {
    extension: Value,
    /// Each ClusterCatalog, with its content if that is to be given.
    catalogs: Vec<(Value, Option<Vec<Value>>)>,
    others: Vec<Value>,
}

impl Cluster {
    /// Makes a cluster with no catalog. `filter` adds to `spec.source.catalog`.
    fn new(installed: Option<&str>, mut filter: Value) -> Self {
        filter["packageName"] = "kiln".into();
        let mut extension = json!({
            "apiVersion": "olm.operatorframework.io/v1",
            "kind": "ClusterExtension",
            "metadata": {"name": "kiln", "generation": 2},
            "spec": {"namespace": "shop", "source": {"sourceType": "Catalog", "catalog": filter}},
        });
        if let Some(version) = installed {
            let bundle = json!({"name": format!("kiln.v{version}"), "version": version});
            extension["status"] = json!({"install": {"bundle": bundle}});
        }
        Self {
            extension,
            catalogs: Vec::new(),
            others: Vec::new(),
        }
    }

    /// Adds a ClusterCatalog. `fields` is a merge patch for its object.
    fn with_catalog(mut self, name: &str, fields: Value, content: Vec<Value>) -> Self {
        let mut object = json!({
            "apiVersion": "olm.operatorframework.io/v1",
            "kind": "ClusterCatalog",
            "metadata": {"name": name},
        });
        merge(&mut object, &fields);
        self.catalogs.push((object, Some(content)));
        self
    }

    /// Adds the catalog `main`, which has these entries in its channel `stable`.
    fn with_main(self, entries: &str) -> Self {
        self.with_catalog("main", json!({}), package("kiln", entries))
    }

    /// Gives the ClusterExtension the conditions that OLM writes with this `Progressing`.
    fn reporting(mut self, reason: &str, message: &str) -> Self {
        let installed = match self.extension["status"]["install"] {
            Value::Null => json!({"type": "Installed", "status": "False", "reason": "Failed"}),
            _ => json!({"type": "Installed", "status": "True", "reason": "Succeeded"}),
        };
        let progressing = json!({
            "type": "Progressing",
            "status": "True",
            "reason": reason,
            "message": message,
            "observedGeneration": 2,
        });
        self.extension["status"]["conditions"] = json!([progressing, installed]);
        self
    }

    fn without_content(mut self) -> Self {
        for (_, content) in &mut self.catalogs {
            *content = None;
        }
        self
    }

    fn status(&self, flags: &[&str]) -> Outcome {
        let folder = Folder::new();
        let mut objects = [std::slice::from_ref(&self.extension), &self.others].concat();
        let mut arguments = vec![format!("--state={}/state.json", folder.arg())];
        for (object, content) in &self.catalogs {
            objects.push(object.clone());
            let name = object["metadata"]["name"].as_str().unwrap();
            if let Some(content) = content {
                folder.write_json(&format!("{name}/catalog.json"), content);
                arguments.push(format!("--catalog={name}={}/{name}", folder.arg()));
            }
        }
        folder.write_json("state.json", &objects);
        let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
        run(&[&["status"], &arguments[..], flags].concat())
    }

    /// Returns the ClusterExtension's row, having checked the exit code against it.
    #[track_caller]
    fn row(&self) -> Value {
        let outcome = self.status(&["-A", "-o", "json"]);
        let report = outcome.json();
        let rows = report["operators"].as_array().unwrap();
        let has_blocked = rows.iter().any(|row| row["condition"] == "blocked");
        assert_eq!(outcome.code, Some(has_blocked.into()), "{outcome:?}");
        let mut rows = rows.iter().filter(|row| row["kind"] == "ClusterExtension");
        rows.find(|row| row["name"] == "kiln").unwrap().clone()
    }

    /// Sums up the row as `CONDITION CODE: VERSION@CATALOG...`, with the gravest reason's code.
    #[track_caller]
    fn summary(&self) -> String {
        let row = self.row();
        let mut summary = row["condition"].as_str().unwrap().to_owned();
        if let Some(code) = row["reasons"][0]["code"].as_str() {
            summary += &format!(" {code}");
        }
        let steps = column(&row["next"], "version").into_iter();
        for (index, step) in steps.zip(column(&row["next"], "catalog")).enumerate() {
            let separator = if index == 0 { ":" } else { "" };
            summary += &format!("{separator} {}@{}", step.0, step.1);
        }
        summary
    }

    /// Carries out the `kubectl patch` of the gravest reason.
    #[track_caller]
    fn remedied(mut self) -> Self {
        let row = self.row();
        let command = row["reasons"][0]["commands"][0].as_str();
        let command = command.unwrap_or_else(|| panic!("no command in {row:#}"));
        let (target, patch) = command.split_once(" --type merge -p ").unwrap();
        let object = match target.strip_prefix("kubectl patch clustercatalog ") {
            Some(name) => {
                let mut objects = self.catalogs.iter_mut().map(|(object, _)| object);
                objects.find(|it| it["metadata"]["name"] == name).unwrap()
            }
            None => {
                assert_eq!(target, "kubectl patch clusterextension kiln");
                &mut self.extension
            }
        };
        merge(
            object,
            &serde_json::from_str(patch.trim_matches('\'')).unwrap(),
        );
        if let Some(status) = self.extension["status"].as_object_mut() {
            status.remove("conditions");
        }
        self
    }

    fn filter(&self) -> &Value {
        &self.extension["spec"]["source"]["catalog"]
    }
}

/// Applies a JSON merge patch.
fn merge(target: &mut Value, patch: &Value) {
    let Value::Object(fields) = patch else {
        *target = patch.clone();
        return;
    };
    for (key, value) in fields {
        if value.is_null() {
            target.as_object_mut().map(|target| target.remove(key));
        } else {
            merge(&mut target[key], value);
        }
    }
}

fn priority(priority: i32) -> Value {
    json!({"spec": {"priority": priority}})
}

/// Makes the package `kiln`, in which these versions have a deprecation notice.
fn with_deprecated(entries: &str, versions: &[&str]) -> Vec<Value> {
    let notice = |version| {
        let reference = json!({"schema": "olm.bundle", "name": format!("kiln.v{version}")});
        json!({"reference": reference, "message": "do not use"})
    };
    let notices: Vec<Value> = versions.iter().map(notice).collect();
    let mut documents = package("kiln", entries);
    documents.push(json!({"schema": "olm.deprecations", "package": "kiln", "entries": notices}));
    documents
}
