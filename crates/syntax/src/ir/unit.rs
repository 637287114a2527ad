//! One file, and the questions that it can answer alone.

use std::ops::Index;

use super::{Block, DefId, DefKind, Definition, Expr, ExprId, ExprKind, Exprs, Flags, Name, Stmt, Template, Text};
use crate::Language;

#[derive(Debug)]
pub struct Unit {
    pub language: &'static Language,
    /// Java's or Go's package clause.
    pub package: Option<Name>,
    /// Modules whose every name is imported, or, in JavaScript, exported again.
    pub wildcards: Vec<ExprId>,
    /// Set for every Vue file, even one that has no markup.
    pub template: Option<Box<Template>>,
    /// Where the text could not be read.
    pub error_lines: Vec<u32>,
    /// None of the text was read, since that would have cost too much time or memory.
    pub is_unread: bool,
    pub(crate) definitions: Vec<Definition>,
    pub(crate) exprs: Vec<Expr>,
    pub(crate) lists: Vec<ExprId>,
    pub(crate) statements: Vec<Stmt>,
    pub(crate) texts: String,
    /// The bytes of `texts` at which a literal goes on to the next line of the source.
    pub(crate) line_starts: Vec<u32>,
    /// The calls that are tagged templates, in order.
    pub(crate) tagged: Vec<ExprId>,
    /// In the order of [`Member::key`].
    pub(crate) members: Vec<Member>,
    /// In the order of their targets, then of the source.
    pub(crate) assignments: Vec<Assignment>,
    /// Each label of a case, in order, with the subject of its switch.
    pub(crate) labels: Vec<(ExprId, ExprId)>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Member {
    pub holder: DefId,
    pub name: Name,
    pub def: DefId,
}

impl Member {
    pub fn key(&self) -> (DefId, u64) {
        (self.holder, self.name.precomputed_hash())
    }
}

/// A value that a variable or a field is given after its declaration.
#[derive(Clone, Copy, Debug)]
pub struct Assignment {
    pub target: DefId,
    pub value: ExprId,
    pub at: ExprId,
    /// The end of its block. Expressions from `at` to here run only after it.
    pub until: ExprId,
    /// The start of the outermost loop around it, from which on it may already have run; otherwise `at`.
    pub since: ExprId,
}

impl Unit {
    /// With the module as its only definition.
    pub(crate) fn empty(language: &'static Language, text: &str) -> Self {
        let module = Definition::new(DefKind::Module, Name::default(), DefId::MODULE, 1);
        Self {
            language,
            package: None,
            wildcards: Vec::new(),
            template: None,
            error_lines: Vec::new(),
            is_unread: false,
            definitions: vec![Definition { end_line: text.lines().count().max(1) as u32, ..module }],
            exprs: Vec::new(),
            lists: Vec::new(),
            statements: Vec::new(),
            texts: String::new(),
            line_starts: Vec::new(),
            tagged: Vec::new(),
            members: Vec::new(),
            assignments: Vec::new(),
            labels: Vec::new(),
        }
    }

    pub fn definitions(&self) -> impl Iterator<Item = (DefId, &Definition)> {
        self.definitions.iter().enumerate().map(|(index, definition)| (DefId::at(index), definition))
    }

    pub fn exprs(&self) -> impl Iterator<Item = (ExprId, &Expr)> {
        self.exprs.iter().enumerate().map(|(index, expr)| (ExprId::at(index), expr))
    }

    /// From the one before `expr` back to the first.
    pub fn exprs_before(&self, expr: ExprId) -> impl Iterator<Item = (ExprId, &Expr)> {
        self.exprs[..expr.index()].iter().enumerate().rev().map(|(index, expr)| (ExprId::at(index), expr))
    }

    /// In source order. A Go method is a member of the module, under `Type.method`.
    pub fn members_named(&self, holder: DefId, name: Name) -> impl Iterator<Item = DefId> {
        let key = (holder, name.precomputed_hash());
        let rest = &self.members[self.members.partition_point(|member| member.key() < key)..];
        let alike = rest.iter().take_while(move |member| member.key() == key);
        alike.filter(move |member| member.name == name).map(|member| member.def)
    }

    /// In source order, each with the name that it is found under.
    pub fn members(&self, holder: DefId) -> Vec<(Name, DefId)> {
        let rest = &self.members[self.members.partition_point(|member| member.holder < holder)..];
        let held = rest.iter().take_while(|member| member.holder == holder);
        let mut members: Vec<_> = held.map(|member| (member.name, member.def)).collect();
        members.sort_by_key(|(_, def)| *def);
        members
    }

    pub fn assignments_to(&self, target: DefId) -> &[Assignment] {
        let rest = &self.assignments[self.assignments.partition_point(|assignment| assignment.target < target)..];
        &rest[..rest.partition_point(|assignment| assignment.target == target)]
    }

    /// `def`, its parent, and so on up to the module.
    pub fn ancestors(&self, def: DefId) -> impl Iterator<Item = DefId> {
        std::iter::successors(Some(def), |def| (*def != DefId::MODULE).then(|| self[*def].parent))
    }

