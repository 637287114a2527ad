//! A URL or path as a document writes it, to the path of one of the project's endpoints.

use std::net::Ipv4Addr;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use throughline_core::secrets::{PLACEHOLDER, name_words};
use throughline_core::text::{among, listed};

use crate::docs::pattern;

/// A run of what a URL may hold, parameters in any style included.
pub const URL: &str =
    r"(?:\{\{[^{}]*\}\}|\{[^{}\s]*\}|<[^<>\s]+>|\[[^\[\]\s]*\]|\([^()\s]*\)|[A-Za-z0-9/_.~:@%$*+=&?#!-])+";

/// The words of a host or variable that stands for "wherever this is deployed".
const STAND_INS: &str = "api app backend base domain endpoint gateway host hostname baseurl instance ip addr address local \
                         my myapp origin port prefix public root server service site uri url web www http https com org net io xx xxx xxxx";
/// Where the search engines, registries, queues and model servers that run beside an application listen.
const OTHER_PORTS: &str = "2375 2379 5601 5984 6333 7700 8123 8200 8500 8848 8983 9200 9411 11434 15672";
const ELASTICSEARCH: &str = "_search _cat _doc _mapping _bulk _cluster _analyze _settings _aliases _reindex _update";
const FILE_SYSTEM: [&str; 7] = ["/etc/", "/usr/", "/var/", "/tmp/", "/opt/", "/proc/", "/path/to/"];

/// In bytes. A longer path is data, and each of a table's rows could repeat it.
pub const LONGEST: usize = 1000;

pub struct Target {
    /// Two where a part is optional.
    pub paths: Vec<String>,
    pub has_host: bool,
    /// Whether a segment looks like a parameter's value.
    pub has_values: bool,
}

/// None for another party's URL, a pattern of many paths, or no path at all. With `is_declared`, the text is known to
/// be a path, so it may lack its first slash.
pub fn parse(written: &str, is_declared: bool) -> Option<Target> {
    static VALUE: LazyLock<Regex> = LazyLock::new(|| pattern(r"/(?:[0-9]+|[0-9a-fA-F-]{20,})(?:/|$)"));
    static API_ROOT: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:api|v[0-9]+)/"));
    static PARTS: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:<?(https?://))?([^/]*)(.*)$"));
    static ELLIPSIS: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[^?]*/\.\.\."));
    let written = written.replace(PLACEHOLDER, "{value}");
    if ELLIPSIS.is_match(&written) || written.find('?').unwrap_or(written.len()) > LONGEST {
        return None;
    }
    let is_autolink = written.starts_with("<http");
    let written = written.strip_suffix('>').filter(|_| is_autolink).unwrap_or(&written);
    let parts = PARTS.captures(written.trim_end_matches(['.', ':', '!']))?;
    let (first, path) = (&parts[2], &parts[3]);
    // Such as BASE_URL.
    let is_constant = first.contains('_') && !first.contains(char::is_lowercase);
    let has_host =
        parts.get(1).is_some() || first == "localhost" || is_constant || first.contains(['.', ':', '{', '$', '<']);
    let rest = format!("{first}{path}");
    let path = match has_host {
        true if path.len() > 1 && is_own_host(first) => path.to_owned(),
        false if first.is_empty() => path.to_owned(),
        false if API_ROOT.is_match(&rest) || is_declared && !path.is_empty() && !among(&rest, "n/a") => {
            format!("/{rest}")
        }
        _ => return None,
    };
    let paths: Vec<_> = with_and_without_option(&path).iter().map(|path| template(path)).collect::<Option<_>>()?;
    Some(Target { has_values: VALUE.is_match(&paths[0]), paths, has_host })
}

/// True for a loopback or private address, and for a name that is a placeholder.
pub fn is_own_host(authority: &str) -> bool {
    let authority = authority.rsplit('@').next().unwrap_or(authority);
    let (host, port) = authority.rsplit_once(':').unwrap_or((authority, ""));
    if listed(port, OTHER_PORTS) {
        return false;
    }
    if let Ok(address) = host.parse::<Ipv4Addr>() {
        return address.is_loopback() || address.is_private() || address.is_unspecified();
    }
    let words = name_words(host);
    let is_yours =
        |word: &String| word.strip_prefix("your").is_some_and(|rest| rest.is_empty() || listed(rest, STAND_INS));
    words.iter().all(|word| listed(word, STAND_INS) || is_yours(word))
        || words.iter().any(|word| listed(word, "localhost example"))
        || [".test", ".local"].iter().any(|ending| host.ends_with(ending))
}

