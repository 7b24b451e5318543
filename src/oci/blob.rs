//! Checks a blob against its descriptor while it is read.

use std::io::{self, Read};

use sha2::Sha256;
use sha2::digest::DynDigest;

use super::error::Error;
use super::manifest::Descriptor;
use super::net::root_cause;

/// A reader that hashes a blob, and never reads past its stated size.
pub struct VerifyingReader<'a, R> {
    reader: io::Take<R>,
    descriptor: &'a Descriptor,
    algorithm: &'static str,
    hasher: Box<dyn DynDigest>,
    /// The first failed read is kept, since a decompressor would report it as a broken archive.
    read_error: Option<String>,
}

impl<'a, R: Read> VerifyingReader<'a, R> {
    pub fn new(reader: R, descriptor: &'a Descriptor) -> Self {
        let (algorithm, hasher): (_, Box<dyn DynDigest>) = match descriptor.digest.split_once(':') {
            Some(("sha512", _)) => ("sha512", Box::new(sha2::Sha512::default())),
            Some(("sha384", _)) => ("sha384", Box::new(sha2::Sha384::default())),
            _ => ("sha256", Box::new(Sha256::default())),
        };
        Self {
            reader: reader.take(descriptor.size),
            descriptor,
            algorithm,
            hasher,
            read_error: None,
        }
    }

    pub fn expected_digest(&self) -> &'a str {
        &self.descriptor.digest
    }

    /// Reads what is left, and compares the size and the digest.
    pub fn verify(mut self) -> Result<(), Error> {
        // A failed read leaves bytes missing, and is reported with them.
        let _ = io::copy(&mut self, &mut io::sink());
        let expected = self.descriptor.digest.clone();
        let missing = self.reader.limit();
        if missing > 0 {
            return Err(Error::Truncated {
                digest: expected,
                received: self.descriptor.size - missing,
                size: self.descriptor.size,
                cause: self.read_error,
            });
        }
        let actual = format!("{}:{}", self.algorithm, hex(&self.hasher.finalize()));
        if actual != expected {
            return Err(Error::Digest { expected, actual });
        }
        Ok(())
    }
}

impl<R: Read> Read for VerifyingReader<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.read_error.is_some() {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let outcome = self.reader.read(buffer);
        match &outcome {
            Ok(count) => self.hasher.update(&buffer[..*count]),
            Err(error) => self.read_error = Some(root_cause(error)),
        }
        outcome
    }
}

/// Checks bytes that are in memory against their digest.
pub fn verify(bytes: &[u8], digest: &str) -> Result<(), Error> {
    let descriptor = Descriptor::new(digest, bytes.len() as u64);
    VerifyingReader::new(bytes, &descriptor).verify()
}

/// Returns the digest that a registry gives to some bytes by default.
pub fn sha256_digest(bytes: &[u8]) -> String {
    format!("sha256:{}", hex(&<Sha256 as sha2::Digest>::digest(bytes)))
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
