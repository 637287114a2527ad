//! Templates. One that is given a row can follow its relations, and so sends queries of its own.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use foldhash::HashSet;
use regex::Regex;
use throughline_core::files::file_name;
use throughline_core::text::listed;
use throughline_program::{Frame, Site, Sym};
use throughline_syntax::{DefId, Family, Name};

use crate::django::models::Route;
use crate::django::values::{Run, Thing, distinct};
use crate::django::written::{argument, is_set, keyword, text};
use crate::django::{Django, send, statement};
use crate::{Effects, Mode, Place, Project, Statement};

/// How many templates one page may be made of.
const PART_LIMIT: usize = 100;
const TAG_LIMIT: usize = 3000;
/// How many names may be bound at one tag.
const NAME_LIMIT: usize = 500;

pub struct Templates {
    /// By the name that code calls each. Several applications may have one of a name.
    by_name: BTreeMap<String, Vec<Template>>,
    /// The project's own tags and filters, each with the call or name that registers it.
    helpers: BTreeMap<String, (Sym, Site)>,
}

struct Template {
    path: Name,
    tags: Vec<Tag>,
}

/// What stands between `{{` and `}}`, or `{%` and `%}`.
struct Tag {
    line: u32,
    /// Empty for the former.
    name: String,
    words: Vec<String>,
}

/// The names that a template can use. A later one hides an earlier one.
pub type Scope = Vec<(String, Vec<Thing>)>;

impl Templates {
    pub fn read(project: &Project) -> Self {
        let mut templates = BTreeMap::<String, Vec<Template>>::new();
        for (path, content) in project.texts("html txt") {
            if let Some((_, name)) = format!("/{path}").split_once("/templates/") {
                templates.entry(name.into()).or_default().push(Template { path: path.into(), tags: tags(&content) });
            }
        }
        let (resolver, mut helpers) = (project.resolver, BTreeMap::new());
        for file in project.files(Family::Python).filter(|it| project.program[*it].path.contains("templatetags/")) {
            let unit = project.program.unit(file);
            for (name, def) in unit.members(DefId::MODULE) {
                let mut marks = ["simple_tag", "inclusion_tag", "filter"].into_iter();
                let Some(mark) = marks.find_map(|it| unit.annotation(def, it)).map(|it| file.site(it)) else {
                    continue;
                };
                let name = text(resolver, keyword(resolver, mark, "name")).unwrap_or(name.to_string());
                helpers.insert(name, (file.sym(def), mark));
            }
        }
        Self { by_name: templates, helpers }
    }
}

