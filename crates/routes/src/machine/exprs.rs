//! Evaluating expressions.

use throughline_syntax::{ExprId, ExprKind, Exprs, Family, Name};

use super::{Arg, Bound, Exit, Flow, Machine, ScopeId, Stored, Value, deeper};

impl Machine<'_> {
    pub(super) fn eval(&mut self, scope: ScopeId, expr: ExprId) -> Flow {
        self.step()?;
        let value = deeper(|| self.eval_kind(scope, expr))?;
        Ok(if self.yields_to_default(scope, value) { Value::Null } else { value })
    }

    fn eval_kind(&mut self, scope: ScopeId, expr: ExprId) -> Flow {
        let (unit, file) = (self.unit(scope), self[scope].file);
        let site = file.site(expr);
        if let Some(visit) = &mut self.visit {
            visit.notice(unit, expr);
        }
        Ok(match unit[expr].kind {
            ExprKind::Null => Value::Null,
            ExprKind::Bool(truth) => Value::Bool(truth),
            ExprKind::Number(digits) => {
                unit[digits].trim_end_matches(['L', 'l']).parse().map_or(Value::unknown(), Value::Number)
            }
            ExprKind::Str(text) | ExprKind::Char(text) => self.literal(&unit[text], site),
            ExprKind::Regex(pattern) => self.regex(&unit[pattern]),
            ExprKind::Template(parts) => {
                let parts = self.eval_all(scope, parts)?;
                self.concatenated(&parts)
            }
            ExprKind::Name { binding: Some(def), .. } => self.variable(scope, def)?,
            ExprKind::Name { name, .. } => self.global(scope, site, name)?,
            ExprKind::This => self.this(scope).unwrap_or(Value::unknown()),
            ExprKind::Field { object, name } | ExprKind::MethodRef { object, name } => {
                if let Some(inherited) = self.super_member(scope, object, name, site)? {
                    return Ok(inherited);
                }
                let object = self.holder(scope, object)?;
                if matches!((unit[expr].kind, object), (ExprKind::MethodRef { .. }, Value::Text(_) | Value::List(_))) {
                    return Ok(Value::Bound(
                        Bound { callee: object, method: Some(name), this: None, arguments: Vec::new() }.store(self),
                    ));
                }
                self.member(object, name, Some(site))?
            }
            ExprKind::Index { object, index } => {
                let (object, index) = (self.eval(scope, object)?, self.eval(scope, index)?);
                let found = self.index(object, index, site)?;
                let is_missing = matches!(object, Value::Object(_))
                    && self.key(index).is_some_and(|key| self.field(object, &key).is_none());
                if is_missing && found == Value::Null && self.visit.is_some() && self.family(scope) == Family::Python {
                    return Err(Exit::Throw(Value::Term(self.root("KeyError"))));
                }
                found
            }
            ExprKind::Slice { object, bounds } => {
                let object = self.eval(scope, object)?;
                let bounds = self.eval_all(scope, bounds)?;
                self.sliced(object, &bounds).unwrap_or(Value::unknown())
            }
            ExprKind::Call { callee, args, .. } => self.call_expr(scope, expr, callee, args)?,
            ExprKind::New { class, args, body } => self.new_expr(scope, expr, class, args, body)?,
            ExprKind::Keyword { value, .. }
            | ExprKind::Spread(value)
            | ExprKind::Await(value)
            | ExprKind::Enter(value) => self.eval(scope, value)?,
            // Python's `except … as error` is a cast of nothing, and the catch has set the variable.
            ExprKind::Cast { value, .. } => self.eval(scope, value)?,
            ExprKind::Binary { operator, left, right } => self.binary(scope, site, operator, left, right)?,
            ExprKind::Unary { operator, operand } => {
                let operand = self.eval(scope, operand)?;
                self.unary(site, operator, operand)?
            }
            ExprKind::Conditional { condition, then, otherwise } => {
                let condition = self.eval(scope, condition)?;
                let condition = if self.is_unset_setting(condition) { Value::Null } else { condition };
                self.branch_on(condition, |machine, holds| machine.eval(scope, if holds { then } else { otherwise }))?
            }
            ExprKind::Assign { target, value } => {
                let value = self.eval(scope, value)?;
                self.assign(scope, target, value)?;
                value
            }
            ExprKind::List(items) | ExprKind::Tuple(items) => {
                let items = self.arguments(scope, items)?;
                self.note_listed(&items);
                self.list(items.into_iter().map(|item| item.value).collect())
            }
            ExprKind::Map { entries, .. } => self.map(scope, entries)?,
            ExprKind::Comprehension { item, clauses } => self.comprehension(scope, item, &unit[clauses])?,
            ExprKind::Function(def) => self.function(file.sym(def), scope),
            ExprKind::Class(def) => self.define_class(file.sym(def), scope)?,
            ExprKind::Key(source) => self.cursor(scope, source)[0],
            ExprKind::Element(source) => self.cursor(scope, source)[1],
            ExprKind::Part { whole, index } => self.part(scope, whole, index as usize)?,
            ExprKind::Module(_) => {
                let module = self.imported(site);
                self.whole_module(module)?
            }
            ExprKind::Generic { base, args } => match self.eval(scope, base)? {
                Value::Term(generic) if self.family(scope) == Family::Python => {
                    let args = self.arguments(scope, args)?;
                    Value::Term(self.call_term(generic, args, site, false))
                }
                plain => plain,
            },
            ExprKind::ClassOf(class) => self.eval(scope, class)?,
            // A `yield`, among others. What a dependency yields is its result.
            ExprKind::Other(parts) => match self.eval_all(scope, parts)?[..] {
                [Value::Absent] => Value::Absent,
                _ => Value::unknown(),
            },
            _ => Value::unknown(),
        })
    }

    fn eval_all(&mut self, scope: ScopeId, exprs: Exprs) -> Flow<Vec<Value>> {
        self.unit(scope)[exprs].iter().map(|expr| self.eval(scope, *expr)).collect()
    }

    /// The object of a member. A named import reads the module's exports, whatever `require` would give.
    pub(super) fn holder(&mut self, scope: ScopeId, object: ExprId) -> Flow {
        match self.unit(scope)[object].kind {
            ExprKind::Module(_) => Ok(self.imported(self[scope].file.site(object))),
            _ => self.eval(scope, object),
        }
    }

    pub(super) fn arguments(&mut self, scope: ScopeId, exprs: Exprs) -> Flow<Vec<Arg>> {
        let (unit, mut args) = (self.unit(scope), Vec::new());
        for &expr in &unit[exprs] {
            let (value, site) = (self.eval(scope, expr)?, Some(self[scope].file.site(expr)));
            match (unit[expr].kind, value) {
                (ExprKind::Keyword { name, .. }, _) => args.push(Arg { name: Some(name), value, site }),
                (ExprKind::Spread(_), Value::Object(_)) if self.family(scope) == Family::Python => {
                    args.extend(self.fields(value).into_iter().map(|(name, value)| Arg {
                        name: Some(name),
                        value,
                        site,
                    }));
                }
                (ExprKind::Spread(_), _) => {
                    args.extend(self.items(value).into_iter().map(|value| Arg { name: None, value, site }))
                }
                _ => args.push(Arg { name: None, value, site }),
            }
        }
        Ok(args)
    }

    pub(super) fn map(&mut self, scope: ScopeId, entries: Exprs) -> Flow {
        let (unit, object) = (self.unit(scope), self.object([]));
        for &entry in &unit[entries] {
            match unit[entry].kind {
                ExprKind::Pair { key, value } => {
                    let (key, value) = (self.eval(scope, key)?, self.eval(scope, value)?);
                    self.set_index(object, key, value);
                }
                ExprKind::Member(def) => {
                    let value = match unit[def].value {
                        _ if unit[def].kind.is_callable() => self.function(self[scope].file.sym(def), scope),
                        Some(value) => self.eval(scope, value)?,
                        None => Value::unknown(),
                    };
                    self.set_field(object, unit[def].name, value);
                }
                _ => {
                    let source = self.eval(scope, entry)?;
                    self.copy_members(object, source)?;
                }
            }
        }
        Ok(object)
    }

    fn part(&mut self, scope: ScopeId, whole: ExprId, index: usize) -> Flow {
        let (unit, value) = (self.unit(scope), self.eval(scope, whole)?);
        // In Go's `value, found := table[key]`, the lookup has one result.
        let source =
            if let ExprKind::Name { binding: Some(def), .. } = unit[whole].kind { unit[def].value } else { None };
        let is_lookup = self.family(scope) == Family::Go
            && source.is_some_and(|it| !matches!(unit[it].kind, ExprKind::Call { .. }));
        let part = |machine: &Self, value: Value| match value {
            Value::Absent => value,
            _ if is_lookup && index == 1 => {
                if value.is_opaque() {
                    Value::unknown()
                } else {
                    Value::Bool(value != Value::Null)
                }
            }
            Value::List(list) if !is_lookup => machine[list].get(index).copied().unwrap_or(Value::Null),
            _ if index == 0 && machine.family(scope) == Family::Go => value,
            _ => Value::unknown(),
        };
        let parts: Vec<_> = self.alternatives(value).into_iter().map(|value| part(self, value)).collect();
        Ok(self.either(parts))
    }

    fn assign(&mut self, scope: ScopeId, target: ExprId, value: Value) -> Flow<()> {
        let (unit, file) = (self.unit(scope), self[scope].file);
        match unit[target].kind {
            ExprKind::Name { binding: Some(def), .. } => self.set_variable(scope, def, value),
            ExprKind::Name { name, .. } if matches!(self.family(scope), Family::Script | Family::Python) => {
                self.set_field(Value::Module(file), name, value);
            }
            ExprKind::Name { .. } => self.assign_definition(scope, target, value),
            ExprKind::Field { object, name } => {
                let holders = self.eval(scope, object)?;
                for holder in self.alternatives(holders) {
                    match holder {
                        Value::Package(_) => self.assign_definition(scope, target, value),
                        _ => self.set_member(holder, name, value),
                    }
                }
            }
            ExprKind::Index { object, index } => {
                let (object, index) = (self.eval(scope, object)?, self.eval(scope, index)?);
                self.set_index(object, index, value);
            }
            _ => {}
        }
        Ok(())
    }

    /// Sets a Go package's variable, or a Java field that is named without its object.
    fn assign_definition(&mut self, scope: ScopeId, target: ExprId, value: Value) {
        let Some(sym) = self.project.resolver.definition(self[scope].file.site(target)) else { return };
        let (definition, holder) = (&self.program[sym], self.program.parent(sym));
        if !self.program[holder].kind.is_class() {
            let module = self.module_scope(sym.file);
            return self.set_variable(module, sym.def, value);
        }
        let is_static = definition.is(throughline_syntax::Flags::STATIC);
        if let Some(holder) = if is_static { self.class_at(holder).map(Value::Class) } else { self.this(scope) } {
            self.set_field(holder, definition.name, value);
        }
    }

    /// The name that a value can be a key under.
    pub fn key(&self, value: Value) -> Option<Name> {
        match value {
            Value::Text(_) => self.exact(value).map(|text| Name::from(&text)),
            Value::Number(number) => Some(number.to_string().as_str().into()),
            Value::Class(_) | Value::Function(_) => Some(self.label(value)),
            Value::Term(term)
                if self.as_call(term).is_none()
                    && self[term].name.starts_with(char::is_uppercase)
                    && !self.is_setting(term) =>
            {
                Some(self[term].name)
            }
            Value::Object(_) => Some((*self.exact(self.field(value, super::classes::ENUM_NAME)?)?).into()),
            _ => None,
        }
    }
}
