//! Checking the files and lines that an answer cites, through code-server.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::json;
use throughline_core::files::file_name;
use throughline_core::text::among;
use throughline_core::wording::count;

use crate::servers::{Content, Listed, Servers};

/// Without a folder, only these tell a file from `orders.status` or `example.com`.
const EXTENSIONS: &str = "java kt js jsx mjs cjs ts tsx vue py go rs c h cs php rb xml sql yml yaml json properties toml md \
    html jsp ftl vm css sh gradle conf ini txt";
const PRODUCTS: &str = "Vue.js Node.js Next.js Nuxt.js Nest.js Express.js React.js";

/// How far from its line a quote may be found, since a statement may span several.
const QUOTE_SLACK: usize = 2;
const MOST_NAMESAKES: usize = 20;

pub struct Checked {
    /// The answer, with a mark after each citation that could not be confirmed.
    pub text: String,
    /// Each confirmed line as its place and what it says.
    pub sources: Vec<(String, String)>,
    pub confirmed: usize,
    pub unconfirmed: usize,
}

struct Citation<'a> {
    path: &'a str,
    /// The first and last of each stretch.
    lines: Vec<(usize, usize)>,
    /// The code that the answer says is there.
    quote: Option<&'a str>,
    /// Where a mark goes.
    end: usize,
}

/// `evidence` is what the tools showed the model.
pub async fn check(answer: &str, servers: &Servers, evidence: &[String]) -> Checked {
    let mut checked = Checked { text: String::new(), sources: Vec::new(), confirmed: 0, unconfirmed: 0 };
    let mut done = 0;
    for citation in citations(answer) {
        checked.text += &answer[done..citation.end];
        done = citation.end;
        let mut verdict = Err("no such file".to_owned());
        for file in files_meant(citation.path, servers).await {
            verdict = confirm(&citation, &file, servers, evidence).await;
            if verdict.is_ok() {
                break;
            }
        }
        match verdict {
            Ok(sources) => {
                checked.confirmed += 1;
                let fresh = Vec::from_iter(sources.into_iter().filter(|source| !checked.sources.contains(source)));
                checked.sources.extend(fresh);
            }
            Err(reason) => {
                checked.unconfirmed += 1;
                checked.text += &format!(" [unconfirmed: {reason}]");
            }
        }
    }
    checked.text += &answer[done..];
    checked
}

fn citations(answer: &str) -> Vec<Citation<'_>> {
    static CITATION: LazyLock<Regex> = LazyLock::new(|| {
        let stretch = r"[0-9]{1,9}(?:\s?[-–~]\s?L?[0-9]{1,9})?";
        let before = format!(r"(?:(?i:\blines?)\s(?<before>{stretch})\s(?:of|in)\s[`*]*)?");
        let path = r"(?<path>(?:[\w@~.…$+/\\-]|/\[[\w.]+\])*(?:\.[A-Za-z][A-Za-z0-9]*|Dockerfile))";
        let lead = r"[:：]\s?L?|#L|[`*]*,?\s\(?(?:(?:at|on)\s)?(?i:lines?)\s|[`*]*\s?[的（(]?\s?第\s?";
        let after = format!(r"(?:(?:{lead})(?<after>{stretch}(?:(?:,\s?:|,|、){stretch})*)(?::[0-9]+)?(?:\s?行)?)?");
        Regex::new(&format!("{before}{path}{after}")).expect("a fixed pattern")
    });
    static QUOTE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^[)*]*\s?[:：]?\s?`([^`\n]+)`").expect("a fixed pattern"));
    let blocks = code_blocks(answer);
    let found = CITATION.captures_iter(answer).filter_map(|found| {
        let (path, mut end) = (found.name("path")?, found.get_match().end());
        let lines =
            found.name("after").or(found.name("before")).map(|lines| stretches(lines.as_str())).unwrap_or_default();
        let is_in_block = blocks.iter().any(|block| block.contains(&end));
        if !is_file(path.as_str(), !lines.is_empty())
            || lines.is_empty() && (is_in_block || answer[end..].starts_with('('))
        {
            return None;
        }
        let line_start = answer[..end].rfind('\n').map_or(0, |at| at + 1);
        let is_in_span = answer[line_start..end].matches('`').count() % 2 == 1;
        end += usize::from(is_in_span && answer[end..].starts_with('`'));
        let quote = QUOTE.captures(&answer[end..]).and_then(|quote| quote.get(1)).map(|quote| quote.as_str());
        // A lone name after a citation is mostly the function that holds the line.
        let quote = quote.filter(|quote| quote.contains([' ', '=', '{']) && !lines.is_empty());
        Some(Citation { path: path.as_str(), lines, quote, end })
    });
    found.collect()
}

fn code_blocks(answer: &str) -> Vec<Range<usize>> {
    let fences = Vec::from_iter(answer.match_indices("```").map(|(at, _)| at));
    fences.chunks(2).map(|pair| pair[0]..pair.get(1).copied().unwrap_or(answer.len())).collect()
}

fn stretches(written: &str) -> Vec<(usize, usize)> {
    let stretch = |part: &str| {
        let mut numbers = part.split(|sign: char| !sign.is_ascii_digit()).filter_map(|digits| digits.parse().ok());
        let first: usize = numbers.next()?;
        Some((first, numbers.next().unwrap_or(first).max(first)))
    };
    written.split([',', '、']).filter_map(stretch).collect()
}

