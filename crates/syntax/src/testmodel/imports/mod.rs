//! What a file imports, and whether that is a given file of the project.

mod skim;
mod surface;

pub use skim::{named_files, skim};
pub use surface::{acts_when_loaded, exports, has_syntax_error, mentions_any, starts_itself};

use super::calls::{chain, dotted};
use super::code::string_content;
use super::scope::assignment;
use super::syntax::{Language, Node, Tree, language_of};
use smtw_base::files;
use smtw_base::paths;
use std::path::Path;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Import {
    /// As it is written: `shop.prices`, `./sum`, `@testing-library/react`, `crate::a`.
    pub module: String,
    /// The names that it takes or binds.
    pub names: Vec<String>,
    pub line: usize,
}

fn identifiers(node: Node) -> Vec<String> {
    let names = node.descendants().filter(|part| part.is_leaf() && part.kind().contains("identifier"));
    names.map(|name| name.text().to_owned()).collect()
}

pub(super) fn read(root: Node) -> Vec<Import> {
    let mut imports = Vec::new();
    for node in root.descendants().filter(|node| !node.is_leaf()) {
        let mut add =
            |module: &str, names| imports.push(Import { module: module.to_owned(), names, line: node.line() });
        let listed = || node.children().filter(|child| child.role() == "name");
        match (node.language(), node.kind()) {
            (Language::Python, "import_statement") => {
                listed().for_each(|name| add(name.field("name").unwrap_or(name).text(), identifiers(name)));
            }
            (Language::Python, "import_from_statement") => {
                add(node.field_text("module_name"), listed().flat_map(identifiers).collect())
            }
            (Language::JavaScript, "import_statement" | "export_statement" | "import_require_clause") => {
                node.field("source").into_iter().for_each(|source| add(string_content(source), identifiers(node)));
            }
            (Language::JavaScript | Language::Python, "call_expression" | "call") => {
                let loads = matches!(
                    node.field_text("function"),
                    "require" | "import" | "importlib.import_module" | "pytest.importorskip"
                ) || node.field_text("function").ends_with("Actual")
                    && matches!(dotted(&chain(node)).as_str(), "jest.requireActual" | "vi.importActual");
                let source = node.field("arguments").filter(|_| loads).and_then(|list| list.children().next());
                if let Some(source) = source.filter(|source| source.is_string()) {
                    let target = node.ancestors().take(3).find_map(assignment);
                    add(string_content(source), target.map(|(target, _)| identifiers(target)).unwrap_or_default());
                }
            }
            (Language::Rust, "use_declaration") => {
                let path = node.field_text("argument");
                add(path.split(['{', '*', ' ']).next().unwrap_or(path).trim_end_matches(':'), identifiers(node));
            }
            (Language::Rust, "mod_item") if node.field("body").is_none() => {
                add(&format!("self::{}", node.field_text("name")), identifiers(node))
            }
            (Language::Go, "import_spec") => {
                let path = node.field("path").map_or("", string_content);
                add(path, vec![node.field("name").map_or(paths::name(path), Node::text).to_owned()]);
            }
            (Language::Jvm, "import_declaration") => {
                add(node.children().next().map_or("", Node::text), identifiers(node).pop().into_iter().collect());
            }
            _ => {}
        }
    }
    imports
}

fn stem(path: &str) -> &str {
    path.rsplit_once('.').filter(|(_, extension)| !extension.contains('/')).map_or(path, |(stem, _)| stem)
}

/// What comes before `tail` in `path`, if `tail` is its last components.
fn before<'a>(path: &'a str, tail: &str) -> Option<&'a str> {
    path.strip_suffix(tail).filter(|head| !tail.is_empty() && (head.is_empty() || head.ends_with('/')))
}

fn joined(folder: &str, relative: &str) -> String {
    files::normalize(&Path::new(folder).join(relative)).to_string_lossy().replace('\\', "/")
}

/// A JavaScript module without the extension and the `/index` that an import may leave out.
fn bare(module: &str) -> &str {
    let module = if language_of(module).is_some() { stem(module) } else { module };
    if module == "index" { "" } else { module.trim_end_matches("/index") }
}

/// What follows an alias for a folder of the project, such as `@/` or `@app/`.
fn after_alias(module: &str) -> Option<&str> {
    let aliased = module.split_once('/').filter(|(alias, _)| alias.starts_with(['@', '~', '$', '#']));
    aliased.map(|(_, tail)| tail).or(module.strip_prefix('#')).or(module.contains('/').then_some(module))
}

/// The keys under which to look for the imports that may load a file. See [`Import::keys`].
pub fn import_keys(path: &str) -> Vec<String> {
    let modules = match language_of(path) {
        Some(Language::Python) => vec![stem(path).trim_end_matches("/__init__")],
        Some(Language::Rust) => vec![stem(path).trim_end_matches("/mod")],
        Some(Language::Jvm) => vec![stem(path), paths::parent(path)],
        _ => vec![bare(path)],
    };
    let tails = |module: &str| -> Vec<String> {
        let starts = [0].into_iter().chain(module.match_indices('/').map(|(slash, _)| slash + 1));
        starts.map(|start| module[start..].to_owned()).collect()
    };
    modules.into_iter().flat_map(tails).collect()
}

