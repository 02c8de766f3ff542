//! Packages and workspaces, as their manifests describe them. Folders are from the project's root.

use crate::project::Project;
use serde_json::Value;
use smtw_base::files;
use smtw_base::paths::{self, is_outside, is_within, join, upward};
use smtw_syntax::formats::{ini, yaml};
use smtw_syntax::runners::{Language, Request};

#[derive(Clone, Debug)]
pub struct Package {
    pub name: String,
    pub dir: String,
    pub manifest: Value,
}

pub fn text(project: &Project, dir: &str, file: &str) -> Option<String> {
    let path = project.root.join(dir).join(file);
    path.is_file().then(|| files::read_text(&path).ok()).flatten()
}

pub fn json(project: &Project, dir: &str, file: &str) -> Option<Value> {
    serde_json::from_str(&text(project, dir, file)?).ok()
}

fn toml(project: &Project, dir: &str, file: &str) -> Option<Value> {
    toml::from_str(&text(project, dir, file)?).ok()
}

pub fn strings(list: &Value) -> Vec<String> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str).map(String::from).collect()
}

/// A manifest in such a folder belongs to a fixture or a helper, and makes no package.
pub fn is_incidental(dir: &str) -> bool {
    dir.split('/')
        .any(|part| matches!(part, "tests" | "test" | "spec" | "__tests__" | "docs") || holds_others_code(part))
}

pub fn holds_others_code(folder: &str) -> bool {
    matches!(folder, "fixtures" | "__fixtures__" | "testdata" | "node_modules" | "vendor" | "site-packages")
}

/// The nearest folder at or above `path` that has a manifest, or else the root.
pub fn home<'a>(project: &Project, language: Language, path: &'a str, even_incidental: bool) -> &'a str {
    let has_manifest = |dir: &&str| language.manifests().iter().any(|name| project.root.join(dir).join(name).is_file());
    match is_outside(path) {
        true => path,
        false => upward(path).filter(|dir| even_incidental || !is_incidental(dir)).find(has_manifest).unwrap_or(""),
    }
}

/// The folders that these globs name below `dir`. One that starts with `!` takes folders away.
pub fn folders(project: &Project, dir: &str, globs: &[String]) -> Vec<String> {
    const DEEPEST: usize = 4;
    let clean = |glob: &str| join(dir, glob.trim_start_matches("./").trim_end_matches('/'));
    let mut found = Vec::new();
    for glob in globs.iter().filter(|glob| !glob.starts_with('!')).map(|glob| clean(glob)) {
        let start = smtw_base::glob::fixed_part(&glob);
        let Ok(pattern) = glob::Pattern::new(&glob) else { continue };
        let depth = if glob.contains("**") {
            DEEPEST
        } else {
            glob[start.len()..].split('/').filter(|part| !part.is_empty()).count()
        };
        let is_worth_entering = |entry: &walkdir::DirEntry| {
            let name = entry.file_name().to_string_lossy();
            entry.depth() == 0 || entry.file_type().is_dir() && name != "node_modules" && !name.starts_with('.')
        };
        let walk = walkdir::WalkDir::new(project.root.join(start)).max_depth(depth).sort_by_file_name();
        let below =
            walk.into_iter().filter_entry(is_worth_entering).flatten().map(|entry| project.relative(entry.path()));
        found.extend(below.filter(|folder| start == glob || pattern.matches(folder)));
    }
    let removed: Vec<String> = globs.iter().filter_map(|glob| glob.strip_prefix('!')).map(clean).collect();
    found.retain(|folder| !removed.iter().any(|glob| smtw_base::glob::matches(glob, folder)));
    found
}

/// `start` and everything that `next` leads to from there.
pub fn closure(start: &[String], next: impl Fn(&str) -> Vec<String>) -> Vec<String> {
    let (mut all, mut index) = (start.to_vec(), 0);
    while let Some(dir) = all.get(index) {
        for found in next(dir) {
            if !all.contains(&found) {
                all.push(found);
            }
        }
        index += 1;
    }
    all
}

/// The folders that pytest searches when it is given none.
pub fn pytest_paths(project: &Project, home: &str) -> Vec<String> {
    let from_toml = || {
        let manifest = text(project, home, "pyproject.toml").filter(|text| text.contains("testpaths"))?;
        let pytest = toml::from_str::<Value>(&manifest).ok()?["tool"]["pytest"].take();
        let listed = pytest["ini_options"].get("testpaths").or(pytest.get("testpaths"))?;
        Some(
            listed
                .as_str()
                .map_or_else(|| strings(listed), |words| words.split_whitespace().map(String::from).collect()),
        )
    };
    let from_ini = |file: &str| {
        let text = text(project, home, file)?;
        Some(ini::find(&text, &["pytest", "tool:pytest"], "testpaths")?.words().map(String::from).collect())
    };
    let listed: Option<Vec<String>> =
        from_ini("pytest.ini").or_else(from_toml).or_else(|| from_ini("tox.ini")).or_else(|| from_ini("setup.cfg"));
    let resolved = listed.into_iter().flatten().map(|path| project.relative(&project.root.join(home).join(path)));
    resolved.filter(|path| project.root.join(smtw_base::glob::fixed_part(path)).exists()).collect()
}

