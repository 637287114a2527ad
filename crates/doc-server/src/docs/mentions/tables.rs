//! Endpoints in a table. Methods and paths are told by what the cells hold, so the header may be in any language.

use throughline_core::text::among;
use throughline_openapi::Auth;

use super::labels::{self, Label};
use super::logins;
use super::requests::{self, Request};

/// What one row declares.
pub struct Row {
    pub requests: Vec<Request>,
    pub auth: Auth,
    pub summary: String,
}

pub struct Columns {
    labels: Vec<Option<Label>>,
    /// For a table that has a column for each method.
    methods: Vec<Option<Vec<String>>>,
    /// A path is often written once for the several rows of its methods.
    last_path: String,
}

impl Columns {
    pub fn of(header: &[String]) -> Self {
        Self {
            labels: header.iter().map(|cell| labels::named(cell)).collect(),
            methods: header
                .iter()
                .map(|cell| requests::methods(cell).filter(|_| *cell == cell.to_uppercase()))
                .collect(),
            last_path: String::new(),
        }
    }

    pub fn read(&mut self, cells: &[String]) -> Option<Row> {
        let (requests, used) = self.requests(cells);
        if requests.is_empty() {
            return None;
        }
        let others = || {
            cells.iter().zip(&self.labels).enumerate().filter(|(index, _)| !used.contains(index)).map(|(_, cell)| cell)
        };
        let answers = others().filter_map(|(cell, label)| match label {
            Some(Label::Login(question)) => Some(logins::answer(*question, cell)),
            _ => None,
        });
        let auth = answers.chain(cells.iter().map(|cell| logins::statement(cell))).find(|auth| *auth != Auth::Unknown);
        let described = others().find(|(_, label)| **label == Some(Label::Summary));
        let worded = || others().find(|(cell, label)| label.is_none() && cell.contains(char::is_alphabetic));
        let summary = described.or_else(worded).filter(|_| used.len() < cells.len()).map(|(cell, _)| cell.clone());
        Some(Row { requests, auth: auth.unwrap_or(Auth::Unknown), summary: summary.unwrap_or_default() })
    }

    /// A row's requests, and the cells that they are in.
    fn requests(&mut self, cells: &[String]) -> (Vec<Request>, Vec<usize>) {
        let titled = self.labels.iter().position(|label| *label == Some(Label::Path));
        let path_cell =
            cells.iter().position(|cell| cell.starts_with('/') || cell.contains("://") && !cell.contains(' '));
        let path_cell = titled
            .filter(|index| cells.get(*index).is_some_and(|cell| cell.is_empty() || cell.contains('/')))
            .or(path_cell);
        let method_cell = cells.iter().enumerate().find_map(|(index, cell)| {
            // "Delete" in a column of actions is not a method.
            let is_method_column = self.labels.get(index) == Some(&Some(Label::Method));
            Some((index, requests::methods(cell).filter(|_| is_method_column || *cell == cell.to_uppercase())?))
        });
        if let Some(path_cell) = path_cell {
            if !cells[path_cell].is_empty() {
                self.last_path.clone_from(&cells[path_cell]);
            }
            let is_offered = |cell: &str| !cell.is_empty() && !among(cell, "- – — no n/a ❌ ✗ × 否 无");
            let ticked = cells.iter().zip(&self.methods).filter(|(cell, _)| is_offered(cell));
            let (used, methods) = match method_cell {
                Some((index, methods)) => (vec![path_cell, index], methods),
                None => (
                    (0..cells.len()).collect(),
                    ticked.flat_map(|(_, methods)| methods.iter().flatten().cloned()).collect(),
                ),
            };
            if let Some(target) = requests::leading_target(&self.last_path).filter(|_| !methods.is_empty()) {
                return (vec![Request { methods, target, span: 0..0 }], used);
            }
        }
        let whole = cells.iter().enumerate().map(|(index, cell)| (requests::find_in_title(cell), vec![index]));
        whole
            .into_iter()
            .find(|(found, _)| found.first().is_some_and(|first| first.span.start == 0))
            .unwrap_or_default()
    }
}
