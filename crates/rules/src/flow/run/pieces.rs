//! Cutting text. A piece that is cut at a separator does not hold it, which is what makes a file's extension harmless.

use throughline_syntax::ExprId;

use super::Run;
use super::invocation::Invocation;
use crate::flow::domain::{Classes, Key, Taint, Turn, Value, What};
use crate::flow::model::{Effect, Pick, Summary};

/// Under this key a position holds the text whose last occurrence it is.
pub fn last_key() -> Key {
    Key::Name("<last>".into())
}

impl Run<'_> {
    /// A slice.
    pub(super) fn piece_of(&self, whole: Value, at: ExprId) -> Value {
        match whole.what {
            What::List(_) => whole.unordered(&self.inputs),
            _ => Value::default().tainted(self.derived(whole.all_taints().into_iter(), Turn::At(self.site(at)))),
        }
    }

    pub(super) fn cut(&self, row: &Summary, call: &Invocation) -> Value {
        let (whole, at) =
            (self.value(call, &row.from, Pick::Receiver), self.value(call, &row.pattern, Pick::Position(0)));
        // A compiled pattern is the receiver of its own `split`.
        let is_pattern =
            row.does == Effect::Split && !whole.has_taint(&Taint::is_proven) && at.has_taint(&Taint::is_proven);
        let (whole, at) = if is_pattern { (at, whole) } else { (whole, at) };
        if matches!(whole.what, What::List(_)) {
            return self.piece_of(whole, call.at);
        }
        let piece = self.piece_of(whole, call.at).clearing(self.natures.object);
        let without = |separator: Option<&str>| {
            // Java's is a regular expression.
            let separator = separator.unwrap_or_default().trim_start_matches('\\').trim_matches(['[', ']']);
            piece.clearing(self.stopped_by(|stopper| stopper == separator, true) - Classes::QUOTELESS)
        };
        match row.does {
            Effect::Split => Value::from(What::List(None)).with_part(Key::Any, without(at.constant()), &self.inputs),
            Effect::SplitLast => {
                let last = without(if row.from.0.is_empty() { at.constant() } else { Some(".") });
                Value::list(vec![piece.clone(), last], &self.inputs)
            }
            _ => without(at.part(last_key()).and_then(Value::constant).filter(|_| call.args.len() == 1)),
        }
    }
}
