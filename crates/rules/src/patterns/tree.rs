//! Matching on the syntax tree, with ast-grep.

use std::borrow::Cow;
use std::sync::OnceLock;

use anyhow::{Result, anyhow, bail, ensure};
use ast_grep_config::{GlobalRules, RuleConfig, RuleConfigError};
use ast_grep_core::matcher::MatcherExt;
use ast_grep_core::meta_var::MetaVariable;
use ast_grep_core::tree_sitter::StrDoc;
use ast_grep_core::{AstGrep, Matcher, Node, NodeMatch};
use ast_grep_language::SupportLang;
use serde_json::{Map, Value, json};
use throughline_core::{Document, text};
use throughline_syntax::{Family, Unit};

use super::{Source, bounds};

/// Relational rules recurse, and cost the square of the depth. Only machine output nests deeper.
const DEPTH_LIMIT: usize = 1000;
const STACK_PER_LEVEL: usize = 4096;

type Doc = StrDoc<SupportLang>;

/// The languages whose grammars are built in. ast-grep knows more by name, and panics on those.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Grammar {
    Java,
    JavaScript,
    TypeScript,
    Tsx,
    Python,
    Go,
}

impl Grammar {
    pub fn named(name: &str) -> Result<Self> {
        Ok(match name.to_lowercase().as_str() {
            "java" => Self::Java,
            "javascript" | "js" | "jsx" => Self::JavaScript,
            "typescript" | "ts" => Self::TypeScript,
            "tsx" => Self::Tsx,
            "python" | "py" => Self::Python,
            "go" | "golang" => Self::Go,
            _ => bail!("`language` is `{name}`, and must be java, javascript, typescript, tsx, python or go"),
        })
    }

    pub fn of(path: &str, unit: &Unit) -> Option<Self> {
        let block = unit.template.as_ref().and_then(|template| template.script_language);
        let named = Self::named(block.map_or(path.rsplit('.').next()?, |name| name.as_str())).ok();
        match unit.language.family {
            Family::Outline => None,
            _ if unit.template.is_some() => named.or(Some(Self::JavaScript)),
            _ => named.or_else(|| Self::named(unit.language.name).ok()),
        }
    }

    /// Whether a rule in this language holds for a file in `other`, which may extend it.
    pub fn covers(self, other: Self) -> bool {
        self == other
            || matches!(
                (self, other),
                (Self::JavaScript, Self::TypeScript) | (Self::JavaScript | Self::TypeScript, Self::Tsx)
            )
    }

    fn engine(self) -> SupportLang {
        match self {
            Self::Java => SupportLang::Java,
            Self::JavaScript => SupportLang::JavaScript,
            Self::TypeScript => SupportLang::TypeScript,
            Self::Tsx => SupportLang::Tsx,
            Self::Python => SupportLang::Python,
            Self::Go => SupportLang::Go,
        }
    }

    fn call_kinds(self) -> &'static [&'static str] {
        match self {
            Self::Java => &["method_invocation", "object_creation_expression"],
            Self::JavaScript | Self::TypeScript | Self::Tsx => &["call_expression", "new_expression"],
            Self::Python => &["call"],
            Self::Go => &["call_expression"],
        }
    }
}

/// An ast-grep rule, compiled on first need for each grammar.
pub(super) struct Shape {
    keys: Map<String, Value>,
    is_of_calls: bool,
    compiled: [OnceLock<Option<Box<RuleConfig<SupportLang>>>>; 6],
}

impl Shape {
    pub fn new(mut keys: Map<String, Value>, message: &str, is_of_calls: bool) -> Self {
        keys.insert("message".into(), message.into());
        Self { keys, is_of_calls, compiled: Default::default() }
    }

    pub fn compile(&self, grammar: Grammar) -> Result<RuleConfig<SupportLang>> {
        let mut keys = self.keys.clone();
        keys.insert("language".into(), format!("{grammar:?}").into());
        if let Some(rule) = keys.get_mut("rule").filter(|_| self.is_of_calls) {
            let kinds: Vec<_> = grammar.call_kinds().iter().map(|kind| json!({ "kind": kind })).collect();
            *rule = json!({ "any": kinds, "all": [rule.take()] });
        }
        let (config, stack) = (serde_json::from_value(keys.into())?, bounds::PATTERN_LIMIT * STACK_PER_LEVEL);
        stacker::maybe_grow(stack, stack, || RuleConfig::try_from(config, &GlobalRules::default())).map_err(|error| {
            match error {
                RuleConfigError::MissingPotentialKinds => {
                    anyhow!("`rule` needs a `kind`, or a `pattern` that is valid {grammar:?} by itself")
                }
                RuleConfigError::Core(cause) => cause.into(),
                error => error.into(),
            }
        })
    }

    /// None where the rule names a node that only its own language has.
    fn compiled(&self, grammar: Grammar) -> Option<&RuleConfig<SupportLang>> {
        self.compiled[grammar as usize].get_or_init(|| self.compile(grammar).ok().map(Box::new)).as_deref()
    }
}

