//! Finding the uses of a definition: every mention of its name is judged, and so are the mentions
//! of each other name that it is passed on under.

mod doubts;
mod judge;
mod strings;

use foldhash::HashSet;
use throughline_syntax::{DefId, DefKind, ExprKind, Family, Flags, Name, Role};

use judge::{Target, Verdict};

use crate::model::{FileId, OTHER_CONSTRUCTOR, Site, Sym, WHOLE_MODULE};
use crate::resolve::{Resolver, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reference {
    pub site: Site,
    pub usage: Usage,
    /// False where only the name says that this may be a use.
    pub is_resolved: bool,
    /// What the site names, where that is not the definition itself: a method of an interface, or an accessor.
    pub via: Option<Sym>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Usage {
    Call,
    /// A function that is passed and not called, or a variable that is read.
    Reference,
    Write,
    Render,
    Extends,
    Annotation,
    Type,
    /// A string that spells the name, as a store's action or an annotation's expression does.
    String,
    Export,
    Import,
}

impl Usage {
    pub fn word(self) -> &'static str {
        match self {
            Self::Call => "call",
            Self::Reference => "reference",
            Self::Write => "write",
            Self::Render => "render",
            Self::Extends => "extends",
            Self::Annotation => "annotation",
            Self::Type => "type",
            Self::String => "string",
            Self::Export => "export",
            Self::Import => "import",
        }
    }
}

/// A name to look for, in one file or in all.
type Lead = (Name, Option<FileId>);

impl Resolver<'_> {
    /// In the order of the files and their lines.
    pub fn references(&self, definition: Sym) -> Vec<Reference> {
        let mut references = self.references_in_code(definition);
        let strings = self.strings_naming(definition).into_iter();
        references.extend(strings.map(|site| Reference { site, usage: Usage::String, is_resolved: false, via: None }));
        references.sort_by_key(|it| (it.site.file, self.program[it.site].line, it.site.expr));
        references
    }

    /// Without the strings that spell its name, which take a pass over the whole program.
    pub fn references_in_code(&self, definition: Sym) -> Vec<Reference> {
        let target = Target::new(self, definition);
        let mut leads = self.first_leads(&target);
        let (mut followed, mut judged, mut references) = (HashSet::default(), HashSet::default(), Vec::new());
        while let Some(lead @ (name, within)) = leads.pop() {
            if !followed.insert(lead) || followed.contains(&(name, None)) && within.is_some() {
                continue;
            }
            for site in self.mentions_in(name, within) {
                if self.cancel.is_cancelled() {
                    return references;
                }
                if !judged.insert(site) {
                    continue;
                }
                let (is_resolved, via) = match self.judge(site, &target) {
                    Verdict::Resolved(via) => (true, via),
                    Verdict::Possible if self.is_worth_a_doubt(site, name, definition) => (false, None),
                    Verdict::Inherits(class) => {
                        leads.push((self.program[class].name, None));
                        continue;
                    }
                    Verdict::PassesOn => {
                        leads.extend(self.passed_on(site));
                        continue;
                    }
                    _ => continue,
                };
                if is_resolved {
                    leads.extend(self.passed_on(site));
                }
                references.push(Reference { site, usage: self.usage(site), is_resolved, via });
            }
        }
        references
    }

    /// Of the names that a definition is passed on under, most say nothing about an unknown mention.
    fn is_worth_a_doubt(&self, site: Site, name: Name, definition: Sym) -> bool {
        let is_passing_on = self.program[site].role == Role::Write && name != self.program[definition].name;
        !is_passing_on && !["default", "new", "cls", WHOLE_MODULE, OTHER_CONSTRUCTOR].contains(&name.as_str())
    }

    fn mentions_in(&self, name: Name, within: Option<FileId>) -> Vec<Site> {
        let Some(file) = within else { return self.program.mentions(name).collect() };
        self.program[file].mentions(name).map(|expr| file.site(expr)).collect()
    }

    fn first_leads(&self, target: &Target) -> Vec<Lead> {
        let mut leads = Vec::new();
        for &sym in target.forms.iter().chain(&target.class) {
            leads.extend(self.leads_of(sym));
            let around = self.program.parent(sym);
            if self.program[around].kind == DefKind::Export {
                leads.extend(self.leads_of(around));
            }
        }
        if self.program[target.sym].kind == DefKind::Constructor {
            leads.extend([
                (OTHER_CONSTRUCTOR.into(), None),
                ("new".into(), None),
                ("cls".into(), Some(target.sym.file)),
            ]);
        }
        leads
    }

    /// The names under which code can reach `sym` directly.
    fn leads_of(&self, sym: Sym) -> Vec<Lead> {
        let (file, definition) = (&self.program[sym.file], &self.program[sym]);
        if definition.kind == DefKind::Export {
            let as_default = (definition.name == WHOLE_MODULE).then(|| ("default".into(), None));
            return as_default.into_iter().chain([(definition.name, None)]).collect();
        }
        // The function of `a.b = function () {…}` is reached through `a`.
        let is_literal = definition.kind.is_callable() && definition.value.is_some();
        let is_in_module =
            self.family(sym.file) == Family::Script && definition.parent == DefId::MODULE && file.is_module;
        let is_local = definition.is(Flags::LOCAL) && definition.kind != DefKind::Parameter;
        let mut leads = vec![(definition.name, ((is_local || is_in_module) && !is_literal).then_some(sym.file))];
        // An `export` in front of a declaration does not repeat its name.
        leads.extend(file.exports_of(sym.def).flat_map(|export| self.leads_of(sym.file.sym(export))));
        leads
    }

    /// The names that take the value at `site`: by an import, an export, a variable or a member.
    fn passed_on(&self, site: Site) -> Vec<Lead> {
        let (file, unit) = (site.file, self.unit(site.file));
        let mut whole = site.expr;
        while let Some(parent) = unit[whole].parent {
            whole = match unit[parent].kind {
                ExprKind::Cast { .. } | ExprKind::Conditional { .. } | ExprKind::Await(_) => parent,
                ExprKind::Binary { operator, .. } if matches!(operator.as_str(), "||" | "??") => parent,
                ExprKind::Field { name, .. } if name == "bind" => unit.call_of(parent).unwrap_or(parent),
                // What a wrapper such as `memo(Card)` gives may stand for its argument.
                ExprKind::Call { callee, .. }
                    if callee != whole
                        && self.family(file) == Family::Script
                        && matches!(self.value(site), Value::Function(..) | Value::Class(_)) =>
                {
                    parent
                }
                ExprKind::Assign { target, value } if value == whole => {
                    let within = matches!(unit[target].kind, ExprKind::Name { .. }).then_some(file);
                    return unit[target].name().map(|name| (name, within)).into_iter().collect();
                }
                _ => return Vec::new(),
            };
        }
        let owner = unit[whole].owner;
        let holder = Some(owner).filter(|def| unit[*def].value == Some(whole) && self.family(file) != Family::Java);
        holder.map(|def| self.leads_of(file.sym(def))).unwrap_or_default()
    }

    fn usage(&self, site: Site) -> Usage {
        let unit = self.unit(site.file);
        let expr = &unit[site.expr];
        let is_applied = expr.parent.is_some_and(|parent| {
            let is_through = unit[parent].name().is_some_and(|name| name == "call" || name == "apply");
            is_through && unit[parent].role == Role::Callee && self.family(site.file) == Family::Script
        });
        let is_conversion = || {
            self.family(site.file) == Family::Go
                && self.binding(site).sym().is_some_and(|it| self.program[it].kind.is_type())
        };
        match expr.role {
            _ if matches!(expr.kind, ExprKind::Member(_)) => Usage::Write,
            _ if matches!(expr.kind, ExprKind::Keyword { .. }) => {
                let is_query = expr
                    .parent
                    .and_then(|call| unit[unit.head(call)].name())
                    .is_some_and(|it| it.starts_with("filter") || it == "get" || it == "exclude");
                let is_constant = self.binding(site).sym().is_some_and(|it| self.program[it].kind == DefKind::Constant);
                if is_query || is_constant { Usage::Reference } else { Usage::Write }
            }
            Role::Callee | Role::Constructed if is_conversion() => Usage::Type,
            Role::Callee | Role::Constructed => Usage::Call,
            Role::Value
                if is_applied && self.binding(site).sym().is_some_and(|it| self.program[it].kind.is_callable()) =>
            {
                Usage::Call
            }
            Role::Value => Usage::Reference,
            Role::Write => Usage::Write,
            Role::Type => Usage::Type,
            Role::Supertype => Usage::Extends,
            Role::Annotation => Usage::Annotation,
            Role::Import => Usage::Import,
            Role::Export => Usage::Export,
            Role::Markup => Usage::Render,
        }
    }

    /// The methods that override or implement `method`.
    pub fn overriders(&self, method: Sym) -> Vec<Sym> {
        self.program.defined_as(self.program[method].name).filter(|other| self.overrides(*other, method)).collect()
    }

    /// The methods that `method` overrides or implements.
    pub fn overridden(&self, method: Sym) -> Vec<Sym> {
        self.program.defined_as(self.program[method].name).filter(|other| self.overrides(method, *other)).collect()
    }
}
