//! gRPC calls made by hand, for what a real client would not do.

use bytes::Bytes;
use h2::client::{ResponseFuture, SendRequest};

pub async fn call(
    sender: &SendRequest<Bytes>,
    rpc: &str,
    body: Bytes,
    ends: bool,
) -> (ResponseFuture, h2::SendStream<Bytes>) {
    let request = http::Request::post(format!("http://localhost/api.Registry/{rpc}"));
    let request = request
        .header("content-type", "application/grpc")
        .header("grpc-encoding", "gzip")
        .body(())
        .unwrap();
    let (response, mut stream) = sender
        .clone()
        .ready()
        .await
        .unwrap()
        .send_request(request, false)
        .unwrap();
    let _ = stream.send_data(body, ends);
    (response, stream)
}

/// A gRPC message, which claims to have this length.
pub fn framed(is_compressed: bool, length: usize, message: &[u8]) -> Bytes {
    [
        &[u8::from(is_compressed)][..],
        &(length as u32).to_be_bytes(),
        message,
    ]
    .concat()
    .into()
}

pub fn whole(message: impl prost::Message) -> Bytes {
    framed(false, message.encoded_len(), &message.encode_to_vec())
}
