//! What is known at one point of a document, which joins what separate lines say of an endpoint.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use throughline_core::text::{LINE_LIMIT, clip};
use throughline_openapi::Auth;

use super::labels::{self, Label};
use super::requests::{self, Request};
use super::target::Target;
use super::{Mention, Standing, logins};
use crate::docs::markup::plain;
use crate::docs::{Page, pattern};

const SUMMARY_LIMIT: usize = 120;

/// A heading whose section is being read.
struct Scope {
    level: usize,
    title: String,
    /// What holds for each endpoint declared under it.
    auth: Auth,
    /// True under a heading about the past, the future or another party.
    is_foreign: bool,
}

/// The parts of an endpoint that are given on separate lines.
#[derive(Default)]
struct Form {
    target: Option<(Target, usize)>,
    methods: Option<Vec<String>>,
    auth: Option<Auth>,
    summary: Option<String>,
}

pub struct Context<'a> {
    page: &'a Page,
    pub found: Vec<(Mention, Standing)>,
    scopes: Vec<Scope>,
    form: Form,
    /// A label whose value is on the next line.
    pub awaited: Option<Label>,
    /// The mentions of the last declaration, which the lines after it describe.
    subject: Range<usize>,
    /// The level of the section that the subject is in.
    subject_level: usize,
    is_subjects_login_said: bool,
    /// What a caption such as "Public routes:" said, up to the next caption or heading.
    caption_auth: Auth,
}

impl<'a> Context<'a> {
    pub fn new(page: &'a Page) -> Self {
        let whole = Scope { level: 0, title: page.sections[0].title.clone(), auth: Auth::Unknown, is_foreign: false };
        Self {
            page,
            found: Vec::new(),
            scopes: vec![whole],
            form: Form::default(),
            awaited: None,
            subject: 0..0,
            subject_level: 0,
            is_subjects_login_said: false,
            caption_auth: Auth::Unknown,
        }
    }

