//! Verifies the OpenPGP signed messages of containers-signature(5).

use std::io::{self, Read};

use pgp::composed::{Deserializable, SignedPublicKey, SignedPublicSubKey};
use pgp::crypto::hash::HashAlgorithm;
use pgp::packet::{LiteralData, Packet, PacketParser, Signature, SignatureType};
use pgp::types::{ExpirationDuration, KeyDetails, Tag, Timestamp};

use super::error::KeyError;
use super::flaw::Flaw;
use super::parse::claim::{Claim, OPENPGP_TYPE};
use crate::format::utf8;

const ARMOR_START: &str = "-----BEGIN PGP PUBLIC KEY BLOCK-----";
/// A binary keyring starts with the header of a public key packet, in one of these forms.
const KEY_PACKET_TAGS: [u8; 4] = [0x98, 0x99, 0x9a, 0xc6];
/// A real message has about a kilobyte.
const MAX_INFLATED_BYTES: u64 = 1 << 20;
/// One packet more than a valid message has shows that there are too many.
const MAX_PACKETS: usize = 4;

/// Parses a binary keyring, or any number of armored ones.
pub fn parse_keys(bytes: &[u8]) -> Result<Vec<SignedPublicKey>, KeyError> {
    let keys = if bytes
        .first()
        .is_some_and(|tag| KEY_PACKET_TAGS.contains(tag))
    {
        parse_binary_keys(bytes).ok()
    } else {
        parse_armored_keys(bytes)
    };
    keys.filter(|keys: &Vec<_>| !keys.is_empty())
        .ok_or(KeyError::NotOpenPgp)
}

fn parse_binary_keys(bytes: &[u8]) -> pgp::errors::Result<Vec<SignedPublicKey>> {
    // A keyring of gpg's own has its notes on trust between the packets. The library would stop
    // reading a key at the first of them, and miss the rest.
    let is_note = |packet: &pgp::errors::Result<Packet>| matches!(packet, Ok(Packet::Trust(_)));
    if PacketParser::new(bytes).any(|packet| is_note(&packet)) {
        let packets = PacketParser::new(bytes).filter(|packet| !is_note(packet));
        return SignedPublicKey::from_packets(packets.peekable()).collect();
    }
    SignedPublicKey::from_bytes_many(bytes)?.collect()
}

fn parse_armored_keys(bytes: &[u8]) -> Option<Vec<SignedPublicKey>> {
    let text = io::read_to_string(utf8(bytes)).ok()?;
    let mut keys = Vec::new();
    for (start, _) in text.match_indices(ARMOR_START) {
        let (block, _) = SignedPublicKey::from_string_many(&text[start..]).ok()?;
        let block: Vec<_> = block.collect::<Result<_, _>>().ok()?;
        // A block with no key may be a revocation, which must not be passed over.
        if block.is_empty() {
            return None;
        }
        keys.extend(block);
    }
    Some(keys)
}

/// Returns what a message claims, if one of the keys signed it and both are still valid.
pub fn verify(message: &[u8], keys: &[SignedPublicKey]) -> Result<Claim, Flaw> {
    let (literal, signature) = split(message)?;
    let payload = literal.data();
    if matches!(
        signature.hash_alg(),
        Some(HashAlgorithm::Md5 | HashAlgorithm::Sha1 | HashAlgorithm::Ripemd160)
    ) {
        return Err(Flaw::WeakHash);
    }

    // Every copy of the signer's key is examined, so that an old one cannot hide a revocation.
    let mut is_signed = false;
    for key in keys {
        if signature.verify(&key.primary_key, payload).is_ok() {
            let flags = check_primary_key(key)?.key_flags();
            // An old key has no flags, and may do anything.
            if flags.certify() && !flags.sign() {
                return Err(Flaw::KeyNotForSigning);
            }
            is_signed = true;
        }
        for subkey in &key.public_subkeys {
            if signature.verify(&subkey.key, payload).is_ok() {
                check_primary_key(key)?;
                check_subkey(key, subkey)?;
                is_signed = true;
            }
        }
    }
    if !is_signed {
        return Err(Flaw::OtherKey);
    }
    let created = signature
        .created()
        .ok_or_else(|| Flaw::malformed("it has no date"))?;
    if has_expired(created, signature.signature_expiration_time()) {
        return Err(Flaw::Expired);
    }
    Claim::from_payload(payload, OPENPGP_TYPE).map_err(Flaw::malformed)
}

