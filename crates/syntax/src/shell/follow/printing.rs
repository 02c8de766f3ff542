//! What a command prints, where the line alone tells.

use super::route::{Route, is_known};
use super::simple::Call;
use crate::shell::bash::unescape;
use crate::shell::{Line, Options, Place, UNKNOWN, limits, listed};
use std::path::Path;

pub fn output(call: &Call, route: &Route, line: &Line) -> Option<String> {
    let args = call.args();
    let here = call.context.place == Place::Here;
    let text = match (call.program(), &args[..]) {
        ("echo", _) => {
            let is_flags =
                |arg: &&&str| arg.len() > 1 && arg.starts_with('-') && arg[1..].chars().all(|c| "neE".contains(c));
            let (flags, words) = args.split_at(args.iter().take_while(is_flags).count());
            let text = if flags.concat().contains('e') { unescape(&words.join(" ")) } else { words.join(" ") };
            return Some(if flags.concat().contains('n') { text } else { text + "\n" });
        }
        ("printf", [format, values @ ..]) if *format != "-v" => return printf(&unescape(format), values),
        ("cat", [] | ["-"]) | ("tee", _) => return call.context.input.as_deref().map(String::from),
        (program, _) if listed(": true false cd test [ [[ set exit return mkdir touch", program) => {
            return Some(String::new());
        }
        _ if !args.iter().all(|arg| is_known(arg)) => return None,
        ("pwd", _) if here => call.cwd(route)?.to_string_lossy().into_owned(),
        ("which", [name]) | ("command", ["-v", name]) => (*name).into(),
        ("cygpath", [path] | ["-u" | "-w" | "-m", path]) => (*path).into(),
        ("mktemp", _) => made_up_temp(call, line)?,
        ("dirname", [path] | ["--", path]) => Path::new(path)
            .parent()
            .and_then(Path::to_str)
            .map(|parent| if parent.is_empty() { "." } else { parent })?
            .into(),
        ("basename", [path, suffix @ ..]) if !path.starts_with('-') => {
            let name = Path::new(path).file_name()?.to_str()?;
            suffix.first().and_then(|suffix| name.strip_suffix(suffix)).unwrap_or(name).into()
        }
        ("seq", [_] | [_, _]) => {
            let ends: Vec<usize> = args.iter().map(|end| end.parse().ok()).collect::<Option<_>>()?;
            let range = if ends.len() == 1 { 1..=ends[0] } else { ends[0]..=ends[1] };
            if range.end().saturating_sub(*range.start()) > limits::TURNS {
                return None;
            }
            range.map(|number| number.to_string()).collect::<Vec<_>>().join("\n")
        }
        _ => return None,
    };
    Some(text + "\n")
}

fn printf(format: &str, mut values: &[&str]) -> Option<String> {
    let mut text = String::new();
    loop {
        let (before, mut rest) = (values.len(), format);
        while let Some((plain, after)) = rest.split_once('%') {
            text.push_str(plain);
            if after.starts_with('%') {
                text.push('%');
            } else {
                let (value, more) = values.split_first().unwrap_or((&"", &[]));
                text.push_str(&if after.starts_with(['s', 'd']) { value.to_string() } else { UNKNOWN.into() });
                values = more;
            }
            rest = after.get(1..)?;
        }
        text.push_str(rest);
        if text.len() > limits::BYTES {
            return None;
        }
        if values.is_empty() || values.len() == before {
            return Some(text);
        }
    }
}

/// A path that `mktemp` could print, and that no file has.
fn made_up_temp(call: &Call, line: &Line) -> Option<String> {
    use std::hash::{DefaultHasher, Hash, Hasher};
    let options = Options::parse(&call.words()[1..], "-p --suffix");
    let folder = match options.value("-p --tmpdir") {
        Some(folder) => folder.text().into(),
        None if options.operands.is_empty() || options.has("-t --tmpdir") => line.temp_folder(),
        None => "".into(),
    };
    // Two calls in one line must give two names. Their sources are separate allocations, even if they read alike.
    let mut hasher = DefaultHasher::new();
    call.source.as_ptr().hash(&mut hasher);
    let name = format!("{}.{:08x}", options.operands.first().map_or("tmp", |name| name.text()), hasher.finish() as u32);
    folder.join(name).to_str().map(String::from)
}

/// Whether a command that opens no file can be counted on to succeed.
pub fn cannot_fail(call: &Call) -> bool {
    let reads_only_input = || call.args().iter().all(|arg| arg.starts_with(['-', '+']) || arg.parse::<u32>().is_ok());
    listed(": true echo printf pwd mktemp dirname basename seq sleep date", call.program())
        || listed("cat head tail", call.program()) && reads_only_input()
}
