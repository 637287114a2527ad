//! Making a whole file of a fragment, by adding lines around it.

use regex::Regex;

pub struct Frame {
    /// A regular expression that the fragment must match; empty for any.
    needs: &'static str,
    /// The first line of the file.
    top: &'static str,
    /// Goes after the fragment's imports.
    open: &'static str,
    close: &'static str,
    indent: &'static str,
}

const AS_IT_IS: Frame = Frame { needs: "", top: "", open: "", close: "", indent: "" };

// The grammars accept loose statements and methods, but the analysis looks for them where a compiler would.
pub const JAVA: &[Frame] = &[
    Frame { needs: r"(?m)^((public|final|abstract|sealed|@\w+) +)*(class|@?interface|enum|record) +\w", ..AS_IT_IS },
    Frame { open: "class Snippet { Object snippet() {", close: "} }", ..AS_IT_IS },
    Frame { open: "class Snippet {", close: "}", ..AS_IT_IS },
    AS_IT_IS,
];

pub const GO: &[Frame] = &[
    Frame { needs: r"(?m)^package +\w", ..AS_IT_IS },
    Frame { needs: r"(?m)^func +(\w|\([^)]*\) *\w+\()|\A\s*type ", top: "package snippet", ..AS_IT_IS },
    Frame { top: "package snippet", open: "func snippet() {", close: "}", ..AS_IT_IS },
];

pub const PYTHON: &[Frame] = &[
    Frame { needs: r"(?m)^(async +)?def +\w+\(\s*(self|cls)\b", open: "class Snippet:", indent: "    ", ..AS_IT_IS },
    Frame { needs: r"(?m)^(async +)?def |^class |^if __name__", ..AS_IT_IS },
    Frame { open: "def snippet():", close: "    pass", indent: "    ", ..AS_IT_IS },
    AS_IT_IS,
];

pub const SCRIPT: &[Frame] = &[
    // Some options of a Vue component would also pass for a labelled block.
    Frame { needs: r"\A\s*(methods|computed|watch|props) *:", open: "export default {", close: "}", ..AS_IT_IS },
    AS_IT_IS,
    Frame { open: "class Snippet {", close: "}", ..AS_IT_IS },
    Frame { open: "export default {", close: "}", ..AS_IT_IS },
];

pub const VUE: &[Frame] = &[
    Frame { needs: r"(?m)^<(template|script)\b", ..AS_IT_IS },
    Frame { needs: r"\A\s*<", open: "<template>", close: "</template>", ..AS_IT_IS },
    Frame { open: "<script lang=\"ts\">", close: "</script>", ..AS_IT_IS },
    Frame { open: "<script lang=\"ts\">export default {", close: "}</script>", ..AS_IT_IS },
];

pub const MAPPER: &[Frame] = &[
    Frame { needs: r"<mapper\b|\A\s*<\?xml", ..AS_IT_IS },
    Frame {
        needs: r"<(select|insert|update|delete|sql|resultMap)\b",
        open: "<mapper namespace=\"Snippet\">",
        close: "</mapper>",
        ..AS_IT_IS
    },
    Frame { open: "<mapper namespace=\"Snippet\"><select id=\"snippet\">", close: "</select></mapper>", ..AS_IT_IS },
];

pub struct Framed {
    pub text: String,
    /// For each line of `text`, its number in the fragment. None for one that was added.
    pub origins: Vec<Option<usize>>,
}

impl Frame {
    /// None where the fragment is not of this frame's kind.
    pub fn around(&self, fragment: &str) -> Option<Framed> {
        if !self.needs.is_empty() && !Regex::new(self.needs).expect("a fixed pattern").is_match(fragment) {
            return None;
        }
        let own: Vec<_> = fragment.lines().zip(1..).collect();
        let (head, body) = own.split_at(header_lines(fragment));
        let added = |line: &str| (!line.is_empty()).then(|| (line.to_owned(), None));
        let head = head.iter().map(|(line, number)| ((*line).to_owned(), Some(*number)));
        let body = body.iter().map(|(line, number)| (format!("{}{line}", self.indent), Some(*number)));
        let lines =
            added(self.top).into_iter().chain(head).chain(added(self.open)).chain(body).chain(added(self.close));
        let (lines, origins): (Vec<_>, _) = lines.unzip();
        Some(Framed { text: lines.join("\n") + "\n", origins })
    }
}

/// How many lines the imports at the start take, with the comments among them.
fn header_lines(fragment: &str) -> usize {
    let (mut header, mut open) = (0, 0);
    for (line, number) in fragment.lines().map(str::trim).zip(1..) {
        if open > 0 || ["import ", "import(", "package ", "from "].iter().any(|word| line.starts_with(word)) {
            open = (open + line.matches(['(', '{']).count()).saturating_sub(line.matches([')', '}']).count());
            header = number;
        } else if !line.is_empty() && !line.starts_with(['/', '*', '#']) {
            break;
        }
    }
    header
}
