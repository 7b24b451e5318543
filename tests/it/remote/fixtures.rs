//! Small catalogs of each kind, and a user whose settings are the test's own.

use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::support::{Folder, Outcome, opshelf, package};

/// This is the only authority that the system trusts, and it has signed nothing.
static SYSTEM_CA: LazyLock<String> = LazyLock::new(|| {
    rcgen::generate_simple_self_signed(["system.invalid".to_owned()])
        .unwrap()
        .cert
        .pem()
});

/// A home folder. Its commands see none of the logins, proxies, mirrors or clusters of whoever runs
/// the tests.
pub struct User {
    pub home: Folder,
}

impl User {
    pub fn new() -> Self {
        let home = Folder::new();
        home.write("system-ca.pem", &*SYSTEM_CA)
            .write(".config/containers/registries.conf", "")
            .write("tmp/.keep", "");
        Self { home }
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = opshelf(args);
        command
            .env_clear()
            .current_dir(self.home.path())
            .env("HOME", self.home.path());
        command
            .env("TMPDIR", self.home.join("tmp"))
            .env("XDG_RUNTIME_DIR", self.home.join("run"))
            .env("SSL_CERT_FILE", self.home.join("system-ca.pem"));
        command
    }

    /// Makes a command that serves on free ports, and polls often.
    pub fn serve(&self, args: &[&str]) -> Command {
        let line = "serve --host 127.0.0.1 -p 0 --http :0 --poll 0.05 --use-http";
        let mut command = self.command(&line.split(' ').collect::<Vec<_>>());
        command.args(args);
        command
    }

    /// Makes a command that runs the binary under another name. `line` is split at spaces.
    pub fn upstream(&self, line: &str) -> Command {
        let words: Vec<_> = line.split(' ').collect();
        let mut command = self.command(&words[1..]);
        command.arg0(words[0]);
        command
    }

    /// Runs a command, and checks that it leaves no scratch file behind.
    #[track_caller]
    pub fn run(&self, args: &[&str]) -> Outcome {
        let outcome = Outcome::of(&mut self.command(args));
        assert_eq!(
            self.home.join("tmp").read_dir().unwrap().count(),
            1,
            "{outcome:?}"
        );
        outcome
    }

    /// Returns the packages of a source, joined by spaces.
    #[track_caller]
    pub fn packages(&self, source: &[&str]) -> String {
        package_names(self.run(&[&["render"], source].concat()))
    }

    /// Writes `~/.kube/config`.
    pub fn uses_cluster(&self, address: std::net::SocketAddr) -> &Self {
        let config = json!({
            "current-context": "test",
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "clusters": [{"name": "test", "cluster": {"server": format!("http://{address}")}}],
            "users": [{"name": "test", "user": {"token": SECRET}}],
        });
        self.home.write(".kube/config", config.to_string());
        self
    }
}

/// Every password and token is this one, so that a test can look for it in the logs.
pub const SECRET: &str = "correct-horse";

#[track_caller]
pub fn documents(rendered: Outcome) -> Vec<Value> {
    serde_json::Deserializer::from_str(&rendered.succeeds().stdout)
        .into_iter()
        .map(Result::unwrap)
        .collect()
}

#[track_caller]
pub fn package_names(rendered: Outcome) -> String {
    let documents = documents(rendered);
    let packages = documents
        .iter()
        .filter(|document| document["schema"] == "olm.package");
    packages
        .map(|package| package["name"].as_str().unwrap())
        .collect::<Vec<_>>()
        .join(" ")
}

/// Returns the text of a catalog with one package.
pub fn catalog(name: &str) -> String {
    package(name, "1.0.0")
        .iter()
        .map(|document| format!("{document}\n"))
        .collect()
}

pub fn csv(name: &str, mut spec: Value) -> Value {
    spec["install"] = json!({"strategy": "deployment", "spec": {"deployments": []}});
    json!({
        "apiVersion": "operators.coreos.com/v1alpha1",
        "kind": "ClusterServiceVersion",
        "metadata": {"name": name},
        "spec": spec,
    })
}

/// Returns the files of the bundle `etcd.v1.0.0`.
pub fn bundle_files() -> [(&'static str, String); 2] {
    let annotations = "annotations:\n  operators.operatorframework.io.bundle.package.v1: etcd\n  \
                       operators.operatorframework.io.bundle.channels.v1: stable\n  \
                       other: dropped\n";
    [
        (
            "manifests/etcd csv.json",
            csv("etcd.v1.0.0", json!({"version": "1.0.0"})).to_string(),
        ),
        ("metadata/annotations.yaml", annotations.to_owned()),
    ]
}

/// Returns the ConfigMap `olm/catalog`, with one package whose CSVs have no version.
pub fn configmap(package: &str) -> Value {
    let old = format!("{package}-a");
    let new = format!("{package}-b");
    let csvs = json!([csv(&old, json!({})), csv(&new, json!({"replaces": old}))]);
    let packages =
        json!([{"packageName": package, "channels": [{"name": "stable", "currentCSV": new}]}]);
    json!({
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": "catalog", "namespace": "olm"},
        "data": {
            "customResourceDefinitions": "",
            "clusterServiceVersions": csvs.to_string(),
            "packages": packages.to_string(),
        },
    })
}
