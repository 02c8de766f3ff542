//! A command in a container reaches this machine's files through the folders that are mounted into it.

use smtw_base::files;
use smtw_syntax::shell::{Place, Step, Word};
use std::path::{Path, PathBuf};

/// The same step in this machine's paths. What lies outside every mount gets a path that nothing has.
pub fn on_this_machine(step: &Step) -> Option<Step> {
    let Place::Container { launcher } = &step.place else { return None };
    let values = |names: [&'static str; 2]| {
        let value = move |pair: &'_ [String]| match pair[0].split_once('=') {
            Some((name, value)) if names.contains(&name) => Some(value.to_owned()),
            _ => names.contains(&&pair[0][..]).then(|| pair[1].clone()),
        };
        launcher.windows(2).filter_map(value)
    };
    let mount = |volume: String| {
        let mut parts = volume.split(':');
        let (outside, inside) = (parts.next().filter(|outside| outside.starts_with(['/', '.']))?, parts.next()?);
        (parts.next() != Some("ro")).then_some((PathBuf::from(inside), step.path(&outside.into())?))
    };
    let mounts: Vec<(PathBuf, PathBuf)> = values(["-v", "--volume"]).filter_map(mount).collect();
    let nowhere = Path::new("/dev/null/container");
    let start = values(["-w", "--workdir"]).next_back().map_or_else(|| nowhere.to_owned(), PathBuf::from);
    let outside = |inside: &Path| {
        let inside = files::normalize(inside);
        let mapped = mounts.iter().rev().find_map(|(from, to)| Some(to.join(inside.strip_prefix(from).ok()?)));
        mapped.unwrap_or_else(|| nowhere.to_owned())
    };
    let translate = |word: &Word| match word {
        Word::Known(path) if path.starts_with('/') => Word::Known(outside(Path::new(path)).to_string_lossy().into()),
        word => word.clone(),
    };
    let argv = step.argv[..1].iter().cloned().chain(step.args().iter().map(translate)).collect();
    let cwd = Some(outside(&start.join(step.inner_cwd.clone().unwrap_or_default())));
    (!mounts.is_empty()).then(|| Step { argv, cwd, place: Place::Here, redirects: Vec::new(), ..step.clone() })
}
