//! The requests that a project's own front end makes, and the pages that make them.
//!
//! [`sources`] chooses the files, and [`sends`] finds their requests with the small evaluator of [`evaluate`].
//! [`matching`] ties those to endpoints, and [`callers`] and [`pages`] to components.

mod address;
mod callers;
mod calls;
mod clients;
mod components;
mod environment;
mod evaluate;
mod index;
mod layout;
mod matching;
mod members;
mod pages;
mod prefixes;
mod proxy;
mod sends;
mod sources;
mod value;
mod variables;

use std::collections::BTreeMap;

use throughline_core::files::Snapshot;
use throughline_core::{Cancel, Note};
use throughline_persistence::Place;
use throughline_program::{Program, Resolver, Site, Sym};
use throughline_routes::Endpoint;
use throughline_syntax::DefKind;

use address::Address;
use callers::Callers;
use clients::{Send, Spot};
use environment::Environment;
use evaluate::Evaluator;
use index::Index;
use layout::is_callback;
use matching::{Attempt, Match};
use pages::Pages;
use proxy::Proxy;
use sends::Finder;
use sources::Sources;
use value::OPEN;

#[derive(Debug, Default)]
pub struct FrontEnd {
    /// In the order of their places.
    pub requests: Vec<Request>,
    pub notes: Vec<Note>,
}

#[derive(Clone, Debug)]
pub struct Request {
    /// Where its URL is written.
    pub place: Place,
    /// The function that makes it.
    pub symbol: Option<String>,
    /// Places in the list of endpoints. Empty where none fits.
    pub endpoints: Vec<usize>,
    /// False where a prefix or the method had to be guessed.
    pub is_sure: bool,
    pub pages: Vec<PageUse>,
}

#[derive(Clone, Debug)]
pub struct PageUse {
    /// The line of a component that makes the request, or calls what does.
    pub place: Place,
    pub symbol: Option<String>,
    /// Where that component is no page itself: the pages that show it.
    pub shown_in: Vec<String>,
}

pub(crate) fn read(resolver: &Resolver, snapshot: &dyn Snapshot, endpoints: &[Endpoint], cancel: &Cancel) -> FrontEnd {
    let (program, sources) = (resolver.program, Sources::find(resolver, endpoints));
    if sources.files.is_empty() {
        return FrontEnd::default();
    }
    let index = Index::new(endpoints);
    let mut finder = Finder::new(Evaluator::new(resolver, &sources, Environment::new(program, snapshot)), &index);
    let (sends, proxies) = (finder.all(cancel), finder.evaluator.proxies());

    let (mut made, mut unknown, mut foreign) = (Vec::new(), Vec::new(), Vec::new());
    let mut by_package = BTreeMap::<&str, Vec<Attempt>>::new();
    for (&spot, sends) in &sends {
        let package = program.script_package(spot.file()).unwrap_or_default();
        let attempts = attempts(sends, made.len(), proxies.iter().filter(|it| it.package == package));
        if !attempts.is_empty() {
            by_package.entry(package).or_default().extend(attempts);
            made.push((spot, sends));
            continue;
        }
        let Place { file, line } = place(program, spot);
        let mut sure = sends.iter().filter(|it| !it.is_guess).peekable();
        if sure.peek().is_some() && sure.clone().all(|it| Address::of(it).is_none()) {
            foreign.push(format!("{file}:{line}"));
        } else if sure.peek().is_some() && !sends.iter().any(|it| it.without_query().contains(OPEN)) {
            unknown.push(format!("{file}:{line}"));
        }
    }
    let mut matches: BTreeMap<_, _> = by_package.values().flat_map(|attempts| index.matches(attempts)).collect();

    let (mut callers, mut pages) = (Callers::new(resolver, &sources), Pages::new(resolver, &sources));
    let mut requests = Vec::new();
    for (number, (spot, sends)) in made.into_iter().enumerate().take_while(|_| !cancel.is_cancelled()) {
        let Match { mut endpoints, is_sure } = matches.remove(&number).unwrap_or_default();
        if endpoints.is_empty() && sends.iter().all(|it| it.is_guess) {
            continue;
        }
        endpoints.sort_unstable();
        endpoints.dedup();
        let (place, pages) = (written_at(program, spot, sends), page_uses(program, spot, &mut callers, &mut pages));
        requests.push(Request { place, symbol: symbol(program, spot), endpoints, is_sure, pages });
    }
    requests.sort_by_key(|it| it.place);
    let notes = [
        Note::naming("unknown_url", "front-end requests whose URL could not be computed", &unknown),
        Note::naming("other_host", "front-end requests to other hosts, which are not matched", &foreign),
        Note::naming(
            "large_script",
            "served scripts so long that they were taken for libraries, and not read for requests",
            &sources.libraries,
        ),
    ];
    FrontEnd { requests, notes: notes.into_iter().flatten().collect() }
}

/// The addresses at which a request may arrive.
fn attempts<'p>(sends: &[Send], request: usize, proxies: impl Iterator<Item = &'p Proxy> + Clone) -> Vec<Attempt> {
    let attempts = sends.iter().filter(|it| it.has_path()).filter_map(|send| {
        let address = Address::of(send).filter(Address::is_telling)?;
        let address = proxies.clone().find_map(|proxy| proxy.forward(&address)).unwrap_or(address);
        Some(Attempt { request, address, method: send.method.is_whole().then(|| send.method.text.to_string()) })
    });
    attempts.collect()
}

fn page_uses(program: &Program, request: Spot, callers: &mut Callers, pages: &mut Pages) -> Vec<PageUse> {
    let spots = match request {
        Spot::Code(call) => callers.in_components(call).into_iter().map(Spot::Code).collect(),
        Spot::Markup(..) => vec![request],
    };
    let page_use = |it: Spot| PageUse {
        place: place(program, it),
        symbol: symbol(program, it),
        shown_in: pages.showing(it.file()),
    };
    let mut uses = Vec::from_iter(spots.into_iter().map(page_use));
    uses.sort_by_key(|it| it.place);
    uses.dedup_by_key(|it| it.place);
    uses
}

/// A URL from a constant may be shared, so the call stands for it.
fn written_at(program: &Program, request: Spot, sends: &[Send]) -> Place {
    let is_beside = |it: &Site| matches!(request, Spot::Code(call) if function(program, call).is_some_and(|own| function(program, *it) == Some(own)));
    place(program, sends.iter().filter_map(|it| it.url.origin).find(is_beside).map_or(request, Spot::Code))
}

fn place(program: &Program, spot: Spot) -> Place {
    let line = match spot {
        Spot::Code(site) => program[site].line,
        Spot::Markup(_, line) => line,
    };
    Place { file: program[spot.file()].path.as_str().into(), line }
}

/// The named function around `site`. A callback's name, such as `success`, says nothing.
fn function(program: &Program, site: Site) -> Option<Sym> {
    let unit = program.unit(site.file);
    let callbacks =
        unit.ancestors(unit[site.expr].owner).filter(|def| is_callback(unit, *def) && !unit[*def].name.is_empty());
    let owner = callbacks.last().map_or(unit[site.expr].owner, |def| unit[def].parent);
    unit.symbol_around(owner).map(|def| site.file.sym(def))
}

fn symbol(program: &Program, spot: Spot) -> Option<String> {
    let Spot::Code(site) = spot else { return None };
    function(program, site).filter(|it| program[*it].kind != DefKind::Template).map(|it| program[it].name.to_string())
}