/// The root of the JavaScript workspace that holds `dir`, and its packages.
pub fn npm_workspace<'a>(project: &Project, dir: &'a str) -> Option<(&'a str, Vec<Package>)> {
    let globs_in = |dir: &str| {
        let listed =
            text(project, dir, "pnpm-workspace.yaml").and_then(|text| Some(strings(&yaml::read(&text)?["packages"])));
        listed.filter(|globs| !globs.is_empty()).or_else(|| {
            let manifest = json(project, dir, "package.json")?;
            let workspaces = manifest.get("workspaces")?;
            Some(strings(workspaces.get("packages").unwrap_or(workspaces)))
        })
    };
    let (root, globs) = upward(dir).find_map(|dir| Some((dir, globs_in(dir)?)))?;
    let members =
        folders(project, root, &globs).into_iter().filter_map(|dir| npm_package(project, &dir, "package.json"));
    Some((root, members.collect()))
}

pub fn npm_package(project: &Project, dir: &str, file: &str) -> Option<Package> {
    let manifest = json(project, dir, file)?;
    Some(Package { name: manifest["name"].as_str().unwrap_or(paths::name(dir)).into(), dir: dir.into(), manifest })
}

impl Package {
    pub fn depends_on(&self, name: &str) -> bool {
        ["dependencies", "devDependencies", "peerDependencies"]
            .iter()
            .any(|kind| self.manifest[kind].get(name).is_some())
    }

    pub fn script(&self, name: &str) -> Option<&str> {
        self.manifest["scripts"][name].as_str()
    }
}

/// The folders of the members that the one in `dir` depends on directly.
pub fn npm_dependencies(members: &[Package], dir: &str) -> Vec<String> {
    let user = members.iter().find(|member| member.dir == dir);
    members
        .iter()
        .filter(|member| user.is_some_and(|user| user.depends_on(&member.name)))
        .map(|member| member.dir.clone())
        .collect()
}

/// Whether another member of its workspace depends on the package in `home`.
pub fn npm_has_dependents(project: &Project, home: &str) -> bool {
    let members = npm_workspace(project, home).map_or(Vec::new(), |(_, members)| members);
    let own = members.iter().find(|member| member.dir == home);
    own.is_some_and(|own| members.iter().any(|member| member.depends_on(&own.name)))
}

pub fn cargo_manifest(project: &Project, dir: &str) -> Option<Value> {
    toml(project, dir, "Cargo.toml")
}

/// The crates that a cargo command in `home` selects, the crates that those use, and the members that it leaves out.
pub fn cargo_selection(project: &Project, home: &str, request: &Request) -> (Vec<String>, Vec<String>, Vec<String>) {
    let declares =
        |dir| Some((dir, cargo_manifest(project, dir).filter(|manifest| manifest.get("workspace").is_some())?));
    let (root, top) = upward(home).find_map(declares).unwrap_or((home, Value::Null));
    let path_dependencies = |dir: &str| {
        let manifest = cargo_manifest(project, dir).unwrap_or_default();
        let tables = ["dependencies", "dev-dependencies", "build-dependencies"].map(|kind| manifest[kind].as_object());
        let place = |(name, source): (&String, &Value)| {
            let inherited = || Some((root, top["workspace"]["dependencies"][name]["path"].as_str()?));
            let (base, path) = source["path"].as_str().map(|path| (dir, path)).or_else(inherited)?;
            Some(project.relative(&project.root.join(base).join(path))).filter(|dir| !is_outside(dir))
        };
        tables.into_iter().flatten().flatten().filter_map(place).collect()
    };
    let listed = |key: &str| folders(project, root, &strings(&top["workspace"][key]));
    let is_package = top.is_null() || top.get("package").is_some();
    let mut members = listed("members");
    members.extend((is_package && !members.iter().any(|dir| dir == root)).then(|| root.into()));
    let mut members = closure(&members, path_dependencies);
    let excluded = listed("exclude");
    members.retain(|dir| is_within(dir, root) && !excluded.contains(dir));

    let is_named = |dir: &String, names: &[String]| {
        let name = || Some(cargo_manifest(project, dir)?["package"]["name"].as_str()?.to_owned());
        let fits = |name: String| {
            names.iter().any(|given| smtw_base::glob::matches(given.split('@').next().unwrap_or(given), &name))
        };
        !names.is_empty() && name().is_some_and(fits)
    };
    let defaults = listed("default-members");
    let mut selected: Vec<String> = if !request.packages.is_empty() && !request.all_packages {
        members.iter().filter(|dir| is_named(dir, &request.packages)).cloned().collect()
    } else if request.all_packages || home == root && !is_package && defaults.is_empty() {
        members.iter().filter(|dir| !is_named(dir, &request.packages_left_out)).cloned().collect()
    } else if home == root && !defaults.is_empty() {
        defaults
    } else {
        vec![home.into()]
    };
    let uses = closure(&selected, path_dependencies).split_off(selected.len());
    members.retain(|dir| !selected.contains(dir));
    if members.is_empty() && !selected.iter().any(|dir| dir == root) {
        selected.push(root.into());
    }
    members.retain(|dir| !selected.iter().any(|chosen| is_within(chosen, dir)));
    (selected, uses, members)
}