    /// The function whose body `def` is, or is in.
    pub fn function_around(&self, def: DefId) -> Option<DefId> {
        self.ancestors(def).find(|def| self[*def].kind.is_callable())
    }

    /// Whether `expr` is in a Vue file's template, and not in its script.
    pub fn is_in_template(&self, expr: ExprId) -> bool {
        self.ancestors(self[expr].owner).any(|def| self[def].kind == DefKind::Template)
    }

    /// Whether a reader would call this a symbol of the file, as opposed to a detail of one.
    pub fn is_symbol(&self, def: DefId) -> bool {
        let definition = &self[def];
        match definition.kind {
            _ if definition.name.is_empty() => false,
            DefKind::Parameter | DefKind::TypeParameter | DefKind::Import | DefKind::Closure => false,
            // As in `exports.find = wrap(…)`, where nothing else has the name.
            DefKind::Export => {
                let is_own = |value: ExprId| {
                    let value = &self[self.without_casts(value)];
                    value.name().is_none()
                        && !matches!(value.kind, ExprKind::Function(_) | ExprKind::Class(_) | ExprKind::Module(_))
                };
                !matches!(definition.name.as_str(), "default" | "=") && definition.value.is_some_and(is_own)
            }
            DefKind::Variable | DefKind::Constant => !definition.is(Flags::LOCAL),
            // A key or a field is worth a name only where what holds it has one that lasts.
            DefKind::Property => self.function_around(def).is_none() && self.is_named(definition.parent),
            DefKind::Field => self.is_named(definition.parent),
            _ => true,
        }
    }

    fn is_named(&self, holder: DefId) -> bool {
        let definition = &self[holder];
        let around = &self[definition.parent];
        let is_whole_of = |part: Option<ExprId>| {
            part.is_some_and(|part| match self[self.without_casts(part)].kind {
                ExprKind::Map { object, .. } => object == Some(holder),
                ExprKind::Class(class) => class == holder,
                _ => false,
            })
        };
        !definition.name.is_empty()
            || around.kind == DefKind::TypeAlias
            || (is_whole_of(around.value) || is_whole_of(around.ty))
                && (around.kind == DefKind::Export || self.is_symbol(definition.parent))
    }

    /// The function, field or class that code owned by `def` belongs to.
    pub fn symbol_around(&self, def: DefId) -> Option<DefId> {
        // A key names the function that it wraps, as in `search: debounce(function () {…})`.
        let mut is_in_function = false;
        self.ancestors(def).find(|def| {
            is_in_function |= self[*def].kind.is_callable();
            match self[*def].kind {
                DefKind::Property => is_in_function && self.function_around(*def).is_none(),
                _ => self.is_symbol(*def),
            }
        })
    }

    /// For each line, the innermost symbol that spans it. Of several with the same lines, the outermost.
    pub fn symbols_by_line(&self) -> Vec<Option<DefId>> {
        let is_written = |(def, it): &(DefId, &Definition)| {
            let is_a_statement = it.is(Flags::ASSIGNED) && it.kind == DefKind::Field;
            !it.is(Flags::IMPLIED) && it.kind != DefKind::Property && !is_a_statement && self.is_symbol(*def)
        };
        let mut symbols: Vec<_> = self.definitions().filter(is_written).collect();
        symbols.sort_by_key(|(def, it)| std::cmp::Reverse((it.end_line - it.start_line, *def)));
        let mut lines = vec![None; self[DefId::MODULE].end_line as usize];
        for (def, it) in symbols {
            let end = (it.end_line as usize).min(lines.len());
            lines[(it.start_line as usize - 1).min(end)..end].fill(Some(def));
        }
        lines
    }

    /// Such as `Outer.Inner.method`, without the package.
    pub fn qualified_name(&self, def: DefId) -> String {
        let is_step = |step: &DefId| {
            let definition = &self[*step];
            *step == def || self.is_symbol(*step) || definition.kind == DefKind::Property
        };
        let mut names: Vec<_> = self.ancestors(def).filter(is_step).map(|step| self[step].name.as_str()).collect();
        names.extend(self.receiver_type(def).map(|name| name.as_str()));
        names.retain(|name| !name.is_empty());
        names.reverse();
        names.join(".")
    }

    /// The name of the type that a Go method is declared on.
    pub fn receiver_type(&self, method: DefId) -> Option<Name> {
        let receiver = self[method].shape().receiver.filter(|_| self[method].parent == DefId::MODULE)?;
        self[self.head(self[receiver].ty?)].name()
    }

    /// `List` of `List<T>`, and `Get` of `Get("/path")`.
    pub fn head(&self, expr: ExprId) -> ExprId {
        match self[expr].kind {
            ExprKind::Generic { base: head, .. } | ExprKind::Call { callee: head, .. } => head,
            _ => expr,
        }
    }

    pub fn without_casts(&self, mut expr: ExprId) -> ExprId {
        while let ExprKind::Cast { value, .. } = self[expr].kind {
            expr = value;
        }
        expr
    }