/// `/a[/b]` as `/a` and `/a/b`.
fn with_and_without_option(path: &str) -> Vec<String> {
    match path.split_once("[/") {
        Some((start, option)) => vec![start.to_owned(), format!("{start}/{}", option.replace(['[', ']'], ""))],
        None => vec![path.to_owned()],
    }
}

/// With parameters as `{name}`, and no query.
fn template(path: &str) -> Option<String> {
    static PARAMETER: LazyLock<Regex> = LazyLock::new(|| {
        let styles = [
            r"\(\.:format\)|\{[?&][^}]*\}|\[\?.*",
            r"\$?\{\{? *\*?(?<braced>[\w.-]*\w)[^{}]*\}\}?",
            r"<(?:\w+:)?(?<angled>[\w-]+)>",
            r"\[+(?:\.\.\.)?(?<squared>[\w-]+)\]+",
            r"(?<before>[/.-])[:*$](?<marked>[A-Za-z_]\w*)(?:\([^()]*\))?(?:[?*+](?<after>/|$))?",
        ];
        pattern(&styles.join("|"))
    });
    let path = PARAMETER.replace_all(path, |found: &Captures| {
        let group = |name| found.name(name).map(|group| group.as_str());
        let name = ["braced", "angled", "squared", "marked"].into_iter().find_map(group);
        let [before, after] = ["before", "after"].map(|name| group(name).unwrap_or_default());
        name.map(|name| format!("{before}{{{name}}}{after}")).unwrap_or_default()
    });
    let path = path.split(['?', '#', '(', '&']).next()?;
    let is_foreign = FILE_SYSTEM.iter().any(|folder| path.starts_with(folder))
        || path.split('/').any(|segment| listed(segment, ELASTICSEARCH));
    (path.starts_with('/') && !is_foreign && !path.contains(['*', '<', '[']) && !path.contains("//"))
        .then(|| path.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_style_gives_one_template() {
        for (written, expected) in [
            ("/a/:id/b/:rest?", "/a/{id}/b/{rest}"),
            ("/a/<int:id>/<slug>/", "/a/{id}/{slug}/"),
            ("/a/*any", "/a/{any}"),
            ("/a/${id}/$NAME/{{key}}", "/a/{id}/{NAME}/{key}"),
            (r"/a/{id:\d+}/:n(\d+)/[slug]", "/a/{id}/{n}/{slug}"),
            ("/a/:id?full=1", "/a/{id}"),
            ("/a{?page}", "/a"),
            ("/a/:id(.:format)", "/a/{id}"),
            ("/v1/users:batchGet.", "/v1/users:batchGet"),
            ("/a/:uid[/:name]", "/a/{uid} /a/{uid}/{name}"),
            ("http://localhost:8080/a?next=http://b/c", "/a"),
            ("https://api.example.com/a", "/a"),
            ("https://your-domain.com/a", "/a"),
            ("{{baseUrl}}/a", "/a"),
            (":3000/a", "/a"),
            ("SITE_ROOT/a/<id>", "/a/{id}"),
            ("<http://localhost/a>", "/a"),
            ("api/a", "/api/a"),
        ] {
            assert_eq!(
                parse(written, false).map(|target| target.paths.join(" ")).as_deref(),
                Some(expected),
                "{written}"
            );
        }
    }

    #[test]
    fn what_is_not_an_own_endpoint_gives_nothing() {
        for written in [
            "https://api.github.com/user",
            "https://youtube.com/watch",
            "https://your-tenant.auth0.com/oauth/token",
            "$GITHUB_API_URL/repos",
            "localhost:9200/products",
            "/products/_search",
            "http://8.8.8.8/a",
            "https://example.com",
            "/etc/hosts",
            "/api/*",
            "/api/...",
            "and/or",
        ] {
            assert!(parse(written, false).is_none(), "{written}");
        }
    }
}
