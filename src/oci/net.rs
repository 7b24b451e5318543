//! What every blocking network client needs: a runtime, TLS, and a safe way to quote an error.

use std::error::Error;
use std::io;
use std::iter::successors;

use rustls::crypto::CryptoProvider;
use tokio::runtime::{Builder, Runtime};

/// Builds a runtime that runs on the caller's thread, and sets up TLS for the process.
pub fn client_runtime() -> io::Result<Runtime> {
    // This fails only if it has been done before.
    let _ = crypto_provider().install_default();
    Builder::new_current_thread().enable_all().build()
}

/// Returns the cryptography that all TLS uses.
#[expect(
    deprecated,
    reason = "ring has no post-quantum key exchange, and is the one provider that is built in"
)]
pub fn crypto_provider() -> CryptoProvider {
    rustls::crypto::ring::default_provider()
}

/// Returns the message of an error's innermost cause. The outer ones name the URL, which after a
/// redirect may be a signed one.
pub fn root_cause(error: &(dyn Error + 'static)) -> String {
    let causes = successors(Some(error), |&error| error.source());
    causes.last().unwrap_or(error).to_string()
}

/// Finds an error of a given type among an error and its causes.
pub fn find_cause<'a, T: Error + 'static>(error: &'a (dyn Error + 'static)) -> Option<&'a T> {
    successors(Some(error), |&error| next_cause(error)).find_map(|error| error.downcast_ref())
}

/// Steps into an `io::Error`, whose own `source` skips the error that it wraps.
fn next_cause<'a>(error: &'a (dyn Error + 'static)) -> Option<&'a (dyn Error + 'static)> {
    match error.downcast_ref::<io::Error>() {
        Some(wrapper) => Some(wrapper.get_ref()?),
        None => error.source(),
    }
}
