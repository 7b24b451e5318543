//! Lists objects a page at a time, and asks what a server is and serves.

use std::collections::BTreeSet;
use std::time::Duration;

use kube::api::ListParams;
use kube::core::Request;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::client::{ApiServer, REQUEST_TIMEOUT};
use super::error::Error;
use super::name::checked_namespace;

/// This is far fewer than kubectl asks for, because a CSV or a CRD may have a megabyte.
const PAGE_SIZE: u32 = 50;
/// To fill one page, a server may pass over every copied CSV. It gives up by itself after 60 s.
const PAGE_TIMEOUT: Duration = Duration::from_secs(70);

/// The objects to list.
pub struct Selection<'a> {
    /// The API group and version, as an object's `apiVersion` has them.
    pub api_version: &'a str,
    pub plural: &'a str,
    /// Without a namespace, it covers all of them.
    pub namespace: Option<&'a str>,
    pub label_selector: Option<&'a str>,
}

#[derive(Deserialize)]
struct Page<'a> {
    #[serde(default)]
    metadata: PageMetadata,
    #[serde(borrow)]
    items: Option<Vec<&'a RawValue>>,
}

#[derive(Default, Deserialize)]
struct PageMetadata {
    /// The token that asks for the next page.
    #[serde(rename = "continue")]
    next: Option<String>,
}

impl ApiServer {
    /// Returns the server's version of Kubernetes, such as `v1.31.2+k3s1`.
    pub fn version(&self) -> Result<String, Error> {
        let info = self.send(REQUEST_TIMEOUT, self.client().apiserver_version())?;
        Ok(info.git_version)
    }

    /// Returns each `GROUP/VERSION` that the server has.
    pub fn api_versions(&self) -> Result<BTreeSet<String>, Error> {
        let list = self.send(REQUEST_TIMEOUT, self.client().list_api_groups())?;
        let versions = list.groups.into_iter().flat_map(|group| group.versions);
        Ok(versions.map(|version| version.group_version).collect())
    }

    /// Hands each object to `on_object`. One of a built-in kind has no `kind` or `apiVersion`.
    pub fn list(
        &self,
        selection: &Selection<'_>,
        mut on_object: impl FnMut(Value),
    ) -> Result<(), Error> {
        let collection = Request::new(selection.path()?);
        let mut parameters = ListParams::default().limit(PAGE_SIZE);
        parameters.label_selector = selection.label_selector.map(str::to_owned);
        loop {
            let text = self.send(PAGE_TIMEOUT, async {
                let request = collection.list(&parameters);
                let request = request.map_err(kube::Error::BuildRequest)?;
                self.client().request_text(request).await
            })?;
            let page: Page<'_> = self.decode(&text)?;
            for item in page.items.unwrap_or_default() {
                on_object(self.decode(item.get())?);
            }
            parameters.continue_token = page.metadata.next.filter(|token| !token.is_empty());
            if parameters.continue_token.is_none() {
                return Ok(());
            }
        }
    }

    fn decode<'a, T: Deserialize<'a>>(&self, text: &'a str) -> Result<T, Error> {
        serde_json::from_str(text).map_err(|_| Error::InvalidReply {
            server: self.address().to_owned(),
        })
    }
}

impl Selection<'_> {
    fn path(&self) -> Result<String, Error> {
        let Self {
            api_version,
            plural,
            ..
        } = self;
        let root = if api_version.contains('/') {
            "apis"
        } else {
            "api"
        };
        Ok(match self.namespace.map(checked_namespace).transpose()? {
            Some(namespace) => format!("/{root}/{api_version}/namespaces/{namespace}/{plural}"),
            None => format!("/{root}/{api_version}/{plural}"),
        })
    }
}
