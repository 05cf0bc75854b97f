use super::*;

/// An item's `n` and its line.
type Item = (Option<i64>, u64);

/// Each whole `item` under `list`.
fn items(text: &str) -> (Vec<Item>, Result<usize, String>) {
    let mut found = Vec::new();
    let outcome = read(blank_non_finite(text).as_deref().unwrap_or(text), &Source::start_of(&"file".into()), |root| {
        root.each("list", |list| {
            list.each("item", |item| {
                let (line, mut n) = (item.source().line, None);
                if item.each("n", |value| n = value.int()) {
                    found.push((n, line));
                }
            });
        });
    });
    (found, outcome)
}

const JSON: &str =
    "{\"list\": {\"x\": [{\"n\": 9}], \"item\": [\n{\"n\": \"1\"},\n{\n\"n\": 2.0}], \"item\": {\"n\": -INF}}}";
const XML: &str = "<?xml version='1.0'?><list><x><n>9</n></x>\n<item n='1'/>\n<item>\n<n> 2 </n></item><item><n>NaN</n></item></list>";

#[test]
fn both_syntaxes_give_the_same_records() {
    for text in [JSON, XML] {
        assert_eq!(items(text), (vec![(Some(1), 2), (Some(2), 3), (None, 4)], Ok(text.len())));
    }
}

#[test]
fn a_cut_anywhere_keeps_only_whole_records_and_says_so() {
    for text in [JSON.replace("-INF", "null"), XML.to_owned()] {
        let (all, _) = items(&text);
        for end in 2..text.len() {
            let (found, outcome) = items(&text[..end]);
            assert!(all.starts_with(&found), "{}", &text[..end]);
            assert!(outcome.is_err_and(|problem| problem.contains("cut short")), "{}", &text[..end]);
        }
    }
}

#[test]
fn what_follows_a_document_is_left_alone() {
    for text in [JSON, XML] {
        assert_eq!(items(&format!("{text}[me@host ~]$ curl rm\n{text}")), items(text));
    }
}

#[test]
fn the_largest_integer_is_exact() {
    assert_eq!(items(r#"{"list":{"item":{"n":"9223372036854775806"}}}"#).0, [(Some(i64::MAX - 1), 1)]);
}

#[test]
fn endless_nesting_is_refused() {
    fn descend(element: Element) {
        element.fields(|_, value| descend(value));
    }
    for opening in ["{\"a\":", "[", "<a>"] {
        let outcome = read(&opening.repeat(100_000), &Source::default(), descend);
        assert!(outcome.unwrap_err().contains("128 levels"));
    }
}

#[test]
fn declared_entities_stay_as_written() {
    let mut text = None;
    let outcome = read("<!DOCTYPE a [<!ENTITY e 'grown'>]><a>&e; &lt;&#65;</a>", &Source::default(), |root| {
        root.each("a", |value| text = value.text());
    });
    assert_eq!((text.as_deref(), outcome.is_ok()), (Some("&e; <A"), true));
}
