//! Every example in the embedded rules' YAML.

use serde::Deserialize;
use throughline_core::Root;
use throughline_core::files::Snapshot;
use throughline_rules::Level;

use super::*;

#[derive(Deserialize)]
struct Pattern {
    id: String,
    language: Option<String>,
    check: Option<String>,
    #[serde(default)]
    examples: Examples,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Examples {
    flagged: Vec<Example>,
    /// Found with low confidence.
    doubtful: Vec<Example>,
    clean: Vec<Example>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Example {
    Code(String),
    File {
        file: String,
        code: String,
        #[serde(default)]
        is_snippet: bool,
    },
}

impl Example {
    /// A JavaScript example must hold in every language that extends it.
    fn files(&self, language: Option<&str>) -> Vec<(String, String, bool)> {
        match (self, language.unwrap_or_default()) {
            (Self::File { file, code, is_snippet }, _) => vec![(file.clone(), code.clone(), *is_snippet)],
            (Self::Code(code), "javascript") => {
                let plain = ["a.js", "a.ts", "a.tsx"].map(|file| (file.into(), code.clone(), false));
                plain.into_iter().chain([("a.vue".into(), format!("<script>\n{code}\n</script>"), false)]).collect()
            }
            (Self::Code(code), language) => {
                vec![(format!("a.{}", language.replace("python", "py")), code.clone(), false)]
            }
        }
    }
}

fn patterns() -> Vec<Pattern> {
    let folder = Root::open(concat!(env!("CARGO_MANIFEST_DIR"), "/data/patterns").as_ref()).unwrap();
    let files = folder.list(&|_| true, &|_| false, &Cancel::default()).unwrap().items;
    let texts = files.iter().map(|file| String::from_utf8(folder.read(&file.path).unwrap()).unwrap());
    texts.flat_map(|text| serde_saphyr::from_str_multiple::<Pattern, Vec<_>>(&text).unwrap()).collect()
}

#[test]
fn every_pattern_has_a_flagged_and_a_clean_example() {
    for Pattern { id, examples, .. } in patterns().iter().filter(|it| it.language.is_some() || it.check.is_some()) {
        assert!(!examples.flagged.is_empty() && !examples.clean.is_empty(), "{id}");
    }
}

#[test]
fn every_example_holds() {
    let mut faults = Vec::new();
    for Pattern { id, language, examples, .. } in patterns() {
        for (expected, examples) in
            [("flagged", examples.flagged), ("doubtful", examples.doubtful), ("clean", examples.clean)]
        {
            for (file, code, is_snippet) in examples.iter().flat_map(|example| example.files(language.as_deref())) {
                let analysis = with_subject(&texts(&[(&file, &code)]), is_snippet, |subject| run(&ANALYSER, subject));
                let verdict = match of_rule(&analysis.findings, &id).iter().map(|finding| finding.confidence).max() {
                    None => "clean",
                    // In a project, only data flow makes these surer.
                    Some(Level::Low) if ["eval", "shell-command", "unsafe-load"].contains(&id.as_str()) => "flagged",
                    Some(Level::Low) => "doubtful",
                    Some(_) => "flagged",
                };
                faults.extend(
                    (verdict != expected).then(|| format!("{id}: {verdict}, not {expected}, in {file}: {code}")),
                );
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
