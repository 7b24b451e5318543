//! Drives the real registry and the signing tools that `.ci/checks/signatures` provides.

use std::process::Command;

use serde_json::json;

use super::fixtures::{POLICY, REGISTRIES_D, claim, digest_of};
use crate::remote::fixtures::User;
use crate::remote::images::{Image, layout};
use crate::support::Outcome;

/// A user who signs images, and whose `registries.d` has attachments and a lookaside folder.
pub struct Publisher {
    pub user: User,
    host: String,
}

fn setting(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("{name} is not set: run .ci/checks/signatures"))
}

impl Publisher {
    pub fn new() -> Self {
        let user = User::new();
        let host = setting("SIGNING_REGISTRY");
        let lookaside = format!("file://{}/lookaside", user.home.arg());
        let section = json!({"use-sigstore-attachments": true, "lookaside": lookaside});
        user.home
            .write(
                REGISTRIES_D,
                json!({"docker": {&host: section}}).to_string(),
            )
            .write("passphrase", "test");
        Self { user, host }
    }

    /// Returns the full name of a repository, with the tag `v1`.
    pub fn image(&self, repository: &str) -> String {
        format!("{}/{repository}:v1", self.host)
    }

    /// Runs the tool in an environment variable, and returns its stdout. `line` is split at spaces.
    #[track_caller]
    pub fn run(&self, tool: &str, line: &str) -> String {
        Outcome::of(&mut self.command(tool, line)).succeeds().stdout
    }

    fn command(&self, tool: &str, line: &str) -> Command {
        let mut command = Command::new(setting(tool));
        command
            .args(line.split_whitespace())
            .current_dir(self.user.home.path())
            .env_clear()
            .env("HOME", self.user.home.path())
            .env("COSIGN_PASSWORD", "test");
        command
    }

    /// Pushes an image with skopeo, which gets these flags too.
    pub fn push(&self, image: &Image, repository: &str, flags: &str) {
        let folder = layout(&[("v1", image)]);
        let source = format!("oci:{}:v1", folder.arg());
        let target = self.image(repository);
        self.run(
            "SKOPEO",
            &format!("--insecure-policy copy --preserve-digests --dest-tls-verify=false {flags} {source} docker://{target}"),
        );
    }

    /// Copies a tag of any kind of artifact. Both are written `REPOSITORY:TAG`.
    pub fn copy(&self, from: &str, to: &str) {
        self.run("CRANE", &format!("copy {0}/{from} {0}/{to}", self.host));
    }

    pub fn gpg(&self, line: &str) -> String {
        self.run(
            "GPG",
            &format!("--batch --yes --pinentry-mode=loopback --passphrase= {line}"),
        )
    }

    /// Signs an image with gpg, whose flags say how, and puts the result in the lookaside folder.
    pub fn gpg_sign(&self, image: &Image, repository: &str, flags: &str) {
        let path = lookaside_path(image, repository);
        let claim = claim("atomic container signature", image, &self.image(repository));
        self.user.home.write("claim.json", claim).write(&path, "");
        self.gpg(&format!("--output {path} {flags} claim.json"));
    }

    /// Makes the policy ask for a signature by the OpenPGP keys in a file.
    pub fn require_openpgp(&self, file: &str) {
        let requirement = json!({"type": "signedBy", "keyType": "GPGKeys", "keyPath": file});
        self.user
            .home
            .write(POLICY, json!({"default": [requirement]}).to_string());
    }
}

impl Drop for Publisher {
    fn drop(&mut self) {
        // gpg leaves an agent running for each home folder.
        let _ = self.command("GPGCONF", "--kill gpg-agent").output();
    }
}

pub fn lookaside_path(image: &Image, repository: &str) -> String {
    let digest = digest_of(image).replace(':', "=");
    format!("lookaside/{repository}@{digest}/signature-1")
}
