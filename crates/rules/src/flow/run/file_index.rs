//! What the interpreter asks of a file again and again, found in one pass over it.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use throughline_syntax::{DefId, DefKind, ExprId, ExprKind, Name, Unit};

use super::Run;

#[derive(Default)]
pub struct FileIndex {
    /// The target and the value of each assignment, by the target's last name.
    assignments: HashMap<Name, Vec<(ExprId, ExprId)>>,
    /// Variables and initialiser blocks, by what holds them.
    children: HashMap<DefId, Vec<DefId>>,
    /// The functions that name a media type, and not HTML.
    naming_another_type: HashSet<DefId>,
}

impl FileIndex {
    fn of(unit: &Unit) -> Self {
        let mut index = Self::default();
        for (_, expr) in unit.exprs() {
            if let ExprKind::Assign { target, value } = expr.kind
                && let Some(name) = unit[target].name()
            {
                index.assignments.entry(name).or_default().push((target, value));
            }
        }
        for (def, it) in
            unit.definitions().filter(|(_, it)| matches!(it.kind, DefKind::Variable | DefKind::Initializer))
        {
            index.children.entry(it.parent).or_default().push(def);
        }
        let naming = |text| unit.strings_holding(text).filter_map(|(expr, _)| unit.function_around(unit[expr].owner));
        index.naming_another_type.extend(["text/", "application/", "image/"].into_iter().flat_map(naming));
        for function in naming("html") {
            index.naming_another_type.remove(&function);
        }
        index
    }

    pub fn assignments_named(&self, name: Name) -> &[(ExprId, ExprId)] {
        self.assignments.get(&name).map_or(&[], Vec::as_slice)
    }

    /// The variables and the initialiser blocks of a function or a class, in order.
    pub fn children(&self, parent: DefId) -> impl Iterator<Item = DefId> {
        self.children.get(&parent).into_iter().flatten().copied()
    }

    pub fn names_another_type(&self, function: DefId) -> bool {
        self.naming_another_type.contains(&function)
    }
}

impl Run<'_> {
    /// Of the current file.
    pub(super) fn index(&self) -> Rc<FileIndex> {
        self.indexes.borrow_mut().entry(self.file()).or_insert_with(|| Rc::new(FileIndex::of(self.unit()))).clone()
    }
}
