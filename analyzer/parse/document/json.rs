//! Drives [`Element`] from serde_json.

use std::borrow::Cow;
use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::{Content, Element, Nested, Places, Stop};

/// Reads the document at the start of the text, and returns where it ends.
pub(super) fn read(places: &Places, each: &mut dyn FnMut(Element)) -> Result<usize, Stop> {
    let text = places.text;
    let mut parser = serde_json::Deserializer::from_str(text);
    let value = Value { places, offset: 0, key: "", each: &mut |_, element| each(element) };
    match value.deserialize(&mut parser) {
        Ok(()) => Ok(parser.into_iter::<IgnoredAny>().byte_offset()),
        Err(error) if error.is_eof() => Err(Stop::Cut),
        Err(error) => {
            let message = error.to_string();
            if message.starts_with("recursion limit") {
                return Err(Stop::TooDeep);
            }
            let lines_before: usize =
                text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
            let why = message.split(" at line ").next().unwrap_or_default().to_owned();
            Err(Stop::Malformed { offset: lines_before + error.column().saturating_sub(1), why })
        }
    }
}

/// Java's writers print `NaN` and `INF` bare, which is not JSON. If the document at the start of `text` has any,
/// this is a copy with an empty string of the same length for each: it reads as an absent number, and offsets hold.
pub fn blank_non_finite(text: &str) -> Option<String> {
    let bytes = text.as_bytes();
    let (mut repaired, mut at, mut depth, mut quoted) = (String::new(), 0, 0, false);
    while let Some(&byte) = bytes.get(at) {
        at += 1;
        match byte {
            b'"' => quoted = !quoted,
            b'\\' => at += 1,
            _ if quoted => {}
            b'{' | b'[' => depth += 1,
            b'}' | b']' if depth <= 1 => break,
            b'}' | b']' => depth -= 1,
            b'N' | b'I' | b'-' => {
                let words = ["NaN", "INF", "-INF", "Infinity", "-Infinity"];
                if let Some(word) = words.iter().find(|word| text[at - 1..].starts_with(*word)) {
                    repaired += &text[repaired.len()..at - 1];
                    repaired += &format!("{:1$}", "\"\"", word.len());
                    at = repaired.len();
                }
            }
            _ => {}
        }
    }
    (!repaired.is_empty()).then(|| [&repaired, &text[repaired.len()..at.min(text.len())]].concat())
}

/// The value of one key, to be delivered to `each`.
struct Value<'a> {
    places: &'a Places<'a>,
    offset: usize,
    key: &'a str,
    each: &'a mut dyn FnMut(&str, Element),
}

impl<'a> Value<'a> {
    fn deliver<'b, E>(self, content: Content<'b>) -> Result<(), E>
    where
        'a: 'b,
    {
        (self.each)(self.key, Element { places: self.places, offset: self.offset, content });
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for Value<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<(), D::Error> {
        parser.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Value<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a value")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        self.deliver(Content::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<(), E> {
        self.deliver(Content::Boolean(value))
    }

    fn visit_i64<E>(self, value: i64) -> Result<(), E> {
        self.deliver(Content::Int(value))
    }

    fn visit_u64<E>(self, value: u64) -> Result<(), E> {
        self.deliver(Content::Int(value.try_into().unwrap_or(i64::MAX)))
    }

    fn visit_f64<E>(self, value: f64) -> Result<(), E> {
        self.deliver(Content::Float(value))
    }

    fn visit_str<E>(self, text: &str) -> Result<(), E> {
        self.deliver(Content::Text(text))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        let mut empty = true;
        while items.next_element_seed(Value { each: &mut *self.each, ..self })?.is_some() {
            empty = false;
        }
        if empty { self.deliver(Content::Null) } else { Ok(()) }
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut entries: A) -> Result<(), A::Error> {
        // serde_json does not tell its position, but a key that it lends out points into the text.
        let first = entries.next_key_seed(Key)?;
        if let Some(at) = first.as_deref().and_then(|key| offset_of(self.places, key)) {
            self.offset = self.places.text.as_bytes()[..at].iter().rposition(|&byte| byte == b'{').unwrap_or(at);
        }
        let mut object = Object { places: self.places, offset: self.offset, entries, first, outcome: Ok(()) };
        self.deliver(Content::Nested(&mut object))?;
        if object.first.is_some() {
            object.entries.next_value::<IgnoredAny>()?;
            while object.entries.next_entry::<IgnoredAny, IgnoredAny>()?.is_some() {}
        }
        object.outcome
    }
}

/// Where the opening quote of `key` is, unless the key had escapes and was copied.
fn offset_of(places: &Places, key: &str) -> Option<usize> {
    let offset = key.as_ptr().addr().checked_sub(places.text.as_ptr().addr() + 1)?;
    (offset < places.text.len()).then_some(offset)
}

struct Object<'a, 'de, A: MapAccess<'de>> {
    places: &'a Places<'a>,
    offset: usize,
    entries: A,
    /// The first key, until the fields are read.
    first: Option<Cow<'de, str>>,
    outcome: Result<(), A::Error>,
}

impl<'de, A: MapAccess<'de>> Object<'_, 'de, A> {
    fn deliver_all(&mut self, each: &mut dyn FnMut(&str, Element)) -> Result<(), A::Error> {
        let mut next = self.first.take();
        while let Some(key) = &next {
            let offset = offset_of(self.places, key).unwrap_or(self.offset);
            self.entries.next_value_seed(Value { places: self.places, offset, key, each })?;
            next = self.entries.next_key_seed(Key)?;
        }
        Ok(())
    }
}

impl<'de, A: MapAccess<'de>> Nested for Object<'_, 'de, A> {
    fn fields(&mut self, each: &mut dyn FnMut(&str, Element)) -> bool {
        self.outcome = self.deliver_all(each);
        self.outcome.is_ok()
    }

    fn text(&mut self) -> Option<Cow<'_, str>> {
        None
    }
}

/// A key, borrowed from the text where it has no escapes.
struct Key;

impl<'de> DeserializeSeed<'de> for Key {
    type Value = Cow<'de, str>;

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<Self::Value, D::Error> {
        parser.deserialize_str(self)
    }
}

impl<'de> Visitor<'de> for Key {
    type Value = Cow<'de, str>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a key")
    }

    fn visit_borrowed_str<E>(self, key: &'de str) -> Result<Self::Value, E> {
        Ok(Cow::Borrowed(key))
    }

    fn visit_str<E>(self, key: &str) -> Result<Self::Value, E> {
        Ok(Cow::Owned(key.to_owned()))
    }
}
