//! The assertion libraries' calls, read as claims.

use super::calls::Link;
use super::claim::{Claim, Form, keyword, tolerance};
use super::code::Code;
use super::syntax::Language;

/// Objects whose methods are assertions.
const RECEIVERS: [&str; 10] = ["assert", "require", "t", "tt", "st", "s2t", "tap", "Assert", "Assertions", "should"];
/// A call that stands alone and whose name starts so is taken for a helper that asserts.
const HELPER_PREFIXES: [&str; 8] = ["assert", "check", "verify", "expect", "ensure", "should", "must", "compare"];

/// The form of a matcher, from its name in lower case without `assert`, `to`, `be`, `is` or underscores.
/// Some names imply the expected value.
fn form_of(name: &str) -> Option<(Form, Option<&'static str>)> {
    let form = match name {
        "none" | "null" | "nil" | "noerror" | "iferror" => return Some((Form::Equal, Some("null"))),
        "undefined" => return Some((Form::Equal, Some("undefined"))),
        "" | "ok" | "true" | "truthy" | "that" => Form::Truthy,
        "false" | "falsy" | "empty" => Form::Falsy,
        "eq"
        | "eql"
        | "is"
        | "be"
        | "same"
        | "strictsame"
        | "equalto"
        | "equalvalues"
        | "exactly"
        | "sameas"
        | "containsexactly"
        | "havebeencalledwith"
        | "havebeenlastcalledwith"
        | "havebeencalledexactlyoncewith"
        | "calledwith"
        | "calledoncewith"
        | "awaitedwith"
        | "awaitedoncewith" => Form::Equal,
        "closeto" | "allclose" | "close" | "indelta" | "inepsilon" | "approximately" | "relativeeq" | "absdiffeq"
        | "approxeq" => Form::Close,
        "in"
        | "regex"
        | "match"
        | "matches"
        | "matchobject"
        | "has"
        | "hasstrict"
        | "like"
        | "subset"
        | "include"
        | "includes"
        | "startswith"
        | "endswith"
        | "anycall"
        | "hascalls"
        | "havelength"
        | "hassize"
        | "len"
        | "length"
        | "lengthof"
        | "haveproperty"
        | "property"
        | "countequal"
        | "elementsmatch"
        | "oneof"
        | "havebeencalledtimes"
        | "calledonce"
        | "havebeencalledonce"
        | "partialdeepstrictequal" => Form::Partial,
        "ne" | "not" | "defined" | "exist" | "exists" | "instance" | "isinstance" | "instanceof" | "type"
        | "typeof" | "a" | "an" | "called" | "havebeencalled" | "awaited" => Form::Vague,
        "fail" | "failnow" | "fatal" | "fatalf" | "errorf" | "unreachable" | "panic" => Form::Fail,
        "throw" | "throws" | "throwerror" | "throwsasync" | "throwsexactly" | "rejects" | "thrownby" | "panics"
        | "warns" | "warnsregex" | "deprecatedcall" => Form::Raises,
        _ if name.contains("snapshot") => Form::Snapshot,
        _ if name.starts_with("raises") => Form::Raises,
        _ if name.ends_with("almostequal") || name.ends_with("almostequals") => Form::Close,
        _ if name.starts_with("less") || matches!(name, "below" | "lt" | "le" | "atmost") => Form::Below,
        _ if name.starts_with("greater") || matches!(name, "above" | "gt" | "ge" | "atleast") => Form::Above,
        _ if name.starts_with("contain") => Form::Partial,
        _ if name.ends_with("equal") || name.ends_with("equals") => Form::Equal,
        _ => return None,
    };
    Some((form, None))
}

/// The same for a name as it is written, and whether the name negates it.
fn read_name(written: &str) -> Option<(Form, Option<&'static str>, bool)> {
    let lower = written.to_lowercase().replace('_', "");
    let mut name = lower.as_str();
    let mut negated = false;
    for prefix in ["debugassert", "propassert", "assert", "to", "be", "is", "does", "not"] {
        let rest = name.strip_prefix(prefix).filter(|rest| !rest.is_empty() || prefix.ends_with("assert"));
        if let Some(rest) = rest.filter(|_| name != "below") {
            (name, negated) = (rest, prefix == "not");
        }
    }
    match name {
        "not" => Some((Form::Vague, None, false)),
        "called" if negated => Some((Form::Falsy, None, false)),
        "strictnotsame" => Some((Form::Equal, None, true)),
        _ => form_of(name).map(|(form, implied)| (form, implied, negated)),
    }
}

