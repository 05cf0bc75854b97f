//! Undoes what loggers, tickets and mail do to the lines of a dump.

use std::borrow::Cow;

use serde::Deserialize;

use crate::model::threads::Moment;

const REPLACEMENTS: [(&str, &str); 7] = [
    ("&lt;", "<"),
    ("&gt;", ">"),
    ("&quot;", "\""),
    ("#011", "\t"),
    ("\u{201c}", "\""),
    ("\u{201d}", "\""),
    ("\u{a0}", " "),
];

#[derive(Deserialize)]
struct DockerRecord {
    log: String,
}

/// The line as the process wrote it, apart from any prefix.
pub fn restore(raw: &[u8]) -> Cow<'_, str> {
    let raw = raw.trim_ascii_end();
    if raw.starts_with(b"{\"log\":")
        && let Ok(record) = serde_json::from_slice::<DockerRecord>(raw)
    {
        return record.log.trim_end().to_owned().into();
    }
    let mut line = std::str::from_utf8(raw).map_or_else(|_| String::from_utf8_lossy(raw), Cow::Borrowed);
    if !raw.is_ascii() || memchr::memchr(b'&', raw).is_some() || line.contains("#011") {
        for (mangled, plain) in REPLACEMENTS {
            if line.contains(mangled) {
                line = line.replace(mangled, plain).into();
            }
        }
    }
    line
}

/// What stands before every line of a dump. Its numbers may change from line to line.
#[derive(Default)]
pub struct Prefix(String);

impl Prefix {
    /// Learns the prefix from a line that starts a dump or a thread somewhere after its first column.
    pub fn of(line: &str) -> Option<Self> {
        let banners = ["Full thread dump", "Process Thread Dump", "Attaching to ", "Found one Java-level"];
        let thread = || line.find('"').filter(|&at| super::header::parse(&line[at..]).is_some());
        let goroutine = || line.find("goroutine ").filter(|&at| super::go::header(&line[at..]).is_some());
        let start = banners.iter().find_map(|banner| line.find(banner)).or_else(thread).or_else(goroutine)?;
        Some(Self(line[..start].trim_end().to_owned()))
    }

    /// The rest of the line, or all of it if it does not have the prefix.
    pub fn strip<'a>(&self, line: &'a str) -> &'a str {
        let is_digit = |letter: char| letter.is_ascii_digit();
        let (mut shape, mut rest) = (self.0.as_str(), line);
        while let Some(next) = shape.chars().next() {
            if is_digit(next) && rest.starts_with(is_digit) {
                (shape, rest) = (shape.trim_start_matches(is_digit), rest.trim_start_matches(is_digit));
            } else if let Some(shorter) = rest.strip_prefix(next) {
                (shape, rest) = (&shape[next.len_utf8()..], shorter);
            } else {
                return line;
            }
        }
        rest
    }
}

/// The last date and time in a line.
pub fn moment(line: &str) -> Option<Moment> {
    const SHAPE: &[u8] = b"0000-00-00 00:00:00";
    let fits = |(shape, byte): (&u8, &u8)| match shape {
        b'0' => byte.is_ascii_digit(),
        b' ' => matches!(byte, b' ' | b'T'),
        _ => shape == byte,
    };
    let start = line.as_bytes().windows(SHAPE.len()).rposition(|window| SHAPE.iter().zip(window).all(fits))?;
    let text = &line[start..];
    if let Ok(instant) = text.split_whitespace().next()?.parse::<jiff::Timestamp>() {
        return Some(Moment { ms: instant.as_millisecond(), zoned: true });
    }
    let local: jiff::civil::DateTime = text[..SHAPE.len()].parse().ok()?;
    Some(Moment { ms: jiff::tz::Offset::UTC.to_timestamp(local).ok()?.as_millisecond(), zoned: false })
}
