//! Any image reference: its parts make up the whole of it, and none can lead out of a registry's
//! path.

#![no_main]

use opshelf_fuzz::model::image::Reference;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(Reference {
        host,
        path,
        tag,
        digest,
    }) = Reference::parse(text)
    else {
        return;
    };
    let host = host.map(|host| format!("{host}/")).unwrap_or_default();
    let [tag, digest] = [(':', tag), ('@', digest)]
        .map(|(mark, part)| part.map(|part| format!("{mark}{part}")).unwrap_or_default());
    assert_eq!(format!("{host}{path}{tag}{digest}"), text);
    assert!(
        path.split('/')
            .all(|component| component.starts_with(|first: char| first.is_ascii_alphanumeric()))
    );
    assert!(
        text.bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"._-/:@".contains(&byte))
    );
});
