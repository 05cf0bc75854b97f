//! The time and the level with which a record begins, in the layouts of log4j, logback and zap.

use jiff::civil::DateTime;

#[derive(Clone, Copy, Debug)]
pub struct Header {
    /// In UTC if it is `zoned`, else on the log's own clock.
    pub at_ms: i64,
    pub zoned: bool,
    pub level: Level,
    /// Where the text after the level begins.
    pub end: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Debug,
    Info,
    Warn,
    Error,
}

/// Reads headers. It remembers the last date and time, because most records share their second with the one before.
#[derive(Default)]
pub struct Headers {
    last: Option<([u8; 19], (i64, usize))>,
}

impl Headers {
    /// The header with which `line` begins.
    #[inline]
    pub fn read(&mut self, line: &[u8]) -> Option<Header> {
        let start = usize::from(line.first() == Some(&b'['));
        let stamp = line[start..].first_chunk().filter(|stamp: &&[u8; 19]| stamp[0].is_ascii_digit())?;
        let (mut at_ms, length) = match &self.last {
            Some((last, read)) if last == stamp => *read,
            _ => self.last.insert((*stamp, date_and_time(stamp)?)).1,
        };
        let mut rest = &line[start + length..];
        if let [b',' | b'.', fraction @ ..] = rest {
            let digits = fraction.iter().take_while(|byte| byte.is_ascii_digit()).count();
            let millis = fraction[..digits].iter().zip([100, 10, 1]);
            at_ms += millis.map(|(digit, worth)| i64::from(digit - b'0') * worth).sum::<i64>();
            rest = &fraction[digits..];
        }
        let zone = zone(rest);
        let (ahead_ms, rest) = zone.unwrap_or((0, rest));
        let (level, rest) = level(rest)?;
        Some(Header { at_ms: at_ms - ahead_ms, zoned: zone.is_some(), level, end: line.len() - rest.len() })
    }

    /// The header after whatever `grep`, a journal or a container runtime put before it.
    pub fn find(&mut self, line: &[u8]) -> Option<Header> {
        let starts = (0..line.len().min(256)).filter(|&at| at == 0 || !line[at - 1].is_ascii_alphanumeric());
        starts.into_iter().find_map(|at| self.read(&line[at..]).map(|header| Header { end: at + header.end, ..header }))
    }
}

/// `2023-11-14 22:21:40`, or the older console's `23/11/14 22:21:40`, with its length.
fn date_and_time(stamp: &[u8; 19]) -> Option<(i64, usize)> {
    let (year, rest) = match stamp {
        [_, _, b'/', ..] => (2000 + number(&stamp[..2])?, &stamp[2..17]),
        _ => (number(&stamp[..4])?, &stamp[4..]),
    };
    let [b'-' | b'/', _, _, b'-' | b'/', _, _, b' ' | b'T', _, _, b':', _, _, b':', _, _] = rest else { return None };
    let field = |at: usize| number(&rest[at..at + 2]).map(|value| value as i8);
    let moment = DateTime::new(year as i16, field(1)?, field(4)?, field(7)?, field(10)?, field(13)?, 0).ok()?;
    Some((utc_ms(moment)?, if stamp[2] == b'/' { 17 } else { 19 }))
}

pub fn utc_ms(moment: DateTime) -> Option<i64> {
    Some(jiff::tz::Offset::UTC.to_timestamp(moment).ok()?.as_millisecond())
}

fn number(digits: &[u8]) -> Option<i64> {
    digits.iter().try_fold(0, |sum, digit| digit.is_ascii_digit().then(|| sum * 10 + i64::from(digit - b'0')))
}

/// `Z`, `+0530` or `-08:00`, as the time ahead of UTC.
fn zone(text: &[u8]) -> Option<(i64, &[u8])> {
    match text {
        [b'Z', rest @ ..] => Some((0, rest)),
        [sign @ (b'+' | b'-'), h1, h2, b':', m1, m2, rest @ ..] | [sign @ (b'+' | b'-'), h1, h2, m1, m2, rest @ ..] => {
            let minutes = number(&[*h1, *h2])? * 60 + number(&[*m1, *m2])?;
            Some((if *sign == b'-' { -minutes } else { minutes } * 60_000, rest))
        }
        _ => None,
    }
}

/// The level, which may stand in brackets, and after a thread's name or one other word.
#[inline]
fn level(mut text: &[u8]) -> Option<(Level, &[u8])> {
    if let Some(rest) = text.strip_prefix(b" INFO ") {
        return Some((Level::Info, rest));
    }
    for _ in 0..2 {
        text = &text[text.iter().position(|byte| !b" \t]|-:".contains(byte))?..];
        let bracketed = text.strip_prefix(b"[");
        let word = bracketed.unwrap_or(text);
        let (word, rest) = word.split_at(word.iter().take_while(|byte| byte.is_ascii_uppercase()).count());
        match word {
            b"DEBUG" | b"TRACE" => return Some((Level::Debug, rest)),
            b"INFO" => return Some((Level::Info, rest)),
            b"WARN" | b"WARNING" => return Some((Level::Warn, rest)),
            b"ERROR" | b"FATAL" | b"SEVERE" | b"PANIC" | b"DPANIC" => return Some((Level::Error, rest)),
            _ if bracketed.is_some() => text = &text[memchr::memchr(b']', text)?..],
            _ => text = &text[memchr::memchr2(b' ', b'\t', text)?..],
        }
    }
    None
}

/// Where the message begins in what follows the level: after the logger, and any thread or location beside it.
pub fn message_start(after_level: &[u8]) -> usize {
    let names = &after_level[..after_level.len().min(300)];
    let mut depth = 0u32;
    for (at, byte) in names.iter().enumerate() {
        match byte {
            b'(' | b'[' => depth += 1,
            b')' | b']' => depth = depth.saturating_sub(1),
            b':' | b'-' if depth == 0 => {
                let (before, after) = (&names[..at], &names[at + 1..]);
                if *byte == b':' && before.ends_with(b".go") {
                    return at + 1 + after.iter().take_while(|byte| byte.is_ascii_digit()).count();
                }
                if after.starts_with(b" ") && (*byte == b':' || before.ends_with(b" ")) {
                    return at + 1;
                }
            }
            _ => {}
        }
    }
    0
}
