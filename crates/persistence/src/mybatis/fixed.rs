//! The `${…}` whose values are fixed before any call: MyBatis's own variables, and Java's constants.

use std::collections::{BTreeMap, BTreeSet};

use throughline_program::Resolver;

use super::classes::full_name;
use crate::naming::last_word;

const VARIABLES: [&str; 3] =
    ["mybatis.configuration-properties", "mybatis-plus.configuration-properties", "mybatis.configuration.variables"];

/// By what stands between the braces.
pub(super) fn values(resolver: &Resolver, files: &[(&str, &str)]) -> BTreeMap<String, String> {
    let program = resolver.program;
    let mappers = files.iter().filter(|(_, text)| text.contains("<mapper"));
    let spliced =
        mappers.flat_map(|(_, text)| text.split("${").skip(1)).filter_map(|it| Some(it.split_once('}')?.0.trim()));
    let names = BTreeSet::from_iter(spliced);
    let modules = program.files().filter(|_| !names.is_empty()).map(|(_, it)| program.java_module(&it.path));
    let modules = Vec::from_iter(BTreeSet::from_iter(modules));
    let variable = |name: &str| {
        let found = VARIABLES.iter().flat_map(|group| program.properties(&modules, &format!("{group}.{name}"))).next();
        found.map(|it| it.entry.value.clone())
    };
    // `@app.Tables@ORDERS`
    let constant = |name: &str| {
        let (class, field) = name.strip_prefix('@')?.split_once('@')?;
        let mut namesakes = program.defined_as(last_word(class).into());
        let class = namesakes.find(|it| full_name(program, *it) == class.replace('$', "."))?;
        let constant = resolver.constant_of(*resolver.members_of(class, field.into()).first()?)?;
        Some(constant.text).filter(|_| !constant.is_secret)
    };
    names.iter().filter_map(|name| Some((name.to_string(), constant(name).or_else(|| variable(name))?))).collect()
}
