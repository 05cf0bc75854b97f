//! Masks passwords, tokens and keys in text that is about to be shown or saved.
//!
//! One pass looks for a few cue words, and only around those is the text read closely. Schedulers talk about tokens
//! and secret managers all day, so a name counts only if it ends in such a word. Masking keeps JSON and XML valid.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

const MASK: &str = "****";

pub fn mask(text: &str) -> Cow<'_, str> {
    let (mut masked, mut copied, mut from) = (String::new(), 0, 0);
    while let Some(cue) = FINDER.find(aho_corasick::Input::new(text).range(from..)) {
        let (secret, read_to) = CUES[cue.pattern()].1(text, cue.range());
        from = read_to.max(cue.end());
        if let Some(secret) = secret.filter(|secret| !secret.is_empty() && secret.end > copied) {
            masked.extend([&text[copied..secret.start.max(copied)], MASK]);
            (copied, from) = (secret.end, from.max(secret.end));
        }
    }
    if copied == 0 { text.into() } else { (masked + &text[copied..]).into() }
}

/// A setting's value, masked whole if its name says that it is a secret.
pub fn mask_setting<'a>(name: &str, value: &'a str) -> Cow<'a, str> {
    if strength(name).is_some() && !is_harmless(value) { MASK.into() } else { mask(value) }
}

/// Given the place of a cue, finds the secret, and says up to where the text needs no second look.
type Reader = fn(&str, Range<usize>) -> (Option<Range<usize>>, usize);

const CUES: &[(&str, Reader)] = &[
    ("pass", named),
    ("pwd", named),
    ("secret", named),
    ("token", named),
    ("key", named),
    ("credential", named),
    ("auth", named),
    ("cookie", named),
    ("sig", named),
    (".sas.", named),
    ("bearer ", following_word),
    (" -p ", following_word),
    ("://", after_user),
    (" -u ", after_user),
    ("--user ", after_user),
    ("digest:", after_user),
    ("jdbc:oracle:thin:", after_user),
    ("-----begin ", private_key),
    ("eyj", issued),
    ("akia", issued),
    ("ghp_", issued),
    ("xoxb-", issued),
];

static FINDER: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let mut builder = AhoCorasick::builder();
    builder.ascii_case_insensitive(true).kind(Some(AhoCorasickKind::DFA));
    builder.build(CUES.iter().map(|(cue, _)| cue)).expect("a few short literals")
});

/// How surely a name announces a secret.
#[derive(Clone, Copy, PartialEq)]
enum Strength {
    /// Whatever follows is one.
    Certain,
    /// It is also a word of ordinary messages, as in `InvalidToken: expired`.
    Likely,
    /// An HTTP header, whose value has several words.
    Header,
}

fn strength(name: &str) -> Option<Strength> {
    const CERTAIN: &[&str] = &[
        "password",
        "passwd",
        "passphrase",
        "keypass",
        "storepass",
        "secretkey",
        "accesskey",
        "accesskeyid",
        "apikey",
        "privatekey",
        "accountkey",
        "encryptionkey",
        "signingkey",
        "clientsecret",
        "zkauth",
    ];
    const LIKELY: &[&str] = &["secret", "token", "credential", "credentials", "signature", "pwd", "authkey"];
    let name = name.to_ascii_lowercase();
    let last_word = name.rsplit(['.', '_', '-']).next().unwrap_or_default();
    let letters: String = name.chars().filter(char::is_ascii_alphabetic).collect();
    let ends_in = |words: &[&str]| words.iter().any(|word| letters.ends_with(word));
    // Azure's settings end in the name of the account.
    let is_azure = name.contains("fs.azure.") && [".key.", ".secret.", ".sas."].iter().any(|part| name.contains(part));
    if ends_in(CERTAIN) || is_azure {
        Some(Strength::Certain)
    } else if ends_in(LIKELY) || ["pass", "sig"].contains(&last_word) {
        Some(Strength::Likely)
    } else {
        matches!(last_word, "authorization" | "cookie").then_some(Strength::Header).filter(|_| !name.contains('.'))
    }
}

fn is_name_part(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || matches!(letter, '.' | '_' | '-')
}