/// `arguments` starts with the subject.
fn claims(language: Language, written: &str, mut arguments: Vec<Code>, mut negated: bool) -> Vec<Claim> {
    let matcher = written.to_lowercase();
    let Some((mut form, implied, negating)) = read_name(written) else {
        let subject = if arguments.is_empty() { Code::default() } else { arguments.remove(0) };
        let name = if negated { format!("not {matcher}") } else { matcher };
        return vec![Claim::new(Form::Other, &name, subject, joined(&arguments))];
    };
    negated ^= negating;
    for argument in arguments.iter_mut().take(2).filter(|_| language == Language::Python) {
        let operands = ["first", "second", "actual", "desired", "expr", "obj", "member", "container", "a", "b"];
        if let Some(value) = keyword(argument, &operands) {
            *argument = value;
        }
    }
    if language == Language::Jvm && form == Form::Equal && arguments.len() > 2 {
        form = if arguments[2].number().is_some() && !is_text(&arguments[0]) { Form::Close } else { form };
    }
    let operands = if implied.is_some() || matches!(form, Form::Truthy | Form::Falsy) { 1 } else { 2 };
    // JUnit 4 takes the message first, and JUnit 5 last.
    if language == Language::Jvm
        && arguments.len() > operands
        && is_text(&arguments[0])
        && !is_text(&arguments[operands])
    {
        arguments.remove(0);
    }
    let argument = |at: usize| arguments.get(at).cloned().unwrap_or_default();
    let mut claim = Claim::new(form, &matcher, argument(0), argument(1));
    match form {
        Form::Truthy | Form::Falsy => {
            let mut claims = Claim::of_condition(&argument(0), (form == Form::Truthy) != negated);
            claims
                .iter_mut()
                .filter(|claim| claim.matcher.is_empty())
                .for_each(|claim| claim.matcher.clone_from(&matcher));
            return claims;
        }
        Form::Fail => (claim.subject, claim.expected) = Default::default(),
        Form::Close => claim.tolerance = tolerance(&matcher, arguments.get(2..).unwrap_or_default()),
        Form::Raises if matches!(language, Language::Python | Language::Jvm) && !matcher.contains("thrownby") => {
            let mut rest = arguments.get(1..).unwrap_or_default().to_vec();
            if matcher.contains("regex") && !rest.is_empty() {
                claim.message = rest.remove(0);
            } else if let Some(at) = rest.iter().position(|argument| keyword(argument, &["match"]).is_some()) {
                claim.message = keyword(&rest.remove(at), &["match"]).unwrap_or_default();
            }
            (claim.subject, claim.expected) = (joined(&rest), argument(0));
        }
        _ if matcher.contains("called") || matcher.ends_with("property") || matcher.contains("awaited") => {
            claim.expected = joined(arguments.get(1..).unwrap_or_default());
        }
        _ => {}
    }
    if let Some(value) = implied {
        claim.expected = Code::from_tokens([if language == Language::Python { "None" } else { value }]);
    }
    if negated {
        let is_type = form == Form::Vague && matches!(&matcher[..], "assertnotisinstance" | "tobeinstanceof");
        claim.form = if is_type { Form::Lacks } else { form.negated() };
    }
    vec![claim.settled()]
}

fn is_text(code: &Code) -> bool {
    code.tokens().next().is_some_and(|token| token.starts_with('"'))
}

fn joined(arguments: &[Code]) -> Code {
    Code::from_tokens(arguments.iter().flat_map(Code::tokens))
}

/// `expect(x).not.toBe(y)`, `assertThat(x).isEqualTo(y)`, `x.should.equal(y)`.
fn fluent(language: Language, subject: &Code, links: &[Link]) -> Vec<Claim> {
    let (mut found, mut negated) = (Vec::new(), false);
    for (at, link) in links.iter().enumerate() {
        let is_property = at + 1 == links.len() && !link.name.starts_with("to") && read_name(link.name).is_some();
        if link.name == "not" {
            negated = true;
        } else if (link.arguments.is_some() || is_property) && !matches!(link.name, "as" | "describedAs" | "") {
            let arguments = std::iter::once(subject.clone()).chain(link.argument_code()).collect();
            found.extend(claims(language, link.name, arguments, negated));
        }
    }
    found
}

