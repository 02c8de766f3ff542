//! PowerShell's statements and file cmdlets, as POSIX commands.

use super::powershell::{Element, undecided};
use super::{command, joined, opaque, pipeline, with_wildcards, without_wildcards};
use crate::shell::listed;
use crate::shell::syntax::{Command, Kind, Part, Redirection, Script, Text};
use std::sync::Arc;

/// How a bare value is written: PowerShell prints each on a line.
pub const PRINT: &str = "printf %s\\n";

const VALUED: [&str; 16] = [
    "path",
    "literalpath",
    "filepath",
    "destination",
    "newname",
    "name",
    "value",
    "inputobject",
    "filter",
    "include",
    "exclude",
    "itemtype",
    "encoding",
    "erroraction",
    "depth",
    "childpath",
];

/// A cmdlet's arguments. A parameter may be cut short, and is written in any case.
#[derive(Default)]
struct Arguments {
    named: Vec<(String, Vec<Text>)>,
    positional: Vec<Vec<Text>>,
}

impl Arguments {
    fn new(groups: Vec<Vec<Text>>) -> Self {
        let (mut arguments, mut groups) = (Self::default(), groups.into_iter());
        while let Some(group) = groups.next() {
            let Some(name) = group.first().and_then(|word| word.source.strip_prefix('-')).map(str::to_lowercase) else {
                arguments.positional.push(group);
                continue;
            };
            let name = if name == "ea" {
                "erroraction"
            } else if name == "type" {
                "itemtype"
            } else {
                &name
            };
            let is_valued = name.len() > 2 && name != "file" && VALUED.iter().any(|full| full.starts_with(name));
            let values = if is_valued { groups.next().unwrap_or_default() } else { Vec::new() };
            arguments
                .named
                .extend((!name.ends_with(":$false")).then(|| (name.trim_end_matches(":$true").into(), values)));
        }
        arguments.positional.reverse();
        arguments
    }

    fn has(&self, full: &str) -> bool {
        self.named
            .iter()
            .any(|(name, _)| !name.is_empty() && full.starts_with(name) || name == "rf" && full == "recurse")
    }

    fn named(&self, full: &str) -> Vec<Text> {
        self.named.iter().filter(|(name, _)| full.starts_with(name)).flat_map(|(_, values)| values.clone()).collect()
    }

    /// The values of a parameter that may also be given by position.
    fn take(&mut self, full: &str) -> Vec<Text> {
        Some(self.named(full)).filter(|values| !values.is_empty()).or_else(|| self.positional.pop()).unwrap_or_default()
    }

    fn paths(&mut self) -> Vec<Text> {
        let literal = [self.named("literalpath"), self.named("filepath")].concat();
        match literal.is_empty() {
            true => self.take("path").into_iter().map(with_wildcards).collect(),
            false => literal.into_iter().map(without_wildcards).collect(),
        }
    }

    /// `-Filter`, `-Include` and `-Exclude` as tests of `find`.
    fn name_tests(&mut self) -> Vec<Text> {
        let test = |fixed: &str, pattern: Text| {
            fixed.split(' ').map(Text::quoted).chain([without_wildcards(pattern)]).collect::<Vec<_>>()
        };
        let wanted = [self.take("filter"), self.named("include")].concat();
        let mut tests = Vec::new();
        if !wanted.is_empty() {
            tests.extend(["(", "-false"].map(Text::quoted));
            tests.extend(wanted.into_iter().flat_map(|pattern| test("-o -iname", pattern)));
            tests.push(Text::quoted(")"));
        }
        tests.extend(self.named("exclude").into_iter().flat_map(|pattern| test("! -iname", pattern)));
        tests
    }
}

/// The word's leading literal text, in lower case.
pub fn keyword(word: &Text) -> String {
    if let Some(Part::Bare(text)) = word.parts.first() { text.to_lowercase() } else { String::new() }
}

