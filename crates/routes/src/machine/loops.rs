//! Loops and comprehensions. A known collection is gone through, and an unknown one perhaps once.

use throughline_syntax::{Block, ExprId, ExprKind, Family, Stmt};

use super::{Certainty, Exit, Flow, Machine, ScopeId, Value, deeper};

/// A counted loop in set-up is short. A longer one is doing something else.
const MOST_ROUNDS: usize = 500;

/// A key, an element, and whether they are certainly in the collection.
pub(super) type Entry = ([Value; 2], Certainty);

impl Machine<'_> {
    pub(super) fn entries(&mut self, collection: Value) -> Flow<Vec<Entry>> {
        let unknown = ([Value::unknown(), Value::Unknown(self.label(collection))], Certainty::Perhaps);
        let named = match collection {
            Value::Module(file) => self.module_entries(file)?,
            Value::Object(_) => self.fields(collection),
            Value::Class(class) => self.enum_members(class)?,
            Value::Unknown(_) | Value::Term(_) => return Ok(vec![unknown]),
            _ => {
                let items = self.items(collection);
                let entry = |(index, item): (i64, Value)| {
                    let mut present = self.alternatives(item);
                    present.retain(|it| *it != Value::Null);
                    match present[..] {
                        [only] if only != item => ([Value::Number(index), only], Certainty::Perhaps),
                        _ => ([Value::Number(index), item], Certainty::Always),
                    }
                };

                return Ok((0..).zip(items).map(entry).collect());
            }
        };
        let mut entries: Vec<_> =
            named.into_iter().map(|(key, value)| ([self.string(&key), value], Certainty::Always)).collect();
        entries.extend(matches!(collection, Value::Object(object) if self[object].is_open).then_some(unknown));
        Ok(entries)
    }

    /// Runs `round` for each entry, until one breaks.
    pub(super) fn for_each(&mut self, collection: Value, mut round: impl FnMut(&mut Self, [Value; 2]) -> Flow) -> Flow {
        for (entry, certainty) in self.entries(collection)? {
            self.step()?;
            let outer = self.branch;
            let result = match certainty {
                Certainty::Always => round(self, entry),
                _ => self.perhaps(|machine| round(machine, entry)),
            };
            self.branch = outer;
            match result {
                Err(Exit::Break) => break,
                Ok(_) | Err(Exit::Continue) => {}
                exit => return exit,
            }
        }
        Ok(Value::Null)
    }

    fn with_cursor(&mut self, scope: ScopeId, source: ExprId, mut run: impl FnMut(&mut Self) -> Flow) -> Flow {
        let collection = self.eval(scope, source)?;
        let gives_keys = self.family(scope) == Family::Python && matches!(collection, Value::Object(_));
        self.for_each(collection, |machine, [key, element]| {
            machine.cursors.push((scope, source, [key, if gives_keys { key } else { element }]));
            let result = run(machine);
            machine.cursors.pop();
            result
        })
    }

    /// The key and the element that the loop over `source` is at.
    pub(super) fn cursor(&self, scope: ScopeId, source: ExprId) -> [Value; 2] {
        let running = self.cursors.iter().rfind(|(within, over, _)| (*within, *over) == (scope, source));
        running.map_or([Value::unknown(); 2], |(.., entry)| *entry)
    }

    pub(super) fn repeat(&mut self, scope: ScopeId, condition: Option<ExprId>, body: Block) -> Flow {
        let unit = self.unit(scope);
        let taken = unit[body].first().and_then(|first| match *first {
            Stmt::Declare(def) => unit[def].value,
            Stmt::Expr(expr) => unit[expr].kind.children(unit).last(),
            _ => None,
        });
        if let (None, Some(ExprKind::Element(source) | ExprKind::Key(source))) =
            (condition, taken.map(|it| unit[it].kind))
        {
            return self.with_cursor(scope, source, |machine| machine.run(scope, body));
        }
        for _ in 0..MOST_ROUNDS {
            let (outer, holds) = (self.branch, condition.map(|condition| self.eval(scope, condition)).transpose()?);
            let is_known = holds.and_then(|holds| self.truth(holds));
            let result = match is_known {
                Some(false) => break,
                Some(true) => self.run(scope, body),
                None => self.perhaps(|machine| machine.run(scope, body)),
            };
            // A round that perhaps broke out says nothing of the next.
            let goes_on = is_known.is_some() && std::mem::replace(&mut self.branch, outer) == outer;
            self.branch = outer;
            match result {
                Ok(_) | Err(Exit::Continue) if goes_on => {}
                Ok(_) | Err(Exit::Continue | Exit::Break) => break,
                exit => return exit,
            }
        }
        Ok(Value::Null)
    }

    pub(super) fn comprehension(&mut self, scope: ScopeId, item: ExprId, clauses: &[ExprId]) -> Flow {
        let is_map = matches!(self.unit(scope)[item].kind, ExprKind::Pair { .. });
        let result = if is_map { self.object([]) } else { self.list(Vec::new()) };
        self.fill(scope, result, item, clauses).map(|_| result)
    }

    fn fill(&mut self, scope: ScopeId, result: Value, item: ExprId, clauses: &[ExprId]) -> Flow {
        let unit = self.unit(scope);
        let Some((clause, rest)) = clauses.split_first() else {
            match (unit[item].kind, result) {
                (ExprKind::Pair { key, value }, _) => {
                    let (key, value) = (self.eval(scope, key)?, self.eval(scope, value)?);
                    self.set_index(result, key, value);
                }
                (_, Value::List(list)) => {
                    let item = self.eval(scope, item)?;
                    self.insert(list, usize::MAX, vec![item]);
                }
                _ => {}
            }
            return Ok(Value::Null);
        };
        if let ExprKind::Element(source) = unit[*clause].kind {
            return self.with_cursor(scope, source, |machine| deeper(|| machine.fill(scope, result, item, rest)));
        }
        let condition = self.eval(scope, *clause)?;
        self.branch_on(condition, |machine, holds| {
            if holds { deeper(|| machine.fill(scope, result, item, rest)) } else { Ok(Value::Null) }
        })
    }
}