/// A value after its name: `name=value`, `name: value`, `--name value`, and the same in JSON, XML and YAML.
fn named(text: &str, cue: Range<usize>) -> (Option<Range<usize>>, usize) {
    let before = text[..cue.start].trim_end_matches(is_name_part);
    let after = text[cue.end..].trim_start_matches(is_name_part);
    let name_end = text.len() - after.len();
    let name = &text[before.len()..name_end];
    let value = strength(name).and_then(|strength| value_of(before, name, after, strength));
    (value.filter(|value| !is_harmless(value)).map(|value| place(text, value)), name_end)
}

fn value_of<'a>(before: &str, name: &str, after: &'a str, strength: Strength) -> Option<&'a str> {
    let unquoted = after.trim_start_matches(['\\', '"', '\'']);
    let is_quoted = unquoted.len() < after.len();
    if let Some(value) = paired_value(unquoted) {
        return Some(value);
    }
    if let Some(content) = after.strip_prefix('>').filter(|_| before.ends_with('<')) {
        return Some(element_text(content));
    }
    let spaced = unquoted.trim_start_matches([' ', '\t']);
    let (sign, rest) = match ["=>", "=", ":", "is "].into_iter().find_map(|it| Some((it, spaced.strip_prefix(it)?))) {
        Some((sign, rest)) => (sign, rest.trim_start_matches([' ', '\t'])),
        None if spaced.len() < unquoted.len() && !is_quoted => ("", spaced),
        None => return None,
    };
    let is_assignment = sign.starts_with(['=', ':']);
    let is_flag = name.starts_with('-') && !rest.starts_with('-');
    if let Some(value) = quoted(rest) {
        return (is_assignment || is_flag || strength == Strength::Certain).then_some(value);
    }
    let in_query = before.ends_with(['?', '&']);
    // The start is enough to judge by, and keeps the work linear in a word that is full of cues.
    let (value, whole) = (bare(start_of(rest, 128), in_query), || bare(rest, in_query));
    let starts_line = before.trim_end_matches(' ').chars().next_back().is_none_or(|last| last == '\n');
    match strength {
        // In JSON, only a string can be replaced.
        _ if is_quoted && !value.starts_with(char::is_alphabetic) => None,
        Strength::Header => {
            (sign == ":").then(|| until(rest, |letter| matches!(letter, '\r' | '\n' | '"' | '\'' | '\\')))
        }
        Strength::Certain if is_assignment && starts_line && rest.len() < spaced.len() - sign.len() => Some(line(rest)),
        Strength::Certain if is_assignment => Some(whole()),
        _ if sign == "=" && !value.starts_with(['/', '[', '{']) || is_flag => Some(whole()),
        _ => (looks_random(value) || sign == ":" && starts_line && line(rest) == value).then(whole),
    }
}

/// The value where name and value are fields of their own, as in Hadoop's configuration and a pod's environment.
fn paired_value(after_name: &str) -> Option<&str> {
    let rest = after_name.trim_start();
    let rest = ["</name>", "</key>", ","].iter().find_map(|end| rest.strip_prefix(end)).unwrap_or(rest).trim_start();
    let rest = match rest.strip_prefix("<description>") {
        Some(description) => element_text_and_rest(description).1.strip_prefix("</description>")?.trim_start(),
        None => rest,
    };
    if let Some(content) = rest.strip_prefix("<value>") {
        return Some(element_text(content));
    }
    let field = rest.trim_start_matches(['\\', '"']).strip_prefix("value")?.trim_start_matches(['\\', '"', ' ']);
    let value = field.strip_prefix([':', '='])?.trim_start_matches(' ');
    Some(quoted(value).unwrap_or_else(|| bare(value, false)))
}

fn element_text(content: &str) -> &str {
    match content.trim_start().strip_prefix("<![CDATA[") {
        Some(data) => data.split("]]>").next().unwrap_or_default(),
        None => element_text_and_rest(content).0.trim(),
    }
}

fn element_text_and_rest(content: &str) -> (&str, &str) {
    content.split_at(content.find('<').unwrap_or(content.len()))
}

/// What stands between the quotes at the start of `text`, or up to the end of the line if they are not closed.
fn quoted(text: &str) -> Option<&str> {
    let quote = ["\\\"", "\"", "'", "&quot;"].into_iter().find(|quote| text.starts_with(quote))?;
    let inside = &text[quote.len()..];
    let mut letters = inside.char_indices();
    // Such a quote closes the string that the name stands in.
    let opens = !inside.starts_with([',', ']', '}', ' ']);
    while let Some((at, letter)) = letters.next() {
        if !opens || letter == '\n' || inside[at..].starts_with(quote) {
            return Some(&inside[..at]);
        } else if letter == '\\' {
            letters.next();
        }
    }
    Some(inside)
}

