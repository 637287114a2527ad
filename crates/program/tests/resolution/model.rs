use std::sync::Arc;

use throughline_core::files::Overlay;
use throughline_core::{Cancel, Progress};
use throughline_program::{Cache, Program, Query, Resolver};

use crate::{assert_uses, program, texts};

fn paths(program: &Program) -> Vec<&str> {
    program.files().map(|(_, file)| file.path.as_str()).collect()
}

#[test]
fn output_and_vendored_code_are_left_out_and_named() {
    let program = program(
        "
        --- pom.xml
        <project/>
        --- target/classes/Made.java
        class Made {}
        --- src/main/java/shop/target/Goal.java
        class Goal {}
        --- src/main/java/shop/vendor/Supplier.java
        class Supplier {}
        --- src/main/resources/static/libs/grid/grid.js
        function grid() {}
        --- web/package.json
        {}
        --- web/build/webpack.conf.js
        module.exports = {};
        --- web/dist/app.js
        function app() {}
        --- web/node_modules/x/index.js
        function x() {}
        --- web/src/chart.min.js
        function chart() {}
        --- web/src/compiled.js
        function compiled() {}
        //# sourceMappingURL=compiled.js.map",
    );
    assert_eq!(
        paths(&program),
        ["src/main/java/shop/target/Goal.java", "src/main/java/shop/vendor/Supplier.java", "web/build/webpack.conf.js"]
    );
    let notes: Vec<_> = program.notes().iter().map(|note| note.message.as_str()).collect();
    assert_eq!(
        notes,
        [
            "left out as vendored code: src/main/resources/static/libs/, web/node_modules/",
            "left out as build output: target/, web/dist/, web/src/chart.min.js and 1 more"
        ]
    );
}

#[test]
fn only_what_changed_is_parsed_again() {
    let (cache, mut files) =
        (Cache::default(), texts("--- a.py\ndef a(): ...\n--- b.py\ndef b(): ...\n--- c.py\nc = 1"));
    let current =
        |files: &_| cache.program(files, &Progress::default(), &Cancel::default()).expect("texts can be read");
    let before = current(&files);
    assert!(Arc::ptr_eq(&before, &current(&files)));
    files.0.insert("b.py".into(), "def renamed(): ...".into());
    files.0.remove("c.py");
    let after = current(&files);
    assert_eq!(paths(&after), ["a.py", "b.py"]);
    assert_eq!(after.defined_as("renamed".into()).count(), 1);
    assert!(std::ptr::eq(before.files().next().expect("a.py").1, after.files().next().expect("a.py").1));
}

#[test]
fn a_second_snapshot_shares_parses_and_evicts_none() {
    let (cache, progress, cancel) = (Cache::default(), Progress::default(), Cancel::default());
    let files = texts("--- a.py\ndef a(): ...\n--- b.py\ndef b(): ...\n--- c.py\nc = 1");
    let own = cache.program(&files, &progress, &cancel).expect("texts can be read");
    let mut variant = Overlay::new(&files);
    variant.write("b.py", "def renamed(): ...");
    variant.remove("c.py");
    let other = cache.program_beside(&variant, &progress, &cancel).expect("texts can be read");
    assert_eq!(paths(&other), ["a.py", "b.py"]);
    assert_eq!(other.defined_as("renamed".into()).count(), 1);
    assert!(std::ptr::eq(own.files().next().expect("a.py").1, other.files().next().expect("a.py").1));
    assert!(Arc::ptr_eq(&own, &cache.program(&files, &progress, &cancel).expect("texts can be read")));
}

#[test]
fn a_name_may_be_written_as_people_and_stack_traces_write_it() {
    let (program, cancel) = (
        program(
            "
        --- shop/Cart.java
        package com.shop;
        class Cart extends Base { void add() {} class Line { void add() {} } }
        class Base { void clear() {} }
        --- server/run.go
        package server
        func (s *Server) add() {}
        --- api/cart.js
        export function add() {}",
        ),
        Cancel::default(),
    );
    let resolver = Resolver::new(&program, &cancel);
    for (written, expected) in [
        ("add", "add Server.add Cart.add Cart.Line.add"),
        ("Cart.add", "Cart.add"),
        ("com.shop.Cart#add(String)", "Cart.add"),
        ("Cart.Line::add", "Cart.Line.add"),
        ("server.(*Server).add", "Server.add"),
        ("cart.add", "add"),
        ("Cart.clear", "Base.clear"),
        ("Order.add", ""),
    ] {
        let found = resolver.symbols(&Query::new(written), None).into_iter();
        assert_eq!(
            found.map(|sym| program.unit(sym.file).qualified_name(sym.def)).collect::<Vec<_>>().join(" "),
            expected,
            "{written}"
        );
    }
}

#[test]
fn an_outline_language_has_references_by_name_within_itself() {
    assert_uses(
        "total",
        "
        --- cart.rs
        fn total() {} // DEF
        fn main() { println!(\"total {}\", total()); } // MAYBE
        // total()
        --- cart.rb
        total()",
    );
}

#[test]
fn a_build_counts_its_files_and_survives_being_cancelled() {
    let (cache, files, progress, cancel) =
        (Cache::default(), texts("--- a.py\na = 1\n--- b.py\nb = 1"), Progress::default(), Cancel::default());
    cancel.cancel();
    assert!(cache.program(&files, &progress, &cancel).is_err());
    assert_eq!(
        paths(&cache.program(&files, &progress, &Cancel::default()).expect("texts can be read")),
        ["a.py", "b.py"]
    );
    assert_eq!(progress.now().map(|step| (step.done, step.total)), Some((2, 2)));
}
