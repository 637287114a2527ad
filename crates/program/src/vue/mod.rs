//! Vue components. They belong to the program model because they decide what `this.save` and a
//! name in a template mean.

mod dependencies;
mod instance;
mod migration;
mod options;
mod registry;
mod setup;

pub use dependencies::{Dependency, Link};
pub use migration::Obstacle;
pub(crate) use registry::Registration;

use crate::model::{FileId, Site, Sym};

/// Each member is compared with all the others, and mixins can double at each level.
const MEMBER_LIMIT: usize = 2000;

#[derive(Clone, Debug, Default)]
pub struct Component {
    pub name: Option<String>,
    /// Its own, then those of its mixins that it does not replace.
    pub members: Vec<Member>,
    /// Members that a mixin declares in vain, each with the one that replaces it.
    pub clashes: Vec<(Member, Member)>,
    /// Options and spreads whose content the source does not show.
    pub unread: Vec<Member>,
    pub(crate) options: Option<Sym>,
    is_full: bool,
}

#[derive(Clone, Debug)]
pub struct Member {
    pub group: Group,
    pub name: String,
    pub file: FileId,
    pub line: u32,
    /// The mixin, helper or composable that it comes from.
    pub from: Option<String>,
    /// A prop's type, or the tag that a ref is on.
    pub detail: Option<String>,
    pub(crate) sym: Option<Sym>,
    /// What a mixin or a registered component is.
    pub(crate) value: Option<Site>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    Props,
    Data,
    Computed,
    Methods,
    Watch,
    Emits,
    Hooks,
    Mixins,
    Inject,
    Filters,
    Directives,
    Components,
    Refs,
}

impl Group {
    /// Whether its members are properties of `this`.
    fn is_on_instance(self) -> bool {
        matches!(self, Self::Props | Self::Data | Self::Computed | Self::Methods | Self::Inject)
    }
}

impl Member {
    fn at(group: Group, name: &str, file: FileId, line: u32) -> Self {
        Self { group, name: name.into(), file, line, from: None, detail: None, sym: None, value: None }
    }

    fn from(self, origin: Option<&str>) -> Self {
        Self { from: origin.map(str::to_owned).or(self.from), ..self }
    }
}

impl Component {
    pub fn group(&self, group: Group) -> impl Iterator<Item = &Member> {
        self.members.iter().filter(move |member| member.group == group)
    }

    /// If not, `unread` says so, once.
    fn has_room_for(&mut self, member: &Member) -> bool {
        if !self.is_full && self.members.len() + self.clashes.len() + self.unread.len() >= MEMBER_LIMIT {
            self.is_full = true;
            let rest = format!("what comes after {MEMBER_LIMIT} members");
            self.unread.insert(0, Member::at(member.group, &rest, member.file, member.line));
        }
        !self.is_full
    }

    /// Adds `member` unless its group already has one of its name.
    fn add_once(&mut self, member: Member) {
        if self.has_room_for(&member) && self.group(member.group).all(|known| known.name != member.name) {
            self.members.push(member);
        }
    }
}
