//! `get_symbol`: the source of the definitions of one name.

use std::fmt::Write;
use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use throughline_core::secrets::PLACEHOLDER;
use throughline_core::text::{LINE_LIMIT, clip, printable};
use throughline_core::tool::{Call, Listing, NoSummary, Page, Tool};
use throughline_core::wording::count;
use throughline_core::{Root, digest};
use throughline_program::{Constant, Program, Resolver, Sym};
use throughline_syntax::{DefKind, Flags};

use crate::project::Project;
use crate::symbols::{self, Lines, error_note};

pub struct GetSymbol(pub Project);

const DOC_LINES: usize = 20;

#[derive(Deserialize, JsonSchema)]
pub struct Args {
    /// A function, method, class, field or constant, such as cancelOrder or OrderService.cancelOrder.
    name: String,
    /// Only what this file defines, or else what the name means in it.
    file_path: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Symbol {
    name: String,
    /// With the types that hold it, such as OrderService.cancelOrder.
    qualified_name: String,
    kind: &'static str,
    file: String,
    /// The first line, annotations and decorators included.
    start_line: u32,
    end_line: u32,
    /// The lines from `start_line` on, with no numbers.
    source: String,
    /// The comment above it.
    #[serde(skip_serializing_if = "Option::is_none")]
    doc: Option<String>,
    /// Of a constant that is built from others, or a field that is filled from a config property.
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<String>,
    /// That the source was cut, or that the member is generated.
    #[serde(skip_serializing_if = "Option::is_none")]
    remark: Option<String>,
}

pub struct Symbols {
    root: Root,
    program: Arc<Program>,
    found: Vec<(Sym, Option<Constant>)>,
}

impl Tool for GetSymbol {
    const NAME: &str = "get_symbol";
    const DESCRIPTION: &str = "Read a function, method, class or constant by name, without knowing its file or lines. Returns the \
        source and comment of every definition of that name: interfaces, implementations and overloads. For its callers use \
        find_references.";
    const NARROW: &str = "write `name` as Type.member or pass `file_path`";

    type Args = Args;
    type Output = Symbols;

