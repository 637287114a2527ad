//! The lines that data has passed. Trails share their starts, so each step costs one node.

use std::hash::{Hash, Hasher};

use throughline_program::FileId;

/// Calls inside calls can make a trail far longer than the program.
const READ_LIMIT: usize = 400;

/// All trails count as equal: the way that data came does not change what it can do.
#[derive(Clone, Copy, Debug, Default, Eq)]
pub struct Trail(u32);

impl PartialEq for Trail {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Hash for Trail {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

impl Trail {
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }
}

#[derive(Clone, Copy)]
enum Link {
    Line(FileId, u32),
    Then(Trail),
}

#[derive(Default)]
pub struct Trails(Vec<(Trail, Link)>);

impl Trails {
    pub fn step(&mut self, before: Trail, file: FileId, line: u32) -> Trail {
        match self.node(before) {
            Some((_, Link::Line(last_file, last_line))) if (last_file, last_line) == (file, line) => before,
            _ => self.push(before, Link::Line(file, line)),
        }
    }

    pub fn chain(&mut self, before: Trail, after: Trail) -> Trail {
        if after.is_empty() { before } else { self.push(before, Link::Then(after)) }
    }

    fn push(&mut self, before: Trail, link: Link) -> Trail {
        self.0.push((before, link));
        Trail(self.0.len() as u32)
    }

    fn node(&self, trail: Trail) -> Option<(Trail, Link)> {
        trail.0.checked_sub(1).map(|at| self.0[at as usize])
    }

    pub fn first(&self, mut trail: Trail) -> Option<(FileId, u32)> {
        loop {
            trail = match self.node(trail)? {
                (before, _) if !before.is_empty() => before,
                (_, Link::Then(inner)) => inner,
                (_, Link::Line(file, line)) => return Some((file, line)),
            };
        }
    }

    /// From the source on. A line that comes again closes a detour, which is left out.
    pub fn lines(&self, trail: Trail) -> Vec<(FileId, u32)> {
        let (mut backwards, mut pending) = (Vec::new(), vec![trail]);
        while let Some(next) = pending.pop().filter(|_| backwards.len() < READ_LIMIT) {
            let Some((before, link)) = self.node(next) else { continue };
            pending.push(before);
            match link {
                Link::Line(file, line) => backwards.push((file, line)),
                Link::Then(inner) => pending.push(inner),
            }
        }
        let mut lines = Vec::new();
        for line in self.first(trail).into_iter().chain(backwards.into_iter().rev()) {
            lines.truncate(lines.iter().position(|known| *known == line).unwrap_or(lines.len()));
            lines.push(line);
        }
        lines
    }
}
