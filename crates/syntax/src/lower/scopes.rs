//! Lexical scopes, and binding each use of a name to its declaration.

use foldhash::HashMap;

use super::{Grammar, Lowering};
use crate::deadline::Deadline;
use crate::{DefId, DefKind, ExprId, ExprKind, Family, Flags, Name, Unit};

type ScopeId = usize;

struct Scope {
    parent: Option<ScopeId>,
    /// None for a block.
    def: Option<DefId>,
}

pub(super) struct Scopes {
    scopes: Vec<Scope>,
    pub current: ScopeId,
    /// Each with the first expression that comes after it.
    declared: HashMap<(ScopeId, Name), Vec<(DefId, ExprId)>>,
    uses: Vec<(ExprId, ScopeId)>,
}

impl Scopes {
    pub fn new() -> Self {
        let module = Scope { parent: None, def: Some(DefId::MODULE) };
        Self { scopes: vec![module], current: 0, declared: HashMap::default(), uses: Vec::new() }
    }

    pub fn open(&mut self, def: Option<DefId>) {
        self.scopes.push(Scope { parent: Some(self.current), def });
        self.current = self.scopes.len() - 1;
    }

    pub fn is_top_of(&self, def: DefId) -> bool {
        self.scopes[self.current].def == Some(def)
    }

    pub fn note_use(&mut self, expr: ExprId) {
        self.uses.push((expr, self.current));
    }

    fn outwards(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |scope| self.scopes[*scope].parent)
    }

    pub fn bind_names<G: Grammar>(&self, unit: &mut Unit, deadline: &Deadline) {
        for &(expr, scope) in self.uses.iter().take_while(|_| deadline.permits_step()) {
            let found = self.declaration::<G>(unit, expr, scope);
            if let ExprKind::Name { binding, .. } = &mut unit.exprs[expr.index()].kind {
                *binding = found;
            }
        }
    }

    fn declaration<G: Grammar>(&self, unit: &Unit, expr: ExprId, scope: ScopeId) -> Option<DefId> {
        let (name, role) = (unit[expr].name()?, unit[expr].role);
        let mut is_deferred = false;
        self.outwards(scope).find_map(|scope| {
            let kind = self.scopes[scope].def.map(|def| unit[def].kind);
            let was_deferred = is_deferred;
            is_deferred |= kind.is_some_and(DefKind::is_callable);
            let declared = self.declared.get(&(scope, name))?;
            let is_python_class = unit.language.family == Family::Python && kind == Some(DefKind::Class);
            let fitting = declared.iter().filter(|(def, _)| {
                // Python's methods do not see the names of their class's body.
                let is_hidden = is_python_class && was_deferred && unit[*def].kind != DefKind::TypeParameter;
                !is_hidden && G::can_mean(role, unit[*def].kind)
            });
            let is_hoisted = |def: DefId| G::HOISTS && !is_python_class || unit[def].kind == DefKind::TypeParameter;
            let visible = fitting.filter(|(def, from)| *from <= expr || is_hoisted(*def));
            // An implementation stands for its overload signatures; then the latest declaration so far counts.
            let best = visible.max_by_key(|(def, from)| {
                let is_signature = unit[*def].kind.is_callable() && unit[*def].is(Flags::ABSTRACT);
                let order = def.index() as i64;
                (!is_signature, if *from <= expr { order } else { -order })
            });
            best.map(|(def, _)| *def)
        })
    }
}

impl<G: Grammar> Lowering<'_, G> {
    /// Runs `lower` in a block's scope.
    pub fn scoped<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scopes.current;
        self.scopes.open(None);
        let result = lower(self);
        self.scopes.current = outer;
        result
    }

    /// Hides every name of the scopes around the current one.
    pub fn isolate_scope(&mut self) {
        self.scopes.scopes[self.scopes.current].parent = None;
    }

    /// Makes `def` visible in the current scope, from here on.
    pub fn bind(&mut self, def: DefId) {
        self.bind_in(self.scopes.current, self.unit[def].name, def);
    }

    pub fn bind_as(&mut self, name: &str, def: DefId) {
        self.bind_in(self.scopes.current, name.into(), def);
    }

    /// Makes `def` visible in the whole function or module, as JavaScript's `var` is.
    pub fn bind_hoisted(&mut self, def: DefId) {
        let scopes = &self.scopes;
        let scope = scopes.outwards(scopes.current).find(|scope| scopes.scopes[*scope].def.is_some());
        self.bind_in(scope.unwrap_or(scopes.current), self.unit[def].name, def);
    }

    fn bind_in(&mut self, scope: ScopeId, name: Name, def: DefId) {
        if !name.is_empty() {
            self.scopes.declared.entry((scope, name)).or_default().push((def, ExprId::at(self.unit.exprs.len())));
        }
    }

    /// The latest declaration of `name` in the current scope itself.
    pub fn declared_here(&self, name: &str) -> Option<DefId> {
        self.scopes.declared.get(&(self.scopes.current, name.into()))?.last().map(|(def, _)| *def)
    }
}
