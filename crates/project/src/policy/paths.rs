//! What kind of file a path names. Only the path is read, so a tool hook can afford every question here.

use crate::config::Config;
use smtw_base::test_files;

/// A path from the root, in lower case.
struct Parts<'a> {
    path: &'a str,
    folders: &'a str,
    name: &'a str,
    stem: &'a str,
    extension: &'a str,
}

impl<'a> Parts<'a> {
    fn of(path: &'a str) -> Self {
        let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
        let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
        Self { path, folders, name, stem, extension }
    }

    fn under(&self, folders: fn(&str) -> bool) -> bool {
        self.folders.split('/').any(folders)
    }

    fn is_test_support(&self) -> bool {
        test_files::is_test_data(self.path) || test_files::is_test_material(self.path)
    }

    fn is_prose(&self) -> bool {
        let notice = words! {readme license licence copying notice authors contributors changelog changes codeowners};
        match self.extension {
            "md" | "markdown" | "mdx" | "rst" | "adoc" | "asciidoc" | "org" => {
                self.stem == "readme" || !test_files::is_test_data(self.path)
            }
            "txt" if notice(self.stem) => true,
            "txt" => {
                let read_by_tools = words! {cmakelists conanfile runtime robots packages apt meson_options version};
                let lists_packages = self.stem.contains("requirements") || self.stem.contains("constraints");
                let is_data = self.under(words! {requirements data templates resources}) || self.is_test_support();
                !(read_by_tools(self.stem) || lists_packages || is_data)
            }
            "" => self.name.split('-').next().is_some_and(notice),
            _ => false,
        }
    }

    fn is_lockfile(&self) -> bool {
        one_of!(self.extension => lock lockb lockfile)
            || one_of!(self.extension => json yaml yml toml hcl)
                && (self.stem.ends_with("-lock") || self.stem.ends_with(".lock"))
            || one_of!(self.name => "go.sum" "go.work.sum" "npm-shrinkwrap.json" "package.resolved")
    }

    fn is_generated(&self) -> bool {
        let marks =
            [".min", ".pb", ".pb.gw", "_pb", "_pb2", "_pb2_grpc", ".gen", "_gen", ".g", "generated", ".designer"];
        marks.iter().any(|mark| self.stem.ends_with(mark))
            || one_of!(self.extension => map snap pyc log tmp bak orig)
            || self.under(
                words! {generated __generated__ __pycache__ node_modules vendor dist target coverage ".venv" ".next"},
            )
    }
}

/// Prose, images, ignore files, `.phases/`: no check is ever owed for them.
pub fn is_never_owed(path: &str) -> bool {
    let path = path.to_ascii_lowercase();
    let parts = Parts::of(&path);
    parts.is_prose()
        || one_of!(parts.extension => png jpg jpeg gif webp avif bmp ico icns svg tif tiff heic pdf)
        || parts.name.starts_with('.') && (parts.name.ends_with("ignore") || one_of!(parts.extension => gitkeep keep))
        // The empty file with which a delegated task reports that it has finished.
        || parts.name.starts_with(".done")
        || parts.extension == "done"
        || path.starts_with(".phases/")
        || path.starts_with(".cadence/phases/")
}

/// Lockfiles, generated files, styles, tests and prose: they come along with a change and say nothing of its weight.
pub fn is_incidental(path: &str) -> bool {
    let lower = path.to_ascii_lowercase();
    let parts = Parts::of(&lower);
    is_never_owed(path)
        || parts.is_lockfile()
        || parts.is_generated()
        || one_of!(parts.extension => css scss sass less styl pcss)
        || parts.is_test_support()
        || test_files::is_test_file(path)
}

pub fn is_lockfile(path: &str) -> bool {
    Parts::of(&path.to_ascii_lowercase()).is_lockfile()
}

/// Made by a tool, and not worth a person's review.
pub fn is_generated(path: &str) -> bool {
    Parts::of(&path.to_ascii_lowercase()).is_generated()
}

pub fn is_risk_path(config: &Config, path: &str) -> bool {
    risk_area(config, path).is_some()
}

/// The folder, file or configured glob that makes this a risk path.
pub fn risk_area<'a>(config: &'a Config, path: &'a str) -> Option<&'a str> {
    let policy = &config.policy;
    let area = match policy.risk_paths.iter().find(|pattern| pattern.matches(path)) {
        Some(pattern) => pattern.as_str(),
        None => built_in_area(path).filter(|_| !policy.safe_paths.iter().any(|pattern| pattern.matches(path)))?,
    };
    (!path.starts_with("../") && !is_incidental(path)).then_some(area)
}

fn built_in_area(path: &str) -> Option<&str> {
    let lower = path.to_ascii_lowercase();
    let parts = Parts::of(&lower);
    if parts.under(words! {docs doc examples example locales i18n ".github"}) {
        return None;
    }
    let mut start = 0;
    for (end, _) in path.match_indices('/') {
        if one_of!(&lower[start..end] => migrations migration alembic permissions)
            || lower[..end].ends_with("db/migrate")
            || names_a_risk(&path[start..end])
        {
            return Some(&path[..end]);
        }
        start = end + 1;
    }
    let is_schema = one_of!(parts.name => "schema.sql" "structure.sql" "schema.prisma" "schema.rb");
    (is_schema || parts.stem == "permissions" || names_a_risk(&path[start..])).then_some(path)
}

/// By whole words, so that `AuthService` and `payment_gateway` do and `author` does not.
fn names_a_risk(segment: &str) -> bool {
    let mut spaced = String::with_capacity(segment.len() + 4);
    let mut after_lower = false;
    for c in segment.chars() {
        if after_lower && c.is_ascii_uppercase() {
            spaced.push(' ');
        }
        after_lower = c.is_ascii_lowercase();
        spaced.push(c.to_ascii_lowercase());
    }
    spaced.split(|c: char| !c.is_alphabetic()).any(words! {
        auth authn authz oauth authentication authorization authorisation rbac payment payments billing
    })
}
