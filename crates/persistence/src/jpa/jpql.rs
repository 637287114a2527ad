//! JPQL and HQL. As with SQL, a query may have holes and all its branches at once, so it is read from its words.

use std::sync::LazyLock;

use regex::Regex;
use throughline_core::text::among;
use throughline_program::FileId;
use throughline_sql::usage::HOLE;

use super::model::{ClassId, Model};
use super::paths::{Path, Purpose};
use crate::{Mode, Place, SqlText, Statement};

/// A string, a comment, a SpEL expression, a parameter, a dotted name, or any other sign.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"'[^']*'|(?s:/\*.*?\*/)|[:?]?#\{[^}]*\}|[:?]\w+|[\w$]+(?:\.[\w$]+)*|\S").expect("a valid pattern")
});
pub(super) const ENTITY_NAME: &str = "#{#entityName}";
const CONDITIONS: &str = "where on with group order having limit offset union intersect except values";
const NO_ALIASES: &str = "join left right inner outer cross full fetch set select from and or";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Clause {
    Select,
    From,
    Set,
    Condition,
}

#[derive(Clone, Copy)]
struct Word<'t> {
    text: &'t str,
    place: Place,
    clause: Clause,
    /// It is in no subquery and no function, though it may be an argument of `new`.
    is_outermost: bool,
    /// It declares an entity, a join or an alias.
    is_declaring: bool,
}

pub(super) struct Query<'q> {
    pub model: &'q Model,
    pub text: &'q SqlText,
    pub file: FileId,
    /// What `#{#entityName}` stands for, or a computed name may.
    pub own: Option<ClassId>,
}

#[derive(Default)]
struct Scope<'m> {
    /// Each with the word that declares it.
    aliases: Vec<(usize, String, Path<'m>)>,
    roots: Vec<(usize, Path<'m>)>,
}

fn words(text: &SqlText, start: Place) -> Vec<Word<'_>> {
    let (mut words, mut around) = (Vec::<Word>::new(), Vec::new());
    let (mut clause, mut is_outermost) = (Clause::Condition, true);
    for token in TOKEN.find_iter(text.text()) {
        let before = |count: usize| words.len().checked_sub(count).map_or("", |at| words[at].text);
        match token.as_str() {
            "(" => {
                around.push((clause, is_outermost));
                is_outermost &= among(before(2), "new") || among(before(1), "distinct object treat");
            }
            ")" => (clause, is_outermost) = around.pop().unwrap_or((clause, is_outermost)),
            word if among(word, "select") => clause = Clause::Select,
            // As in `extract(year from o.date)`.
            word if among(word, "from") && among(before(3), "extract trim") => {}
            word if among(word, "from join update delete into") => clause = Clause::From,
            word if among(word, "set") => clause = Clause::Set,
            // An entity or an alias may be called `Order` or `Group`.
            word if among(word, "order group") && !among(next_word(&text.text()[token.end()..]), "by") => {}
            word if among(word, CONDITIONS) => clause = Clause::Condition,
            _ => {}
        }
        let place = text.place_at(token.start()).unwrap_or(start);
        words.push(Word { text: token.as_str(), place, clause, is_outermost, is_declaring: false });
    }
    words
}

fn next_word(text: &str) -> &str {
    text.split_whitespace().next().unwrap_or_default()
}

impl<'m> Scope<'m> {
    /// Of several aliases of one name, the nearest is that of the same subquery.
    fn path(&self, word: &Word, at: usize) -> Option<Path<'m>> {
        let (first, rest) = word.text.split_once('.').unwrap_or((word.text, ""));
        let namesakes = self.aliases.iter().filter(|(_, name, _)| name.eq_ignore_ascii_case(first));
        if let Some((.., path)) = namesakes.min_by_key(|(declared, ..)| declared.abs_diff(at)) {
            return Some(path.along(rest, word.place));
        }
        let having = self.roots.iter().filter(|(_, root)| root.then(first, None).is_some());
        having.min_by_key(|(declared, _)| declared.abs_diff(at)).map(|(_, root)| root.along(word.text, word.place))
    }
}

