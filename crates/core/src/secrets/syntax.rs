//! How a file writes its values, told from its name.

use super::among;
use crate::files::file_name;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Syntax {
    /// Only a quoted value is a literal; anything else is an expression.
    Code,
    /// Code in which a bare word after `NAME=` is a literal too.
    Shell,
    Sql,
    /// `name = value` lines, whose value runs to the end of the line.
    Settings,
    Yaml,
    /// Quoted values that are all data, never labels or field names.
    Json,
    /// Lines of fields with no names, such as `.pgpass`; the password is the last.
    PasswordFile,
    /// A file that is one secret and nothing else.
    Secret,
    /// Labels in some language, where `password=Passwort` is no secret.
    Translations,
    /// Documents, logs and anything unknown, where code and settings may be quoted.
    Prose,
}

const CODE: &str = "java kt kts scala groovy gradle js jsx mjs cjs ts tsx mts cts vue svelte py pyi go rs c h cc cpp cxx hpp cs \
    php rb erb swift m mm dart lua pl pm ex exs erl hs clj r jsp html htm xhtml ftl vm xml xsd svg css scss less proto graphql \
    tf hcl prisma map";
const SETTINGS: &str = "env properties ini cfg conf cnf config toml tfvars npmrc yarnrc pypirc netrc _netrc s3cfg boto credentials \
    gitconfig service";
/// Suffixes that a copy or a template adds to the real name.
const COPIES: &str = "example sample template tpl tmpl dist default bak backup old orig local j2 in";

impl Syntax {
    pub fn of(path: &str) -> Self {
        let name = file_name(path).to_ascii_lowercase();
        let mut name = name.trim_end_matches('~');
        while let Some((stem, _)) =
            name.rsplit_once('.').filter(|(stem, suffix)| !stem.is_empty() && among(suffix, COPIES))
        {
            name = stem;
        }
        let extension = name.rsplit('.').next().unwrap_or(name);
        let syntax = match extension {
            _ if among(extension, CODE) => Self::Code,
            "yml" | "yaml" => Self::Yaml,
            "json" | "jsonc" | "json5" | "tfstate" => Self::Json,
            "sql" | "ddl" | "psql" | "pgsql" => Self::Sql,
            "pgpass" | "htpasswd" => Self::PasswordFile,
            "sh" | "bash" | "zsh" | "bat" | "cmd" | "ps1" | "envrc" | "makefile" | "mk" => Self::Shell,
            _ if name.starts_with("dockerfile") || extension == "dockerfile" => Self::Shell,
            _ if name.starts_with(".env") || name.starts_with("env.") || among(extension, SETTINGS) => Self::Settings,
            _ if name == "master.key" || extension == "secret" => Self::Secret,
            _ => Self::Prose,
        };
        match syntax {
            Self::Settings | Self::Yaml | Self::Json if holds_translations(path, name) => Self::Translations,
            syntax => syntax,
        }
    }

    /// True where every value is data, so that even an odd one beside a secret name is a secret.
    pub fn is_config(self) -> bool {
        matches!(self, Self::Settings | Self::Yaml | Self::Json | Self::Shell)
    }
}

fn holds_translations(path: &str, name: &str) -> bool {
    name.starts_with("messages")
        || path.split('/').any(|folder| among(folder, "i18n locale locales lang langs translations"))
}
