//! Resolves the names in a syntax tree and checks its types, so that a mistake shows when the rule loads and not as
//! a rule that never fires. It goes on after a fault, to report them all.

use std::ops::Range;

use super::advice::{lost_fraction, mismatch_help, no_function, not_a_condition};
use super::functions::FUNCTIONS;
use super::operators::Operator;
use super::syntax::{Form, Syntax, word_at};
use super::{Constant, Expression, Faults, LoopKind, Names, Node, pattern};
use crate::engine::mistake::{Complaint, closest};
use crate::facts::cluster::Cluster;
use crate::facts::logs::LogHits;
use crate::facts::schema::{Field, Subject, Type};
use crate::facts::subjects;

pub fn lower(source: &str, tree: &Syntax, names: Names) -> Result<Expression, Faults> {
    let mut checker = Checker {
        source,
        names,
        variables: vec![(names.subject.name, Type::Fact(names.subject))],
        outermost_read: usize::MAX,
        settings: Vec::new(),
        fields: Vec::new(),
        faults: Vec::new(),
    };
    let root = checker.lower(tree);
    let Checker { settings, fields, faults, .. } = checker;
    match root {
        Some(Typed { node, ty }) if faults.is_empty() => {
            Ok(Expression { root: node, ty, source: source.into(), settings, fields })
        }
        _ => Err(faults),
    }
}

pub struct Typed {
    node: Node,
    pub ty: Type,
}

impl Typed {
    fn is_whole_division(&self) -> bool {
        matches!((&self.node, &self.ty), (Node::Binary(Operator::Divide, _), Type::Int))
    }

    pub fn literal_text(&self) -> Option<&str> {
        if let Node::Constant(Constant::Text(text)) = &self.node { Some(text) } else { None }
    }

    /// The type that holds both. `[]` is a list of anything.
    fn shared_with(&self, other: &Self) -> Option<Type> {
        match (self, other) {
            (Self { node: Node::List(items), .. }, list) | (list, Self { node: Node::List(items), .. })
                if items.is_empty() && matches!(list.ty, Type::List(_)) =>
            {
                Some(list.ty.clone())
            }
            _ => self.ty.shared_with(&other.ty),
        }
    }
}

fn typed(node: Node, ty: Type) -> Option<Typed> {
    Some(Typed { node, ty })
}

/// A method that returns `None` has recorded why.
struct Checker<'a> {
    source: &'a str,
    names: Names<'a>,
    variables: Vec<(&'a str, Type)>,
    /// The lowest variable that the innermost loop has read so far.
    outermost_read: usize,
    settings: Vec<String>,
    fields: Vec<usize>,
    faults: Faults,
}

impl<'a> Checker<'a> {
    fn lower(&mut self, tree: &'a Syntax) -> Option<Typed> {
        match &tree.form {
            Form::Literal(constant) => {
                let ty = match constant {
                    Constant::Bool(_) => Type::Bool,
                    Constant::Int(_) => Type::Int,
                    Constant::Float(_) => Type::Float,
                    _ => Type::Text,
                };
                typed(Node::Constant(constant.clone()), ty)
            }
            Form::Name(name) => self.name(tree, name),
            Form::Select(owner, field) if self.is_global(owner, "all") => self.table(tree, field),
            Form::Select(owner, field) => self.select(tree, owner, field),
            Form::Has(inner) => typed(Node::Has(Box::new(self.lower(inner)?.node)), Type::Bool),
            Form::List(items) => self.list(tree, items),
            Form::Call(name, args) => self.call(tree, name, args),
            Form::Loop { kind, items, variable, body } => self.each(*kind, items, variable, body),
            Form::Unsupported(what, help) => {
                self.fail(tree, "", Complaint::new(format!("rules cannot use {what}"), *help))
            }
        }
    }