fn tags(text: &str) -> Vec<Tag> {
    static TAG: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\{#.*?#\}|\{\{(.*?)\}\}|\{%\s*(\w+)(.*?)%\}").expect("a valid pattern"));
    static WORD: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(?:[^\s,"']|"[^"]*"|'[^']*')+"#).expect("a valid pattern"));
    let (mut tags, mut is_comment) = (Vec::new(), false);
    for (line, found) in (1..).zip(text.lines()).flat_map(|(line, it)| TAG.captures_iter(it).map(move |it| (line, it)))
    {
        let name = found.get(2).map_or("", |it| it.as_str());
        is_comment = listed(name, "comment verbatim") || is_comment && !listed(name, "endcomment endverbatim");
        if let Some(inside) = found.get(1).or(found.get(3)).filter(|_| !is_comment) {
            let words = WORD.find_iter(inside.as_str()).map(|it| it.as_str().to_owned()).collect();
            tags.push(Tag { line, name: name.into(), words });
        }
    }

    tags
}

struct Rendering<'r, 'p> {
    django: &'r Django<'p>,
    statement: Statement,
    effects: &'r mut Effects,
}

impl Django<'_> {
    pub(super) fn render(&self, name: &str, mut scope: Scope, place: Place, effects: &mut Effects) {
        let user = self.member(Thing::Request, "user".into(), &[]);
        scope.splice(0..0, [("request".into(), vec![Thing::Request]), ("user".into(), user)]);
        let (mut pending, mut seen) = (vec![(name.to_owned(), scope)], HashSet::default());
        while let Some((name, scope)) = pending.pop() {
            let shared = |it: &&Template| it.path.bytes().zip(place.file.bytes()).take_while(|(a, b)| a == b).count();
            let Some(template) = self.templates.by_name.get(&name).and_then(|it| it.iter().max_by_key(shared)) else {
                continue;
            };
            let statement = statement(file_name(&template.path), Place { file: template.path, line: 1 });
            let mut rendering = Rendering { django: self, statement, effects };
            pending.extend(
                rendering
                    .run(template, scope)
                    .into_iter()
                    .filter(|it| seen.len() < PART_LIMIT && seen.insert(it.clone())),
            );
            send(rendering.statement, effects);
            effects.is_cut_short |= seen.len() >= PART_LIMIT;
        }
    }
}

impl Rendering<'_, '_> {
    /// Gives the templates that this one includes or extends, each with what it can use.
    fn run(&mut self, template: &Template, mut scope: Scope) -> Vec<(String, Scope)> {
        let (mut parts, mut opened) = (Vec::new(), Vec::new());
        for (at, tag) in template.tags.iter().enumerate() {
            if at >= TAG_LIMIT || scope.len() > NAME_LIMIT {
                self.effects.is_cut_short = true;
                break;
            }
            let (place, outer) = (Place { file: template.path, line: tag.line }, scope.len());
            let (mut bound, mut given) = (Scope::new(), Vec::new());
            let is_loop = tag.name == "for";
            let start = if is_loop { tag.words.iter().position(|it| it == "in").unwrap_or(0) } else { 0 };
            for (at, word) in tag.words.iter().enumerate().skip(start).filter(|_| !listed(&tag.name, "block load")) {
                let (name, value) = word.split_once('=').filter(|(it, _)| is_name(it)).unwrap_or(("", word));
                let things = self.value(value, &scope, place);
                given.push((name, things.clone()));
                match tag.words.get(at + 1..at + 3) {
                    _ if is_loop && at == start + 1 && start > 0 => {
                        let items = things.into_iter().filter_map(Thing::element).collect();
                        bound.extend(tag.words[..start - 1].iter().map(|it| (it.clone(), Vec::new())));
                        bound.push((tag.words[start - 1].clone(), items));
                    }
                    Some([link, name]) if link == "as" => {
                        bound.push((name.clone(), if tag.name == "with" { things } else { Vec::new() }));
                    }
                    _ => bound.extend((!name.is_empty()).then(|| (name.to_owned(), things))),
                }
            }
            match tag.name.as_str() {
                "for" | "with" => {
                    opened.push(outer);
                    scope.extend(bound);
                }
                "endfor" | "endwith" => scope.truncate(opened.pop().unwrap_or(outer)),
                "include" | "extends" if parts.len() < PART_LIMIT => {
                    let name = tag.words.first().map(|it| it.trim_matches(['"', '\'']).to_owned());
                    parts.extend(name.map(|name| (name, visible(&scope, &bound))));
                }
                name => {
                    let Some((run, mark)) = self.call_helper(name, &given) else { continue };
                    let (django, returns) = (self.django, self.django.returns(&run));
                    let is_included =
                        django.program.unit(mark.file).annotation(run.function.def, "inclusion_tag").is_some();
                    match (text(django.resolver, argument(django.resolver, mark, 0, "filename")), bound.pop()) {
                        (Some(name), _) if is_included => parts.push((name, django.scope_of(returns))),
                        (_, Some((name, _))) if tag.words.contains(&"as".into()) => {
                            scope.push((name, django.things_of(returns)))
                        }
                        _ => {}
                    }
                }
            }
        }
        parts
    }

    /// Each argument comes with its name, which is empty for one that is given by position.
    fn call_helper(&mut self, name: &str, given: &[(&str, Vec<Thing>)]) -> Option<(Frame, Site)> {
        let (program, &(function, mark)) = (self.django.program, self.django.templates.helpers.get(name)?);
        let parameters = program[function].shape().parameters.iter().map(|it| function.file.sym(*it));
        let parameters = parameters.skip(is_set(self.django.resolver, mark, "takes_context").into());
        let mut arguments = Vec::new();
        for (position, (name, things)) in given.iter().enumerate() {
            let mut all = parameters.clone();
            let parameter = if name.is_empty() { all.nth(position) } else { all.find(|it| program[*it].name == *name) };
            arguments.extend(parameter.into_iter().flat_map(|parameter| things.iter().map(move |it| (parameter, *it))));
        }
        let run = self.django.noted(Frame::of(function), Run { arguments, ..Run::default() });
        self.effects.calls.push(run.clone());
        Some((run, mark))
    }

    /// A variable with its filters, whose arguments may be variables too.
    fn value(&mut self, written: &str, scope: &Scope, place: Place) -> Vec<Thing> {
        let mut pieces = written.split('|');
        let mut things = self.variable(pieces.next().unwrap_or_default(), scope, place);
        for filter in pieces {
            let (name, argument) = filter.split_once(':').unwrap_or((filter, ""));
            self.variable(argument, scope, place);
            things = match name {
                "first" | "last" | "random" => things.into_iter().filter_map(Thing::element).collect(),
                "slice" | "dictsort" | "dictsortreversed" | "default" => things,
                _ => {
                    let run = self.call_helper(name, &[("", things)]);
                    self.django.things_of(run.iter().flat_map(|(it, _)| self.django.returns(it)))
                }
            };
        }
        things
    }

    fn variable(&mut self, dotted: &str, scope: &Scope, place: Place) -> Vec<Thing> {
        let mut steps = dotted.split('.');
        let first = steps.next().unwrap_or_default();
        let mut things = scope.iter().rev().find(|(name, _)| name == first).map(|it| it.1.clone()).unwrap_or_default();
        for step in steps.take(16) {
            things = distinct(things.into_iter().flat_map(|it| self.attribute(it, step, place)));
        }
        things
    }

    /// A template calls whatever it finds to be a method.
    fn attribute(&mut self, of: Thing, name: &str, place: Place) -> Vec<Thing> {
        let (django, models) = (self.django, &self.django.models);
        if let Some(run) = django.hook(of, name, &[], &[]) {
            let things = django.things_of(django.returns(&run));
            self.effects.calls.push(run);
            return things;
        }
        match of {
            Thing::Row(model, _) => {
                if let Some(field) = models.field(model, name) {
                    self.statement.touch(field.table, Mode::Read);
                    self.statement.name_column(field.table, field.column, Mode::Read, place);
                }
                let single = models.accessor(model, name).filter(|it| !models.links[*it].is_many);
                single.into_iter().for_each(|it| models.cross(it, &mut self.statement));
            }
            Thing::Rows(rows) if let Some(link) = rows.link.filter(|_| rows.is_manager) => {
                match (listed(name, "count exists"), models.links[link].route) {
                    (true, Route::Back(table, _)) => self.statement.touch(table, Mode::Read),
                    _ => models.cross(link, &mut self.statement),
                }
            }
            _ => {}
        }
        match of {
            _ if name.starts_with(|it: char| it.is_ascii_digit()) => Vec::from_iter(of.element()),
            Thing::Rows(rows) => Vec::from_iter(rows.after(name)),
            _ => {
                let held = django.things_of(django.attribute(of, name.into(), &[]));
                django.member(of, name.into(), &[]).into_iter().chain(held).collect()
            }
        }
    }
}

/// `outer` and then `inner`, without what is hidden. So a template that includes itself comes back to the same scope.
fn visible(outer: &Scope, inner: &Scope) -> Scope {
    let mut names = HashSet::default();
    let mut scope = Vec::from_iter(outer.iter().chain(inner).rev().filter(|(name, _)| names.insert(name)).cloned());
    scope.reverse();
    scope
}

fn is_name(word: &str) -> bool {
    !word.is_empty() && word.chars().all(|it| it.is_alphanumeric() || it == '_')
}
