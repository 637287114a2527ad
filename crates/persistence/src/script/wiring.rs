//! Calls that a container or a bus delivers, which stand between many a controller and its queries: providers behind
//! tokens, as NestJS, TSyringe and Inversify have them, the handlers of commands and events, and Passport's
//! strategies.

use foldhash::HashMap;
use throughline_core::text::listed;
use throughline_program::{FileId, Frame, Nature, Site, Sym};
use throughline_syntax::{DefKind, ExprKind, Family, Flags, Name, Role};

use super::{Reading, Term, Values};
use crate::{Effects, Library, Mapping, Project, Scene};

const PACKAGES: [&str; 6] = ["@nestjs", "passport", "tsyringe", "inversify", "typedi", "injection-js"];
const REGISTRATIONS: &str = "register registerSingleton registerInstance";
const DISPATCHES: &str = "execute publish publishAll apply emit emitAsync authenticate";

/// What a provider or a message is known by.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Token {
    Class(Sym),
    Text(String),
    /// Where a symbol is made.
    Made(Site),
}

struct Wiring<'p> {
    values: Values<'p>,
    providers: HashMap<Token, Vec<Token>>,
    handlers: HashMap<Token, Vec<Frame>>,
}

pub(crate) fn open<'p>(project: &'p Project<'p>, _: &mut Mapping) -> Option<Box<dyn Library + 'p>> {
    if !PACKAGES.iter().any(|package| project.imports(Family::Script, package)) {
        return None;
    }
    let (providers, handlers) = Default::default();
    let mut wiring = Wiring { values: Values::new(project), providers, handlers };
    for file in project.files(Family::Script) {
        wiring.add_providers(file);
        wiring.add_handlers(file);
        wiring.add_strategies(file);
    }
    Some(Box::new(wiring))
}

impl Library for Wiring<'_> {
    fn at(&self, site: Site, scene: &Scene, effects: &mut Effects) {
        let (values, call) = (&self.values, Term::new(site, scene.frame));
        let Some((method, receiver)) = values.called_at(site).zip(values.receiver(&call)) else { return };
        let mut frames = values.afresh(|| self.provided(&receiver, method));
        if frames.is_empty() && listed(&method, DISPATCHES) && !self.handlers.is_empty() && !values.is_own_code(&call) {
            let messages = values.afresh(|| self.tokens(&values.read_all(values.arguments(&call).first())));
            frames.extend(messages.iter().filter_map(|it| self.handlers.get(it)).flatten().cloned());
        }
        effects.replaces_callees |= !frames.is_empty();
        effects.calls.extend(frames);
    }
}

