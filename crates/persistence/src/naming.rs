//! The changes that several libraries make to a name. A rule that only one has is in its module.

/// An underscore before each capital but the first: `userID` gives `user_i_d`.
pub fn snake_at_each_capital(name: &str) -> String {
    snake(name, |_, _| true)
}

/// A word also starts at the last of several capitals: `APIKey` gives `api_key`, and `userID` gives `user_id`.
pub(crate) fn snake_at_words(name: &str) -> String {
    snake(name, |before, precedes_small| {
        before.is_lowercase() || before.is_numeric() || before.is_uppercase() && precedes_small
    })
}

/// `starts_word` is asked of each capital but a first: with the letter before it, and whether a small one follows.
pub(crate) fn snake(name: &str, starts_word: impl Fn(char, bool) -> bool) -> String {
    let mut snake = String::new();
    for (at, letter) in name.char_indices() {
        let precedes_small = name[at + letter.len_utf8()..].starts_with(char::is_lowercase);
        let before = name[..at].chars().next_back().filter(|_| letter.is_uppercase());
        snake.extend(before.is_some_and(|it| starts_word(it, precedes_small)).then_some('_'));
        snake.extend(letter.to_lowercase());
    }
    snake
}

/// `unit_price` as `unitPrice`, where the `separator` is `_`.
pub fn camel_case(name: &str, separator: char) -> String {
    let mut words = name.split(separator);
    words.next().map(str::to_owned).into_iter().chain(words.map(capitalised)).collect()
}

/// Of a dotted name, in which Java has `$` before a nested class.
pub(crate) fn last_word(dotted: &str) -> &str {
    dotted.rsplit(['.', '$']).next().unwrap_or_default()
}

pub fn capitalised(name: &str) -> String {
    let mut letters = name.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

pub fn decapitalised(name: &str) -> String {
    let mut letters = name.chars();
    letters.next().into_iter().flat_map(char::to_lowercase).chain(letters).collect()
}

/// A name without its case and underscores.
pub fn letters(name: &str) -> String {
    name.replace('_', "").to_lowercase()
}

/// Whether two names differ in no more than case and underscores.
pub fn is_respelling(one: &str, other: &str) -> bool {
    letters(one) == letters(other)
}

/// The property that `getName`, `setName` or `isName` stands for.
pub fn property_of_accessor(method: &str) -> Option<String> {
    let rest = ["get", "set", "is"].into_iter().find_map(|prefix| method.strip_prefix(prefix))?;
    rest.starts_with(char::is_uppercase).then(|| decapitalised(rest))
}
