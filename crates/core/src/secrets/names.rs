//! Whether a name, of a variable, setting or column, says that its value is a secret.
//!
//! A name is read as words. The last word that speaks of secrets decides, with what follows it: in
//! `password_hash` the value still is the secret, and in `password_iterations` it is only about one.

use std::collections::HashMap;
use std::sync::LazyLock;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Secrecy {
    No,
    /// `role_key`: a secret only where the value looks random.
    Possible,
    /// `token`, `password_foo`: a secret unless the value is plainly something else.
    Likely,
    Certain,
}

/// What every secret-like name holds, for finding them fast. Letter case does not count.
pub(super) const STEMS: &[&str] = &[
    "pass",
    "pwd",
    "pswd",
    "secret",
    "token",
    "key",
    "credential",
    "salt",
    "auth",
    "otp",
    "cvv",
    "cvc",
    "mima",
    "密码",
    "口令",
    "密钥",
    "秘钥",
];

const CHINESE: [&str; 5] = ["密码", "口令", "密钥", "秘钥", "私钥"];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Role {
    Carrier,
    About,
    Question,
    Verb,
    KeyKind,
    LikelyKeyKind,
    TokenKind,
    OtherToken,
    OtherPass,
    CodeKind,
}

const VOCABULARY: &[(Role, &str)] = &[
    (
        Role::Carrier,
        "hash hashed crypt crypted encrypted enc digest salt value val str string text plain plaintext raw clear cipher ciphertext \
         b base hex md sha bcrypt old new current confirm confirmation again repeat default prod production dev test staging local \
         live admin root db recover recovery backup history answer code seed bytes data blob pem json phrase word primary secondary v",
    ),
    (
        Role::About,
        "id ids uuid name names label title type types kind count counts counter length len size min max limit iterations rounds cost \
         strength policy rule rules regex regexp pattern format algorithm algo alg method scheme version at on time timestamp date \
         ts expire expires expired expiry expiration ttl timeout age lifetime duration interval validity seconds minutes hours days \
         changed change updated update created modified used enabled enable disabled required flag status state valid invalid url uri \
         endpoint path file filename dir location header head prefix suffix param parameter field column columns attribute property input form \
         placeholder hint tip tips question message msg error errors err failed failures attempts retry retries encoder provider \
         service manager store class filter page view template icon visible mode index ref arn alias description issuer audience \
         scope scopes source match mismatch usage rate by set sent strategy handler cache separator delimiter env var hasher validators",
    ),
    (
        Role::Question,
        "is has show hide use uses need needs require requires must allow enable should can max min num total no",
    ),
    (
        Role::Verb,
        "reset change forgot forget update edit modify check verify validate toggle enter remember wrong invalid incorrect",
    ),
    (
        Role::KeyKind,
        "api secret private priv access enc encryption encrypt encrypted crypto cipher decrypt decryption signing sign master aes des \
         rsa hmac jwt ssh shared mch totp otp mfa recovery",
    ),
    (Role::LikelyKeyKind, "app client auth license licence session account activation reset pay consumer subscription"),
    (
        Role::TokenKind,
        "api access auth refresh bearer private secret session oauth bot hashed encrypted github gitlab slack npm vault",
    ),
    (
        Role::OtherToken,
        "page next prev previous continuation sync cancel cancellation start end eos bos pad unk design",
    ),
    (
        Role::OtherPass,
        "boarding first second single multi render proxy fastcgi uwsgi grpc by low high season day audit exam",
    ),
    (Role::CodeKind, "recovery backup pin reset"),
];

fn plays(word: &str, role: Role) -> bool {
    static ROLES: LazyLock<HashMap<&str, Vec<Role>>> = LazyLock::new(|| {
        let mut roles = HashMap::<_, Vec<_>>::new();
        for (role, words) in VOCABULARY {
            words.split_ascii_whitespace().for_each(|word| roles.entry(word).or_default().push(*role));
        }
        roles
    });
    ROLES.get(word).is_some_and(|roles| roles.contains(&role))
}

/// True for a name such as `password_hash` or `apiKey`, whose value is withheld unseen.
pub fn is_secret_name(name: &str) -> bool {
    secrecy(name) >= Secrecy::Likely
}

