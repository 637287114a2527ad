//! Everything that a file declares, from the file itself down to a parameter.

use super::{Block, DefId, ExprId, Exprs, Name, Span};

#[derive(Clone, Debug)]
pub struct Definition {
    /// Empty for closures, object literals, anonymous classes and temporaries.
    pub name: Name,
    pub kind: DefKind,
    pub flags: Flags,
    /// The module is its own parent.
    pub parent: DefId,
    /// The line of the name.
    pub line: u32,
    /// The first line, annotations included.
    pub start_line: u32,
    pub end_line: u32,
    /// The declaration without its annotations, body or value.
    pub header: Span,
    /// The declared type: what a function returns, what an alias stands for, a type parameter's bound.
    pub ty: Option<ExprId>,
    /// The initial or default value. For an import or an export, what it names. For a closure or an
    /// object literal, the expression that it is.
    pub value: Option<ExprId>,
    /// Annotations, decorators and Go's field tags.
    pub annotations: Exprs,
    pub(crate) shape: Option<Box<Shape>>,
}

/// What only functions and types have.
#[derive(Clone, Debug, Default)]
pub struct Shape {
    pub parameters: Vec<DefId>,
    pub type_parameters: Vec<DefId>,
    pub supertypes: Vec<ExprId>,
    pub body: Option<Block>,
    /// The values of the body's `return` statements; of its `yield`s in a generator.
    pub returns: Vec<ExprId>,
    /// Python's `self` or `cls`, or a Go method's receiver. It is not among the parameters.
    pub receiver: Option<DefId>,
    /// The field that an implied accessor reads or writes.
    pub stands_for: Option<DefId>,
    /// The type of the variable that a function was declared through.
    pub conforms_to: Option<ExprId>,
}

impl Definition {
    /// On one line, and with no text of its own.
    pub(crate) fn new(kind: DefKind, name: Name, parent: DefId, line: u32) -> Self {
        Self {
            name,
            kind,
            flags: Flags::empty(),
            parent,
            line,
            start_line: line,
            end_line: line,
            header: Span::default(),
            ty: None,
            value: None,
            annotations: Exprs::default(),
            shape: None,
        }
    }

    pub fn shape(&self) -> &Shape {
        static NONE: Shape = Shape {
            parameters: Vec::new(),
            type_parameters: Vec::new(),
            supertypes: Vec::new(),
            body: None,
            returns: Vec::new(),
            receiver: None,
            stands_for: None,
            conforms_to: None,
        };
        self.shape.as_deref().unwrap_or(&NONE)
    }

    /// Whether any of `flags` is set.
    pub fn is(&self, flags: Flags) -> bool {
        self.flags.intersects(flags)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DefKind {
    Module,
    Namespace,
    Class,
    Interface,
    Enum,
    Record,
    Struct,
    Trait,
    Annotation,
    /// Go's `type Celsius float64`: a new type, which can have methods.
    NamedType,
    TypeAlias,
    /// A Rust `impl` block, named after its type.
    Impl,
    Function,
    Method,
    Constructor,
    Closure,
    /// A class's static or instance initialiser block.
    Initializer,
    Macro,
    Field,
    /// A key of an object literal.
    Property,
    EnumMember,
    Variable,
    Constant,
    Parameter,
    TypeParameter,
    Import,
    /// Named `default` for the default export, and `=` for `module.exports` as a whole.
    Export,
    /// An object literal.
    Object,
    /// A Vue file's template.
    Template,
}

impl DefKind {
    pub fn is_callable(self) -> bool {
        matches!(self, Self::Function | Self::Method | Self::Constructor | Self::Closure | Self::Initializer)
    }

    /// A type that has members of its own.
    pub fn is_class(self) -> bool {
        use DefKind::*;
        matches!(self, Class | Interface | Enum | Record | Struct | Trait | Annotation | NamedType | Impl)
    }

    pub fn is_type(self) -> bool {
        self.is_class() || matches!(self, Self::TypeAlias | Self::TypeParameter)
    }

    pub fn is_variable(self) -> bool {
        use DefKind::*;
        matches!(self, Field | Property | EnumMember | Variable | Constant | Parameter)
    }

    pub fn holds_members(self) -> bool {
        self.is_class() || matches!(self, Self::Module | Self::Namespace | Self::Object)
    }

    /// The word that replies use.
    pub fn word(self) -> &'static str {
        match self {
            Self::Module => "module",
            Self::Namespace => "namespace",
            Self::Class => "class",
            Self::Interface => "interface",
            Self::Enum => "enum",
            Self::Record => "record",
            Self::Struct => "struct",
            Self::Trait => "trait",
            Self::Annotation => "annotation",
            Self::NamedType | Self::TypeAlias => "type",
            Self::Impl => "impl",
            Self::Function | Self::Closure => "function",
            Self::Method => "method",
            Self::Constructor => "constructor",
            Self::Initializer => "initializer",
            Self::Macro => "macro",
            Self::Field => "field",
            Self::Property => "property",
            Self::EnumMember => "enum_member",
            Self::Variable => "variable",
            Self::Constant => "constant",
            Self::Parameter => "parameter",
            Self::TypeParameter => "type_parameter",
            Self::Import => "import",
            Self::Export => "export",
            Self::Object => "object",
            Self::Template => "template",
        }
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Flags: u32 {
        const STATIC = 1;
        /// A signature with no body, or a class that cannot be instantiated.
        const ABSTRACT = 1 << 1;
        const PRIVATE = 1 << 2;
        /// Never assigned again.
        const FINAL = 1 << 3;
        const ASYNC = 1 << 4;
        const GENERATOR = 1 << 5;
        /// A parameter that takes the remaining arguments. Its type is that of the whole list.
        const VARIADIC = 1 << 6;
        const OPTIONAL = 1 << 7;
        /// A function whose `this` is that of the code around it.
        const ARROW = 1 << 8;
        const RECEIVER = 1 << 9;
        const GETTER = 1 << 10;
        const SETTER = 1 << 11;
        /// Not written in the source, as a Lombok accessor or an enum's `values()`.
        const IMPLIED = 1 << 12;
        /// A member that an assignment creates, as `self.x = 1`.
        const ASSIGNED = 1 << 13;
        /// A Go field whose type's members are promoted.
        const EMBEDDED = 1 << 14;
        /// Declared in a function or a block, and so no member of its parent.
        const LOCAL = 1 << 15;
        /// A Go import whose name is a guess, as only the package itself says what it is called.
        const UNALIASED = 1 << 16;
        /// Python's `**options`.
        const KEYWORDS = 1 << 17;
        /// A Java field that is not stored.
        const TRANSIENT = 1 << 18;
    }
}