/// The claims that a chain of calls makes. Empty if it is no assertion that we know.
pub fn read(language: Language, links: &[Link]) -> Vec<Claim> {
    let Some((last, before)) = links.split_last() else { return Vec::new() };
    // Truth's `assertWithMessage("why").that(x)` is `assertThat(x)`.
    if let [first, that, rest @ ..] = links
        && (first.name, that.name) == ("assertWithMessage", "that")
    {
        return fluent(language, &joined(&that.argument_code()), rest);
    }
    let is_opener =
        |link: &Link| matches!(link.name, "expect" | "expectTypeOf" | "Expect") || link.name.starts_with("assertThat");
    let opener = links.iter().take(2).position(is_opener).filter(|_| language != Language::Rust);
    if let Some(at) = opener.filter(|&at| at == 0 || links[0].arguments.is_none()) {
        let at = at + usize::from(links.get(at + 1).is_some_and(|link| matches!(link.name, "soft" | "poll")));
        let arguments = links[at].argument_code();
        return match (&arguments[..], &links[at + 1..]) {
            ([subject, .., matcher], []) if language == Language::Jvm => {
                let form = if matcher.has("equalTo") || matcher.has("is") { Form::Equal } else { Form::Other };
                let form = if matcher.has("not") || matcher.has("notNullValue") { Form::Vague } else { form };
                vec![Claim::new(form, "assertthat", subject.clone(), matcher.clone())]
            }
            ([_, ..], []) if at == 1 => claims(language, last.name, arguments, false),
            ([subject, ..], rest) => fluent(language, subject, rest),
            ([], rest) if links[at].arguments.is_some() => fluent(language, &Code::from_tokens(["type"]), rest),
            _ => Vec::new(),
        };
    }
    let receiver = || {
        let parts = before.iter().take_while(|link| link.name != "should");
        parts.fold(Code::default(), |mut code, link| {
            code.push(if link.name.is_empty() { "value" } else { link.name });
            link.arguments.into_iter().for_each(|arguments| code.append(arguments));
            code
        })
    };
    if let Some(at) = before.iter().position(|link| link.name == "should").filter(|&at| at > 0) {
        return fluent(language, &receiver(), &links[at + 1..]);
    }
    if last.arguments.is_none() {
        return Vec::new();
    }
    let owner = before.last().map_or("", |link| link.name);
    let (name, known) = (last.name, read_name(last.name).is_some());
    let asserts = match language {
        Language::Python => {
            name.starts_with("assert") && known
                || matches!(owner, "" | "pytest" | "self")
                    && matches!(name, "raises" | "warns" | "fail" | "deprecated_call")
        }
        Language::JavaScript => {
            let is_named_import = owner.is_empty()
                && (name.ends_with("Equal") || matches!(name, "ok" | "equal" | "throws" | "rejects" | "fail"));
            name == "assert" || RECEIVERS.contains(&owner) && known || owner == "assert" || is_named_import
        }
        Language::Rust => {
            let is_macro = last.arguments.is_some_and(|list| list.kind() == "token_tree");
            is_macro && known && (name.contains("assert") || matches!(name, "panic" | "unreachable"))
        }
        Language::Go => {
            matches!(owner, "assert" | "require")
                || matches!(owner, "s" | "suite") && known && last.argument_nodes().next().is_some()
        }
        Language::Jvm => name.starts_with("assert") && known || name == "fail",
        _ => false,
    };
    let fails = match language {
        Language::Go => {
            matches!(owner, "t" | "tb" | "b" | "f")
                && ["Error", "Fatal", "Fail"].iter().any(|verb| name.starts_with(verb))
        }
        _ => false,
    };
    if fails {
        return vec![Claim::new(Form::Fail, "fail", Code::default(), Code::default())];
    }
    if language == Language::JavaScript && RECEIVERS.contains(&owner) && name == "error" {
        return claims(language, "ifError", last.argument_code(), false);
    }
    if !asserts {
        return Vec::new();
    }
    let mut arguments = last.argument_code();
    if language == Language::Go && matches!(owner, "assert" | "require") && !arguments.is_empty() {
        arguments.remove(0);
    }
    // A mock is the subject of its own `assert_called_with`.
    if language == Language::Python
        && ["call", "awaited"].iter().any(|word| name.starts_with("assert_") && name.contains(word))
    {
        arguments.insert(0, receiver());
    }
    claims(language, name, arguments, false)
}

/// The claim of a call that stands alone and looks like an assertion from elsewhere.
pub fn outside_helper(language: Language, links: &[Link]) -> Option<Claim> {
    let (first, last) = (links.first()?, links.last().filter(|link| link.arguments.is_some())?);
    let named = |link: &Link| {
        let name = link.name.trim_start_matches('_').to_lowercase();
        HELPER_PREFIXES.iter().any(|prefix| name.starts_with(prefix)) || name.contains("assert")
    };
    let takes_test = matches!(language, Language::Go | Language::JavaScript)
        && last.argument_nodes().next().is_some_and(|argument| argument.text() == "t");
    let is_bare_expect = first.name == "expect" || language == Language::Rust && last.name == "expect";
    let is_bare_fluent = links.len() == 1 && last.name.starts_with("assertThat");
    let asserts = named(last) || takes_test || language == Language::Jvm && named(first) && first.arguments.is_some();
    (asserts && !is_bare_expect && !is_bare_fluent).then(|| helper_claim(links))
}

pub fn helper_claim(links: &[Link]) -> Claim {
    let arguments: Vec<Code> = links.iter().flat_map(Link::argument_code).collect();
    Claim::new(
        Form::Other,
        &links.last().map_or("", |link| link.name).to_lowercase(),
        joined(&arguments),
        Code::default(),
    )
}

/// Calls that fail on an error or on a missing element.
pub fn is_implicit(language: Language, name: &str) -> bool {
    match language {
        Language::Rust => matches!(name, "unwrap" | "expect" | "unwrap_err" | "expect_err"),
        Language::JavaScript => {
            ["getBy", "findBy", "getAllBy", "findAllBy"].iter().any(|query| name.starts_with(query))
        }
        _ => false,
    }
}
