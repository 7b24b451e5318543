//! The part of a registry that takes pushes, for a mock to answer from.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::Value;

use crate::remote::images::digest;
use crate::remote::mock::{Mock, Reply, Request};

/// Blobs and manifests, by digest and by tag. A clone shares them.
#[derive(Clone, Default)]
pub struct Storage(Arc<Mutex<BTreeMap<String, Vec<u8>>>>);

impl Storage {
    /// Starts a registry. `intercept` may answer a request in place of the storage.
    pub fn serve(&self, intercept: impl Fn(&Request) -> Option<Reply> + Send + 'static) -> Mock {
        let storage = self.clone();
        Mock::start(move |request| intercept(request).unwrap_or_else(|| storage.answer(request)))
    }

    /// Returns the digest that the tag `v1` names, or null.
    pub fn tagged(&self) -> Value {
        self.0.lock().get("v1").map(|json| digest(json)).into()
    }

    fn answer(&self, request: &Request) -> Reply {
        let mut stored = self.0.lock();
        let name = request.path.rsplit('/').next().unwrap();
        let actual = digest(&request.body);
        match (request.method.as_str(), name) {
            ("GET", "") => return Reply::new(200, "{}"),
            ("POST", "") => return Reply::new(202, "").with("location", "/upload?state=1"),
            ("PUT", _) if request.path.contains("/manifests/") => {
                let manifest: Value = serde_json::from_slice(&request.body).unwrap();
                if !parts(&manifest).all(|part| stored.contains_key(part)) {
                    return Reply::new(400, "");
                }
                stored.insert(name.to_owned(), request.body.clone());
            }
            ("PUT", _)
                if name == format!("upload?state=1&digest={}", actual.replace(':', "%3A")) => {}
            ("PUT", _) => return Reply::new(400, ""),
            _ => {
                let found = stored.get(name).map(|bytes| Reply::new(200, &bytes[..]));
                return found.unwrap_or(Reply::new(404, ""));
            }
        }
        stored.insert(actual.clone(), request.body.clone());
        Reply::new(201, "").with("docker-content-digest", &actual)
    }
}

/// Lists the digests that a manifest or an index names.
fn parts(manifest: &Value) -> impl Iterator<Item = &str> {
    let lists = [&manifest["layers"], &manifest["manifests"]];
    let listed = lists.into_iter().filter_map(Value::as_array).flatten();
    let all = listed.chain([&manifest["config"]]);
    all.filter_map(|descriptor| descriptor["digest"].as_str())
}