    fn run(&self, args: Args, call: &Call) -> Result<Symbols> {
        let root = self.0.root()?;
        let program = self.0.program(&root, call)?;
        let file = args.file_path.map(|path| symbols::source_file(&program, &root, &path, &call.cancel)).transpose()?;
        let resolver = Resolver::new(&program, &call.cancel);
        let all = symbols::definitions(&resolver, &args.name, file)?;
        // A class's source holds its constructors.
        let is_inside = |sym: &Sym| program[*sym].kind == DefKind::Constructor && all.contains(&program.parent(*sym));
        let mut found: Vec<_> =
            all.iter().filter(|sym| !is_inside(sym)).map(|sym| (*sym, resolver.constant_of(*sym))).collect();
        found.sort_by_key(|(sym, _)| program[*sym].is(Flags::IMPLIED));
        for (sym, _) in &found {
            let (file, lines) = (&program[sym.file], program[*sym].start_line..=program[*sym].end_line);
            call.notes(
                error_note(&file.path, &file.unit)
                    .filter(|_| file.unit.error_lines.iter().any(|line| lines.contains(line))),
            );
        }
        drop(resolver);
        Ok(Symbols { root, program, found })
    }
}

impl Symbols {
    fn symbol(&self, sym: Sym, constant: Option<&Constant>, lines: &mut Lines, call: &Call) -> Result<Symbol> {
        let (file, definition) = (&self.program[sym.file], &self.program[sym]);
        let is_written_here = |constant: &&Constant| constant.origins == [(file.path.clone(), definition.line)];
        let value = constant.filter(|constant| !is_written_here(constant)).map(|constant| {
            let is_secret = constant.is_secret || lines.is_secret(constant);
            if is_secret { PLACEHOLDER.into() } else { clip(&constant.text, LINE_LIMIT).into_owned() }
        });
        let lines = lines.of(file)?;
        let (before, rest) = lines.split_at((definition.start_line as usize - 1).min(lines.len()));
        let share = if self.found.len() == 1 { call.room() } else { call.room() / 2 };
        let doc = comment_ending(before).filter(|doc| call.cost(doc) < share / 4);
        let mut room = share.saturating_sub(
            2 * file.path.len()
                + call.cost(doc.as_deref().unwrap_or_default())
                + call.cost(value.as_deref().unwrap_or_default()),
        );
        let mut source = String::new();
        let mut remark =
            definition.is(Flags::IMPLIED).then(|| "not written in the source: it is generated from this".to_owned());
        for (number, line) in (definition.start_line..=definition.end_line).zip(rest) {
            let line = clip(line, LINE_LIMIT);
            let cost = call.cost(&line) + "99999\t\n".len();
            if cost > room && !source.is_empty() {
                remark = Some(format!(
                    "cut; get_file_content reads on with start_line={number}, and get_file_outline lists its members"
                ));
                break;
            }
            room = room.saturating_sub(cost);
            source.extend([&line, "\n"]);
        }
        Ok(Symbol {
            name: definition.name.to_string(),
            qualified_name: file.unit.qualified_name(sym.def),
            kind: definition.kind.word(),
            file: file.path.clone(),
            start_line: definition.start_line,
            end_line: definition.end_line,
            source,
            doc,
            value,
            remark,
        })
    }
}

/// The words of the comment that `lines` end in.
fn comment_ending(lines: &[String]) -> Option<String> {
    let is_comment = |line: &&str| ["//", "/*", "*", "# "].iter().any(|start| line.starts_with(start));
    let mut comment: Vec<_> = lines.iter().rev().map(|line| line.trim()).take_while(is_comment).collect();
    comment.reverse();
    let words = comment.into_iter().map(|line| line.trim_start_matches(['/', '*', '#']).trim_end_matches("*/").trim());
    let words: Vec<_> =
        words.filter(|line| !line.is_empty()).take(DOC_LINES).map(|line| clip(line, LINE_LIMIT)).collect();
    (!words.is_empty()).then(|| words.join("\n"))
}

impl Listing for Symbols {
    type Item = Symbol;
    type Summary = NoSummary;

    fn total(&self) -> usize {
        self.found.len()
    }

    fn items(&self, range: Range<usize>, call: &Call) -> Result<Vec<Symbol>> {
        let mut lines = Lines::new(&self.root);
        self.found[range].iter().map(|(sym, constant)| self.symbol(*sym, constant.as_ref(), &mut lines, call)).collect()
    }

    fn version(&self) -> u64 {
        digest(&self.found.iter().map(|(sym, _)| (sym, self.program[*sym].start_line)).collect::<Vec<_>>())
    }

    fn text(&self, page: &Page<Symbol>) -> String {
        let mut out = String::new();
        if page.is_first && self.found.len() > 1 {
            let _ = writeln!(out, "{}.", count(self.found.len(), "definition"));
        }
        for symbol in page.items {
            let Symbol { kind, start_line, end_line, .. } = symbol;
            let gap = if out.is_empty() { "" } else { "\n" };
            let _ = writeln!(
                out,
                "{gap}{kind} {} at {}:{start_line}-{end_line}",
                printable(&symbol.qualified_name),
                printable(&symbol.file)
            );
            symbol.doc.iter().flat_map(|doc| doc.lines()).for_each(|line| _ = writeln!(out, "doc\t{line}"));
            (*start_line..).zip(symbol.source.lines()).for_each(|(number, line)| _ = writeln!(out, "{number}\t{line}"));
            symbol.value.iter().for_each(|value| _ = writeln!(out, "value\t{value:?}"));
            symbol.remark.iter().for_each(|remark| _ = writeln!(out, "({remark})"));
        }
        out
    }
}
