//! Decoding and masking. The input's first line is `--- PATH`.

#![no_main]

use throughline_core::{Document, secrets};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some(end) = input.iter().position(|byte| *byte == b'\n') else { return };
    let path = String::from_utf8_lossy(&input[..end]);
    let Some(document) = Document::decode(&path, &input[end + 1..]) else { return };
    let lines = |text: &str| text.matches('\n').count();
    assert_eq!(lines(document.masked()), lines(document.raw()), "line numbers stay true");
    assert_eq!(document.searchable().len(), document.masked().len());
    secrets::scrub(document.masked());
});