/// Takes apart a message of one text and one signature, which may be compressed once.
fn split(message: &[u8]) -> Result<(LiteralData, Signature), Flaw> {
    let mut packets = parse_packets(message)?;
    if let [Packet::CompressedData(compressed)] = packets.as_slice() {
        let mut inflated = Vec::new();
        let reader = compressed.decompress().map_err(Flaw::malformed)?;
        let size = reader
            .take(MAX_INFLATED_BYTES + 1)
            .read_to_end(&mut inflated)
            .map_err(Flaw::malformed)?;
        if size as u64 > MAX_INFLATED_BYTES {
            return Err(Flaw::TooLarge(MAX_INFLATED_BYTES));
        }
        packets = parse_packets(&inflated)?;
    }
    match packets.as_slice() {
        [
            Packet::OnePassSignature(_),
            Packet::LiteralData(literal),
            Packet::Signature(signature),
        ]
        | [Packet::Signature(signature), Packet::LiteralData(literal)] => {
            Ok((literal.clone(), signature.clone()))
        }
        _ => Err(Flaw::malformed(
            "it is not an OpenPGP message with one signature",
        )),
    }
}

fn parse_packets(bytes: &[u8]) -> Result<Vec<Packet>, Flaw> {
    let packets: Result<_, _> = PacketParser::new(bytes).take(MAX_PACKETS).collect();
    packets.map_err(|_| Flaw::malformed("it is not an OpenPGP message"))
}

/// Checks that a key is in force, and returns the self-signature that describes it.
fn check_primary_key(key: &SignedPublicKey) -> Result<&Signature, Flaw> {
    let primary = &key.primary_key;
    let details = &key.details;
    // A revocation is not verified, since it may come from a revoker whose key is not here.
    if !details.revocation_signatures.is_empty() {
        return Err(Flaw::KeyRevoked);
    }
    let direct = newest(
        details
            .direct_signatures
            .iter()
            .filter(|signature| signature.verify_key(primary).is_ok()),
    );
    let certified = newest(details.users.iter().flat_map(|user| {
        user.signatures.iter().filter(move |signature| {
            signature.typ() != Some(SignatureType::CertRevocation)
                && signature
                    .verify_certification(primary, Tag::UserId, &user.id)
                    .is_ok()
        })
    }));
    let mut current = certified.into_iter().chain(direct);
    if current.any(|signature| has_expired(primary.created_at(), signature.key_expiration_time())) {
        return Err(Flaw::KeyExpired);
    }
    certified.or(direct).ok_or(Flaw::KeyNotForSigning)
}

fn check_subkey(key: &SignedPublicKey, subkey: &SignedPublicSubKey) -> Result<(), Flaw> {
    let primary = &key.primary_key;
    let signatures = &subkey.signatures;
    if signatures
        .iter()
        .any(|signature| signature.typ() == Some(SignatureType::SubkeyRevocation))
    {
        return Err(Flaw::KeyRevoked);
    }
    let bindings = signatures.iter().filter(|signature| {
        signature
            .verify_subkey_binding(primary, &subkey.key)
            .is_ok()
    });
    let binding = newest(bindings).ok_or(Flaw::KeyNotForSigning)?;
    let is_mutual = binding.embedded_signature().is_some_and(|back| {
        back.verify_primary_key_binding(&subkey.key, primary)
            .is_ok()
    });
    if !is_mutual || !binding.key_flags().sign() {
        return Err(Flaw::KeyNotForSigning);
    }
    if has_expired(subkey.key.created_at(), binding.key_expiration_time()) {
        return Err(Flaw::KeyExpired);
    }
    Ok(())
}

fn newest<'a>(signatures: impl Iterator<Item = &'a Signature>) -> Option<&'a Signature> {
    signatures.max_by_key(|signature| signature.created().map(Timestamp::as_secs))
}

fn has_expired(created: Timestamp, lifetime: Option<ExpirationDuration>) -> bool {
    let seconds = lifetime.and_then(ExpirationDuration::as_secs);
    seconds.is_some_and(|seconds| {
        created.as_secs().saturating_add(seconds) <= Timestamp::now().as_secs()
    })
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn a_message_with_no_signature_is_refused() {
        let flaw = verify(b"\xcb\x08b\0\0\0\0\0{}", &[]).unwrap_err();
        assert!(flaw.to_string().contains("with one signature"), "{flaw}");
    }

    #[test]
    fn a_message_is_not_inflated_past_the_limit() {
        let header = vec![0xa3, 1];
        let mut encoder = flate2::write::DeflateEncoder::new(header, flate2::Compression::fast());
        encoder.write_all(&vec![0; 2 << 20]).unwrap();
        let flaw = verify(&encoder.finish().unwrap(), &[]).unwrap_err();
        assert!(matches!(flaw, Flaw::TooLarge(_)), "{flaw}");
    }
}
