//! What a document plainly says about a login, in English or Chinese. Anything less is `Unknown`.

use std::sync::LazyLock;

use regex::Regex;
use throughline_core::text::among;
use throughline_openapi::Auth;

use crate::docs::pattern;

const LOGIN: &str = r"(?:auth|authentication|authori[sz]ation|log[ -]?in|sign[ -]?in|jwt|api[ -]key|(?:(?:bearer|access|auth|jwt) )token)";
const LOGIN_ZH: &str = r"(?:登录|登陆|认证|鉴权|授权|身份验证|jwt)";

/// What a column or a label asks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Question {
    NeedsLogin,
    IsPublic,
    /// "None" is no answer to this, since an endpoint that asks for no role may still need a login.
    WhichRole,
}

pub fn question(label: &str) -> Option<Question> {
    static LABELS: LazyLock<[(Regex, Question); 3]> = LazyLock::new(|| {
        let login = format!(
            r"(?:(?:requires?|needs?) )?(?:{LOGIN}|token|authenticated|protected|secured|security)(?: (?:required|needed|type))?|(?:是否)?(?:需要?)? ?(?:{LOGIN_ZH}|token)(?:方式|要求)?"
        );
        let public = r"(?:is )?public|anonymous|(?:是否)?(?:公开|匿名(?:访问)?|免登录)";
        let role = r"(?:required )?(?:access(?: level)?|roles?|permissions?)(?: required)?|(?:所需|访问|需要)?(?:权限|角色)(?:要求)?";
        [(login.as_str(), Question::NeedsLogin), (public, Question::IsPublic), (role, Question::WhichRole)]
            .map(|(words, question)| (pattern(&format!(r"(?i)^(?:{words})[?？]?$")), question))
    });
    LABELS.iter().find(|(words, _)| words.is_match(label)).map(|(_, question)| *question)
}

pub fn answer(question: Question, value: &str) -> Auth {
    const YES: &str = "yes y true required ✅ ✔ ✓ ☑ √ white_check_mark heavy_check_mark 是 需要 必须 必需 要";
    const NO: &str = "no n false none ❌ ✗ ✘ × 否 无 不需要 无需 不用";
    const OPEN: &str = "public anonymous anyone everyone open optional allowany permitall 🔓 公开 匿名 可选";
    const GUARDED: &str = "bearer jwt basic oauth oauth2 session cookie token apikey authenticated private protected admin \
                           administrator user owner 🔒 🔐 登录 已登录 登录用户 管理员";
    let value = value.trim_start_matches([':', '`', ' ']);
    let first =
        value.split([' ', ',', '.', ':', '`', '(', '/', '，', '。', '（', '\u{fe0f}']).next().unwrap_or_default();
    match (question, statement(value)) {
        _ if is_hedged(value) => Auth::Unknown,
        (_, said @ (Auth::Required | Auth::None)) => said,
        _ if among(first, OPEN) || value.to_lowercase().contains("optional") || value.contains("可选") => Auth::None,
        (Question::NeedsLogin, _) if among(first, NO) || value.eq_ignore_ascii_case("not required") => Auth::None,
        (Question::NeedsLogin, _) if among(first, YES) || value.to_lowercase().starts_with("api key") => Auth::Required,
        (Question::IsPublic, _) if among(first, YES) => Auth::None,
        (Question::IsPublic, _) if among(first, NO) => Auth::Required,
        _ if among(first, GUARDED) => Auth::Required,
        _ => Auth::Unknown,
    }
}

fn is_hedged(text: &str) -> bool {
    static HEDGE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i)\b(?:if|unless|when|except|some|most|may|might|depends|depending|otherwise|but|other|subsequent|(?:that|which) (?:requires?|needs?)|for (?:private|non))\b|如果|除[了非]|除外|以外|部分|可能|是否|其他|后续|时[需无不]",
        )
    });
    HEDGE.is_match(text)
}

/// The patterns for "open" and for "guarded". The first is tried first, since "no login required" holds the second.
fn statements(before: &str) -> [(Regex, Auth); 2] {
    let open = format!(
        r"\b(?:no {LOGIN}\b|(?:not|n't|never) (?:requires?|need) (?:an? |any )?{LOGIN}\b|{LOGIN} (?:is )?(?:not (?:required|needed)|optional)|optional {LOGIN}\b)|(?:doesn't|don't) (?:require|need) {LOGIN}\b|[(\[](?:public|open|anonymous|unauthenticated)[)\]]|(?:无需|无须|不需要?|不用|免) ?(?:{LOGIN_ZH}|token)|[(（]公开[)）]|🔓"
    );
    let guarded = format!(
        r"\b(?:(?:requires?|requiring|needs?) (?:an? )?(?:valid )?(?:{LOGIN}|admin)\b|{LOGIN} (?:is )?(?:required|needed)|admins? only|must be (?:logged in|authenticated))|[(\[](?:protected|authenticated|auth)[)\]]|(?:需要?|必须)先? ?(?:{LOGIN_ZH}|管理员)|仅限?管理员|🔒|🔐"
    );
    [(open, Auth::None), (guarded, Auth::Required)]
        .map(|(words, auth)| (pattern(&format!("(?i){before}(?:{words})")), auth))
}

fn first_fitting(patterns: &[(Regex, Auth)], text: &str) -> Auth {
    let fitting = patterns.iter().find(|(words, _)| words.is_match(text));
    fitting.filter(|_| !is_hedged(text)).map_or(Auth::Unknown, |(_, auth)| *auth)
}

/// What an endpoint's own description says, anywhere in it.
pub fn statement(text: &str) -> Auth {
    static ANYWHERE: LazyLock<[(Regex, Auth); 2]> = LazyLock::new(|| statements(""));
    first_fitting(&*ANYWHERE, text)
}

/// What a line under an endpoint says of it. The line must open with that, or "401: login required" would count.
pub fn sentence(line: &str) -> Auth {
    static OPENING: LazyLock<[(Regex, Auth); 2]> = LazyLock::new(|| {
        statements(r"(?:^\W*|\. )(?:note: )?(?:this (?:endpoint|route|request|call|api) )?(?:does )?(?:[该此本]接口)?")
    });
    first_fitting(&*OPENING, line)
}

/// What a heading or a caption says of the endpoints under it. "Public API" only means that it is published.
pub fn of_group(title: &str) -> Auth {
    static GROUPS: LazyLock<[(Regex, Auth); 2]> = LazyLock::new(|| {
        let group = |kinds: &str, chinese: &str| {
            pattern(&format!(
                r"(?i)^\W*(?:(?:{kinds}) (?:api )?(?:endpoints?|routes?)\b|(?:{chinese})的?(?:接口|路由))"
            ))
        };
        [
            (group("public|unauthenticated|unprotected|anonymous", "公开|匿名"), Auth::None),
            (group("protected|authenticated|secured", "受保护"), Auth::Required),
        ]
    });
    match statement(title) {
        Auth::Unknown => first_fitting(&*GROUPS, title),
        said => said,
    }
}

/// What a sentence such as "All endpoints below require a login" says.
pub fn of_all(line: &str) -> Auth {
    static ALL: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i)^\W*(?:(?:all (?:of )?)?(?:these |the following )|all )(?:endpoints|routes)(?: below)? (?:require|need|do)|^(?:以下|下列|所有)+接口[均都]?[需无不]",
        )
    });
    if ALL.is_match(line) { statement(line) } else { Auth::Unknown }
}