    fn name(&mut self, tree: &Syntax, name: &str) -> Option<Typed> {
        if let Some(slot) = self.variables.iter().rposition(|(variable, _)| *variable == name) {
            self.outermost_read = self.outermost_read.min(slot);
            return typed(Node::Variable(slot), self.variables[slot].1.clone());
        }
        if let Some(index) = self.names.thresholds.iter().position(|threshold| threshold.name == name) {
            return typed(Node::Threshold(index), self.names.thresholds[index].ty.clone());
        }
        let subject = self.names.subject;
        let help = match name {
            "cluster" => return typed(Node::Cluster, Cluster::ty()),
            "config" => "read a setting as `config['yarn.scheduler.minimum-allocation-mb']`".into(),
            "all" => "name a subject: `all.queue`".into(),
            _ if subject.field(name).is_some() => format!("write `{}.{name}`", subject.name),
            _ if subjects().any(|other| other.name == name) => {
                format!("this runs over `{}`; follow one of its fields, or search `all.{name}`", subject.name)
            }
            _ => {
                let thresholds = self.names.thresholds.iter().map(|threshold| threshold.name.as_str());
                let known = self.variables.iter().map(|(name, _)| *name).chain(thresholds);
                closest(name, known.chain(["cluster", "config", "all"])).map_or_else(
                    || format!("put a text in quotes, start from `{}`, or define it in [thresholds]", subject.name),
                    |known| format!("did you mean `{known}`?"),
                )
            }
        };
        self.fail(tree, name, Complaint::new(format!("`{name}` is not a value here"), help))
    }

    fn is_global(&self, tree: &Syntax, global: &str) -> bool {
        matches!(&tree.form, Form::Name(name) if name == global)
            && self.variables.iter().all(|(name, _)| *name != global)
    }

    fn table(&mut self, tree: &Syntax, name: &str) -> Option<Typed> {
        match crate::engine::subject_named(name) {
            Ok(subject) => typed(Node::Table(subject.name), Type::List(Box::new(Type::Fact(subject)))),
            Err(complaint) => self.fail(tree, name, complaint),
        }
    }

    fn select(&mut self, tree: &Syntax, owner: &'a Syntax, field: &str) -> Option<Typed> {
        let owner = self.lower(owner)?;
        let help = match &owner.ty {
            Type::Fact(schema) => match schema.field(field) {
                Some((index, found)) => {
                    if matches!(owner.node, Node::Variable(0)) && !self.fields.contains(&index) {
                        self.fields.push(index);
                    }
                    return typed(Node::Field(Box::new(owner.node), index), (found.ty)());
                }
                None => return self.fail(tree, field, Complaint::no_field(schema, field)),
            },
            Type::Map(_) => {
                let key = Typed { node: Node::Constant(Constant::Text(field.into())), ty: Type::Text };
                return self.item(tree, owner, key);
            }
            Type::List(_) => format!("take its `size(...)`, or look at each item: `.exists(x, x.{field} ...)`"),
            _ => format!("leave out `.{field}`; a function needs brackets: `.{field}(...)`"),
        };
        self.fail(tree, field, Complaint::new(format!("this is {}, which has no field `{field}`", owner.ty), help))
    }

    fn item(&mut self, tree: &Syntax, owner: Typed, key: Typed) -> Option<Typed> {
        if let Some((captures, name)) = self.captures_in(&owner.node).zip(key.literal_text())
            && !captures.iter().any(|capture| capture == name)
        {
            return self.fail(tree, name, Complaint::no_capture(name, captures));
        }
        match (owner.ty, &key.ty) {
            (Type::List(item), Type::Int) | (Type::Map(item), Type::Text | Type::Word(_)) => {
                typed(Node::Item(Box::new([owner.node, key.node])), *item)
            }
            (ty, _) => {
                let help = "a list takes a position, `[0]`, and a map takes a text, `['key']`";
                self.fail(tree, "[", Complaint::new(format!("cannot look up {} in {ty}", key.ty), help))
            }
        }
    }

