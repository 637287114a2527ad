//! A statement's text with its dynamic parts, and the SQL that it can become.

use super::Turn;
use crate::{Place, Splice, SqlText};

/// A statement with more readings than this is read once, with all its branches in a row.
const READING_LIMIT: usize = 32;

#[derive(Clone, Debug, Default)]
pub(super) struct Script {
    pub pieces: Vec<Piece>,
    /// The statements of `<selectKey>`.
    pub asides: Vec<Vec<Piece>>,
    /// What attributes such as `test` read.
    pub tested: Vec<Property>,
    /// A limit ended the walk through it.
    pub is_unfinished: bool,
}

#[derive(Clone, Debug)]
pub(super) enum Piece {
    Text(String, Place),
    Implied(&'static str),
    /// `#{…}`
    Bound(Property),
    Spliced(Splice),
    /// Branches that exclude each other.
    Choice(Vec<Vec<Piece>>),
}

/// The way from a statement's parameters to a value, and where that is written.
#[derive(Clone, Debug)]
pub(super) struct Property {
    pub way: Vec<Turn>,
    pub place: Place,
}

/// The SQL for one branch of each choice, with every condition taken as true.
#[derive(Default)]
pub(super) struct Reading<'s> {
    pub sql: SqlText,
    /// Each with the byte of its `?`.
    pub bound: Vec<(usize, &'s Property)>,
    pub is_aside: bool,
}

impl Script {
    /// Each branch is in at least one of them.
    pub fn readings(&self) -> Vec<Reading<'_>> {
        let count = Some(width(&self.pieces)).filter(|count| *count <= READING_LIMIT);
        let turns = count.map_or(vec![None], |count| (0..count).map(Some).collect());
        let own = turns.into_iter().map(|turn| (&self.pieces, turn, false));
        let all = own.chain(self.asides.iter().map(|pieces| (pieces, None, true)));
        all.map(|(pieces, turn, is_aside)| {
            let mut reading = Reading { is_aside, ..Reading::default() };
            reading.add(pieces, turn);
            reading
        })
        .collect()
    }
}

/// How many readings it takes to show every branch.
fn width(pieces: &[Piece]) -> usize {
    let of = |piece: &Piece| match piece {
        Piece::Choice(branches) => branches.iter().map(|branch| width(branch)).sum(),
        _ => 1,
    };
    pieces.iter().map(of).fold(1, usize::max)
}

impl<'s> Reading<'s> {
    fn add(&mut self, pieces: &'s [Piece], turn: Option<usize>) {
        for piece in pieces {
            match (piece, turn) {
                (Piece::Text(text, place), _) => self.sql.push(text, *place),
                (Piece::Implied(text), _) => self.sql.push_implied(text),
                (Piece::Spliced(splice), _) => self.sql.push_splice(splice.clone()),
                (Piece::Bound(property), _) => {
                    self.bound.push((self.sql.text().len(), property));
                    self.sql.push("?", property.place);
                }
                (Piece::Choice(branches), None) => branches.iter().for_each(|branch| self.add(branch, None)),
                (Piece::Choice(branches), Some(turn)) => {
                    let turns = branches.iter().flat_map(|branch| (0..width(branch)).map(move |turn| (branch, turn)));
                    if let Some((branch, turn)) = turns.take(turn + 1).last() {
                        self.add(branch, Some(turn));
                    }
                }
            }
        }
    }
}
