//! Makes gRPC calls frame by frame, to do what a real client would not.

use bytes::{BufMut, Bytes};
use h2::SendStream;
use h2::client::{ResponseFuture, SendRequest};

/// Starts a call to `api.Registry`. The request stays open unless `end_of_stream` is set.
pub async fn call(
    sender: &SendRequest<Bytes>,
    rpc: &str,
    body: Bytes,
    end_of_stream: bool,
) -> (ResponseFuture, SendStream<Bytes>) {
    let request = http::Request::post(format!("http://localhost/api.Registry/{rpc}"))
        .header("content-type", "application/grpc")
        .header("grpc-encoding", "gzip")
        .body(())
        .unwrap();
    let mut sender = sender.clone().ready().await.unwrap();
    let (response, mut stream) = sender.send_request(request, false).unwrap();
    // The server may have refused the call already, and then the response says why.
    let _ = stream.send_data(body, end_of_stream);
    (response, stream)
}

/// Puts gRPC's prefix before a message. The length that it claims need not be the true one.
pub fn framed(is_compressed: bool, claimed_length: usize, message: &[u8]) -> Bytes {
    let mut frame = Vec::new();
    frame.put_u8(u8::from(is_compressed));
    frame.put_u32(claimed_length as u32);
    frame.put_slice(message);
    frame.into()
}

/// Encodes and frames a message correctly, with no compression.
pub fn whole(message: impl prost::Message) -> Bytes {
    framed(false, message.encoded_len(), &message.encode_to_vec())
}
