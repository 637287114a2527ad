//! The few fields of commits and trees that a walk needs, read straight from their stored bytes.
//!
//! A blame reads most of a history's commits, and libgit2's full parse of each nearly doubles its time.

use git2::Oid;

use super::commits::Node;
use super::trees::{EXECUTABLE, REGULAR, TreeEntry};

const ID_BYTES: usize = 20;

/// None where the bytes are no commit.
pub(super) fn commit_node(id: Oid, bytes: &[u8]) -> Option<Node> {
    let mut headers = bytes.split(|byte| *byte == b'\n').take_while(|line| !line.is_empty()).peekable();
    let parse_id = |hex: &[u8]| str::from_utf8(hex).ok()?.parse::<Oid>().ok();
    let tree = parse_id(headers.next()?.strip_prefix(b"tree ")?)?;
    let parents = std::iter::from_fn(|| headers.next_if(|line| line.starts_with(b"parent ")));
    let parents = parents.map(|line| parse_id(&line["parent ".len()..])).collect::<Option<_>>()?;
    // "committer NAME <ADDRESS> SECONDS ZONE". Git takes a time that it cannot read for 0.
    let committer = headers.find(|line| line.starts_with(b"committer "));
    let time = committer.and_then(|line| str::from_utf8(line.rsplit(|byte| *byte == b' ').nth(1)?).ok()?.parse().ok());
    Some(Node { id, tree, parents, time: time.unwrap_or(0) })
}

/// An entry of a tree, stored as "MODE NAME\0ID".
pub(super) struct StoredEntry<'a> {
    pub name: &'a [u8],
    mode: &'a [u8],
    id: &'a [u8],
}

/// A tree's entries. One that is None is malformed, and the last.
pub(super) fn tree_entries(mut bytes: &[u8]) -> impl Iterator<Item = Option<StoredEntry<'_>>> {
    std::iter::from_fn(move || {
        let rest = Some(std::mem::take(&mut bytes)).filter(|rest| !rest.is_empty())?;
        let mut split = || {
            let (head, rest) = rest.split_at(memchr::memchr(0, rest)?);
            let (mode, name) = head.split_at(head.iter().position(|byte| *byte == b' ')?);
            let id;
            (id, bytes) = rest[1..].split_at_checked(ID_BYTES)?;
            Some(StoredEntry { name: &name[1..], mode, id })
        };
        Some(split())
    })
}

impl StoredEntry<'_> {
    pub fn parse(&self) -> Option<TreeEntry> {
        let mode = match u32::from_str_radix(str::from_utf8(self.mode).ok()?, 8).ok()? {
            // Old versions of git stored all of a file's permission bits.
            mode if mode >> 12 == REGULAR >> 12 => {
                if mode & 0o100 == 0 {
                    REGULAR
                } else {
                    EXECUTABLE
                }
            }
            mode => mode,
        };
        Some(TreeEntry { id: Oid::from_bytes(self.id).ok()?, mode })
    }
}
