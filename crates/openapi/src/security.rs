//! Whether a spec says that an operation needs a login.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use throughline_core::text::clip;

use crate::Reader;
use crate::node::Node;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Auth {
    Required,
    None,
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, JsonSchema)]
pub struct Guard {
    /// The security scheme's name, or that of the middleware, decorator, annotation or rule.
    pub name: String,
    /// Where it is asked for.
    pub file: String,
    pub line: usize,
    /// The scopes or roles that it must grant.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub roles: Vec<String>,
    /// How it is sent, such as bearer, or apiKey in header X-Key.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scheme: Option<String>,
    /// Guards with one number are needed together; any one number is enough.
    pub alternative: usize,
}

impl Guard {
    /// About the memory that it takes, less its name and roles.
    pub(crate) fn size(&self) -> usize {
        size_of::<Self>() + self.file.len() + self.scheme.as_ref().map_or(0, String::len)
    }
}

pub(crate) fn of(operation: &Node, top: &Node, reader: &mut Reader) -> (Auth, Vec<Guard>) {
    let schemes = reader.follow(top.get("components")).map(|components| components.get("securitySchemes"));
    let schemes = reader.follow(schemes.filter(Node::exists).unwrap_or_else(|| top.get("securityDefinitions")));
    let (package, with_default) = (top.file.package.as_ref(), top.top_with("security"));
    let Some(security) = [operation, &with_default].into_iter().map(|scope| scope.get("security")).find(Node::exists)
    else {
        // A spec with no schemes at all has most likely left logins undescribed.
        let describes_logins = match package {
            Some(package) => package.marks_logins,
            None => schemes.is_none_or(|schemes| schemes.entries().next().is_some()),
        };
        return (
            if describes_logins && operation.value().is_object() { Auth::None } else { Auth::Unknown },
            Vec::new(),
        );
    };
    let (file, line) = (&security.file.shown, security.line());
    let alternatives = if security.value().is_array() { security.items() } else { vec![security.clone()] };
    if !security.value().is_array() || alternatives.iter().any(|alternative| !alternative.value().is_object()) {
        reader.note(file, "invalid", &format!("`security` at line {line} is not a list of objects"));
    }
    let mut guards = Vec::new();
    for (alternative, requirement) in (1..).zip(&alternatives) {
        if !requirement.value().is_object() || requirement.get("$ref").exists() {
            return (Auth::Unknown, Vec::new());
        }
        for (name, _) in requirement.entries() {
            let definition = match package {
                Some(package) => package
                    .find(&["components", "securitySchemes", name])
                    .or_else(|| package.find(&["securityDefinitions", name])),
                None => schemes.as_ref().map(|schemes| schemes.get(name)).filter(Node::exists),
            };
            // The schemes that comments use may be defined in code.
            if definition.is_none() && package.is_none() {
                reader.note(file, "invalid", &format!("the security scheme `{name}` is used but not defined"));
            }
            let scheme =
                definition.and_then(|definition| Some(clip(&describe(&reader.follow(definition)?)?, 200).into_owned()));
            guards.push(Guard {
                name: name.to_owned(),
                file: file.clone(),
                line,
                roles: requirement.words(name),
                scheme,
                alternative,
            });
        }
    }
    let is_optional =
        guards.is_empty() || alternatives.iter().any(|alternative| alternative.entries().next().is_none());
    (if is_optional { Auth::None } else { Auth::Required }, guards)
}

fn describe(scheme: &Node) -> Option<String> {
    match scheme.word("type")?.as_str() {
        "http" => scheme.word("scheme").map(|name| name.to_lowercase()),
        "apiKey" => Some(format!("apiKey in {} {}", scheme.word("in")?, scheme.word("name")?)),
        other => Some(other.to_owned()),
    }
}
