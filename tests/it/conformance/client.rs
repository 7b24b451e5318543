//! Puts the questions of `questions.txt` to a server, be it opm or opshelf.

use prost::Message;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tonic::client::Grpc;
use tonic::metadata::MetadataValue;
use tonic::transport::Channel;
use tonic::{Request, Status};
use tonic_prost::ProstCodec;

use super::messages::{Bundle, ChannelEntry, Package, PackageName, struct_to_json, to_json};
use crate::support::all;

const EXPERIMENTAL_METHOD: &str = "ExperimentalListPackageCustomSchemas";

/// An exchange is one line of `questions.txt`, with what a server said to it.
#[derive(Debug, Serialize, Deserialize)]
pub struct Exchange {
    pub question: String,
    #[serde(flatten)]
    pub answer: Answer,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Answer {
    Messages(Vec<Value>),
    Error { code: String, message: String },
}

/// Every request of the API is up to four strings, numbered from 1.
#[derive(Message)]
struct RequestFields {
    #[prost(string, tag = "1")]
    first: String,
    #[prost(string, tag = "2")]
    second: String,
    #[prost(string, tag = "3")]
    third: String,
    #[prost(string, tag = "4")]
    fourth: String,
}

impl RequestFields {
    /// Reads JSON strings that follow each other. Fields that are left out are empty.
    fn parse(text: &str) -> Self {
        let mut strings = serde_json::Deserializer::from_str(text).into_iter::<String>();
        let mut next = || strings.next().transpose().expect(text).unwrap_or_default();
        Self {
            first: next(),
            second: next(),
            third: next(),
            fourth: next(),
        }
    }
}

pub fn questions() -> Vec<&'static str> {
    include_str!("questions.txt")
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
        .collect()
}

pub async fn ask(channel: &Channel, question: &str) -> Answer {
    let (method, fields) = question.split_once(' ').unwrap_or((question, ""));
    let call = Call {
        channel: channel.clone(),
        method,
        fields: RequestFields::parse(fields),
    };
    let outcome = match method {
        "ListPackages" => call.send(to_json::<PackageName>).await,
        "GetPackage" => call.send(to_json::<Package>).await,
        "ListBundles"
        | "GetBundle"
        | "GetBundleForChannel"
        | "GetBundleThatReplaces"
        | "GetDefaultBundleThatProvides" => call.send(to_json::<Bundle>).await,
        "GetChannelEntriesThatReplace"
        | "GetChannelEntriesThatProvide"
        | "GetLatestChannelEntriesThatProvide" => call.send(to_json::<ChannelEntry>).await,
        EXPERIMENTAL_METHOD => call.send(struct_to_json).await,
        _ => panic!("no such method: {method}"),
    };
    match outcome {
        Ok(mut messages) => {
            sort_if_unordered(method, &mut messages);
            Answer::Messages(messages)
        }
        Err(status) => Answer::Error {
            code: format!("{:?}", status.code()),
            message: status.message().to_owned(),
        },
    }
}

/// Sorts the streams that opm sends in the order of a Go map. The sort is stable, because the
/// items of one channel entry do come in a fixed order.
fn sort_if_unordered(method: &str, messages: &mut [Value]) {
    let keys: &[&str] = match method {
        "ListPackages" => &["name"],
        "GetChannelEntriesThatReplace"
        | "GetChannelEntriesThatProvide"
        | "GetLatestChannelEntriesThatProvide" => &["packageName", "channelName", "bundleName"],
        _ => return,
    };
    messages.sort_by_key(|message| {
        let values = keys.iter().map(|key| message[key].to_string());
        values.collect::<Vec<_>>()
    });
}

struct Call<'a> {
    channel: Channel,
    method: &'a str,
    fields: RequestFields,
}

impl Call<'_> {
    /// Makes the call as a streaming one. On the wire, a unary reply is a stream of one message.
    async fn send<Reply>(self, show: fn(Reply) -> Value) -> Result<Vec<Value>, Status>
    where
        Reply: Message + Default + 'static,
    {
        let service = match self.method {
            EXPERIMENTAL_METHOD => "api.ExperimentalRegistry",
            _ => "api.Registry",
        };
        let path = format!("/{service}/{}", self.method).parse().unwrap();
        let mut request = Request::new(self.fields);
        request.metadata_mut().insert(
            "x-acknowledge-experimental",
            MetadataValue::from_static("true"),
        );

        let mut client = Grpc::new(self.channel);
        client.ready().await.unwrap();
        let codec = ProstCodec::<RequestFields, Reply>::default();
        let replies = all(client.server_streaming(request, path, codec).await).await?;
        Ok(replies.into_iter().map(show).collect())
    }
}
