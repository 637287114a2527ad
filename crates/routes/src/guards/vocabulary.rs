//! What names suggest. A name alone never makes a route guarded; at most it makes one unknown.

use throughline_core::text::listed;

/// The words of a name in any convention, in lower case.
pub fn words(name: &str) -> Vec<String> {
    let (letters, mut spaced) = (name.chars().collect::<Vec<_>>(), String::new());
    for (at, letter) in letters.iter().enumerate() {
        let follows = |test: fn(char) -> bool| at > 0 && test(letters[at - 1]);
        let starts_word = letter.is_uppercase()
            && (follows(char::is_lowercase) || letters.get(at + 1).is_some_and(|next| next.is_lowercase()));
        spaced.extend(starts_word.then_some(' '));
        spaced.push(if letter.is_alphabetic() { *letter } else { ' ' });
    }
    spaced.to_lowercase().split_whitespace().map(String::from).collect()
}

fn has_word(words: &[String], list: &str) -> bool {
    words.iter().any(|word| listed(word, list))
}

/// Words that show that a token or a session's entry is not about who is asking.
const INCIDENTAL: &str = "agent page next locale lang language theme flash flashes cart \
    return redirect visits state cors throttler throttle limit limiter";
/// What any visitor can fetch, and must send back.
const CHALLENGES: &str = "csrf xsrf csrftoken csrfmiddlewaretoken captcha recaptcha kaptcha nonce";
const CREDENTIALS: &str = "auth authn authorization authorisation authorized authenticated authentication token jwt bearer user userid username \
    uid principal subject claims login logged loggedin signedin admin superuser staff identity credential credentials role roles permission \
    permissions apikey secret sessionid sid oauth";
const GUARDS: &str = "authenticate authenticator authorize authorise authorizer authz guard protect protected secure secured security acl rbac \
    casbin passport keycloak perm perms sso shiro sa allows casl ability";

pub fn is_incidental(name: &str) -> bool {
    has_word(&words(name), INCIDENTAL) || is_challenge(name)
}

pub fn is_challenge(name: &str) -> bool {
    has_word(&words(name), CHALLENGES)
}

/// Whether a function of this name asks a table of permissions, in which guests may have some.
pub fn grants_to_guests(name: &str) -> bool {
    throughline_core::text::among(name, "can enforce isAllowed is_allowed isAllowedTo isUserAllowedTo")
}

/// Whether a header, cookie or attribute of this name says who is asking.
pub fn is_credential(name: &str) -> bool {
    let words = words(name);
    let is_key = has_word(&words, "key") && has_word(&words, "api access app");
    (is_key || has_word(&words, CREDENTIALS)) && !has_word(&words, INCIDENTAL) && !has_word(&words, CHALLENGES)
}

/// Such as `X-Shop-Key`.
pub fn is_key_header(name: &str) -> bool {
    matches!(&words(name)[..], [first, middle, last] if first == "x" && last == "key" && !listed(middle, "idempotency cache request routing"))
}

/// Whether a field of a query or a body with this name can stand for a login.
pub fn is_token(name: &str) -> bool {
    is_credential(name) && has_word(&words(name), "token jwt key apikey authorization")
}

/// Whether code of this name may well check a login.
pub fn sounds_like_login(name: &str) -> bool {
    let mut words = words(name);
    let is_check = has_word(&words, "require requires required ensure check verify current only need");
    words.retain(|word| is_check && word == "user" || !listed(word, "user userid username uid subject secret"));
    let is_plain = has_word(
        &words,
        "validate validation validator validators schema initialize session parser log logger dto header headers duplicate unique exists",
    );
    (is_credential(&words.join(" ")) || has_word(&words, GUARDS) && !is_incidental(name))
        && (!is_plain || has_word(&words, "jwt token auth"))
}

/// Whether middleware of this name is of a kind that checks no login.
pub fn is_plumbing(name: &str) -> bool {
    let kinds = "log logger logging morgan cors parser json static compress compression helmet cookie session error errors recovery \
        metrics tracing upload multer limit limiter validate validator validation cache i18n route routes router api";
    has_word(&words(name), kinds) && !sounds_like_login(name)
}

/// Whether a library's function of this name fails when it is given no credential.
pub fn is_verification(name: &str) -> bool {
    has_word(&words(name), "verify decode parse validate authenticate unsign decrypt loads assert")
}

pub fn may_name_roles(parameter: &str) -> bool {
    has_word(
        &words(parameter),
        "role roles perm perms permission permissions right rights scope scopes authority authorities privilege privileges action actions group groups level allowed args",
    )
}

/// Keys and messages are passed to guards too, and have many digits or spaces.
pub fn is_role_like(text: &str) -> bool {
    let digits = text.chars().filter(char::is_ascii_digit).count();
    !text.is_empty()
        && text.len() <= 80
        && (digits < 4 || text.len() < 8)
        && !text.starts_with('/')
        && !text.contains(' ')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_are_told_by_whole_words() {
        for name in ["Authorization", "x-access-token", "HTTP_X_API_KEY", "JWTClaims", "userId", "is_authenticated"] {
            assert!(is_credential(name), "{name}");
        }
        for name in ["User-Agent", "X-CSRF-Token", "author", "nextPageToken", "key"] {
            assert!(!is_credential(name), "{name}");
        }
    }
}
