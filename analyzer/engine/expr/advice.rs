//! What to tell an author whose expression does not check, where the cure depends on what they probably meant.

use super::check::Typed;
use super::functions::FUNCTIONS;
use super::operators::Operator;
use crate::engine::mistake::{Complaint, suggest};
use crate::facts::schema::Type;
use crate::model::Resources;

pub fn not_a_condition(ty: &Type) -> Complaint {
    let help = match ty {
        Type::Int | Type::Float => "compare it with a number: `... > 0`",
        Type::Text | Type::Word(_) => "compare it with a text: `... == 'word'`",
        Type::List(_) | Type::Map(_) => "test its length, `size(...) > 0`, or its items, `.exists(x, ...)`",
        _ => "test one of its fields, or ask whether it is there with `has(...)`",
    };
    Complaint::new(format!("a condition must be true or false, and this is {ty}"), help)
}

pub fn lost_fraction() -> Complaint {
    Complaint::new("`/` between whole numbers drops the fraction", "write `ratio(a, b)`")
}

pub fn no_function(name: &str) -> Complaint {
    let forms = [
        ("exists", "list.exists(x, condition)"),
        ("all", "list.all(x, condition)"),
        ("exists_one", "list.exists_one(x, condition)"),
        ("filter", "list.filter(x, condition)"),
        ("map", "list.map(x, value)"),
        ("has", "has(a.b)"),
        ("matches", "text.matches('pattern')"),
        ("coalesce", "coalesce(value, fallback)"),
    ];
    if let Some((_, usage)) = forms.iter().find(|(form, _)| *form == name) {
        return Complaint::new(format!("`{name}` is not called like this"), format!("write `{usage}`"));
    }
    let known = FUNCTIONS.iter().map(|function| function.name).chain(forms.map(|(form, _)| form));
    Complaint::new(format!("there is no function `{name}`"), suggest(name, known))
}

pub fn mismatch_help(operator: Operator, left: &Typed, right: &Typed) -> &'static str {
    let either = |test: fn(&Typed) -> bool| test(left) || test(right);
    if operator == Operator::In {
        "write `item in list` with items of one type, or `text.contains('part')`"
    } else if either(|side| side.ty.is_fact::<Resources>()) {
        "take one type of the resources: `.memory_mb` or `.vcores`"
    } else if either(|side| matches!(side.ty, Type::Fact(_))) {
        "take one of its fields, such as `.name`"
    } else if either(|side| matches!(side.ty, Type::List(_))) {
        "take the list's `size(...)`, or test its items with `.exists(x, ...)`"
    } else if operator == Operator::Add && either(|side| side.ty.is_text()) {
        "make a text of the number with `string(...)`, or a number of the text with `int(...)`"
    } else if either(|side| side.literal_text().is_some()) {
        "write numbers, `true` and `false` without quotes"
    } else if either(|side| side.ty.is_text()) {
        "make a number of the text with `int(...)` or `double(...)`, or compare it with a text in quotes"
    } else {
        "join conditions with `&&`: `a < b && b < c`"
    }
}