/// `is_called`: it follows `&`, so even a string names a program.
pub fn translate(elements: Vec<Element>, is_called: bool, is_piped: bool, source: &str) -> Command {
    let (mut groups, mut blocks) = (Vec::new(), Vec::<Script>::new());
    for element in elements {
        match element {
            Element::Values(values) => groups.push(values),
            Element::Block(block) => blocks.push(block),
        }
    }
    let name = groups.first().and_then(|group| group.first()).map(keyword).unwrap_or_default();
    if listed("where-object where ? select-object select sort-object sort", &name) {
        return command("tail", [], source);
    }
    if listed("foreach-object foreach %", &name) && is_piped && !blocks.is_empty() {
        let condition = vec![command("read -r _", [], source).into()];
        return Command::new(Kind::While { until: false, condition, body: blocks.concat() }, source);
    }
    if !blocks.is_empty() {
        return with_blocks(&name, groups.concat(), blocks, source);
    }
    let is_value = name.is_empty() || name.starts_with(['-', '!', '[']) || name.parse::<f64>().is_ok();
    if is_value && !is_called {
        return expression(&name, groups, source);
    }
    let Some((_, rest)) = groups.split_first().filter(|(first, _)| !first.is_empty()) else {
        return command(":", [], source);
    };
    let mut arguments = Arguments::new(rest.to_vec());
    if arguments.has("whatif") && name.contains('-') || arguments.named.iter().any(|(name, _)| name == "whatif") {
        return command(":", [opaque(groups.concat())], source);
    }
    cmdlet(&name, &mut arguments, is_piped, source).unwrap_or_else(|| command("", groups.concat(), source))
}

/// Any of the blocks may run. An `if` on a command or on a plain comparison keeps its condition.
fn with_blocks(name: &str, mut words: Vec<Text>, blocks: Vec<Script>, source: &str) -> Command {
    if name == "if"
        && blocks.len() == 1
        && let Some(Part::Output { script, .. }) = words.last_mut().and_then(|word| word.parts.last())
        && script
            .first()
            .is_some_and(|list| list.first.commands[0].words().first().is_some_and(|word| &*word.source == "test"))
    {
        let arms = vec![((**script).clone(), blocks.concat())];
        return Command::new(Kind::If { arms, otherwise: Script::new() }, source);
    }
    let perhaps = |block| {
        let arms = vec![(undecided(std::mem::take(&mut words), source), block)];
        Command::new(Kind::If { arms, otherwise: Script::new() }, source).into()
    };
    Command::new(Kind::Group(blocks.into_iter().map(perhaps).collect()), source)
}

fn expression(name: &str, groups: Vec<Vec<Text>>, source: &str) -> Command {
    let (count, mut words) = (groups.len(), groups.concat());
    if name.ends_with("io.file]::delete") || name.ends_with("io.directory]::delete") {
        let path = Text { parts: words[0].parts[1..].to_vec(), source: words[0].source.clone() };
        let first = |part: &Part| {
            if let Part::Output { script, .. } = part {
                script.first()?.first.commands[0].words().get(2).cloned()
            } else {
                None
            }
        };
        return command("rm -r --", [path.parts.first().and_then(first).unwrap_or(path)], source);
    }
    match &words[..] {
        [_, operator, _] if count == 3 && listed("-eq -ne", &operator.source) => command("test", words, source),
        _ if count == 1 && name.is_empty() => command(PRINT, words, source),
        _ => command("echo", [opaque(std::mem::take(&mut words))], source),
    }
}

