//! Statements: the order and the branches of a body.

use super::{Block, DefId, ExprId, Exprs};

#[derive(Clone, Copy, Debug)]
pub enum Stmt {
    Expr(ExprId),
    /// A variable takes its initial value, or a function or class comes into being.
    Declare(DefId),
    Return(Option<ExprId>),
    Throw(Option<ExprId>),
    Break,
    Continue,
    If {
        condition: ExprId,
        then: Block,
        otherwise: Block,
    },
    /// `cases` holds only `Case`s.
    Switch {
        subject: Option<ExprId>,
        cases: Block,
    },
    /// With no `labels` it is the default.
    Case {
        labels: Exprs,
        body: Block,
        falls_through: bool,
    },
    /// A loop over a collection declares its variables at the start of `body`.
    Loop {
        condition: Option<ExprId>,
        body: Block,
    },
    /// `catches` holds only `Catch`es.
    Try {
        body: Block,
        catches: Block,
        finally: Block,
    },
    Catch {
        types: Exprs,
        variable: Option<DefId>,
        body: Block,
    },
}
