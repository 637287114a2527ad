//! The references to a definition, and to the functions that hold them, as a tree in reading order.

use std::collections::{HashMap, VecDeque};

use throughline_program::{FileId, Resolver, Sym, Usage};
use throughline_syntax::Family;

/// Callers of callers are no longer looked for once there are this many references.
const REFERENCE_LIMIT: usize = 3000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Use {
    Direct(Usage),
    /// A method that overrides or implements the definition.
    Override,
}

#[derive(Clone, Copy, Debug, Hash)]
pub struct Node {
    pub file: FileId,
    pub line: u32,
    pub kind: Use,
    pub is_resolved: bool,
    pub depth: u32,
    /// What the reference is in.
    pub within: Option<Sym>,
    /// What it refers to.
    pub of: Sym,
    pub via: Option<Sym>,
}

impl Use {
    pub fn word(self) -> &'static str {
        match self {
            Self::Direct(usage) => usage.word(),
            Self::Override => "override",
        }
    }

    /// Whether the code around it can come to run the definition.
    fn runs(self) -> bool {
        matches!(self, Self::Direct(Usage::Call | Usage::Reference | Usage::Write | Usage::Render | Usage::String))
    }
}

/// Resolved references, each followed by the callers of its function, and then the unresolved ones.
/// A function's callers are listed once, where it is nearest to `root`. True if the tree is whole.
pub fn tree(resolver: &Resolver, root: Sym, depth: u32) -> (Vec<Node>, bool) {
    let program = resolver.program;
    // For each function that was followed: the one under which it was met, and its references.
    let mut followed = HashMap::from([(root, (root, Vec::new()))]);
    let (mut pending, mut count) = (VecDeque::from([(root, 1)]), 0);
    while let Some((of, level)) = pending.pop_front_if(|_| count < REFERENCE_LIMIT) {
        let nodes = references(resolver, of, level);
        count += nodes.len();
        for within in nodes
            .iter()
            .filter(|node| level < depth && node.is_resolved && node.kind.runs())
            .filter_map(|node| node.within)
        {
            let kind = program[within].kind;
            let is_callable = kind.is_callable() || kind.is_variable() && program.family(within.file) == Family::Script;
            if is_callable && !followed.contains_key(&within) {
                followed.insert(within, (of, Vec::new()));
                pending.push_back((within, level + 1));
            }
        }
        followed.entry(of).and_modify(|(_, known)| *known = nodes);
    }
    let mut ordered = Vec::new();
    flatten(root, &mut followed, &mut ordered);
    ordered.sort_by_key(|node| (!node.is_resolved).then_some(node.depth));
    (ordered, pending.is_empty())
}

fn references(resolver: &Resolver, of: Sym, depth: u32) -> Vec<Node> {
    let program = resolver.program;
    let direct = resolver.references(of).into_iter().map(|reference| {
        let (file, expr) = (reference.site.file, &program[reference.site]);
        let within = program.unit(file).symbol_around(expr.owner).map(|def| file.sym(def));
        Node {
            file,
            line: expr.line,
            kind: Use::Direct(reference.usage),
            is_resolved: reference.is_resolved,
            depth,
            within,
            of,
            via: reference.via,
        }
    });
    let overriders = if depth == 1 && program[of].kind.is_callable() { resolver.overriders(of) } else { Vec::new() };
    let overriders = overriders.into_iter().map(|method| Node {
        file: method.file,
        line: program[method].line,
        kind: Use::Override,
        is_resolved: true,
        depth,
        within: Some(method),
        of,
        via: None,
    });
    let mut nodes: Vec<_> = direct.chain(overriders).filter(|node| depth == 1 || node.kind.runs()).collect();
    // Imports and exports come last, since they only follow from the rest.
    let section = |node: &Node| match node.kind {
        Use::Direct(Usage::Call) => 0,
        Use::Override => 1,
        Use::Direct(Usage::Import | Usage::Export) => 3,
        Use::Direct(_) => 2,
    };
    nodes.sort_by_key(|node| (!node.is_resolved, section(node), node.file, node.line, node.kind));
    nodes.dedup_by_key(|node| (node.is_resolved, node.file, node.line, node.kind));
    nodes
}

fn flatten(of: Sym, followed: &mut HashMap<Sym, (Sym, Vec<Node>)>, ordered: &mut Vec<Node>) {
    let Some((_, nodes)) = followed.remove(&of) else { return };
    for run in nodes.chunk_by(|a, b| (a.within, a.is_resolved) == (b.within, b.is_resolved)) {
        ordered.extend(run);
        let is_below = |within: &Sym| run[0].is_resolved && followed.get(within).is_some_and(|(above, _)| *above == of);
        if let Some(within) = run[0].within.filter(is_below) {
            flatten(within, followed, ordered);
        }
    }
}
