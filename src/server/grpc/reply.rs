//! The types of reply that the gRPC services share.

use futures_util::stream::{self, BoxStream};
use tonic::{Response, Status};

use super::status;
use crate::store::Pages;

/// A gRPC method returns this.
pub type Reply<T> = Result<Response<T>, Status>;

/// A server-streaming method replies with these.
pub type Messages<T> = BoxStream<'static, Result<T, Status>>;

/// Replies with the rows of a query, which are read only as fast as the client takes them.
pub fn stream_rows<T: Send + 'static>(rows: Pages<T>) -> Response<Messages<T>> {
    let messages = rows.map(|row| row.map_err(status::internal));
    Response::new(Box::pin(stream::iter(messages)))
}
