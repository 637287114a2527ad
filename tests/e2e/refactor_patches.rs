//! The diffs of `throughline refactor`, judged by `git apply`, on files as people save them.

use serde_json::json;

use crate::refactor::{apply, edit, propose};
use crate::support::model::*;
use crate::support::*;

/// Makes each `(path, old, new)` in one run, and applies the diff.
fn change(repository: &Repository, edits: &[(&str, &str, &str)]) {
    let list = edits.iter().map(|(path, old, new)| json!({"file_path": path, "old": old, "new": new}));
    let model = Model::start(Provider::Ollama, vec![propose(list.collect())]);
    apply(
        repository,
        "",
        &model.run(&["refactor", "Edit", edits[0].0, "--root", &repository.path("")]).ending(0).bytes,
    );
}

#[test]
fn every_encoding_and_line_end_survives() {
    let text = "// 根据编号查询订单，并返回详细信息\nclass A {\n    int a;\n    int b;\n}\n";
    let (old, new) = ("    int a;\n", "    // 收货人的姓名\n    long a;\n");
    let Some(repository) = Repository::with(&[]) else { return };
    let paths = Vec::from_iter((0..saved_forms(text).len()).map(|number| format!("p{number}/A.java")));
    paths.iter().zip(saved_forms(text)).for_each(|(path, (_, bytes))| repository.write(path, bytes));
    change(&repository, &Vec::from_iter(paths.iter().map(|path| (&**path, old, new))));
    for (path, (encoding, wanted)) in paths.iter().zip(saved_forms(&text.replace(old, new))) {
        assert_eq!(std::fs::read(repository.path(path)).unwrap(), wanted, "{path} in {encoding}");
    }
}

#[test]
fn odd_names_mixed_line_ends_and_a_last_line_with_no_end_survive() {
    let cases = [
        ("订单 列表/a b.txt", "one\ntwo", "two", "2", "one\n2"),
        ("quote\"and\ttab.txt", "one\n", "one", "1", "1\n"),
        ("mixed.txt", "one\r\ntwo\nthree\r\nfour\n", "one\ntwo\nthree", "1\ntwo\nthree", "1\r\ntwo\nthree\r\nfour\n"),
        ("grows.txt", "one\r\ntwo", "two", "two\nthree\n", "one\r\ntwo\r\nthree\r\n"),
        ("empty.txt", "", "", "one\n", "one\n"),
        ("emptied.txt", "one\n", "one\n", "", ""),
    ];
    let Some(repository) = Repository::with(&cases.map(|(path, before, ..)| (path, before))) else { return };
    change(&repository, &cases.map(|(path, _, old, new, _)| (path, old, new)));
    for (path, .., after) in cases {
        assert_eq!(std::fs::read_to_string(repository.path(path)).unwrap(), after, "{path}");
    }
}

#[test]
fn any_edits_among_secrets_give_a_diff_that_applies() {
    let Some(repository) = Repository::with(&[]) else { return };
    let mut seed = 0x2545_f491_u32;
    let mut roll = |sides: u32| {
        seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (seed >> 16) % sides
    };
    let (mut edits, mut wanted) = (Vec::new(), Vec::new());
    for file in 0..80 {
        let (path, mut before, mut after) = (format!("f{file}.properties"), String::new(), String::new());
        for number in 0..=roll(14) {
            let is_secret = roll(4) == 0;
            let line =
                if is_secret { format!("k{number}.password=s3cr3t-Pa55\n") } else { format!("k{number}.size=1\n") };
            let new = match if is_secret { 9 } else { roll(9) } {
                0 => String::new(),
                1 => format!("{line}added=1\n"),
                2 => format!("added=1\n{line}"),
                3 => line.replace('=', "=2"),
                _ => line.clone(),
            };
            (before, after) = (before + &line, after + &new);
            edits.extend((new != line).then(|| (path.clone(), line, new)));
        }
        repository.write(&path, before);
        wanted.push((path, after));
    }
    change(&repository, &Vec::from_iter(edits.iter().map(|(path, old, new)| (&**path, &**old, &**new))));
    for (path, after) in wanted {
        assert_eq!(std::fs::read_to_string(repository.path(&path)).unwrap(), after, "{path}");
    }
}

#[test]
fn a_character_that_the_encoding_lacks_goes_back_to_the_model() {
    let project = Project::with(&[]);
    project.write("a.txt", encoding_rs::GBK.encode("根据编号查询订单，并返回详细信息\n").0);
    let model = Model::start(Provider::Ollama, vec![edit("订单", "订单🛒"), edit("订单", "购物车")]);
    model.run(&["refactor", "Edit", "a.txt", "--root", &project.path("")]).ending(0);
    assert_has(model.requests()[1].last("result"), &["it is saved as GBK, which lacks a character"]);
}