pub(super) fn secrecy(name: &str) -> Secrecy {
    if CHINESE.iter().any(|word| name.ends_with(word)) {
        return Secrecy::Certain;
    }
    let words = words(name);
    let own_name = name.rsplit('.').next().unwrap_or(name);
    if words.len() > 1 && self::words(own_name).first().is_some_and(|first| plays(first, Role::Question)) {
        return Secrecy::No;
    }
    let last_other = words.iter().rposition(|word| !plays(word, Role::Carrier));
    let last_about = words.iter().rposition(|word| plays(word, Role::About));
    // `password_salt` and `secret_key_base` each have two such words; the stronger reading wins.
    let reading = |index: usize| {
        let before = index.checked_sub(1).map_or("", |before| words[before].as_str());
        let (alone, after) = (word_secrecy(before, &words[index]), &words[index + 1..]);
        match alone {
            Secrecy::No => Secrecy::No,
            _ if last_other <= Some(index) => alone,
            _ if last_about > Some(index) => Secrecy::No,
            Secrecy::Certain if words[index] != "pass" && after.last().is_none_or(|last| last != "key") => {
                Secrecy::Likely
            }
            _ => Secrecy::Possible,
        }
    };
    (0..words.len()).map(reading).max().unwrap_or(Secrecy::No)
}

fn word_secrecy(before: &str, word: &str) -> Secrecy {
    // Names such as `dbpassword` and `apikey` run their words together.
    let ends = |stem: &str| word.strip_suffix(stem).map(|start| if start.is_empty() { before } else { start });
    if let Some(before) =
        ["password", "passwd", "pwd", "pswd", "passphrase", "passcode", "secret"].into_iter().find_map(ends)
    {
        return if plays(before, Role::Verb) { Secrecy::Possible } else { Secrecy::Certain };
    }
    if let Some(before) = ends("token") {
        return match before {
            _ if plays(before, Role::TokenKind) => Secrecy::Certain,
            _ if plays(before, Role::OtherToken) => Secrecy::No,
            _ => Secrecy::Likely,
        };
    }
    if let Some(before) = ends("key") {
        return match before {
            "public" | "pub" | "publishable" | "site" | "idempotency" => Secrecy::No,
            _ if plays(before, Role::KeyKind) => Secrecy::Certain,
            _ if plays(before, Role::LikelyKeyKind) => Secrecy::Likely,
            _ if word == "key" => Secrecy::Possible,
            _ => Secrecy::No,
        };
    }
    match word {
        "pass" if plays(before, Role::OtherPass) => Secrecy::No,
        "pass" | "requirepass" | "masterauth" | "storepass" | "keypass" | "dbpass" | "userpass" | "passhash"
        | "passwordhash" | "mima" => Secrecy::Certain,
        "passwords" | "secrets" | "credential" | "credentials" | "salt" | "totp" | "otp" | "cvv" | "cvc" => {
            Secrecy::Likely
        }
        "tokens" if plays(before, Role::TokenKind) => Secrecy::Likely,
        "keys" if plays(before, Role::KeyKind) => Secrecy::Likely,
        "code" | "codes" if plays(before, Role::CodeKind) => Secrecy::Likely,
        "string" if before == "authentication" => Secrecy::Likely,
        "auth" | "authorization" | "tokens" | "keys" => Secrecy::Possible,
        _ => Secrecy::No,
    }
}

/// The lower-case words of a name in any naming style. Digits only separate.
pub fn words(name: &str) -> Vec<String> {
    let letters = name.as_bytes();
    let mut words: Vec<String> = Vec::new();
    for (index, &letter) in letters.iter().enumerate().filter(|(_, letter)| letter.is_ascii_alphabetic()) {
        let previous = index.checked_sub(1).map(|before| letters[before]).filter(u8::is_ascii_alphabetic);
        let opens_word = previous.is_none_or(|previous| {
            let ends_capitals = || letters.get(index + 1).is_some_and(u8::is_ascii_lowercase);
            letter.is_ascii_uppercase() && (previous.is_ascii_lowercase() || ends_capitals())
        });
        match words.last_mut() {
            Some(word) if !opens_word => word.push(letter.to_ascii_lowercase().into()),
            _ => words.push(char::from(letter.to_ascii_lowercase()).into()),
        }
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secret_names() {
        let names = "password pass_crypt totp_recover hashed_token enc_key PasswordHash user_pwd passwd api_key APIKey apikey \
            client_secret secret_key_base reset_password_token remember_token token salt password_salt private_key access_key \
            session_key recovery_codes encrypted_password otp_secret gh_access_token user_pass DBPASSWORD password2 登录密码 \
            authentication_string secret_answer card_cvv";
        for name in names.split_whitespace() {
            assert!(is_secret_name(name), "{name}");
        }
    }

    #[test]
    fn ordinary_names() {
        let names = "keywords role_key api_token_id password_iterations public_key key config_key primary_key monkey passenger \
            passport compass bypass secretary password_changed_at pwd_update_date token_type token_expires_at has_password is_secret \
            max_tokens pass_rate boarding_pass author auth_code next_page_token must_change_password secret_question 密码长度 \
            reset_password_sent_at access_key_id";
        for name in names.split_whitespace() {
            assert!(!is_secret_name(name), "{name}");
        }
    }
}
