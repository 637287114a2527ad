//! One line of Markdown without its decoration.
//!
//! The parser's inline events do not serve here: it reads `/files/<int:id>` as a link, and the stars in
//! `/a/*rest` as emphasis.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::pattern;

const TAGS: &str = "a|b|i|u|p|br|hr|em|strong|code|kbd|tt|sub|sup|span|font|div|img|center|small|h[1-6]|ul|ol|li|\
                    table|thead|tbody|tr|td|th|details|summary|picture|source";

/// `line` without bold marks, links' targets, HTML tags and escapes. Backticks stay, since they show where code ends.
pub fn undecorated(line: &str) -> String {
    static LINK: LazyLock<Regex> = LazyLock::new(|| pattern(r"!?\[((?:[^\[\]]|\[[^\[\]]*\])*)\]\([^()]*\)"));
    static MARK: LazyLock<Regex> = LazyLock::new(|| {
        let tag = format!(r"</?(?:{TAGS})(?:\s[^<>]*)?/?>|<!--.*?-->");
        pattern(&format!(r"(?<glob>/\*\*(?:[/`]|$))|\\(?<escaped>[[:punct:]])|(?<gap>{tag}|&nbsp;)|\*\*|\\$"))
    });
    if !line.contains(['[', '*', '<', '\\', '&']) {
        return line.trim().to_owned();
    }
    // A badge is an image inside a link.
    let line = LINK.replace_all(line, "$1");
    let line = LINK.replace_all(&line, "$1");
    let line = MARK.replace_all(&line, |found: &Captures| {
        let kept = found.name("glob").or(found.name("escaped")).map(|kept| kept.as_str());
        kept.unwrap_or(if found.name("gap").is_some() { " " } else { "" }).to_owned()
    });
    line.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&").trim().to_owned()
}

/// `line` as a reader sees it.
pub fn plain(line: &str) -> String {
    throughline_core::text::one_line(&undecorated(line).replace('`', ""))
}

/// `line` from its first word on: without quote marks, a bullet, a number or a check box.
pub fn unbulleted(line: &str) -> &str {
    static BULLET: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^(?:[\s>]|[-*+•]\s|[0-9]+(?:\.[0-9]+)*(?:[.)]?\s|[、）])|\[[ xX]\]\s)*"));
    &line[BULLET.find(line).map_or(0, |bullet| bullet.end())..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decoration_goes_and_paths_stay() {
        for (line, expected) in [
            ("**GET** `/a/<int:id>/*rest`\\", "GET /a/<int:id>/*rest"),
            ("[![Build](b.svg)](https://ci) see [the guide](g.md)", "Build see the guide"),
            ("<b>POST</b> /user\\_info/&lt;id&gt;", "POST /user_info/<id>"),
            ("`/admin/**` is closed", "/admin/** is closed"),
        ] {
            assert_eq!(plain(line), expected);
        }
        assert_eq!(unbulleted("> - [x] 2.1 Login"), "Login");
    }
}
