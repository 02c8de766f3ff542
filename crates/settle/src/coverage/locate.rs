//! Which file of the project a name in a coverage report means.

use super::formats::{Lines, Parsed};
use smtw_base::files;
use smtw_project::Project;
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

/// The report's lines by path from the root. It was made in `dir`, and `paths` are the project's files, sorted.
pub fn locate(project: &Project, paths: &[String], dir: &str, parsed: Parsed) -> BTreeMap<String, Lines> {
    let here = project.root.join(dir);
    let mut starts: Vec<PathBuf> = parsed.sources.iter().map(|source| here.join(source)).collect();
    starts.extend(here.ancestors().take_while(|folder| folder.starts_with(&project.root)).map(Path::to_owned));
    let mut by_name = HashMap::<&str, Vec<&str>>::new();
    paths.iter().for_each(|path| by_name.entry(file_name(path)).or_default().push(path));
    let locator = Locator { project, modules: go_modules(project, by_name.get("go.mod")), starts, by_name };

    let mut located = BTreeMap::<String, Lines>::new();
    for (name, lines) in &parsed.files {
        if let Some(path) = locator.find(&name.trim_start_matches("file://").replace('\\', "/")) {
            located.entry(path.to_owned()).or_default().merge(lines);
        }
    }
    located
}

struct Locator<'a> {
    project: &'a Project,
    /// Go names a file by its module's import path.
    modules: Vec<(String, PathBuf)>,
    /// The folders that a relative name may start from, the likeliest first.
    starts: Vec<PathBuf>,
    by_name: HashMap<&'a str, Vec<&'a str>>,
}

impl<'a> Locator<'a> {
    fn find(&self, name: &str) -> Option<&'a str> {
        let namesakes = self.by_name.get(file_name(name))?;
        let in_module = self.modules.iter().filter_map(|(module, home)| Some(home.join(name.strip_prefix(module)?)));
        let mut places = in_module.chain(self.starts.iter().map(|start| start.join(name)));
        if let Some(place) = places.find(|place| place.is_file()) {
            let path = self.project.relative(&files::resolve(&place));
            return namesakes.iter().copied().find(|it| *it == path);
        }
        // It was made in a container or another checkout, or names a file from its package's root.
        let is_installed =
            name.split('/').any(|part| ["site-packages", "dist-packages", "node_modules"].contains(&part));
        let ends = |long: &str, short: &str| long.strip_suffix(short).is_some_and(|head| head.ends_with('/'));
        let whole = namesakes.iter().filter(|path| ends(name, path)).max_by_key(|path| path.len());
        let mut longer = namesakes.iter().filter(|path| ends(path, name));
        whole.or(longer.next().filter(|_| longer.next().is_none())).copied().filter(|_| !is_installed)
    }
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn go_modules(project: &Project, manifests: Option<&Vec<&str>>) -> Vec<(String, PathBuf)> {
    let module = |manifest: &&str| {
        let manifest = project.root.join(manifest);
        let text = files::read_text(&manifest).ok()?;
        let name = text.lines().find_map(|line| line.trim().strip_prefix("module")?.split_whitespace().next())?;
        Some((format!("{}/", name.trim_matches('"')), manifest.parent()?.to_owned()))
    };
    manifests.into_iter().flatten().filter_map(module).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_means_one_file_or_none() {
        let folder = tempfile::tempdir().unwrap();
        let root = dunce::canonicalize(folder.path()).unwrap();
        let paths = ["api/a.py", "api/go.mod", "api/pkg/b.go", "api/src/shop/c.py", "one/d.py", "two/d.py", "web/a.py"];
        for path in paths {
            files::write_project_file(&root.join(path), b"module example.test/api\n").unwrap();
        }
        let absolute = root.join("web/a.py").to_string_lossy().into_owned();
        let project = Project::scratch(root);
        for (name, found) in [
            ("a.py", Some("api/a.py")),
            (&absolute, Some("web/a.py")),
            ("example.test/api/pkg/b.go", Some("api/pkg/b.go")),
            (r"shop\c.py", Some("api/src/shop/c.py")),
            ("/in/a/container/web/a.py", Some("web/a.py")),
            ("/env/site-packages/web/a.py", None),
            ("d.py", None),
        ] {
            let parsed = Parsed { files: [(name.to_owned(), Lines::default())].into(), sources: Vec::new() };
            let located = locate(&project, &paths.map(String::from), "api", parsed);
            assert_eq!(located.keys().next().map(String::as_str), found, "{name}");
        }
    }
}
