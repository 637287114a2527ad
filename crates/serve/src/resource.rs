//! An MCP resource: a URI for the text that one call of a tool gives.

use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};

pub struct Resource {
    /// A template ends in its one variable, as `db://table/{name}` does.
    pub uri: &'static str,
    pub name: &'static str,
    pub description: &'static str,
    pub tool: &'static str,
    /// The tool's argument that takes a template's variable.
    pub argument: Option<&'static str>,
}

impl Resource {
    /// None where `uri` is not this resource's.
    pub(crate) fn arguments(&self, uri: &str) -> Option<Map<String, Value>> {
        let Some(argument) = self.argument else { return (uri == self.uri).then(Map::new) };
        let value = uri.strip_prefix(self.uri.split('{').next()?)?;
        Some(Map::from_iter([(argument.to_owned(), percent_decode_str(value).decode_utf8_lossy().into())]))
    }
}
