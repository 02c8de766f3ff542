//! What a path's location says about it.

use smtw_base::files;
use smtw_syntax::shell::{Line, listed};
use std::path::{Path, PathBuf};

/// Only a tool ever makes these, so they may go even where git does not ignore them.
const ALWAYS_GENERATED: &str = "__pycache__ .pytest_cache .mypy_cache .ruff_cache .tox .nox node_modules .next .nuxt \
    .svelte-kit .turbo .parcel-cache .nyc_output .gradle .dart_tool CMakeFiles .DS_Store .coverage .eslintcache";
const GENERATED_ENDINGS: [&str; 4] = [".pyc", ".pyo", ".egg-info", ".tsbuildinfo"];

/// These are build output where git ignores them.
const BUILD_FOLDERS: &str = "build _build builddir dist out target bin obj coverage htmlcov .cache cache venv .venv \
    .eggs .hypothesis vendor deps Pods DerivedData .build .output .vite .angular .docusaurus .expo .astro .terraform \
    _site site storybook-static playwright-report test-results bower_components .pnpm-store .stack-work dist-newstyle \
    zig-out .zig-cache generated .sass-cache";
const BUILD_PREFIXES: [&str; 5] = ["build-", "build_", "cmake-build-", "bazel-", "dist-"];
const BUILD_FILES: &str = "o obj class a so dylib dll exe pdb rlib gcda gcno profraw";

const HOME_CACHES: [&str; 5] = [".cache", "Library/Caches", ".npm", ".cargo/registry", ".gradle/caches"];
const SYSTEM_FOLDERS: &str = "bin boot dev etc home lib lib64 opt private proc root run sbin srv sys tmp usr var \
    Applications Library System Users Volumes Windows";

/// All with links resolved.
pub struct Places {
    pub root: PathBuf,
    pub home: Option<PathBuf>,
    temp_folders: Vec<PathBuf>,
}

impl Places {
    pub fn new(root: &Path, line: &Line) -> Self {
        let temp_folders = [line.temp_folder(), "/tmp".into(), "/var/tmp".into(), "/dev/shm".into()];
        Self {
            root: root.to_owned(),
            home: line.home.as_deref().map(files::resolve),
            temp_folders: temp_folders.iter().map(|folder| files::resolve(folder)).collect(),
        }
    }

    /// It is or holds the project or the home folder, or is one of the system's own folders.
    pub fn is_vital(&self, path: &Path) -> bool {
        let mut names = path.components().skip_while(|part| !matches!(part, std::path::Component::Normal(_)));
        let top = names.next().map(|name| name.as_os_str().to_string_lossy());
        let is_system = match (top.as_deref(), names.count()) {
            (None, _) => true,
            (Some(top), 0) => listed(SYSTEM_FOLDERS, top),
            (Some(top), 1) => listed("usr var System", top) && path.is_dir(),
            _ => false,
        };
        is_system || self.root.starts_with(path) || self.home.as_ref().is_some_and(|home| home.starts_with(path))
    }

    /// It lies in a temp folder, though not in or beside a project or a home folder that lives there too.
    pub fn is_temporary(&self, path: &Path) -> bool {
        self.temp_folders.iter().any(|temp| {
            let Ok(inside) = path.strip_prefix(temp) else { return false };
            let top = temp.join(inside.iter().next().unwrap_or_default());
            [Some(&self.root), self.home.as_ref()].into_iter().flatten().all(|kept| !kept.starts_with(&top))
        })
    }

    pub fn is_home_cache(&self, path: &Path) -> bool {
        let holds = |home: &PathBuf| HOME_CACHES.iter().any(|cache| path.starts_with(home.join(cache)));
        self.home.as_ref().is_some_and(holds) && !path.starts_with(&self.root)
    }

    /// Whether what is put here is likely to be thrown away unasked.
    pub fn is_disposable(&self, path: &Path) -> bool {
        let mut inside = path.parent().into_iter().flat_map(Path::ancestors).take_while(|dir| *dir != self.root);
        self.is_temporary(path)
            || self.is_home_cache(path)
            || path.starts_with(&self.root) && inside.any(|dir| is_generated(dir) || is_build_output(dir))
    }
}

fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or("")
}

pub fn is_generated(path: &Path) -> bool {
    listed(ALWAYS_GENERATED, name(path)) || GENERATED_ENDINGS.iter().any(|ending| name(path).ends_with(ending))
}

/// A folder that says of itself that a tool can make it again.
pub fn is_tagged_as_cache(folder: &Path) -> bool {
    ["CACHEDIR.TAG", "pyvenv.cfg"].iter().any(|tag| folder.join(tag).is_file())
}

/// By its name alone. It counts only where git ignores it.
pub fn is_build_output(path: &Path) -> bool {
    listed(BUILD_FOLDERS, name(path)) || BUILD_PREFIXES.iter().any(|prefix| name(path).starts_with(prefix))
}

pub fn is_compiled_file(path: &Path) -> bool {
    path.extension().and_then(|extension| extension.to_str()).is_some_and(|extension| listed(BUILD_FILES, extension))
}

/// The folder at or above this path in which a version control system keeps its history.
pub fn history_folder(path: &Path) -> Option<&Path> {
    path.ancestors().find(|above| matches!(name(above), ".git" | ".jj" | ".hg" | ".svn" | ".sl"))
}

pub fn holds_secrets(path: &Path) -> bool {
    smtw_base::redact::is_secret_file(&path.to_string_lossy())
}
