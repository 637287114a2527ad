//! Values that are fixed before the program runs: literals, constants in any file, and config properties.

use throughline_core::secrets::{PLACEHOLDER, is_secret_name};
use throughline_syntax::{DefKind, ExprKind, Family};

use super::Resolver;
use crate::model::{FileId, Site, Sym};

/// A longer text is no constant that anyone wants to read, and constants can double at each step.
const LENGTH_LIMIT: usize = 64 << 10;
/// The same for the lines that it comes from, since empty texts add no length.
const ORIGINS_LIMIT: usize = 1000;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Constant {
    pub text: String,
    pub is_number: bool,
    /// A part of it has a secret's name.
    pub is_secret: bool,
    /// The file and line of each literal that went into it, for telling whether one is a secret.
    pub origins: Vec<(String, u32)>,
}

impl Constant {
    /// The text, for a reply.
    pub fn shown(self) -> String {
        if self.is_secret { PLACEHOLDER.into() } else { self.text }
    }
}

impl Resolver<'_> {
    /// The value of a constant, or of a field that is filled from a property.
    pub fn constant_of(&self, variable: Sym) -> Option<Constant> {
        self.remember(&self.constants, variable, || {
            let (file, unit) = (variable.file, self.unit(variable.file));
            let injected = unit.annotation(variable.def, "Value").filter(|_| self.family(file) == Family::Java);
            let constant = match injected.and_then(|annotation| unit.arguments(annotation).first()) {
                Some(written) => self.with_properties(file, self.constant(file.site(*written))?),
                None => self.constant(self.sole_value(variable)?),
            }?;
            Some(Constant { is_secret: constant.is_secret || is_secret_name(&unit[variable.def].name), ..constant })
        })
    }

    pub fn constant(&self, site: Site) -> Option<Constant> {
        let (file, unit) = (site.file, self.unit(site.file));
        let literal = |text: throughline_syntax::Text, is_number| {
            Some(Constant {
                text: unit[text].to_owned(),
                is_number,
                is_secret: false,
                origins: vec![(self.program[file].path.clone(), unit[site.expr].line)],
            })
        };
        match unit[site.expr].kind {
            ExprKind::Str(text) | ExprKind::Char(text) => literal(text, false),
            ExprKind::Number(text) => literal(text, true),
            ExprKind::Template(parts) => {
                joined(unit[parts].iter().map(|part| self.deeper(|| self.constant(file.site(*part)))))
            }
            ExprKind::Binary { operator, .. } if operator == "+" => {
                let (mut parts, mut rest) = (Vec::new(), site.expr);
                while let ExprKind::Binary { operator, left, right } = unit[rest].kind
                    && operator == "+"
                {
                    parts.push(right);
                    rest = left;
                }
                parts.push(rest);
                let mut parts = parts.iter().rev().map(|part| self.deeper(|| self.constant(file.site(*part))));
                let first_two = [parts.next()??, parts.next()??];
                // `1 + 2` is arithmetic, which is not followed.
                let is_text = first_two.iter().any(|part| !part.is_number);
                is_text.then(|| joined(first_two.into_iter().map(Some).chain(parts)))?
            }
            ExprKind::Keyword { value, .. } | ExprKind::Cast { value, .. } => {
                self.deeper(|| self.constant(file.site(value)))
            }
            ExprKind::Name { .. } | ExprKind::Field { .. } => {
                self.constant_of(self.binding(site).sym().filter(|it| self.program[*it].kind != DefKind::Parameter)?)
            }
            _ => None,
        }
    }

    /// Fills in each `${key}` and `${key:default}` from the config files that `file` sees.
    pub fn with_properties(&self, file: FileId, written: Constant) -> Option<Constant> {
        let module = self.program.layout.java.module_of(&self.program[file].path);
        let Constant { mut text, mut origins, mut is_secret, .. } = written;
        // A property may name others, and a cycle must end.
        for _ in 0..32 {
            let Some(start) = text.rfind("${") else {
                return (!text.contains("#{")).then_some(Constant { text, is_number: false, is_secret, origins });
            };
            let end = start + text[start..].find('}')?;
            let inside = &text[start + 2..end];
            let (key, default) = inside.split_once(':').map_or((inside, None), |(key, default)| (key, Some(default)));
            is_secret |= is_secret_name(key);
            let property = self.program.properties.get(module, key);
            origins.extend(property.iter().map(|it| (it.file.to_owned(), it.entry.line as u32)));
            let value = property.map(|it| it.entry.value.as_str()).or(default)?.to_owned();
            text.replace_range(start..=end, &value);
            if text.len() > LENGTH_LIMIT {
                break;
            }
        }
        None
    }
}

fn joined(parts: impl Iterator<Item = Option<Constant>>) -> Option<Constant> {
    let mut whole = Constant::default();
    for part in parts {
        let part = part.filter(|part| whole.text.len() + part.text.len() <= LENGTH_LIMIT)?;
        whole.text.push_str(&part.text);
        whole.is_secret |= part.is_secret;
        whole.origins.extend(part.origins);
        whole.origins.sort();
        whole.origins.dedup();
        if whole.origins.len() > ORIGINS_LIMIT {
            return None;
        }
    }
    Some(whole)
}
