//! The methods that lists, maps, patterns and functions have built in, by any language's name for them.

use throughline_core::text::listed;
use throughline_program::Site;
use throughline_syntax::{Family, Name};

use super::{Arg, Arguments, Exit, Flow, ListId, Machine, Value};

/// Methods that give the same items in another container.
const CONVERSIONS: &str = "stream toArray toList collect copy distinct sort sorted reverse iterator clone";

impl Machine<'_> {
    /// None for a method that is not built in, and so is looked up as a member.
    pub(super) fn built_in_method(
        &mut self,
        receiver: Value,
        name: Name,
        args: &[Arg],
        site: Site,
    ) -> Flow<Option<Value>> {
        if self.field(receiver, &name).is_some_and(Value::is_function) {
            return Ok(None);
        }
        let first = args.at(0).unwrap_or(Value::Null);
        Ok(Some(match (receiver, name.as_str()) {
            (Value::Text(_), _) => self.text_method(receiver, &name, args).unwrap_or(Value::unknown()),
            (Value::List(list), _) => self.list_method(list, &name, args, site)?,
            (Value::Object(object), _) if self[object].class.is_none() => {
                return self.map_method(receiver, &name, args, site);
            }
            (Value::Object(_), "name" | "toString")
                if let Some(name) = self.field(receiver, super::classes::ENUM_NAME) =>
            {
                name
            }
            (Value::Regex(_), "test" | "exec" | "search" | "MatchString") => {
                self.regex_finds(receiver, "{}", first).map_or(Value::unknown(), Value::Bool)
            }
            (Value::Regex(_), "match") => {
                self.regex_finds(receiver, "^(?:{})", first).map_or(Value::unknown(), Value::Bool)
            }
            (Value::Absent | Value::Guest, _) => self.call_on_absent(name, args, site)?,
            (Value::Next, _) => return Err(Exit::Passed),
            (Value::Term(_), "bind")
                if self.program.family(site.file) == Family::Script && args.len() == 1 && first.is_opaque() =>
            {
                receiver
            }
            (_, "bind") if receiver.is_function() => {
                self.bound(receiver, Some(first), args.iter().skip(1).copied().collect())
            }
            (_, "call") if receiver.is_function() => {
                self.call(receiver, Some(first), args.iter().skip(1).copied().collect(), site)?
            }
            (_, "apply") if receiver.is_function() && self.program.family(site.file) == Family::Script => {
                let args = self.items(args.at(1).unwrap_or(Value::Null)).into_iter().map(Arg::from).collect();
                self.call(receiver, Some(first), args, site)?
            }
            // A Java lambda is called by its interface's one method.
            _ if receiver.is_function() && self.program.family(site.file) == Family::Java => {
                self.call(receiver, None, args.to_vec(), site)?
            }
            (Value::Unknown(_), "forEach" | "map") | (Value::Term(_), "forEach") if first.is_function() => {
                self.for_each(receiver, |machine, [key, element]| machine.apply(first, &[element, key], site))?;
                Value::Unknown(self.label(receiver))
            }
            (Value::Unknown(_), _) if listed(&name, CONVERSIONS) => receiver,
            // An enum's constant is its name.
            (Value::Term(_), "name" | "toString") if self.http_method(receiver).is_some() => receiver,
            (Value::Term(_), "equals" | "matches") if self.http_method(receiver).is_some() => {
                self.equal(receiver, first).map_or(Value::unknown(), Value::Bool)
            }
            _ => return Ok(None),
        }))
    }

    /// A part of a list or a text. A bound that is null is its start or its end, and a negative one counts back.
    pub(super) fn sliced(&mut self, whole: Value, bounds: &[Value]) -> Option<Value> {
        let range = |length: usize| {
            let bound = |at: usize, default| match bounds.get(at) {
                None | Some(Value::Null) => Some(default),
                Some(Value::Number(at @ ..0)) => Some(length.saturating_sub(at.unsigned_abs() as usize)),
                Some(Value::Number(at)) => Some(length.min(*at as usize)),
                _ => None,
            };
            let (start, end) = (bound(0, 0)?, bound(1, length)?);
            bounds.get(2).is_none_or(|step| *step == Value::Null).then_some(start..end.max(start))
        };
        match whole {
            Value::Absent => Some(whole),
            Value::List(list) => Some(self.list(self[list][range(self[list].len())?].to_vec())),
            _ => {
                let letters: Vec<_> = self.exact(whole)?.chars().collect();
                Some(self.made_of(&letters[range(letters.len())?].iter().collect::<String>(), &[whole]))
            }
        }
    }

    fn list_method(&mut self, list: ListId, method: &str, args: &[Arg], site: Site) -> Flow {
        let (receiver, first) = (Value::List(list), args.at(0).unwrap_or(Value::Null));
        let values = || args.positional().map(|arg| arg.value);
        let is_exact = !self[list].iter().any(|it| matches!(it, Value::Unknown(_) | Value::Either(_)));
        Ok(match method {
            _ if listed(method, CONVERSIONS) => receiver,
            "push" | "append" | "add" | "unshift" | "insert" | "extend" | "addAll" | "update" => {
                let added = match method {
                    "extend" | "addAll" | "update" => self.items(first),
                    _ => values().skip(usize::from(method == "insert")).collect(),
                };
                self.insert(list, if listed(method, "unshift insert") { 0 } else { usize::MAX }, added);
                Value::Null
            }
            "concat" | "flat" => {
                let all = self.list([receiver].into_iter().chain(values()).collect());
                let items = self.flattened(all);
                self.list(items)
            }
            "includes" | "contains" | "has" => {
                self.contains(receiver, first, site)?.map_or(Value::unknown(), Value::Bool)
            }
            "indexOf" => match self.contains(receiver, first, site)? {
                Some(_) => Value::Number(
                    self[list].iter().position(|it| self.equal(*it, first) == Some(true)).map_or(-1, |at| at as i64),
                ),
                None => Value::unknown(),
            },
            "get" | "at" => self.index(receiver, first, site)?,
            "size" if is_exact => Value::Number(self[list].len() as i64),
            "isEmpty" if is_exact => Value::Bool(self[list].is_empty()),
            "join" => self.joined(receiver, first),
            "slice" => self.sliced(receiver, &values().collect::<Vec<_>>()).unwrap_or(Value::unknown()),
            "pop" | "shift" if args.is_empty() && !self[list].is_empty() => {
                let at = if method == "pop" { self[list].len() - 1 } else { 0 };
                if self.visit.is_some() { self[list][at] } else { self[list].remove(at) }
            }
            "forEach" => self.for_each(receiver, |machine, [key, item]| machine.apply(first, &[item, key], site))?,
            "map" | "flatMap" | "filter" => {
                let result = super::Stored::store(Vec::new(), self);
                self.for_each(receiver, |machine, [key, item]| {
                    let answer = machine.apply(first, &[item, key], site)?;
                    let kept = match method {
                        "filter" => match machine.truth(answer) {
                            Some(keeps) => Vec::from_iter(keeps.then_some(item)),
                            None => vec![machine.either([item, Value::Null])],
                        },
                        "map" => vec![answer],
                        _ => machine.items(answer),
                    };
                    machine.insert(result, usize::MAX, kept);
                    Ok(Value::Null)
                })?;
                Value::List(result)
            }
            "some" | "anyMatch" | "noneMatch" | "every" | "allMatch" | "find" | "findIndex" => {
                let (sought, mut is_sure) = (!listed(method, "every allMatch"), true);
                for (at, item) in (0..).zip(self[list].clone()) {
                    let answer = self.apply(first, &[item], site)?;
                    match self.truth(answer) {
                        Some(true) if method == "findIndex" => return Ok(Value::Number(at)),
                        Some(truth) if truth == sought => {
                            return Ok(if method == "find" {
                                item
                            } else {
                                Value::Bool(sought && method != "noneMatch")
                            });
                        }
                        truth => is_sure &= truth.is_some(),
                    }
                }
                if is_sure && method == "findIndex" {
                    Value::Number(-1)
                } else if is_sure {
                    Value::Bool(!sought || method == "noneMatch")
                } else {
                    Value::unknown()
                }
            }
            "reduce" | "reduceRight" if args.len() == 2 => {
                let mut items = self[list].clone();
                if method == "reduceRight" {
                    items.reverse();
                }
                items.into_iter().try_fold(args[1].value, |sum, item| self.apply(first, &[sum, item], site))?
            }
            _ => Value::unknown(),
        })
    }

    fn map_method(&mut self, map: Value, method: &str, args: &[Arg], site: Site) -> Flow<Option<Value>> {
        let (first, second) = (args.at(0).unwrap_or(Value::Null), args.at(1).unwrap_or(Value::Null));
        match (self.program.family(site.file), self.field(map, method)) {
            (Family::Script, Some(_)) => return Ok(None),
            // An annotation's attribute.
            (Family::Java, Some(value)) if args.is_empty() => return Ok(Some(value)),
            _ => {}
        }
        Ok(Some(match method {
            "get" | "getOrDefault" | "pop" | "setdefault" => match self.index(map, first, site)? {
                Value::Null => {
                    if method == "setdefault" {
                        self.set_index(map, first, second);
                    }
                    second
                }
                found => found,
            },
            "set" | "put" | "putIfAbsent" => {
                self.set_index(map, first, second);
                map
            }
            "has" | "containsKey" | "hasOwnProperty" => {
                self.contains(map, first, site)?.map_or(Value::unknown(), Value::Bool)
            }
            "update" | "putAll" => {
                self.copy_members(map, first)?;
                args.iter()
                    .filter_map(|arg| Some((arg.name?, arg.value)))
                    .for_each(|(name, value)| self.set_field(map, name, value));
                Value::Null
            }
            "copy" => map,
            "keys" | "keySet" | "values" | "items" | "entries" | "entrySet" => self.map_view(map, method)?,
            "forEach" => {
                let is_java = self.program.family(site.file) == Family::Java;
                self.for_each(map, |machine, [key, value]| {
                    machine.apply(first, &if is_java { [key, value] } else { [value, key] }, site)
                })?
            }
            _ => return Ok(None),
        }))
    }

    /// The keys, the values or the pairs of a collection, as `view` names them.
    pub(super) fn map_view(&mut self, map: Value, view: &str) -> Flow {
        let items = self.entries(map)?.into_iter().map(|([key, value], certainty)| {
            let item = match view {
                "keys" | "keySet" => key,
                "values" => value,
                _ => self.list(vec![key, value]),
            };
            if certainty == super::Certainty::Always { item } else { self.either([item, Value::Null]) }
        });
        let items = items.collect();
        Ok(self.list(items))
    }
}