/// Not a URL, a route, an import, a column or a product.
fn is_file(path: &str, has_lines: bool) -> bool {
    let name = file_name(path);
    let is_known = name.rsplit_once('.').is_none_or(|(stem, end)| !stem.is_empty() && among(end, EXTENSIONS));
    let ascii_end = &path[path.trim_end_matches(|sign: char| sign.is_ascii()).len()..];
    match has_lines {
        _ if path.starts_with("//") => false,
        true => is_known || path.contains('/') || name.starts_with('.'),
        false => is_known && !path.starts_with(['/', '@', '.', '~']) && !among(ascii_end, PRODUCTS),
    }
}

/// The files that a path may stand for: itself, or those that end as it does.
async fn files_meant(cited: &str, servers: &Servers) -> Vec<String> {
    let cited = cited.replace('\\', "/");
    if let Ok(whole) = servers.json::<Content>("get_file_content", json!({"file_path": cited, "end_line": 1})).await {
        return vec![whole.file];
    }
    let tail = cited
        .rsplit('…')
        .next()
        .and_then(|rest| rest.rsplit("...").next())
        .unwrap_or(&cited)
        .trim_start_matches(['.', '/']);
    // Chinese runs into a path with no space between, so the path may begin after any of its signs.
    let starts = tail.char_indices().take_while(|(_, sign)| *sign != '/').filter(|(_, sign)| !sign.is_ascii());
    let forms = [0].into_iter().chain(starts.map(|(at, sign)| at + sign.len_utf8())).map(|start| &tail[start..]);
    let forms = Vec::from_iter(forms.filter(|form| !form.starts_with(['.', '/'])));
    let ascii_end = file_name(tail).rsplit(|sign: char| !sign.is_ascii() || sign == ']').next().unwrap_or_default();
    let listed = servers.list::<Listed>("list_directory", json!({"glob": format!("*{ascii_end}")})).await;
    let paths = listed.map(|all| all.items).unwrap_or_default().into_iter().map(|listed| listed.path);
    paths
        .filter(|path| forms.iter().any(|form| format!("/{path}").ends_with(&format!("/{form}"))))
        .take(MOST_NAMESAKES)
        .collect()
}

/// The first line of each stretch with its text, or why the citation is in doubt.
async fn confirm(
    citation: &Citation<'_>,
    file: &str,
    servers: &Servers,
    evidence: &[String],
) -> Result<Vec<(String, String)>, String> {
    let (mut sources, mut nearby) = (Vec::new(), String::new());
    let read = async |first: usize, last: usize| {
        let range = json!({"file_path": file, "start_line": first.max(1), "end_line": last});
        servers.json::<Content>("get_file_content", range).await.map_err(|_| "the file cannot be read".to_owned())
    };
    let total = read(1, 1).await?.total_lines;
    for &(first, last) in &citation.lines {
        if first == 0 || last > total {
            return Err(format!("the file has {}", count(total, "line")));
        }
        let around = read(first.saturating_sub(QUOTE_SLACK), (last + QUOTE_SLACK).min(total)).await?;
        let line = around.content.lines().nth(first - around.start_line).unwrap_or_default();
        sources.push((format!("{file}:{first}"), line.trim().to_owned()));
        nearby += &around.content;
    }
    let squeezed = |text: &str| String::from_iter(text.split_whitespace());
    let was_shown = |line: usize| {
        let holds_number =
            |text: &str| text.split(|sign: char| !sign.is_ascii_digit()).any(|digits| digits.parse() == Ok(line));
        evidence.iter().any(|text| text.contains(file_name(file)) && holds_number(text))
    };
    match citation.quote.map(|quote| squeezed(&quote.replace('…', "..."))) {
        Some(quote) if quote.split("...").all(|piece| squeezed(&nearby).contains(piece)) => Ok(sources),
        Some(_) => Err("the quoted code is not there".into()),
        None if citation.lines.iter().all(|(first, _)| was_shown(*first)) => Ok(sources),
        None => Err("no tool showed this line".into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(answer: &str) -> Vec<String> {
        citations(answer).iter().map(|it| format!("{} {:?}", it.path, it.lines)).collect()
    }

    #[test]
    fn each_way_to_cite_a_line_is_read() {
        let ways =
            ["a/B.java:12.", "`a/B.java:12:5`", "[it](a/B.java#L12)", "`a/B.java` (line 12)", "a/B.java, line 12"];
        for way in
            ways.into_iter().chain(["Line 12 of `a/B.java`", "a/B.java 第 12 行", "`a/B.java`的第12行", "a/B.java：12"])
        {
            assert_eq!(found(&format!("See {way}")), ["a/B.java [(12, 12)]"], "{way}");
        }
        assert_eq!(found("B.xml:3-5, :9 and pages/[id].vue"), ["B.xml [(3, 5), (9, 9)]", "pages/[id].vue []"]);
    }

    #[test]
    fn what_only_looks_like_a_file_is_passed_over() {
        let answer = "Vue.js, 用Node.js, e.g. orders.status, res.json(x), localhost:8080, example.com:443, https://a.io/b.js:1, \
            GET /export.json, v1.2:3, .vue files\n```js\nimport a from 'lib/a.js'\n```";
        assert_eq!(found(answer), [""; 0]);
    }

    #[test]
    fn a_quote_is_code_right_after_the_citation() {
        let quotes = |answer| Vec::from_iter(citations(answer).iter().map(|it| it.quote));
        assert_eq!(quotes("`a.py:1`: `x = 1`, a.py:2 `y = 2`"), [Some("x = 1"), Some("y = 2")]);
        assert_eq!(quotes("a.py:1 `search`, a.py:2 should be `y = 2`"), [None, None]);
    }
}
