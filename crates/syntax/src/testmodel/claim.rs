//! What an assertion says, whichever library spells it, and how to read that from a plain condition.

use super::code::{Code, is_literal, is_name, last_opening, split, top_level, unparenthesised};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    Equal,
    /// Equal within a tolerance.
    Close,
    /// Contains, starts with, matches.
    Partial,
    Below,
    Above,
    Truthy,
    Falsy,
    /// Does not contain or match.
    Lacks,
    /// One of several conditions.
    Either,
    /// Not equal, not null, defined, of a type, called at all.
    Vague,
    Raises,
    Snapshot,
    /// Fails if it is reached.
    Fail,
    /// A matcher or an outside helper that we know only by its name.
    Other,
    /// Fails on an error without being written as a check, as `unwrap` does.
    Implicit,
}

impl Form {
    /// How much it pins down, where that compares with other forms.
    pub fn strength(self) -> Option<u8> {
        match self {
            Self::Equal | Self::Snapshot => Some(4),
            Self::Close => Some(3),
            Self::Partial | Self::Below | Self::Above | Self::Truthy | Self::Falsy | Self::Lacks => Some(2),
            Self::Either | Self::Vague => Some(1),
            Self::Raises | Self::Fail | Self::Other | Self::Implicit => None,
        }
    }

