//! A tonic codec that sends stored bytes as readily as prost messages.

use std::marker::PhantomData;

use tonic::Status;
use tonic::codec::{BufferSettings, EncodeBuf, Encoder};
use tonic_prost::ProstDecoder;

use super::bundle::EncodedBundle;

/// Most requests and unary replies are small, and tonic's default is to allocate 8 KiB for each.
const INITIAL_BUFFER_BYTES: usize = 512;
/// This much of a stream is gathered before it goes to the connection.
const YIELD_THRESHOLD_BYTES: usize = 16 << 10;

/// A message that the server can send.
pub trait Reply {
    fn write(&self, buffer: &mut EncodeBuf<'_>) -> Result<(), Status>;
}

impl<M: prost::Message> Reply for M {
    fn write(&self, buffer: &mut EncodeBuf<'_>) -> Result<(), Status> {
        self.encode(buffer)
            .map_err(|error| Status::internal(error.to_string()))
    }
}

impl Reply for EncodedBundle {
    fn write(&self, buffer: &mut EncodeBuf<'_>) -> Result<(), Status> {
        buffer.reserve(self.size());
        EncodedBundle::write(self, buffer);
        Ok(())
    }
}

/// Sends messages of type `Out`, and receives those of type `In`. `build.rs` has the generated
/// services use it.
pub struct Codec<Out, In>(PhantomData<(Out, In)>);

impl<Out, In> Default for Codec<Out, In> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

impl<Out: Reply + Send + 'static, In: prost::Message + Default + 'static> tonic::codec::Codec
    for Codec<Out, In>
{
    type Encode = Out;
    type Decode = In;
    type Encoder = Self;
    type Decoder = ProstDecoder<In>;

    fn encoder(&mut self) -> Self {
        Self::default()
    }

    fn decoder(&mut self) -> ProstDecoder<In> {
        ProstDecoder::new(BufferSettings::new(
            INITIAL_BUFFER_BYTES,
            YIELD_THRESHOLD_BYTES,
        ))
    }
}

impl<Out: Reply, In> Encoder for Codec<Out, In> {
    type Item = Out;
    type Error = Status;

    fn encode(&mut self, reply: Out, buffer: &mut EncodeBuf<'_>) -> Result<(), Status> {
        reply.write(buffer)
    }

    fn buffer_settings(&self) -> BufferSettings {
        BufferSettings::new(INITIAL_BUFFER_BYTES, YIELD_THRESHOLD_BYTES)
    }
}