    /// True where the heading is a label, as some generators make each.
    pub fn open_section(&mut self, level: usize, title: &str, line: usize) -> bool {
        static FOREIGN: LazyLock<Regex> = LazyLock::new(|| {
            let past = "change ?log|release notes|breaking changes|removed (?:endpoints|routes|apis?)|(?:更新|变更)(?:日志|记录)";
            let future = "roadmap|to-?do$|planned|待办$|开发计划";
            let others = "(?:third.party|upstream) (?:apis?|services|endpoints)|external services|第三方(?:接口|服务)";
            pattern(&format!(r"(?i)^\W*(?:{past}|{future}|{others})"))
        });
        static PART: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"(?i)^(?:request|(?:request )?headers|notes?|请求头?|(?:请求)?参数)\W*$"));
        let is_inside_subject = !self.subject.is_empty() && level > self.subject_level;
        // "Authentication" is a topic, unless it stands inside an endpoint's section.
        let label = labels::leading(title).filter(|label| is_inside_subject || !matches!(label, (Label::Login(_), "")));
        if label.is_none() && !PART.is_match(title) {
            self.form = Form::default();
            self.drop_subject();
        }
        (self.awaited, self.caption_auth) = (None, Auth::Unknown);
        self.scopes.retain(|outer| outer.level < level);
        let (outer, is_group) = (self.scope(), label.is_none() && requests::find_in_title(title).is_empty());
        self.scopes.push(Scope {
            level,
            title: if label.is_some() { outer.title.clone() } else { clip(title, LINE_LIMIT).into() },
            auth: known_or(if is_group { logins::of_group(title) } else { Auth::Unknown }, outer.auth),
            is_foreign: outer.is_foreign || FOREIGN.is_match(title),
        });
        label.is_some_and(|(label, value)| self.labelled(label, value, line))
    }

    /// What follows is not about the last declaration.
    pub fn drop_subject(&mut self) {
        self.subject = 0..0;
    }

    /// A line with no request, which may tell of the logins of those around it.
    pub fn remark(&mut self, text: &str, raw: &str) {
        let is_caption = raw.starts_with("**") && raw.trim_end_matches([':', '：', '\\']).ends_with("**")
            || text.ends_with([':', '：']);
        match (logins::of_all(text), logins::sentence(text)) {
            (Auth::Unknown, said) if said != Auth::Unknown && !is_caption && !self.subject.is_empty() => {
                self.set_login(said)
            }
            (Auth::Unknown, _) if is_caption => self.caption_auth = logins::of_group(text),
            (Auth::Unknown, _) => {}
            (said, _) => self.caption_auth = said,
        }
    }

    /// True where the line was a label, or the value of the one before.
    pub fn fills_form(&mut self, text: &str, line: usize) -> bool {
        match (labels::leading(text), self.awaited.take()) {
            // "Bearer token" could be a label too.
            (Some((Label::Login(_), "")), Some(label @ Label::Login(_))) => self.labelled(label, text, line),
            (Some((label, value)), _) if self.labelled(label, value, line) => true,
            // The line under a request sums it up, and is still read for what else it says.
            (None, Some(Label::Summary)) => {
                if requests::find(text).is_empty()
                    && logins::sentence(text) == Auth::Unknown
                    && !text.ends_with([':', '：'])
                {
                    self.labelled(Label::Summary, text, line);
                }
                false
            }
            (Some(_), Some(Label::Summary)) => false,
            (_, Some(label)) => self.labelled(label, text, line),
            _ => false,
        }
    }

    /// False where `value` is not what the label calls for.
    pub fn labelled(&mut self, label: Label, value: &str, line: usize) -> bool {
        match label {
            _ if value.is_empty() => self.awaited = Some(label),
            Label::Path | Label::Method if requests::find(value).first().is_some_and(|first| first.span.start < 2) => {
                self.declare(requests::find(value), line, logins::statement(value), "");
            }
            Label::Path => {
                self.form.target = requests::leading_target(value).map(|target| (target, line));
                self.drop_subject();
                // The method that is waiting belongs to this URL, even where that is another party's.
                self.form.methods = self.form.methods.take().filter(|_| self.form.target.is_some());
            }
            Label::Method => {
                let first_word = value.split([' ', '(', '（']).next().unwrap_or_default();
                let Some(methods) = requests::methods(value).or_else(|| requests::methods(first_word)) else {
                    return false;
                };
                self.form.methods = Some(methods);
            }
            Label::Login(question) => self.set_login(logins::answer(question, value)),
            Label::Summary => {
                if !self.subject.is_empty() {
                    self.set_login(logins::statement(value));
                }
                let described = &mut self.found[self.subject.clone()];
                match described.first().is_some_and(|(mention, _)| mention.summary.is_none()) {
                    true => described.iter_mut().for_each(|(mention, _)| mention.summary = summary(value)),
                    false if self.subject.is_empty() => self.form.summary = summary(value),
                    false => {}
                }
            }
        }
        if let Form { target: Some(_), methods: Some(_), .. } = self.form
            && let (Some((target, line)), Some(methods)) = (self.form.target.take(), self.form.methods.take())
        {
            let title = self.form.summary.take().unwrap_or_else(|| self.scope().title.clone());
            self.declare([Request { methods, target, span: 0..0 }], line, Auth::Unknown, &title);
        }
        true
    }

    /// Gives `auth` to the subject or, where that has had its say, to the next declaration.
    fn set_login(&mut self, auth: Auth) {
        match auth {
            Auth::Unknown => {}
            _ if self.subject.is_empty() => self.form.auth = Some(auth),
            _ if self.is_subjects_login_said => {}
            _ => {
                self.found[self.subject.clone()].iter_mut().for_each(|(mention, _)| mention.auth = auth);
                self.is_subjects_login_said = true;
            }
        }
    }

    pub fn declare(&mut self, requests: impl IntoIterator<Item = Request>, line: usize, said: Auth, words: &str) {
        let (first, form) = (self.found.len(), std::mem::take(&mut self.form));
        let said = known_or(said, form.auth.unwrap_or(Auth::Unknown));
        let auth = known_or(said, known_or(self.caption_auth, self.scope().auth));
        self.add(requests, line, Standing::Declared);
        for (mention, _) in &mut self.found[first..] {
            (mention.auth, mention.summary) = (auth, summary(words).or_else(|| form.summary.clone()));
        }
        self.subject = first..self.found.len();
        (self.subject_level, self.is_subjects_login_said) = (self.owning_level(), said != Auth::Unknown);
    }

    pub fn add(&mut self, requests: impl IntoIterator<Item = Request>, line: usize, standing: Standing) {
        if self.scope().is_foreign {
            return;
        }
        for Request { methods, target, .. } in requests {
            let is_example = standing == Standing::Example
                || target.has_values
                || standing == Standing::InPassing && target.has_host;
            for (method, path) in methods.iter().flat_map(|method| target.paths.iter().map(move |path| (method, path)))
            {
                let (method, path, file) = (method.clone(), path.clone(), self.page.path.clone());
                let mention = Mention { method, path, file, line, auth: Auth::Unknown, summary: None, is_example };
                self.found.push((mention, standing));
            }
        }
    }

    fn scope(&self) -> &Scope {
        self.scopes.last().expect("no heading closes level 0")
    }

    /// The level of the nearest heading that is not a label. A label's scope has the title of the one around it.
    fn owning_level(&self) -> usize {
        let title = &self.scope().title;
        self.scopes.iter().rev().take_while(|scope| scope.title == *title).last().map_or(0, |scope| scope.level).max(1)
    }
}

fn known_or(auth: Auth, fallback: Auth) -> Auth {
    if auth == Auth::Unknown { fallback } else { auth }
}

/// `words` without the signs that set them off from a request.
pub fn trimmed(words: &str) -> &str {
    words.trim_matches(|c: char| c.is_whitespace() || "`-–—:：#/|>→[],，.。".contains(c))
}

fn summary(words: &str) -> Option<String> {
    let words = plain(trimmed(words));
    words.contains(char::is_alphabetic).then(|| clip(&words, SUMMARY_LIMIT).into_owned())
}
