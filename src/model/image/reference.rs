//! Image references: `[host[:port]/]path[:tag][@digest]`.

/// The limit counts the registry and the namespace that a short name implies.
const MAX_NAME_LENGTH: usize = 255;

/// A reference that a container runtime would accept, in its parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reference<'a> {
    pub host: Option<&'a str>,
    pub path: &'a str,
    pub tag: Option<&'a str>,
    pub digest: Option<&'a str>,
}

/// Why a text is no image reference.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("it starts with a URL scheme")]
    Scheme,
    #[error("its host is not a host name with an optional port")]
    Host,
    #[error("its path must be lower-case letters and digits, joined by `.`, `_`, `-` or `/`")]
    Path,
    #[error("its name is over 255 characters long")]
    TooLong,
    #[error(
        "its tag must be 1 to 128 letters, digits, `_`, `.` or `-`, and not start with the last two"
    )]
    Tag,
    #[error(
        "its digest must be `sha256:`, `sha384:` or `sha512:` and 64, 96 or 128 lower-case hex digits"
    )]
    Digest,
    #[error("it is an image ID, which no registry serves")]
    ImageId,
}

impl<'a> Reference<'a> {
    pub fn parse(text: &'a str) -> Result<Self, Error> {
        let (rest, digest) = match text.split_once('@') {
            Some((rest, digest)) => (rest, Some(digest)),
            None => (text, None),
        };
        let (name, tag) = match rest.rsplit_once(':') {
            Some((name, tag)) if !tag.contains('/') => (name, Some(tag)),
            _ => (rest, None),
        };
        let (host, path) = match name.split_once('/') {
            Some((first, path)) if first.contains(['.', ':']) || first == "localhost" => {
                (Some(first), path)
            }
            _ => (None, name),
        };
        let implied = match host {
            None if path.contains('/') => "docker.io/",
            None => "docker.io/library/",
            Some(_) => "",
        };
        // `my_host.example/a` is no host and path, but it is a path of two components, and runtimes
        // accept it.
        let host_is_sound = host.is_none_or(|host| is_host(host) || is_path_component(host));
        if text.contains("://") {
            return Err(Error::Scheme);
        }
        if is_hex(text, 64) {
            return Err(Error::ImageId);
        }
        if !host_is_sound {
            return Err(Error::Host);
        }
        if !path.split('/').all(is_path_component) {
            return Err(Error::Path);
        }
        if implied.len() + name.len() > MAX_NAME_LENGTH {
            return Err(Error::TooLong);
        }
        if !tag.is_none_or(is_tag) {
            return Err(Error::Tag);
        }
        if !digest.is_none_or(is_digest) {
            return Err(Error::Digest);
        }
        Ok(Self {
            host,
            path,
            tag,
            digest,
        })
    }
}

fn is_host(text: &str) -> bool {
    let (name, port) = text.split_once(':').unwrap_or((text, "0"));
    let is_label = |label: &str| {
        !label.is_empty()
            && label
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
            && !label.starts_with('-')
            && !label.ends_with('-')
    };
    name.split('.').all(is_label)
        && !port.is_empty()
        && port.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_path_component(text: &str) -> bool {
    let is_plain = |character: char| character.is_ascii_lowercase() || character.is_ascii_digit();
    let is_joiner =
        |run: &str| matches!(run, "." | "_" | "__") || run.bytes().all(|byte| byte == b'-');
    text.starts_with(is_plain) && text.ends_with(is_plain) && text.split(is_plain).all(is_joiner)
}

fn is_tag(text: &str) -> bool {
    (1..=128).contains(&text.len())
        && !text.starts_with(['.', '-'])
        && text
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte))
}

fn is_digest(text: &str) -> bool {
    match text.split_once(':') {
        Some(("sha256", hex)) => is_hex(hex, 64),
        Some(("sha384", hex)) => is_hex(hex, 96),
        Some(("sha512", hex)) => is_hex(hex, 128),
        _ => false,
    }
}

fn is_hex(text: &str, digits: usize) -> bool {
    text.len() == digits
        && text
            .bytes()
            .all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reference_splits_into_its_parts() {
        let digest = format!("sha256:{}", "a".repeat(64));
        let text = format!("Quay.io:5000/a__b/c--d:v1.0@{digest}");
        let parts = Reference {
            host: Some("Quay.io:5000"),
            path: "a__b/c--d",
            tag: Some("v1.0"),
            digest: Some(&digest),
        };
        assert_eq!(Reference::parse(&text), Ok(parts));
        assert_eq!(
            Reference::parse("a/b"),
            Ok(Reference {
                host: None,
                path: "a/b",
                tag: None,
                digest: None
            })
        );
    }

    #[test]
    fn each_fault_is_named() {
        let cases = [
            ("https://quay.io/a", Error::Scheme),
            ("[::1]:5000/a", Error::Host),
            ("quay.io/Upper", Error::Path),
            ("quay.io/a___b", Error::Path),
            ("quay.io//a", Error::Path),
            ("", Error::Path),
            ("a:1.0+b", Error::Tag),
            ("a:", Error::Tag),
            ("a@sha256:abc", Error::Digest),
            (&"a".repeat(64), Error::ImageId),
            (&"z".repeat(238), Error::TooLong),
        ];
        for (text, error) in cases {
            assert_eq!(Reference::parse(text), Err(error), "{text}");
        }
        assert!(Reference::parse(&"z".repeat(237)).is_ok());
    }
}