    pub(super) fn negated(self) -> Self {
        match self {
            Self::Equal | Self::Close | Self::Raises | Self::Snapshot => Self::Vague,
            Self::Partial => Self::Lacks,
            Self::Lacks => Self::Partial,
            Self::Below => Self::Above,
            Self::Above => Self::Below,
            Self::Truthy => Self::Falsy,
            Self::Falsy => Self::Truthy,
            Self::Vague => Self::Equal,
            other => other,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Claim {
    pub form: Form,
    /// The operator, or the matcher's name in lower case.
    pub matcher: String,
    pub subject: Code,
    pub expected: Code,
    /// For `Raises`, the message that the error must carry.
    pub message: Code,
    pub tolerance: Option<f64>,
}

const COMPARISONS: [&[&str]; 3] = [&["==", "===", "!=", "!==", "is"], &["in", "instanceof"], &["<", "<=", ">", ">="]];
const WILDCARDS: [&str; 7] =
    ["ANY", "anything", "objectContaining", "arrayContaining", "stringContaining", "stringMatching", "IsPartialDict"];

fn code(tokens: &[&str]) -> Code {
    Code::from_tokens(unparenthesised(tokens).iter().copied())
}

/// The name, receiver and arguments of the call that the tokens end with.
fn last_call<'a, 'b>(tokens: &'a [&'b str]) -> Option<(&'b str, &'a [&'b str], Vec<Code>)> {
    let opening = last_opening(tokens).filter(|&at| tokens[at] == "(")?;
    let callee = tokens[..opening].strip_suffix(&["!"]).unwrap_or(&tokens[..opening]);
    let (name, receiver) = callee.split_last()?;
    let arguments = split(&tokens[opening + 1..tokens.len() - 1], &[","]).into_iter().map(code).collect();
    Some((name, receiver.strip_suffix(&["."]).unwrap_or_default(), arguments))
}

/// The value of `name=value`, if the argument has one of these names.
pub(super) fn keyword(argument: &Code, names: &[&str]) -> Option<Code> {
    let mut tokens = argument.tokens();
    (names.contains(&tokens.next()?) && tokens.next()? == "=").then(|| Code::from_tokens(tokens))
}

/// The tolerance that the arguments after the expected value give to `matcher`.
pub(super) fn tolerance(matcher: &str, extra: &[Code]) -> Option<f64> {
    let digits = |count: f64| 0.5 * 10_f64.powf(-count);
    let (counts_digits, default) = match matcher {
        "tobecloseto" => (true, digits(2.0)),
        _ if matcher.contains("almost") => (true, digits(7.0)),
        "approx" => (false, 1e-6),
        _ => (false, 1e-9),
    };
    let mut given = Vec::new();
    for argument in extra.iter().filter(|argument| keyword(argument, &["msg", "err_msg"]).is_none()) {
        let amounts = ["abs", "rel", "delta", "atol", "rtol", "abs_tol", "rel_tol", "epsilon", "max_relative"];
        if let Some(count) = keyword(argument, &["places", "decimal"]) {
            given.push(digits(count.number()?));
        } else if let Some(amount) = keyword(argument, &amounts) {
            given.push(amount.number()?);
        } else if let Some(number) = argument.literals().find_map(|token| Code::from_tokens([token]).number()) {
            given.push(if counts_digits { digits(number) } else { number });
        }
    }
    Some(if given.is_empty() { default } else { given.iter().sum() })
}

impl Claim {
    pub(super) fn new(form: Form, matcher: &str, subject: Code, expected: Code) -> Self {
        Self { form, matcher: matcher.to_owned(), subject, expected, message: Code::default(), tolerance: None }
    }

    /// Puts the written-out side second, and sees through `approx(..)` and wildcards.
    pub(super) fn settled(mut self) -> Self {
        let is_value = |side: &Code| side.names().next().is_none() || side.has("approx");
        let symmetric = matches!(self.form, Form::Equal | Form::Close | Form::Vague | Form::Below | Form::Above);
        if symmetric && !self.expected.is_empty() && is_value(&self.subject) && !is_value(&self.expected) {
            std::mem::swap(&mut self.subject, &mut self.expected);
            if matches!(self.form, Form::Below | Form::Above) {
                self.form = self.form.negated();
            }
        }
        if self.form != Form::Equal {
            return self;
        }
        let expected = self.expected.clone();
        let tokens: Vec<&str> = expected.tokens().collect();
        match last_call(&tokens) {
            Some(("approx", _, arguments)) if !arguments.is_empty() => {
                (self.form, self.tolerance) = (Form::Close, tolerance("approx", &arguments[1..]));
                self.expected = arguments[0].clone();
            }
            Some(("any" | "anything", ["expect"], _)) => self.form = Form::Vague,
            _ if tokens.last() == Some(&"ANY") => self.form = Form::Vague,
            _ if tokens.iter().any(|token| WILDCARDS.contains(token)) => self.form = Form::Partial,
            _ if tokens.windows(3).any(|three| three == ["expect", ".", "any"]) => self.form = Form::Partial,
            _ => {}
        }
        self
    }

    /// The claims that a condition makes by being true, or by being false. A conjunction makes several.
    pub(super) fn of_condition(condition: &Code, holds: bool) -> Vec<Self> {
        let tokens: Vec<&str> = condition.tokens().collect();
        let (mut claims, mut pending) = (Vec::new(), vec![(&tokens[..], holds)]);
        while let Some((tokens, holds)) = pending.pop() {
            let tokens = unparenthesised(tokens);
            let (any, all) = (split(tokens, &["or", "||"]), split(tokens, &["and", "&&"]));
            let (parts, each_must) = if any.len() > 1 { (any, !holds) } else { (all, holds) };
            if parts.len() > 1 && each_must {
                pending.extend(parts.into_iter().rev().map(|part| (part, holds)));
            } else if parts.len() > 1 {
                let vacuous = parts.iter().any(|part| Self::of_comparison(unparenthesised(part), holds).is_vacuous());
                let subject = if vacuous { Code::from_tokens(["true"]) } else { code(tokens) };
                claims.push(Self::new(Form::Either, "or", subject, Code::default()));
            } else if let ["not" | "!", rest @ ..] = tokens {
                pending.push((rest, !holds));
            } else {
                claims.push(Self::of_comparison(tokens, holds));
            }
        }
        claims
    }

    fn of_comparison(tokens: &[&str], holds: bool) -> Self {
        let operator = COMPARISONS.iter().find_map(|group| top_level(tokens).find(|&at| group.contains(&tokens[at])));
        let mut claim = match operator {
            Some(at) if !top_level(tokens).any(|at| tokens[at] == "for") => {
                let (left, right) = (&tokens[..at], &tokens[at + 1..]);
                let (form, left, right) = match (left, tokens[at], right) {
                    (_, "is", ["not", right @ ..]) => (Form::Vague, left, right),
                    ([left @ .., "not"], "in", _) => (Form::Lacks, left, right),
                    (_, "in", _) => (Form::Partial, left, right),
                    (_, "!=" | "!==" | "instanceof", _) => (Form::Vague, left, right),
                    (_, "<" | "<=", _) => (Form::Below, left, right),
                    (_, ">" | ">=", _) => (Form::Above, left, right),
                    _ => (Form::Equal, left, right),
                };
                Self::new(form, tokens[at], code(left), code(right))
            }
            _ => Self::of_predicate(tokens),
        };
        if !holds {
            let is_type = matches!(claim.matcher.as_str(), "instanceof" | "isinstance" | "is_some");
            claim.form = if is_type { Form::Lacks } else { claim.form.negated() };
            if matches!(claim.form, Form::Below | Form::Above) {
                claim.matcher = if claim.matcher.ends_with('=') { "<" } else { "<=" }.to_owned();
            }
        }
        claim.settled()
    }

    fn of_predicate(tokens: &[&str]) -> Self {
        let plain = || Self::new(Form::Truthy, "", code(tokens), Code::default());
        let Some((name, receiver, mut operands)) = last_call(tokens) else { return plain() };
        let name = name.to_lowercase();
        let form = match name.as_str() {
            "isclose" | "allclose" => Form::Close,
            "isinstance" | "is_some" | "callable" => Form::Vague,
            "is_none" => return Self::new(Form::Equal, "==", code(receiver), Code::from_tokens(["None"])),
            "contains" | "includes" | "startswith" | "endswith" | "starts_with" | "ends_with" | "matches" => {
                Form::Partial
            }
            _ if name == "eq" || name.ends_with("equal") || name.ends_with("equals") => Form::Equal,
            _ => return plain(),
        };
        if operands.len() < 2 && !receiver.is_empty() {
            operands.insert(0, code(receiver));
        }
        let operand = |at: usize| operands.get(at).cloned().unwrap_or_default();
        let mut claim = Self::new(form, &name, operand(0), operand(1));
        if form == Form::Close {
            claim.tolerance = tolerance(&name, operands.get(2..).unwrap_or_default());
        }
        claim
    }

    /// Whether it holds whatever the code under test does.
    pub(super) fn is_vacuous(&self) -> bool {
        let (subject, expected) = (&self.subject, &self.expected);
        if subject.is_empty() {
            return false;
        }
        let constant = subject.names().chain(expected.names()).next().is_none();
        let single = |side: &Code| side.essence().count() == 1;
        match self.form {
            Form::Truthy | Form::Either => subject.truth().unwrap_or(constant),
            Form::Falsy => subject.truth().map_or(constant, |truth| !truth),
            Form::Equal | Form::Close if constant => subject.same(expected) || !(single(subject) && single(expected)),
            // Two values that are built alike, or one compared by identity, may well be a test of equality itself.
            Form::Equal | Form::Close => {
                let builds = subject.names().any(|name| name.starts_with(char::is_uppercase));
                subject == expected && !builds && (self.matcher != "is" || single(subject))
            }
            Form::Above if self.matcher.contains('=') || self.matcher.contains("equal") => {
                let is_size = subject.tokens().next() == Some("len")
                    || matches!(subject.essence().last(), Some("length" | "len" | "size"));
                constant || subject == expected || is_size && !subject.has("-") && expected.number() == Some(0.0)
            }
            Form::Vague => constant && !subject.same(expected) || expected.tokens().eq(["object"]),
            Form::Partial | Form::Lacks | Form::Below | Form::Above => constant,
            _ => false,
        }
    }

    /// Whether both sides are plain values, which unlike a list cannot have been changed through a name.
    pub(super) fn is_scalar(&self) -> bool {
        let mut tokens = self.subject.tokens().chain(self.expected.tokens());
        tokens.all(|token| is_literal(token) || !is_name(token) && !matches!(token, "[" | "{"))
    }
}
