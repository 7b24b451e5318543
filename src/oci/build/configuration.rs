//! An image's configuration, as far as a build changes it. Every other key is kept as it is.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

const EPOCH: &str = "1970-01-01T00:00:00Z";

/// The configuration of the image for one platform.
#[derive(Deserialize, Serialize)]
pub struct Configuration {
    config: Option<Container>,
    rootfs: RootFs,
    #[serde(skip_serializing_if = "Option::is_none")]
    history: Option<Vec<Value>>,
    #[serde(flatten)]
    other: BTreeMap<String, Value>,
}

/// How a container of the image runs.
#[derive(Default, Deserialize, Serialize)]
#[serde(rename_all = "PascalCase")]
struct Container {
    #[serde(skip_serializing_if = "Option::is_none")]
    entrypoint: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cmd: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    labels: Option<BTreeMap<String, String>>,
    #[serde(flatten)]
    other: BTreeMap<String, Value>,
}

#[derive(Deserialize, Serialize)]
struct RootFs {
    r#type: String,
    diff_ids: Vec<String>,
}

impl Configuration {
    /// Describes an image with no layers. The format demands a processor even of an image that
    /// holds no program, and this machine's would make the digest depend on the machine.
    pub(super) fn empty() -> Self {
        let other = [
            ("architecture", "amd64"),
            ("created", EPOCH),
            ("os", "linux"),
        ];
        Self {
            config: None,
            rootfs: RootFs {
                r#type: "layers".to_owned(),
                diff_ids: Vec::new(),
            },
            history: Some(Vec::new()),
            other: other
                .map(|(key, value)| (key.to_owned(), value.into()))
                .into(),
        }
    }

    pub fn has_label(&self, name: &str) -> bool {
        let labels = self
            .config
            .as_ref()
            .and_then(|container| container.labels.as_ref());
        labels.is_some_and(|labels| labels.contains_key(name))
    }

    pub fn set_label(&mut self, name: &str, value: &str) {
        let labels = self
            .config
            .get_or_insert_default()
            .labels
            .get_or_insert_default();
        labels.insert(name.to_owned(), value.to_owned());
    }

    /// Sets the entrypoint, and its default arguments.
    pub fn set_command(&mut self, program: &str, arguments: &[&str]) {
        let container = self.config.get_or_insert_default();
        container.entrypoint = Some(vec![program.to_owned()]);
        container.cmd = Some(
            arguments
                .iter()
                .map(|&argument| argument.to_owned())
                .collect(),
        );
    }

    pub(super) fn add_layer(&mut self, diff_id: &str) {
        self.rootfs.diff_ids.push(diff_id.to_owned());
        // A history is optional, but one that exists must account for every layer.
        if let Some(history) = self.history.as_mut() {
            history.push(json!({"created": EPOCH}));
        }
    }
}