fn cmdlet(name: &str, arguments: &mut Arguments, is_piped: bool, source: &str) -> Option<Command> {
    let make = |fixed: &str, rest: Vec<Text>| command(fixed, rest, source);
    let marker = || vec![Text::quoted("{}")];
    let (recurses, forced) = (arguments.has("recurse"), arguments.has("force"));
    Some(match name {
        "remove-item" | "rm" | "ri" | "del" | "erase" | "rd" | "rmdir" => {
            let mut paths = arguments.paths();
            paths.extend(std::mem::take(&mut arguments.positional).concat().into_iter().map(with_wildcards));
            let (remove, tests) = (if recurses { "rm -r --" } else { "rm --" }, arguments.name_tests());
            let remove_each = make(&format!("xargs -I{{}} {remove}"), marker());
            match () {
                _ if paths.is_empty() && is_piped => remove_each,
                _ if tests.is_empty() => make(remove, paths),
                _ => {
                    let depth = if recurses { Vec::new() } else { ["-maxdepth", "0"].map(Text::quoted).into() };
                    let list = make("find", [paths, depth, tests].concat());
                    Command::new(Kind::Group(vec![pipeline(vec![list, remove_each])]), source)
                }
            }
        }
        "get-childitem" | "gci" | "ls" | "dir" => children(arguments, source),
        "get-item" | "gi" | "resolve-path" => make("ls -d", arguments.paths()),
        "set-content" | "sc" | "add-content" | "ac" | "out-file" | "tee-object" | "tee" => {
            let keeps = listed("add-content ac", name) || arguments.has("append") || arguments.has("noclobber");
            let program = if name.starts_with("tee") { "tee" } else { "sponge" };
            let mut write = make(&format!("{program} {} --", if keeps { "-a" } else { "" }), arguments.paths());
            let value = [arguments.named("inputobject"), arguments.take("value")].concat();
            let value = value
                .into_iter()
                .reduce(|a, b| Text { parts: [a.parts, vec![Part::Quoted("\n".into())], b.parts].concat(), ..a });
            write.redirections.extend(value.map(|value| Redirection::Feed(Arc::new(value.into()))));
            write
        }
        "clear-content" | "clc" => make("truncate -s 0 --", arguments.paths()),
        "new-item" | "ni" => {
            let path = [arguments.paths(), arguments.named("name")].concat().into_iter().reduce(joined)?;
            let is_folder = arguments.named("itemtype").iter().any(|kind| kind.source.to_lowercase().contains("dir"));
            make(
                if is_folder {
                    "mkdir -p --"
                } else if forced {
                    "truncate -s 0 --"
                } else {
                    "touch --"
                },
                vec![path],
            )
        }
        "mkdir" | "md" => make("mkdir -p --", arguments.paths()),
        "copy-item" | "cp" | "copy" | "cpi" | "move-item" | "mv" | "move" | "mi" => {
            let program = match (name.starts_with('c'), recurses, forced) {
                (true, true, _) => "cp -r --",
                (true, false, _) => "cp --",
                (false, _, true) => "mv --",
                (false, _, false) => "mv -n --",
            };
            let (sources, feeder) = if is_piped { (marker(), "xargs -I{}") } else { (arguments.paths(), "") };
            let destination = arguments.take("destination").pop().unwrap_or_else(|| Text::quoted("."));
            make(&format!("{feeder} {program}"), [sources, vec![destination]].concat())
        }
        "rename-item" | "ren" | "rni" => {
            let from = arguments.paths().pop()?;
            let folder = joined(from.clone(), Text::quoted(".."));
            make("mv -n --", vec![from, joined(folder, arguments.take("newname").pop()?)])
        }
        "set-location" | "sl" | "cd" | "chdir" => make("cd", arguments.paths()),
        "push-location" | "pushd" => make("pushd", arguments.paths()),
        "pop-location" => make("popd", Vec::new()),
        "get-location" => make("pwd", Vec::new()),
        "join-path" => make(PRINT, vec![joined(arguments.paths().pop()?, arguments.take("childpath").pop()?)]),
        "test-path" => make("test -e", arguments.paths()),
        "get-content" | "gc" | "cat" | "type" => make("cat", arguments.paths()),
        "write-output" | "write" | "write-host" | "echo" => {
            make("echo", std::mem::take(&mut arguments.positional).concat())
        }
        "select-string" | "sls" => make("grep", vec![opaque([])]),
        "out-null" => make("tail -0", Vec::new()),
        "out-string" | "out-host" => make("cat", Vec::new()),
        "invoke-expression" | "iex" => make("pwsh -Command", arguments.take("command")),
        _ if ["get-", "test-", "format-", "measure-", "convertto-", "convertfrom-", "write-", "start-sleep"]
            .iter()
            .any(|verb| name.starts_with(verb)) =>
        {
            let words = arguments
                .positional
                .concat()
                .into_iter()
                .chain(arguments.named.drain(..).flat_map(|(_, values)| values));
            make("echo", vec![opaque(words)])
        }
        _ => return None,
    })
}

/// What the folders hold, and each path that is no folder. A wildcard stands for what it matches.
fn children(arguments: &mut Arguments, source: &str) -> Command {
    let paths = Some(arguments.paths()).filter(|paths| !paths.is_empty()).unwrap_or_else(|| vec![Text::quoted(".")]);
    let mut tests = arguments.name_tests();
    let recurses = arguments.has("recurse") || arguments.has("depth") && !arguments.has("directory");
    if arguments.named.iter().any(|(name, _)| name == "file") || arguments.has("directory") {
        tests.extend(["-type", if arguments.has("directory") { "d" } else { "f" }].map(Text::quoted));
    }
    let find = |depths: &str| {
        command(
            "find",
            [paths.clone(), depths.split_whitespace().map(Text::quoted).collect(), tests.clone()].concat(),
            source,
        )
        .into()
    };
    let script = match (paths.iter().any(|path| path.source.contains('*')), recurses) {
        (true, true) => vec![find("")],
        (true, false) => vec![find("-maxdepth 0")],
        (false, true) => vec![find("-mindepth 1"), find("-maxdepth 0 -type f")],
        (false, false) => vec![find("-mindepth 1 -maxdepth 1"), find("-maxdepth 0 -type f")],
    };
    Command::new(Kind::Group(script), source)
}
