//! Source code to the IR. The input's first line is `--- PATH`.

#![no_main]

use throughline_core::Cancel;
use throughline_syntax::{Language, parse};

libfuzzer_sys::fuzz_target!(|input: &str| {
    let Some((path, text)) = input.split_once('\n') else { return };
    if let Some(language) = Language::of(path) {
        parse(language, text, &Cancel::default()).expect("nothing cancels it");
    }
});
