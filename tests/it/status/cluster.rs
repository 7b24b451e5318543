//! Builds small clusters, and asks `opshelf status` about them. Operators are in the namespace
//! `shop` and come from the CatalogSource `olm/main`, unless a test says otherwise.

use serde_json::{Value, json};

use crate::support::{Folder, Outcome, run};

/// A cluster's objects, and the content of its catalog.
pub struct Cluster {
    pub objects: Vec<Value>,
    catalog: Option<Folder>,
}

impl Cluster {
    /// Starts with the CatalogSource, and an OperatorGroup that selects its own namespace.
    pub fn new(catalog: &[Value]) -> Self {
        Self {
            catalog: Some(Folder::of(catalog)),
            ..Self::without_catalog()
        }
    }

    pub fn without_catalog() -> Self {
        Self {
            objects: vec![
                catalog_source("olm", "main", "READY"),
                group("shop", "own", &["shop"]),
            ],
            catalog: None,
        }
    }

    pub fn with(mut self, objects: impl IntoIterator<Item = Value>) -> Self {
        self.objects.extend(objects);
        self
    }

    /// Adds a Subscription to the channel `stable`, with its CSV.
    pub fn running(self, package: &str, version: &str) -> Self {
        self.with([installed(package, version), csv(package, version)])
    }

    /// Merges a patch into the object that has this kind and name.
    pub fn patch(mut self, kind: &str, name: &str, patch: Value) -> Self {
        let mut objects = self.objects.iter_mut();
        let object = objects.find(|own| own["kind"] == kind && own["metadata"]["name"] == name);
        let object = object.unwrap();
        *object = merged(object.take(), patch);
        self
    }

    pub fn without(mut self, kind: &str) -> Self {
        self.objects.retain(|object| object["kind"] != kind);
        self
    }

    pub fn catalog(&self) -> &str {
        self.catalog.as_ref().unwrap().arg()
    }

    pub fn run(&self, flags: &[&str]) -> Outcome {
        let folder = Folder::new();
        folder.write_json("state.json", &self.objects);
        let state = folder.join("state.json");
        let catalog = self
            .catalog
            .as_ref()
            .map(|own| format!("--catalog=olm/main={}", own.arg()));
        let mut args = vec!["status", "-A", "--state", state.to_str().unwrap()];
        args.extend(catalog.as_deref());
        run(&[&args, flags].concat())
    }

    /// Returns the rows, having checked that the exit code goes with them.
    #[track_caller]
    pub fn rows(&self, flags: &[&str]) -> Vec<Row> {
        let outcome = self.run(&[flags, &["-o", "json"]].concat());
        let rows = outcome.json()["operators"].as_array().unwrap().clone();
        let is_blocked = rows.iter().any(|row| row["condition"] == "blocked");
        assert_eq!(outcome.code, Some(is_blocked.into()), "{outcome:?}");
        rows.into_iter().map(Row).collect()
    }

    /// Returns the row of the Subscription or CSV that has this name.
    #[track_caller]
    pub fn row(&self, name: &str) -> Row {
        let mut rows = self.rows(&[]).into_iter();
        rows.find(|row| row.0["name"] == name).unwrap()
    }
}

/// One operator of the JSON answer.
#[derive(Debug)]
pub struct Row(pub Value);

impl Row {
    /// Asserts the condition, and the codes of all the reasons.
    #[track_caller]
    pub fn is(&self, condition: &str, codes: &[&str]) -> &Self {
        let reasons = self.0["reasons"].as_array().unwrap();
        let found: Vec<&Value> = reasons.iter().map(|reason| &reason["code"]).collect();
        assert_eq!(
            json!([self.0["condition"], found]),
            json!([condition, codes]),
            "{:#}",
            self.0
        );
        self
    }

    /// Asserts that the first reason has all these words.
    #[track_caller]
    pub fn says(&self, words: &[&str]) -> &Self {
        let reason = self.0["reasons"][0].to_string();
        for word in words {
            assert!(reason.contains(word), "no {word:?} in {reason}");
        }
        self
    }

    /// Asserts the commands of the first reason, less their `kubectl -n shop`, and that it tells
    /// whether they delete.
    #[track_caller]
    pub fn advises(&self, expected: &[&str]) -> &Self {
        let reason = &self.0["reasons"][0];
        let commands = reason["commands"].as_array().unwrap().iter();
        let short = |command: &Value| {
            let command = command.as_str().unwrap().replace("kubectl -n shop ", "");
            command.replace("subscription.operators.coreos.com", "subscription")
        };
        assert_eq!(
            commands.map(short).collect::<Vec<_>>(),
            expected,
            "{reason:#}"
        );
        assert_eq!(
            reason["deletes"],
            expected.iter().any(|own| own.contains("delete "))
        );
        self
    }