    /// The annotation or decorator of `def` whose last name is `name`.
    pub fn annotation(&self, def: DefId, name: &str) -> Option<ExprId> {
        let is_named = |annotation: &ExprId| self[self.head(*annotation)].name().is_some_and(|last| last == name);
        self[self[def].annotations].iter().copied().find(is_named)
    }

    /// Empty for what is no call or construction.
    pub fn arguments(&self, call: ExprId) -> &[ExprId] {
        match self[call].kind {
            ExprKind::Call { args, .. } | ExprKind::New { args, .. } => &self[args],
            _ => &[],
        }
    }

    /// The value of a call's named argument.
    pub fn keyword(&self, call: ExprId, wanted: &str) -> Option<ExprId> {
        self.arguments(call).iter().find_map(|argument| match self[*argument].kind {
            ExprKind::Keyword { name, value } if name == wanted => Some(value),
            _ => None,
        })
    }

    /// The call or construction whose callee or class `expr` is.
    pub fn call_of(&self, expr: ExprId) -> Option<ExprId> {
        let parent = self[expr].parent?;
        match self[parent].kind {
            ExprKind::Call { callee: head, .. } | ExprKind::New { class: head, .. } if head == expr => Some(parent),
            ExprKind::Generic { base, .. } if base == expr => self.call_of(parent),
            _ => None,
        }
    }

    /// What the switch that has `label` as a case compares it with.
    pub fn switch_subject(&self, label: ExprId) -> Option<ExprId> {
        Some(self.labels[self.labels.binary_search_by_key(&label, |(label, _)| *label).ok()?].1)
    }

    /// `expr` and every expression inside it, but for the bodies and members of its definitions.
    pub fn descendants(&self, expr: ExprId) -> impl Iterator<Item = ExprId> {
        let mut pending = vec![expr];
        std::iter::from_fn(move || {
            let next = pending.pop()?;
            let first = pending.len();
            pending.extend(self[next].kind.children(self));
            pending[first..].reverse();
            Some(next)
        })
    }

    /// The string literals that hold `part`.
    pub fn strings_holding(&self, part: &str) -> impl Iterator<Item = (ExprId, &str)> {
        let exprs = self.texts.contains(part).then(|| self.exprs()).into_iter().flatten();
        exprs.filter_map(move |(expr, _)| Some((expr, self.string(expr).filter(|text| text.contains(part))?)))
    }

    /// Whether the file imports `package`, or something inside it.
    pub fn imports(&self, package: &str) -> bool {
        let is_inside = |written: &str| {
            written.strip_prefix(package).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '/']))
        };
        self.texts.contains(package)
            && self.exprs.iter().any(|expr| matches!(expr.kind, ExprKind::Module(written) if is_inside(&self[written])))
    }

    /// The text of a string literal.
    pub fn string(&self, expr: ExprId) -> Option<&str> {
        match self[expr].kind {
            ExprKind::Str(text) => Some(&self[text]),
            _ => None,
        }
    }

    /// The text of a string literal, cut where the source starts a new line, and not at a written `\n`.
    pub fn string_by_line(&self, expr: ExprId) -> Vec<(u32, &str)> {
        let ExprKind::Str(text) = self[expr].kind else { return Vec::new() };
        let after = |byte: usize| self.line_starts.partition_point(|start| (*start as usize) < byte);
        let cuts = self.line_starts[after(text.range().start)..after(text.range().end)].iter();
        let bounds = Vec::from_iter([text.range().start].into_iter().chain(cuts.map(|it| *it as usize)));
        let ends = bounds.iter().skip(1).copied().chain([text.range().end]);
        (self[expr].line..).zip(bounds.iter().zip(ends).map(|(start, end)| &self.texts[*start..end])).collect()
    }

    /// Whether a call is a tagged template, whose tag is given the holes apart from the text.
    pub fn is_tagged(&self, call: ExprId) -> bool {
        self.tagged.binary_search(&call).is_ok()
    }

    /// `a.b.c`, for a chain of plain names.
    pub fn dotted(&self, mut expr: ExprId) -> Option<String> {
        let mut names = Vec::new();
        while let ExprKind::Field { object, name } = self[expr].kind {
            names.push(name.as_str());
            expr = object;
        }
        names.push(match self[expr].kind {
            ExprKind::Name { name, .. } => name.as_str(),
            ExprKind::This => "this",
            _ => return None,
        });
        names.reverse();
        Some(names.join("."))
    }
}

macro_rules! arena {
    ($key:ty, $output:ty, $field:ident, $position:ident) => {
        impl Index<$key> for Unit {
            type Output = $output;

            fn index(&self, key: $key) -> &$output {
                &self.$field[key.$position()]
            }
        }
    };
}

arena!(DefId, Definition, definitions, index);
arena!(ExprId, Expr, exprs, index);
arena!(Exprs, [ExprId], lists, range);
arena!(Block, [Stmt], statements, range);
arena!(Text, str, texts, range);
