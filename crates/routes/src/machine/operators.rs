//! Operators and comparisons.

use throughline_program::Site;
use throughline_syntax::{ExprId, Family, Name};

use super::{Arg, Flow, Machine, ScopeId, Value};

fn known(truth: Option<bool>) -> Value {
    truth.map_or(Value::unknown(), Value::Bool)
}

impl Machine<'_> {
    pub(super) fn binary(&mut self, scope: ScopeId, site: Site, operator: Name, left: ExprId, right: ExprId) -> Flow {
        let left = self.eval(scope, left)?;
        let goes_on = match operator.as_str() {
            "||" | "??" if self.is_unset_setting(left) => {
                let default = self.eval(scope, right)?;
                return Ok(self.as_default(default, &self.label(left)));
            }
            "&&" => self.truth(left),
            "||" => self.truth(left).map(|truth| !truth),
            "??" => self.equal(left, Value::Null),
            _ => {
                let right = self.eval(scope, right)?;
                return self.operate(site, &operator, left, right);
            }
        };
        self.branch_on(known(goes_on), |machine, goes_on| match left {
            _ if goes_on => machine.eval(scope, right),
            // The arm itself says what the unknown operand's truth is.
            _ if machine.truth(left).is_some() || operator == "??" => Ok(left),
            _ if operator == "&&" => Ok(Value::Bool(false)),
            _ if machine.visit.is_some() => Ok(Value::Bool(true)),
            _ => Ok(left),
        })
    }

    fn operate(&mut self, site: Site, operator: &str, left: Value, right: Value) -> Flow {
        let is_list = |value: Value| self.alternatives(value).iter().any(|it| matches!(it, Value::List(_)));
        let is_text = |value: Value| self.alternatives(value).iter().any(|it| matches!(it, Value::Text(_)));
        let is_class = |value: Value| matches!(value, Value::Term(_) | Value::Class(_));
        let number = |value: Value| match value {
            Value::Number(number) => Some(number),
            Value::Absent => Some(0),
            _ => None,
        };
        Ok(match (operator, number(left).zip(number(right))) {
            ("==" | "===", _) => known(self.equal(left, right)),
            ("!=" | "!==", _) => known(self.equal(left, right).map(|equal| !equal)),
            ("in", _) => known(self.contains(right, left, site)?),
            ("not in", _) => known(self.contains(right, left, site)?.map(|found| !found)),
            ("instanceof", _) => known(self.is_instance(left, right)),
            ("+" | "|", _) if is_list(left) || is_list(right) => {
                let items = [self.items(left), self.items(right)].concat();
                self.list(items)
            }
            ("+", _) if is_text(left) || is_text(right) => self.concatenated(&[left, right]),
            ("%", _) if is_text(left) => {
                let args: Vec<_> = self.items(right).into_iter().map(Arg::from).collect();
                self.formatted(left, &args, false)
            }
            ("<", Some((a, b))) => Value::Bool(a < b),
            ("<=", Some((a, b))) => Value::Bool(a <= b),
            (">", Some((a, b))) => Value::Bool(a > b),
            (">=", Some((a, b))) => Value::Bool(a >= b),
            _ if left == Value::Absent || right == Value::Absent => Value::Absent,
            ("+", Some((a, b))) => Value::Number(a.wrapping_add(b)),
            ("-", Some((a, b))) => Value::Number(a.wrapping_sub(b)),
            ("*", Some((a, b))) => Value::Number(a.wrapping_mul(b)),
            // Permission classes are combined so, and types are.
            ("|" | "&", _) if is_class(left) && self.program.family(site.file) == Family::Python => {
                self.combined(site, operator, &[left, right])
            }
            ("+", _) if left.is_opaque() && right.is_opaque() && self.program.family(site.file) == Family::Python => {
                self.combined(site, operator, &[left, right])
            }
            _ => Value::unknown(),
        })
    }

    fn combined(&mut self, site: Site, operator: &str, operands: &[Value]) -> Value {
        let callee = self.root(operator);
        Value::Term(self.call_term(callee, operands.iter().copied().map(Arg::from).collect(), site, false))
    }

    pub(super) fn unary(&mut self, site: Site, operator: Name, operand: Value) -> Flow {
        Ok(match (operator.as_str(), operand) {
            ("!", _) => known(self.truth(operand).map(|truth| !truth)),
            ("import", Value::Text(_)) => self.load_module(site.file, operand)?,
            ("&" | "*" | "import", _) | ("+", Value::Absent | Value::Number(_)) => operand,
            ("-", Value::Number(number)) => Value::Number(number.wrapping_neg()),
            ("~", Value::Number(number)) => Value::Number(!number),
            ("~", Value::Term(_) | Value::Class(_)) => self.combined(site, "~", &[operand]),
            ("void", _) => Value::Null,
            ("typeof", _) => match operand {
                Value::Null | Value::Absent => self.string("undefined"),
                Value::Text(_) => self.string("string"),
                Value::Bool(_) => self.string("boolean"),
                Value::Number(_) => self.string("number"),
                Value::Function(_) | Value::Bound(_) | Value::Class(_) | Value::Next => self.string("function"),
                Value::List(_) | Value::Object(_) | Value::Module(_) | Value::Regex(_) => self.string("object"),
                _ => Value::unknown(),
            },
            _ => Value::unknown(),
        })
    }

    /// None where it is not known.
    pub fn equal(&self, left: Value, right: Value) -> Option<bool> {
        use Value::*;
        match (left, right) {
            (Either(all), other) | (other, Either(all)) => {
                self[all].iter().map(|it| self.equal(*it, other)).reduce(|a, b| a.filter(|_| a == b))?
            }
            (Absent, other) | (other, Absent) => Some(self.truth(other) == Some(false)),
            (Guest, other) | (other, Guest) => Some(other == Guest),
            (Unknown(_), _) | (_, Unknown(_)) => None,
            _ if left == right => Some(true),
            (Term(term), Null) | (Null, Term(term)) => {
                let is_made_in_go = self.visit.is_none()
                    && self.as_call(term).is_some_and(|call| self.program.family(call.site.file) == Family::Go);
                (is_made_in_go || self.truth(Term(term)).is_some()).then_some(false)
            }
            (Term(_), _) | (_, Term(_)) => Some(self.http_method(left)? == self.http_method(right)?),
            // Python's tuples. Their items are seldom tuples again.
            (List(one), List(other)) if self.running_family() == Some(Family::Python) => {
                let pairs = self[one]
                    .iter()
                    .zip(&self[other])
                    .map(|(a, b)| if matches!(a, List(_) | Either(_)) { None } else { self.equal(*a, *b) });
                let answers: Vec<_> = pairs.collect();
                if self[one].len() != self[other].len() || answers.contains(&Some(false)) {
                    Some(false)
                } else {
                    (!answers.contains(&None)).then_some(true)
                }
            }
            (Text(_), Text(_)) => Some(self.exact(left)? == self.exact(right)?),
            // Go's zero values are all null here.
            (Null, other @ (Text(_) | Number(_) | Bool(_))) | (other @ (Text(_) | Number(_) | Bool(_)), Null) => {
                Some(self.running_family() == Some(Family::Go) && self.truth(other) == Some(false))
            }
            _ => Some(false),
        }
    }

    /// `GET` for that text, and for a library's constant such as `HttpMethod.GET` or `http.MethodGet`.
    pub fn http_method(&self, value: Value) -> Option<String> {
        let name = match value {
            Value::Term(term) if self.as_call(term).is_none() => {
                self[term].name.trim_start_matches("Method").to_uppercase()
            }
            _ => self.exact(value)?.to_uppercase(),
        };
        throughline_core::text::listed(&name, crate::paths::METHODS).then_some(name)
    }

    pub(super) fn contains(&mut self, collection: Value, wanted: Value, site: Site) -> Flow<Option<bool>> {
        Ok(match collection {
            Value::Absent | Value::Null => Some(false),
            Value::Text(_) if wanted == Value::Absent => Some(false),
            Value::Text(_) => {
                self.exact(collection).zip(self.exact(wanted)).map(|(whole, part)| whole.contains(&*part))
            }
            Value::List(_) | Value::Either(_) => {
                let answers: Vec<_> = self.items(collection).into_iter().map(|item| self.equal(item, wanted)).collect();
                if answers.contains(&Some(true)) { Some(true) } else { (!answers.contains(&None)).then_some(false) }
            }
            _ if wanted == Value::Absent => Some(false),
            _ => match self.index(collection, wanted, site)? {
                Value::Null | Value::Absent => Some(false),
                found => (!found.is_opaque() && !matches!(found, Value::Either(_))).then_some(true),
            },
        })
    }

    pub(super) fn is_instance(&self, value: Value, class: Value) -> Option<bool> {
        let name = self.label(class);
        match (value, class) {
            (_, Value::List(classes)) => self[classes]
                .iter()
                .map(|class| {
                    Some(*class)
                        .filter(|it| !matches!(it, Value::List(_)))
                        .and_then(|class| self.is_instance(value, class))
                })
                .try_fold(false, |any, is| Some(any | is?)),
            (Value::Null | Value::Absent, _) => Some(false),
            (Value::Guest, _) => Some(name.contains("Anonymous")),
            (Value::Term(term), _) => {
                let is_handler =
                    self.is_request_part(term) && (name == "HandlerMethod" || name.starts_with("HttpServlet"));
                (is_handler || self[term].name == name)
                    .then_some(true)
                    .or((self.is_request_part(term) || self.is_constructed(term)).then_some(false))
            }
            (Value::Object(object), _) if self[object].class.is_some() => {
                Some(self.lineage(value).into_iter().any(|ancestor| self.label(ancestor) == name))
            }
            (Value::Object(_), _) => Some(matches!(name.as_str(), "dict" | "Object" | "Map")),
            (Value::Text(_), _) => Some(matches!(name.as_str(), "str" | "String")),
            (Value::List(_), _) => Some(matches!(name.as_str(), "list" | "tuple" | "set" | "Array" | "List")),
            _ => None,
        }
    }
}