    pub fn next(&self) -> Vec<&str> {
        let next = self.0["next"].as_array().unwrap().iter();
        next.map(|step| step["version"].as_str().unwrap()).collect()
    }
}

/// Applies a JSON merge patch, in which null stands for an absent field.
pub fn merged(mut object: Value, patch: Value) -> Value {
    let Value::Object(fields) = patch else {
        return patch;
    };
    for (key, value) in fields {
        object[&key] = merged(object[&key].take(), value);
    }
    object
}

pub fn object(kind: &str, namespace: &str, name: &str, rest: Value) -> Value {
    let head = json!({"kind": kind, "metadata": {"namespace": namespace, "name": name}});
    merged(head, rest)
}

pub fn catalog_source(namespace: &str, name: &str, connection: &str) -> Value {
    let status = json!({"connectionState": {"lastObservedState": connection}});
    object("CatalogSource", namespace, name, json!({"status": status}))
}

pub fn group(namespace: &str, name: &str, targets: &[&str]) -> Value {
    object(
        "OperatorGroup",
        namespace,
        name,
        json!({"spec": {"targetNamespaces": targets}}),
    )
}

/// Makes a Subscription that has installed nothing. It is named after its package.
pub fn subscription(package: &str) -> Value {
    let spec =
        json!({"name": package, "channel": "stable", "source": "main", "sourceNamespace": "olm"});
    object("Subscription", "shop", package, json!({"spec": spec}))
}

pub fn installed(package: &str, version: &str) -> Value {
    let csv = format!("{package}.v{version}");
    let status = json!({
        "state": "AtLatestKnown",
        "installedCSV": csv,
        "currentCSV": csv,
        "installPlanRef": {"name": "install-1"},
    });
    merged(subscription(package), json!({"status": status}))
}

/// Makes a CSV that has succeeded, and has one Deployment.
pub fn csv(package: &str, version: &str) -> Value {
    let fields = json!({
        "metadata": properties(package, version, &[]),
        "spec": {"version": version, "install": {"spec": {"deployments": [{"name": "manager"}]}}},
        "status": {"phase": "Succeeded", "reason": "InstallSucceeded"},
    });
    object(
        "ClusterServiceVersion",
        "shop",
        &format!("{package}.v{version}"),
        fields,
    )
}

/// Makes the `metadata` that gives a CSV its `olm.package` and these other properties.
pub fn properties(package: &str, version: &str, others: &[Value]) -> Value {
    let own = json!({"type": "olm.package", "value": {"packageName": package, "version": version}});
    let all = json!({"properties": ([&[own], others].concat())});
    json!({"annotations": {"operatorframework.io/properties": all.to_string()}})
}

pub fn requires(package: &str, range: &str) -> Value {
    json!({"type": "olm.package.required", "value": {"packageName": package, "versionRange": range}})
}

/// Makes the InstallPlan `install-1`.
pub fn plan(csvs: &[&str], status: Value) -> Value {
    let fields = json!({"spec": {"clusterServiceVersionNames": csvs}, "status": status});
    object("InstallPlan", "shop", "install-1", fields)
}

/// Makes a patch that gives an object one status condition, which is `True`.
pub fn condition(kind: &str, reason: &str, message: &str) -> Value {
    let condition = json!({"type": kind, "status": "True", "reason": reason, "message": message});
    json!({"status": {"conditions": [condition]}})
}

/// Makes a patch that gives a Subscription OLM's message for these clauses.
pub fn unsatisfiable(clauses: &str) -> Value {
    let message = format!("constraints not satisfiable: {clauses}");
    condition("ResolutionFailed", "ConstraintsNotSatisfiable", &message)
}

/// Makes a patch that sets a CSV's status.
pub fn phase(phase: &str, reason: &str, message: &str) -> Value {
    json!({"status": {"phase": phase, "reason": reason, "message": message}})
}

/// Makes a patch by which a Subscription awaits a CSV.
pub fn awaiting(csv: &str) -> Value {
    json!({"status": {"state": "UpgradePending", "currentCSV": csv}})
}

/// Returns the properties of a bundle of a catalog: `olm.package`, `olm.csv.metadata` and any more.
pub fn properties_of<'a>(catalog: &'a mut [Value], bundle: &str) -> &'a mut Vec<Value> {
    let found = catalog
        .iter_mut()
        .find(|document| document["name"] == bundle);
    found.unwrap()["properties"].as_array_mut().unwrap()
}

pub fn install_modes(modes: &[&str]) -> Value {
    let modes: Vec<Value> = modes
        .iter()
        .map(|mode| json!({"type": mode, "supported": true}))
        .collect();
    json!({"installModes": modes})
}