impl Wiring<'_> {
    /// An instance stands for its class.
    fn tokens(&self, reading: &Reading) -> Vec<Token> {
        let values = &self.values;
        let mut tokens = Vec::from_iter(values.texts_in(reading).into_iter().map(|(text, _)| Token::Text(text)));
        for end in &reading.ends {
            match values.kind(end) {
                ExprKind::Call { .. } if listed(values.name(end), "Symbol for") => tokens.push(Token::Made(end.site)),
                _ => tokens.extend(values.resolver.classes_in(end.site, end.frame()).into_iter().map(Token::Class)),
            }
        }
        tokens
    }

    fn add_providers(&mut self, file: FileId) {
        let (values, unit) = (&self.values, self.values.program.unit(file));
        for (expr, it) in unit.exprs() {
            let term = || values.term(file.site(expr));
            let (token, provider) = match it.kind {
                ExprKind::Map { object: Some(object), .. }
                    if unit.members_named(object, "provide".into()).next().is_some() =>
                {
                    (values.afresh(|| values.read(&term())).first("provide").cloned(), Some(term()))
                }
                ExprKind::Call { .. } if listed(values.name(&term()), REGISTRATIONS) => {
                    let arguments = values.arguments(&term());
                    (arguments.first().cloned(), arguments.get(1).cloned())
                }
                ExprKind::Call { .. } if values.name(&term()) == "to" => {
                    let bound = values.receiver(&term()).filter(|it| values.name(it) == "bind");
                    (bound.and_then(|it| values.arguments(&it).pop()), values.arguments(&term()).pop())
                }
                _ => continue,
            };
            let Some((token, provider)) = token.zip(provider) else { continue };
            let (tokens, provided) = values.afresh(|| (self.tokens(&values.read(&token)), self.given_by(&provider)));
            tokens.into_iter().for_each(|it| self.providers.entry(it).or_default().extend(provided.iter().cloned()));
        }
    }

    /// The classes, or the other tokens, that a provider gives.
    fn given_by(&self, provider: &Term) -> Vec<Token> {
        let (values, options) = (&self.values, self.values.read(provider));
        let mut given = options.ends.clone();
        for entry in &options.entries {
            match entry.name.as_str() {
                "useClass" | "useExisting" | "useValue" | "useToken" => given.push(entry.value.clone()),
                "useFactory" => given.extend(values.results_of(&entry.value)),
                _ => {}
            }
        }
        let mut reading = values.read_all(&given);
        // A library's call, such as `getRepository(User)`, gives no instance of the class in its type.
        reading
            .ends
            .retain(|it| !matches!(values.kind(it), ExprKind::Call { .. }) || listed(values.name(it), "Symbol for"));
        self.tokens(&reading)
    }

    fn add_handlers(&mut self, file: FileId) {
        let (values, unit) = (&self.values, self.values.program.unit(file));
        for (def, definition) in unit.definitions() {
            for mark in unit[definition.annotations].iter().map(|it| values.term(file.site(*it))) {
                let (sym, resolver) = (file.sym(def), values.resolver);
                let method =
                    |name: &str| resolver.members_of(sym, name.into()).first().map(|it| resolver.frame_on(*it, sym));
                let handler = match values.name(&mark) {
                    "CommandHandler" | "QueryHandler" => method("execute"),
                    "EventsHandler" => method("handle"),
                    "OnEvent" => Some(Frame::of(sym)),
                    _ => continue,
                };
                for token in values.afresh(|| self.tokens(&values.read_all(&values.arguments(&mark)))) {
                    self.handlers.entry(token).or_default().extend(handler.clone());
                }
            }
        }
    }

    /// `passport.use('name', new Strategy(verify))`. One that is given no name has its package's, as `local`.
    fn add_strategies(&mut self, file: FileId) {
        let (values, unit) = (&self.values, self.values.program.unit(file));
        let calls = unit
            .exprs()
            .map(|(expr, _)| file.site(expr))
            .filter(|it| values.called_at(*it).is_some_and(|it| it == "use"));
        for call in calls
            .map(|it| values.term(it))
            .filter(|it| values.receiver(it).is_some_and(|it| values.name(&it) == "passport"))
        {
            let given = values.afresh(|| values.options(&call));
            for made in &given.ends {
                let ExprKind::New { class, .. } = values.kind(made) else { continue };
                let by_package = values.resolver.natures(made.to(class).site).into_iter().find_map(|it| match it {
                    Nature::Library(name) => Some(name.strip_prefix("passport-")?.split(['-', '.']).next()?.to_owned()),
                    _ => None,
                });
                let Some(name) = values.texts_in(&given).pop().map(|(name, _)| name).or(by_package) else { continue };
                let last = values.arguments(made).pop().map(|it| values.resolver.natures(it.site)).unwrap_or_default();
                let verifiers =
                    last.into_iter().filter_map(|it| if let Nature::Function(it) = it { Some(it) } else { None });
                self.handlers.entry(Token::Text(name)).or_default().extend(verifiers.map(Frame::of));
            }
        }
    }

    /// The runs of `method` on the providers of an injected member.
    fn provided(&self, receiver: &Term, method: Name) -> Vec<Frame> {
        let (values, resolver) = (&self.values, self.values.resolver);
        let is_own_member = matches!(values.kind(receiver),
            ExprKind::Field { object, .. } if matches!(values.unit(receiver)[object].kind, ExprKind::This));
        if !is_own_member || self.providers.is_empty() {
            return Vec::new();
        }
        let holders = values.read(receiver).holders;
        let mut pending =
            holders.iter().rev().map(|it| self.asked_for(*it)).find(|it| !it.is_empty()).unwrap_or_default();
        let (mut seen, mut frames) = (Vec::new(), Vec::new());
        while let Some(token) = pending.pop() {
            for provided in self.providers.get(&token).into_iter().flatten() {
                if seen.contains(provided) {
                    continue;
                }
                seen.push(provided.clone());
                pending.push(provided.clone());
                let Token::Class(class) = provided else { continue };
                let has_body = |it: &Sym| values.program[*it].shape().body.is_some();
                let written = resolver.members_of(*class, method).into_iter().find(has_body);
                frames.extend(written.map(|it| resolver.frame_on(it, *class)));
            }
        }
        frames
    }

    /// The token in a member's `@Inject`, or else its type where that is an abstract class.
    fn asked_for(&self, holder: Sym) -> Vec<Token> {
        let (values, unit) = (&self.values, self.values.program.unit(holder.file));
        if let Some(mark) = ["Inject", "inject"].into_iter().find_map(|name| unit.annotation(holder.def, name)) {
            return self.tokens(&values.read_all(&values.arguments(&values.term(holder.file.site(mark)))));
        }
        let ty = unit[holder.def]
            .ty
            .map(|ty| holder.file.site(unit.head(ty)))
            .filter(|it| values.program[*it].role == Role::Type);
        let is_abstract =
            |it: &Sym| values.program[*it].kind == DefKind::Class && values.program[*it].is(Flags::ABSTRACT);
        Vec::from_iter(ty.and_then(|it| values.resolver.definition(it)).filter(is_abstract).map(Token::Class))
    }
}
