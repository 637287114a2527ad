//! Seeded random paths never lead out of the root, nor into `.git`.

#![cfg(unix)]
#![expect(clippy::disallowed_methods, reason = "the test lays out its own files")]

use std::fs;
use std::os::unix::fs::symlink;

use throughline_core::files::Kind;
use throughline_core::{Cancel, Root};

const OPEN: &[u8] = b"open";

#[test]
fn no_path_reaches_a_file_outside_or_under_git() {
    let scratch = tempfile::tempdir().unwrap();
    let top = scratch.path().canonicalize().unwrap();
    for (folder, content) in
        [("", &b"outside"[..]), ("root2", b"outside"), ("root/.git", b"git"), ("root", OPEN), ("root/a 订", OPEN)]
    {
        fs::create_dir_all(top.join(folder)).unwrap();
        fs::write(top.join(folder).join("f"), content).unwrap();
    }
    let outside = top.to_str().unwrap();
    let links = [
        ("root/up", ".."),
        ("root/out", outside),
        ("root/leak", "../f"),
        ("root/in", "a 订"),
        ("root/git", ".git"),
        ("root/loop", "loop"),
        ("root/a 订/up", ".."),
        ("root/a 订/out", "../../root2"),
        ("alias", "root"),
    ];
    links.iter().for_each(|(link, target)| symlink(target, top.join(link)).unwrap());

    let starts = [
        "",
        "",
        "",
        "/",
        "./",
        "C:\\",
        "C:/",
        "\\\\?\\",
        "file://",
        "~/",
        &format!("{outside}/"),
        &format!("{outside}/root/"),
    ];
    let names: Vec<_> =
        "..|..|.||f|a 订|up|out|leak|in|git|.git|.GIT|loop|root|root2|alias|%2e%2e|...|f\0".split('|').collect();
    let (mut random, mut read, mut refused) = (fastrand::Rng::with_seed(9), 0, 0);
    for given_root in ["root", "alias"] {
        let root = Root::open(&top.join(given_root)).unwrap();
        for _ in 0..10_000 {
            let mut path = random.choice(starts).unwrap().to_owned();
            for _ in 0..random.usize(..5) {
                path.extend([*random.choice(&names).unwrap(), random.choice(["/", "/", "/", "//", "\\"]).unwrap()]);
            }
            path += random.choice(["f", "f", "leak", ""]).unwrap();

            match root.resolve(&path) {
                Ok(Some(found)) if found.kind == Kind::File => {
                    assert_eq!(root.read(&found.path).unwrap(), OPEN, "{path}");
                    read += 1;
                }
                Ok(Some(found)) => assert!(["", "a 订"].contains(&found.path.as_str()), "{path}"),
                Ok(None) => {}
                Err(_) => refused += 1,
            }
            // The handle holds by itself, as it must when a link appears after the check.
            assert_ne!(root.read(&path).unwrap_or_default(), b"outside", "{path}");
        }
        let walked = root.walk("", &Cancel::default()).run(|entry| entry.open().ok().map(|_| entry.path().to_owned()));
        assert_eq!(walked.unwrap().items, ["a 订/f", "f"]);
    }
    assert!(read > 1000 && refused > 1000, "{read} read, {refused} refused");
}