    /// The names that `node` can hold, if it is the `log.captures` of a log rule.
    fn captures_in(&self, node: &Node) -> Option<&'a [String]> {
        let Node::Field(owner, index) = node else { return None };
        let is_captures = matches!(**owner, Node::Variable(0)) && LogHits::SCHEMA.field("captures")?.0 == *index;
        self.names.captures.filter(|_| is_captures)
    }

    fn list(&mut self, tree: &Syntax, items: &'a [Syntax]) -> Option<Typed> {
        let items = self.lower_each(items)?;
        let first = items.first().map_or(Type::Text, |item| item.ty.clone());
        let Some(shared) = items.iter().try_fold(first, |shared, item| shared.shared_with(&item.ty)) else {
            return self.fail(tree, "[", Complaint::new("this list mixes types", "give every item the same type"));
        };
        typed(Node::List(items.into_iter().map(|item| item.node).collect()), Type::List(Box::new(shared)))
    }

    fn lower_each(&mut self, trees: &'a [Syntax]) -> Option<Vec<Typed>> {
        let each: Vec<_> = trees.iter().map(|tree| self.lower(tree)).collect();
        each.into_iter().collect()
    }

    fn lower_both(&mut self, left: &'a Syntax, right: &'a Syntax) -> Option<(Typed, Typed)> {
        self.lower(left).zip(self.lower(right))
    }

    fn condition(&mut self, tree: &'a Syntax) -> Option<Node> {
        let Typed { node, ty } = self.lower(tree)?;
        let word =
            if let Form::Select(_, name) | Form::Name(name) | Form::Call(name, _) = &tree.form { name } else { "" };
        if matches!(ty, Type::Bool) { Some(node) } else { self.fail(tree, word, not_a_condition(&ty)) }
    }

    fn call(&mut self, tree: &Syntax, name: &str, args: &'a [Syntax]) -> Option<Typed> {
        match (name, args) {
            ("[]", [config, key]) if self.is_global(config, "config") => typed(self.setting(key)?, Type::Text),
            ("in", [key, config]) if self.is_global(config, "config") => {
                typed(Node::Has(Box::new(self.setting(key)?)), Type::Bool)
            }
            ("[]", [owner, key]) => self.lower_both(owner, key).and_then(|(owner, key)| self.item(tree, owner, key)),
            ("!", [inner]) => typed(Node::Not(Box::new(self.condition(inner)?)), Type::Bool),
            ("-", [inner]) => {
                let inner = self.lower(inner)?;
                self.binary(tree, name, Typed { node: Node::Constant(Constant::Int(0)), ty: Type::Int }, inner)
            }
            ("&&" | "||", [left, right]) => {
                let (left, right) = (self.condition(left), self.condition(right));
                typed(Node::Logic { decided_by: name == "||", sides: Box::new([left?, right?]) }, Type::Bool)
            }
            ("?:", [test, yes, no]) => {
                let test = self.condition(test);
                let ([yes, no], ty) = self.alternatives(tree, "?", yes, no)?;
                typed(Node::If(Box::new([test?, yes, no])), ty)
            }
            ("coalesce", [value, fallback]) => {
                let (both, ty) = self.alternatives(tree, name, value, fallback)?;
                typed(Node::Coalesce(Box::new(both)), ty)
            }
            ("matches", [text, pattern]) => self.matches(tree, text, pattern),
            (_, [left, right]) if Operator::written(name).is_some() => {
                self.lower_both(left, right).and_then(|(left, right)| self.binary(tree, name, left, right))
            }
            _ => self.function(tree, name, args),
        }
    }

    fn setting(&mut self, tree: &'a Syntax) -> Option<Node> {
        let key = self.lower(tree)?;
        if !key.ty.is_text() {
            return self.fail(tree, "", Complaint::new("a setting's name is a text", "put the name in quotes"));
        }
        self.settings.extend(key.literal_text().map(String::from));
        Some(Node::Setting(Box::new(key.node)))
    }

    fn alternatives(&mut self, tree: &Syntax, word: &str, a: &'a Syntax, b: &'a Syntax) -> Option<([Node; 2], Type)> {
        let (a, b) = self.lower_both(a, b)?;
        match a.shared_with(&b) {
            Some(ty) => Some(([a.node, b.node], ty)),
            None => {
                let message = format!("one alternative is {} and the other is {}", a.ty, b.ty);
                self.fail(tree, word, Complaint::new(message, "give both one type; `string(...)` makes a text"))
            }
        }
    }

    fn matches(&mut self, tree: &Syntax, text: &'a Syntax, pattern: &'a Syntax) -> Option<Typed> {
        let (text, source) = self.lower_both(text, pattern)?;
        let Some(source) = source.literal_text().filter(|_| text.ty.is_text()) else {
            let help = r"write `text.matches(r'a\d+')`, or for a list `list.exists(x, x.matches(...))`";
            return self.fail(tree, "matches", Complaint::new("`matches` takes a text and a quoted pattern", help));
        };
        match pattern::regex(source) {
            Ok(pattern) => typed(Node::Matches(Box::new(text.node), pattern), Type::Bool),
            Err((_, complaint)) => self.fail(pattern, source, complaint),
        }
    }

    fn binary(&mut self, tree: &Syntax, symbol: &str, left: Typed, right: Typed) -> Option<Typed> {
        let operator = Operator::written(symbol)?;
        let Some(ty) = operator.result(&left.ty, &right.ty) else {
            let message = format!("`{symbol}` cannot take {} and {}", left.ty, right.ty);
            return self.fail(tree, symbol, Complaint::new(message, mismatch_help(operator, &left, &right)));
        };
        for (this, that) in [(&left, &right), (&right, &left)] {
            if this.is_whole_division() && matches!(that.ty, Type::Float) {
                return self.fail(tree, "/", lost_fraction());
            }
            if matches!(operator, Operator::Equal | Operator::NotEqual | Operator::In) {
                self.check_words(tree, &this.ty, &that.node);
            }
        }
        typed(Node::Binary(operator, Box::new([left.node, right.node])), ty)
    }

    /// A field that holds one of a few words never equals any other.
    fn check_words(&mut self, tree: &Syntax, ty: &Type, other: &Node) {
        match (ty, other) {
            (Type::List(item), _) => self.check_words(tree, item, other),
            (Type::Word(_), Node::List(items)) => items.iter().for_each(|item| self.check_words(tree, ty, item)),
            (Type::Word(words), Node::Constant(Constant::Text(word))) if !words.contains(&word.as_str()) => {
                self.fail::<()>(tree, word, Complaint::no_word(word, words));
            }
            _ => {}
        }
    }

    fn function(&mut self, tree: &Syntax, name: &str, args: &'a [Syntax]) -> Option<Typed> {
        let Some(function) = FUNCTIONS.iter().find(|function| function.name == name) else {
            return self.fail(tree, name, no_function(name));
        };
        let args = self.lower_each(args)?;
        if name == "percent" && args.iter().any(Typed::is_whole_division) {
            return self.fail(tree, "/", lost_fraction());
        }
        let (nodes, types): (Vec<_>, Vec<_>) = args.into_iter().map(|arg| (arg.node, arg.ty)).unzip();
        let Some(ty) = (function.result)(&types) else {
            let given: Vec<_> = types.iter().map(Type::to_string).collect();
            let help = match types.first() {
                Some(Type::List(_)) if function.usage.starts_with("text.") => {
                    format!("test each item: `.exists(x, x.{name}(...))`")
                }
                _ => format!("write `{}`", function.usage),
            };
            return self.fail(tree, name, Complaint::new(format!("`{name}` cannot take ({})", given.join(", ")), help));
        };
        typed(Node::Call(function, nodes), ty)
    }

    fn each(&mut self, kind: LoopKind, items: &'a Syntax, variable: &'a str, body: &'a Syntax) -> Option<Typed> {
        let read_before = std::mem::replace(&mut self.outermost_read, usize::MAX);
        let list = self.lower(items)?;
        let item = match list.ty {
            Type::List(item) => *item,
            Type::Map(_) => Type::Text,
            ty => {
                let complaint = Complaint::new(format!("this is {ty}, which has no items"), "test the value itself");
                return self.fail(items, "", complaint);
            }
        };
        self.variables.push((variable, item.clone()));
        let body = match kind {
            LoopKind::Map => self.lower(body),
            _ => self.condition(body).and_then(|node| typed(node, item)),
        };
        self.variables.pop();
        let invariant = self.outermost_read >= self.variables.len();
        self.outermost_read = self.outermost_read.min(read_before);

        let body = body?;
        let ty =
            if matches!(kind, LoopKind::Map | LoopKind::Filter) { Type::List(Box::new(body.ty)) } else { Type::Bool };
        let node = Node::Loop { kind, items: Box::new(list.node), body: Box::new(body.node) };
        typed(if invariant { Node::Invariant(Box::new(node)) } else { node }, ty)
    }

    /// Records a fault at the occurrence of `word` that is nearest to `tree`.
    fn fail<T>(&mut self, tree: &Syntax, word: &str, complaint: Complaint) -> Option<T> {
        self.faults.push((place(self.source, tree.at.unwrap_or(0), word), complaint));
        None
    }
}

fn place(source: &str, near: usize, word: &str) -> Range<usize> {
    let word = if word.is_empty() { word_at(source, near) } else { word };
    let occurrences = source.match_indices(word).map(|(start, _)| start..start + word.len());
    let distance = |span: &Range<usize>| span.start.saturating_sub(near).max(near.saturating_sub(span.end));
    occurrences.min_by_key(distance).unwrap_or(0..source.len())
}