/// One word, without the punctuation of the sentence or the document around it.
fn bare(text: &str, in_query: bool) -> &str {
    let mut letters = text.char_indices().peekable();
    let mut end = text.len();
    while let Some((at, letter)) = letters.next() {
        let next = letters.peek().map(|(_, next)| *next);
        let closes = matches!((letter, next), ('"', _) | ('\\', Some('"' | 'n')) | ('<', Some('/')));
        if closes || letter.is_whitespace() || in_query && letter == '&' {
            end = at;
            break;
        } else if letter == '\\' {
            letters.next();
        }
    }
    text[..end].trim_end_matches([',', ')', ']', '}', '\''])
}

fn line(text: &str) -> &str {
    until(text, |letter| matches!(letter, '\r' | '\n')).split("</").next().unwrap_or_default()
}

fn start_of(text: &str, most_bytes: usize) -> &str {
    &text[..text.floor_char_boundary(most_bytes)]
}

fn until(text: &str, ends: impl Fn(char) -> bool) -> &str {
    text.split(ends).next().unwrap_or_default()
}

/// Where `part`, a slice of `text`, lies in it.
fn place(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}

fn is_harmless(value: &str) -> bool {
    const IDS: [&str; 3] = ["application_", "appattempt_", "container_"];
    matches!(value, "" | "true" | "false" | "null") || IDS.iter().any(|id| value.starts_with(id))
}

/// Letters mixed with digits, as in no word and no path.
fn looks_random(word: &str) -> bool {
    let has = |kind: fn(&u8) -> bool| word.as_bytes().iter().any(kind);
    word.len() >= 6
        && has(u8::is_ascii_digit)
        && has(u8::is_ascii_alphabetic)
        && !word.starts_with(['/', '.', '(', '['])
}

/// The word after the cue, if it is no ordinary one.
fn following_word(text: &str, cue: Range<usize>) -> (Option<Range<usize>>, usize) {
    let word = quoted(&text[cue.end..]).unwrap_or_else(|| bare(&text[cue.end..], false));
    ((looks_random(word) && !is_harmless(word)).then(|| place(text, word)), cue.end)
}

/// The password in `user:password`, or in Oracle's `user/password`. In a URL it ends at an `@`, and no path follows
/// before that.
fn after_user(text: &str, cue: Range<usize>) -> (Option<Range<usize>>, usize) {
    let rest = start_of(&text[cue.end..], 512);
    let word = bare(rest.trim_start_matches(['\'', '"']), false);
    let password = match &text[cue.clone()] {
        "://" | "jdbc:oracle:thin:" => word.rsplit_once('@').and_then(|(user_info, _)| {
            let (user, password) = user_info.split_once(if cue.len() == 3 { ':' } else { '/' })?;
            let is_port = until(password, |letter| matches!(letter, '/' | ',' | ';' | '?')).parse::<u16>().is_ok();
            let is_host = is_port && password.contains(['/', ',', ';', '?']);
            (!user.contains('/') && !is_host).then_some(password)
        }),
        _ => word.split_once(':').filter(|(user, _)| !["jdbc", "http", "https"].contains(user)).map(|(_, it)| it),
    };
    (password.map(|password| place(text, password)), cue.end)
}

fn private_key(text: &str, cue: Range<usize>) -> (Option<Range<usize>>, usize) {
    let rest = start_of(&text[cue.end..], 16 << 10);
    let label = until(start_of(rest, 40), |letter| letter == '-');
    let body = rest[label.len()..].trim_start_matches('-');
    let key = label.contains("PRIVATE KEY").then(|| until(body, |letter| matches!(letter, '"' | '<')));
    (key.map(|key| place(text, key.split("-----END").next().unwrap_or_default())), cue.end)
}

/// A token that is known by how its issuer begins it.
fn issued(text: &str, cue: Range<usize>) -> (Option<Range<usize>>, usize) {
    let is_first = !text[..cue.start].ends_with(char::is_alphanumeric);
    if !is_first || !["eyJ", "AKIA", "ghp_", "xoxb-"].contains(&&text[cue.clone()]) {
        return (None, cue.end);
    }
    let token = until(&text[cue.start..], |letter| !is_name_part(letter));
    ((token.len() >= 20).then(|| place(text, token)), cue.end)
}
