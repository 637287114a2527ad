//! The strings that an expression may be.

use throughline_syntax::ExprKind;

use super::{Reading, Term, Values};
use crate::{Place, Splice, SqlText};

/// Parts can double at each step.
const LENGTH_LIMIT: usize = 64 << 10;

impl Values<'_> {
    /// Those that are known in full.
    pub fn texts(&self, term: &Term) -> Vec<(String, Place)> {
        self.texts_in(&self.read(term))
    }

    pub fn texts_in(&self, reading: &Reading) -> Vec<(String, Place)> {
        let whole = |end: &Term| {
            let mut text = SqlText::default();
            (self.is_text(end) && self.spell(end, &mut text)).then(|| (text.text().to_owned(), self.place(end)))
        };
        reading.ends.iter().filter_map(whole).collect()
    }

    pub fn text(&self, term: &Term) -> Option<String> {
        self.texts(term).into_iter().next().map(|(text, _)| text)
    }

    /// The string under a key of some options.
    pub fn text_of(&self, options: &Reading, key: &str) -> Option<String> {
        self.text(options.first(key)?)
    }

    /// Each string, with a splice for each part that is not known.
    pub fn fragments(&self, reading: &Reading) -> Vec<SqlText> {
        let spelled = |end: &Term| {
            let mut text = SqlText::default();
            self.spell(end, &mut text);
            text
        };
        reading.ends.iter().filter(|it| self.is_text(it)).map(spelled).collect()
    }

    fn is_text(&self, term: &Term) -> bool {
        match self.kind(term) {
            ExprKind::Binary { operator, .. } => operator == "+",
            kind => matches!(kind, ExprKind::Str(_) | ExprKind::Template(_)),
        }
    }

    /// Gives whether all of it is known.
    fn spell(&self, term: &Term, to: &mut SqlText) -> bool {
        let (unit, place) = (self.unit(term), self.place(term));
        if !self.affords(term) || to.text().len() > LENGTH_LIMIT {
            to.cut_short(place);
            return false;
        }
        let parts = match self.kind(term) {
            ExprKind::Number(text) => {
                to.push(&unit[text], place);
                return true;
            }
            ExprKind::Str(_) => {
                let lines = unit.string_by_line(term.site.expr).into_iter();
                lines.for_each(|(line, text)| to.push(text, Place { line, ..place }));
                return true;
            }
            ExprKind::Template(parts) => unit[parts].to_vec(),
            ExprKind::Binary { operator, left, right } if operator == "+" => vec![left, right],
            _ => return self.spell_hole(term, to),
        };
        parts.into_iter().filter(|part| !self.spell(&term.to(*part), to)).count() == 0
    }

    fn spell_hole(&self, hole: &Term, to: &mut SqlText) -> bool {
        let ends = self.read(hole).ends;
        let is_literal = |it: &Term| self.is_text(it) || matches!(self.kind(it), ExprKind::Number(_));
        match &ends[..] {
            [only] if is_literal(only) => return self.spell(only, to),
            [_, ..] if ends.iter().all(is_literal) => ends.iter().for_each(|end| {
                self.spell(end, to);
                to.push_implied(" ");
            }),
            // A builder's own text and its alias are no input.
            _ if matches!(self.name(hole), "getQuery" | "getSql" | "alias") => to.push_implied(self.name(hole)),
            _ => {
                let name = self.unit(hole).dotted(hole.site.expr).unwrap_or_else(|| self.name(hole).into());
                to.push_splice(Splice { name, place: self.place(hole) });
            }
        }
        false
    }
}
