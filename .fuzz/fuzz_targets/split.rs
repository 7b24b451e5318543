//! Any file: documents are where they say, every finding can be located, and a JSON stream loses no
//! document.

#![no_main]

use opshelf_fuzz::check::{self, Findings};
use opshelf_fuzz::format::Locator;
use opshelf_fuzz::format::fbc::{self, Content};

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let mut findings = Findings::default();
    let mut documents = 0;
    let raw_documents = opshelf_fuzz::read(file, &mut findings, |origin, value, findings| {
        documents += 1;
        match fbc::decode(origin, value, findings).map(|document| document.content) {
            Some(Content::Channel(channel)) => check::channel(&channel, findings),
            Some(Content::Bundle(bundle, _)) => check::bundle(&bundle, findings),
            _ => {}
        }
    });
    for raw in raw_documents {
        let (before, rest) = file.split_at(raw.origin.offset as usize);
        assert!(rest.starts_with(&raw.bytes));
        assert_eq!(
            raw.origin.line as usize,
            1 + memchr::memchr_iter(b'\n', before).count()
        );
    }
    for finding in findings.kept() {
        let Some(bytes) = file
            .get(finding.origin.offset as usize..)
            .and_then(|rest| rest.get(..finding.origin.length as usize))
        else {
            continue;
        };
        let position = Locator::new(&String::from_utf8_lossy(bytes)).locate(&finding.spot);
        assert!(position.excerpt.get(position.marked).is_some());
    }
    let objects = serde_json::Deserializer::from_slice(file)
        .into_iter::<serde_json::Map<String, serde_json::Value>>();
    if let Ok(objects) = objects.collect::<Result<Vec<_>, _>>() {
        assert!(
            documents == objects.len()
                || findings
                    .kept()
                    .iter()
                    .any(|finding| finding.code == check::Code::Limit)
        );
    }
});
