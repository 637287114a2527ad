//! Inputs that are made to be deep, slow or to expand.

use throughline_core::files::PathGlob;
use throughline_core::secrets::{is_secret_name, mask_file};
use throughline_core::{settings, wording, xml};

#[test]
fn text_made_to_be_slow_hides_no_secret_after_it() {
    let cases = [
        (".env", "password=a\\\n", 20_000),
        ("a.yml", "password: *a\n", 5_000),
        ("a.yml", "name: password value: x ", 10_000),
        ("a.md", "password=", 20_000),
        ("a.md", "pwd:", 40_000),
        ("a.txt", "PRIVATE KEY ", 20_000),
        ("a.txt", "-----BEGIN PRIVATE KEY-----", 5_000),
        ("a.txt", "eyJ-", 40_000),
        ("a.txt", "mysql ", 40_000),
        ("a.txt", "$6$", 40_000),
        ("a.sql", "insert into t (", 10_000),
        ("a.sql", "copy t (password) from stdin\n", 5_000),
        ("a.sql", "password a ", 5_000),
    ];
    for (path, piece, count) in cases {
        let text = format!("{}\n\npassword: 'violet42'\n", piece.repeat(count));
        let masked = mask_file(path, &text).expect(piece);
        assert!(!masked.text().contains("violet"), "{piece}");
        assert_eq!(masked.text().lines().count(), text.lines().count(), "{piece}");
    }
}

#[test]
fn a_secret_of_any_length_is_masked_whole() {
    let token = format!("a eyJ{0}.eyJ{0}.violet b", "x".repeat(50_000));
    assert_eq!(mask_file("a.txt", &token).unwrap().text(), "a [redacted] b");
    let carets = format!("password={}", "^".repeat(500_000));
    assert_eq!(mask_file(".env", &carets).unwrap().text(), "password=[redacted]");
    assert!(is_secret_name(&format!("{}password", "key_".repeat(50_000))));
}

#[test]
fn xml_is_read_up_to_its_limits() {
    let nested = |depth: usize| format!("{}{}", "<a b='/>'><!-- </a> -->".repeat(depth), "</a>".repeat(depth));
    assert!(xml::parse(&nested(4_000)).is_ok());
    assert_eq!(xml::parse(&nested(20_001)).unwrap_err(), xml::Error::NodesLimitReached);
    let hidden = format!("<!DOCTYPE a [<!ELEMENT a \"><!ENTITY b '<!--'>]>{}", "<a>".repeat(30_000));
    assert_eq!(xml::parse(&hidden).unwrap_err(), xml::Error::NodesLimitReached);
    let flat = format!("<a>{}</a>", "<b/>".repeat(100_000));
    assert_eq!(xml::parse(&flat).unwrap().root_element().children().count(), 100_000);

    let attributes: String = (0..1_001).map(|number| format!(" a{number}=''")).collect();
    assert_eq!(xml::parse(&format!("<a{attributes}/>")).unwrap_err(), xml::Error::AttributesLimitReached);

    let entities = |size: usize, uses: usize| {
        format!("<!DOCTYPE a [<!ENTITY x '{}'><!ENTITY y '&x;&x;'>]><a>{}</a>", "x".repeat(size), "&y;".repeat(uses))
    };
    assert_eq!(xml::parse(&entities(1, 2)).unwrap().root_element().text(), Some("xxxx"));
    for text in [entities(100_000, 100), entities(1, 100_000)] {
        assert!(matches!(xml::parse(&text), Err(xml::Error::EntityReferenceLoop(_))));
    }
}

#[test]
fn settings_that_expand_are_refused() {
    let long = "x".repeat(50_000);
    for text in
        [format!("a: &a {long}\nb: [{}]", "*a,".repeat(50_000)), format!("? {long}\n: [{}]", "a,".repeat(50_000))]
    {
        assert!(settings::read("a.YML", &text).err().unwrap().to_string().contains("expand"));
    }
}

#[test]
fn huge_arguments_cost_little() {
    assert!(PathGlob::new(&"*a".repeat(60_000)).err().unwrap().to_string().contains("4096 bytes"));
    assert!(PathGlob::new(&format!("{}b{}", "{a,".repeat(1_000), "}".repeat(1_000))).is_err());
    let long = "a".repeat(1_000_000);
    assert_eq!(wording::nearest(&long, [long.as_str()]), None);
    assert_eq!(wording::nearest("order", [long.as_str(), "orders"]), Some("orders"));
}