impl Import {
    /// If it loads a file, one of these is among that file's [`import_keys`]. A package's name is a key too.
    pub fn keys(&self, from: &str) -> Vec<String> {
        let module = self.module.as_str();
        match language_of(from) {
            Some(Language::Python) => {
                let dots = module.len() - module.trim_start_matches('.').len();
                let base = module[dots..].replace('.', "/");
                let base =
                    if dots == 0 { base } else { joined(paths::parent(from), &("../".repeat(dots - 1) + &base)) };
                let members = self.names.iter().map(|name| paths::join(&base, name));
                let package = module.split('.').next().filter(|_| dots == 0).map(String::from);
                members.chain([base.clone()]).chain(package).collect()
            }
            Some(Language::JavaScript) if module.starts_with('.') => {
                vec![bare(&joined(paths::parent(from), module)).into()]
            }
            Some(Language::JavaScript) => {
                let package: Vec<&str> = module.split('/').take(if module.starts_with('@') { 2 } else { 1 }).collect();
                after_alias(module).map(|tail| bare(tail).into()).into_iter().chain([package.join("/")]).collect()
            }
            Some(Language::Rust) => self.names.clone(),
            Some(Language::Jvm) => vec![module.replace('.', "/"), paths::parent(&module.replace('.', "/")).into()],
            _ => vec![module.into()],
        }
    }

    /// Whether this import, in the file at `from`, loads the file at `path`.
    pub fn loads(&self, from: &str, path: &str) -> bool {
        let (module, language) = (self.module.as_str(), language_of(from));
        if language != language_of(path) && language != Some(Language::JavaScript) {
            return false;
        }
        match language {
            Some(Language::Python) => {
                let target = stem(path).trim_end_matches("/__init__");
                let dots = module.len() - module.trim_start_matches('.').len();
                let base = module[dots..].replace('.', "/");
                let members = self.names.iter().map(|name| format!("{base}/{name}").trim_start_matches('/').to_owned());
                members.chain([base.clone()]).any(|module| match dots {
                    0 => before(target, &module).is_some_and(|root| {
                        from.starts_with(root) || ["src/", "lib/", "python/"].iter().any(|known| root.ends_with(known))
                    }),
                    _ => joined(paths::parent(from), &("../".repeat(dots - 1) + &module)) == target,
                })
            }
            Some(Language::JavaScript) => {
                let targets = [
                    path,
                    stem(path),
                    stem(path).strip_suffix("index").map_or(path, |rest| rest.trim_end_matches('/')),
                ];
                if module.starts_with('.') {
                    let wanted = joined(paths::parent(from), module);
                    // TypeScript imports `./a.ts` as `./a.js`.
                    return targets.contains(&wanted.as_str())
                        || language_of(&wanted) == language && stem(&wanted) == stem(path);
                }
                let ends_with = |tail: &str| targets.iter().any(|target| before(target, tail).is_some());
                after_alias(module).is_some_and(|tail| ends_with(tail) || ends_with(bare(tail)))
            }
            Some(Language::Rust) => {
                let target = stem(path).trim_end_matches("/mod");
                if let Some(child) = module.strip_prefix("self::") {
                    return [paths::parent(from), stem(from)].iter().any(|home| joined(home, child) == target);
                }
                let Some((package, inner)) = target.rsplit_once("src/") else { return false };
                let is_ours =
                    from.starts_with(package) && !matches!(module.split("::").next(), Some("std" | "core" | "alloc"));
                is_ours && inner.split('/').all(|part| self.names.iter().any(|name| name == part))
            }
            Some(Language::Go) => before(module, paths::parent(path)).is_some(),
            Some(Language::Jvm) => {
                let module = module.replace('.', "/");
                [
                    before(stem(path), &module),
                    before(stem(path), paths::parent(&module)),
                    before(paths::parent(path), &module),
                ]
                .iter()
                .any(Option::is_some)
            }
            _ => false,
        }
    }
}

/// Whether the test file imports the file at `path`. Both paths are from the root.
pub fn imports(test_path: &str, test_source: &str, path: &str) -> bool {
    let name = stem(path).rsplit('/').next().unwrap_or(path);
    // Most test files never mention the file, and need no parsing.
    let is_implied = matches!(name, "__init__" | "index" | "mod") || path.ends_with(".go") || path.ends_with(".java");
    if !is_implied && !test_source.contains(name) {
        return false;
    }
    let Some(tree) = Tree::parse(test_path, test_source) else { return false };
    let package = |path: &'_ str| paths::parent(path).rsplit("java/").next().unwrap_or("").to_owned();
    let is_neighbour = match tree.language {
        Language::Go => path.ends_with(".go") && paths::parent(path) == paths::parent(test_path),
        Language::Jvm => {
            package(path) == package(test_path) && identifiers(tree.root()).iter().any(|used| used == name)
        }
        _ => false,
    };
    is_neighbour || read(tree.root()).iter().any(|import| import.loads(test_path, path))
}