pub(super) struct Found {
    /// The place of its shape among those that were searched for.
    pub shape: usize,
    pub line: usize,
    /// For a call, the line of the name that it calls, and that name.
    pub callee: Option<(usize, String)>,
    pub message: String,
}

/// Parses the file once, and walks it once, for all `shapes`.
pub(super) fn search(source: &Source, mut grammar: Grammar, shapes: &[&Shape]) -> Result<Vec<Found>> {
    let code = scripts_only(source);
    let is_broken = source.unit.is_some_and(|unit| !unit.error_lines.is_empty());
    let stack = if is_broken { code.len() * throughline_syntax::STACK_PER_BROKEN_BYTE } else { 0 };
    let parse = |grammar: Grammar| {
        stacker::maybe_grow(stack, stack, || AstGrep::try_new(&code, grammar.engine())).map_err(anyhow::Error::msg)
    };
    let has_error = |tree: &AstGrep<Doc>| tree.root().get_inner_node().has_error();
    let mut tree = parse(grammar)?;
    // As in `syntax`: only the grammar of TSX reads Flow's types.
    if grammar == Grammar::JavaScript && has_error(&tree) {
        (tree, grammar) =
            Some(parse(Grammar::Tsx)?).filter(|it| !has_error(it)).map_or((tree, grammar), |it| (it, Grammar::Tsx));
    }
    let mut by_kind: Vec<Vec<_>> = Vec::new();
    for (at, rule) in shapes.iter().enumerate().filter_map(|(at, shape)| Some((at, shape.compiled(grammar)?))) {
        for kind in &rule.matcher.potential_kinds().unwrap_or_default() {
            by_kind.resize(by_kind.len().max(kind + 1), Vec::new());
            by_kind[kind].push((at, rule));
        }
    }
    let (nodes, depth) = nodes_of(&tree, |kind| by_kind.get(kind).is_some_and(|rules| !rules.is_empty()));
    ensure!(depth <= DEPTH_LIMIT, "nested too deeply");
    let matches = nodes.iter().take_while(|_| !source.cancel.is_cancelled()).flat_map(|node| {
        by_kind[usize::from(node.kind_id())].iter().filter_map(|&(shape, rule)| {
            let found = rule.matcher.match_node(node.clone())?;
            let message = message(rule, &found, source.document);
            Some(Found { shape, line: node.start_pos().line() + 1, callee: callee(node), message })
        })
    });
    Ok(stacker::maybe_grow(depth * STACK_PER_LEVEL, 2 * DEPTH_LIMIT * STACK_PER_LEVEL, || matches.collect()))
}

/// A Vue file with all but its scripts blanked, so that lines and offsets stay true. Any other file as it is.
fn scripts_only<'s>(source: &Source<'s>) -> Cow<'s, str> {
    let text = source.document.raw();
    let Some(template) = source.unit.and_then(|unit| unit.template.as_ref()) else { return text.into() };
    let mut blanked: String = text.bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }).collect();
    for script in &template.scripts {
        blanked.replace_range(script.range(), &text[script.range()]);
    }
    blanked.into()
}

/// The nodes of the wanted kinds, and how deep the tree is.
fn nodes_of(tree: &AstGrep<Doc>, is_wanted: impl Fn(usize) -> bool) -> (Vec<Node<'_, Doc>>, usize) {
    let (mut nodes, mut depth, mut deepest) = (Vec::new(), 0, 0);
    let mut cursor = tree.root().get_inner_node().walk();
    loop {
        nodes.extend(is_wanted(cursor.node().kind_id().into()).then(|| tree.adopt(cursor.node())));
        if cursor.goto_first_child() {
            depth += 1;
            deepest = deepest.max(depth);
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return (nodes, deepest);
            }
            depth -= 1;
        }
    }
}

fn callee(call: &Node<Doc>) -> Option<(usize, String)> {
    let callee = ["function", "constructor", "name", "type"].iter().find_map(|field| call.field(field))?;
    let last_part = |node: &Node<'_, Doc>| match &*node.kind() {
        "generic_type" => 0,
        _ => node.named_children().count().saturating_sub(1),
    };
    let name = std::iter::successors(Some(callee), |node| node.named_children().nth(last_part(node))).last()?;
    Some((name.start_pos().line() + 1, name.text().into()))
}

/// The rule's message with its variables filled in, unless one of them holds a secret.
fn message(rule: &RuleConfig<SupportLang>, found: &NodeMatch<Doc>, document: &Document) -> String {
    let env = found.get_env();
    let mut captured = env.get_matched_variables().flat_map(|variable| match variable {
        MetaVariable::Capture(name, _) => env.get_match(&name).cloned().into_iter().collect(),
        MetaVariable::MultiCapture(name) => env.get_multiple_matches(&name),
        _ => Vec::new(),
    });
    if !rule.message.contains('$') || captured.any(|node| document.masked_slice(node.range()) != node.text()) {
        return rule.message.clone();
    }
    text::clip(&text::one_line(&rule.get_message(found)), text::LINE_LIMIT).into_owned()
}