impl<'q> Query<'q> {
    /// Whether it takes its rows from an entity, and so is no SQL.
    pub fn names_an_entity(&self) -> bool {
        let words = Vec::from_iter(TOKEN.find_iter(self.text.text()).map(|it| it.as_str()));
        words.windows(2).any(|pair| {
            among(pair[0], "from update delete into")
                && (pair[1] == ENTITY_NAME || self.model.named(pair[1], self.file).is_some())
        })
    }

    pub fn add_to(&self, statement: &mut Statement) {
        self.text.add_holes_to(statement);
        let mut words = words(self.text, statement.place);
        let scope = self.declare(&mut words, statement);
        if scope.roots.is_empty() && statement.unknown.is_empty() {
            statement.unknown.push(statement.place);
        }
        for (at, word) in words.iter().enumerate().filter(|(_, it)| !it.is_declaring) {
            let (before, after) = (words[at.saturating_sub(1)].text, words.get(at + 1).map_or("", |it| it.text));
            let is_keyword =
                among(before, "as new") || after == "(" || among(after, "by") || among(word.text, "asc desc");
            let Some(path) = scope.path(word, at).filter(|_| !is_keyword) else { continue };
            let purpose = match word.clause {
                Clause::Set if after == "=" && (before == "," || among(before, "set")) => Purpose::Assigned,
                Clause::Select if word.is_outermost && (matches!(after, "," | ")") || among(after, "from as")) => {
                    Purpose::Loaded
                }
                _ => Purpose::Compared,
            };
            path.add_to(statement, purpose);
        }
        if words.first().is_some_and(|it| among(it.text, "from")) {
            scope.roots.iter().take(1).for_each(|(_, root)| root.add_to(statement, Purpose::Loaded));
        }
    }

    /// Reads the entities and joins, which the rest of the query refers to from before and behind.
    fn declare(&self, words: &mut [Word], statement: &mut Statement) -> Scope<'q> {
        let (mut scope, verb) = (Scope::default(), words.first().map_or("", |it| it.text));
        for at in 1..words.len() {
            let (word, before) = (words[at], words[at - 1].text);
            let opens = among(before, "from join fetch update delete into , treat")
                || before == "(" && at > 1 && among(words[at - 2].text, "in treat");
            if word.clause != Clause::From || !opens || among(word.text, "from fetch in treat ( select") {
                continue;
            }
            let is_own = word.text == ENTITY_NAME || word.text.starts_with(HOLE) && scope.roots.is_empty();
            let entity = if is_own { self.own } else { self.model.named(word.text, self.file) };
            let path = match entity {
                Some(class) => {
                    match scope.roots.is_empty() {
                        true if among(verb, "delete") => self.model.delete_in_bulk(statement, class),
                        true if among(verb, "update insert") => {
                            statement.touch(self.model.classes[class].table, Mode::Write)
                        }
                        _ => self.model.scan(statement, class),
                    }
                    scope.roots.push((at, self.model.root(class)));
                    self.model.root(class)
                }
                None => {
                    let Some(path) = scope.path(&word, at) else {
                        statement.unknown.push(word.place);
                        continue;
                    };
                    path.add_to(statement, if among(before, "fetch") { Purpose::Loaded } else { Purpose::Joined });
                    path
                }
            };
            words[at].is_declaring = true;
            let skipped = words[at + 1..].iter().take(2).take_while(|it| among(it.text, "as )")).count();
            let is_alias = |it: &&mut Word| {
                it.clause == Clause::From && it.text.starts_with(char::is_alphabetic) && !among(it.text, NO_ALIASES)
            };
            if let Some(alias) = words.get_mut(at + 1 + skipped).filter(is_alias) {
                alias.is_declaring = true;
                scope.aliases.push((at, alias.text.to_owned(), path));
            }
        }
        scope
    }
}
