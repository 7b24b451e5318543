//! Tells whether a piece of YAML can be parsed apart from the text that follows it.

use granit_parser::Parser;

/// Tells whether a text is valid YAML, with no anchor that a later text could refer to.
pub fn stands_alone(text: &[u8]) -> bool {
    let text = String::from_utf8_lossy(text);
    Parser::new_from_str(&text).all(|next| next.is_ok_and(|(event, _)| event.anchor_id().is_none()))
}

/// Tells whether a text defines an anchor, before any place at which it stops being valid.
pub fn has_anchor(text: &[u8]) -> bool {
    // Scanning is slow, and few texts have an `&` where a node could start.
    let could_be_anchor = |at: usize| {
        let follows_indicator = matches!(
            text[..at].trim_ascii_end().last(),
            None | Some(b':' | b'-' | b'?' | b',' | b'[' | b'{')
        );
        follows_indicator && !matches!(text.get(at + 1), Some(b'&' | b' '))
    };
    if !memchr::memchr_iter(b'&', text).any(could_be_anchor) {
        return false;
    }
    let text = String::from_utf8_lossy(text);
    Parser::new_from_str(&text)
        .map_while(Result::ok)
        .any(|(event, _)| event.anchor_id().is_some())
}
