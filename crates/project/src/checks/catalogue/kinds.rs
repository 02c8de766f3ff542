//! What a file is to a check, as far as its path tells.

use smtw_base::paths::{self, parent};
use smtw_base::test_files::{self, is_test_file};
use smtw_syntax::runners::Language;

fn under(path: &str, is_listed: fn(&str) -> bool) -> bool {
    parent(path).split('/').any(is_listed)
}

/// The language of a source file. Styles are bundled with JavaScript, and no check looks into them.
pub(super) fn source_language(path: &str) -> Option<Language> {
    match paths::extension(path) {
        "astro" => Some(Language::JavaScript),
        _ => Language::of_source(path).filter(|_| !is_style(path)),
    }
}

pub(super) fn is_style(path: &str) -> bool {
    one_of!(paths::extension(path) => css scss sass less styl pcss)
}

pub(super) fn is_markup(path: &str) -> bool {
    one_of!(paths::extension(path) => html htm xhtml)
}

pub(super) fn is_shell(path: &str) -> bool {
    one_of!(paths::extension(path) => sh bash zsh fish bat cmd)
}

/// Source in a language for which we know no runner.
pub(super) fn is_other_source(path: &str) -> bool {
    one_of!(paths::extension(path) => erl hs ml mli zig nim lua r R jl clj cljs cljc elm gleam cr d
        m mm cu sol v sv vhd f90 asm s S el lisp scm rkt odin hh hxx inc y l)
}

/// CI, containers and infrastructure: what runs the project, elsewhere.
pub(super) fn is_deployment(path: &str) -> bool {
    let name = paths::name(path).to_ascii_lowercase();
    let starts =
        ["dockerfile", "containerfile", "docker-compose", "compose.", "jenkinsfile", "vagrantfile", ".gitlab-ci"];
    starts.iter().any(|start| name.starts_with(start)) && source_language(path).is_none()
        || one_of!(paths::extension(&name) => dockerfile tf tfvars hcl nix bicep)
        || [".github/workflows/", ".github/actions/", ".circleci/", ".buildkite/"].iter().any(|ci| path.contains(ci))
}

/// Whether the person would want to hear that nothing checks it: code of some kind, and not settings or data.
pub fn is_code(path: &str) -> bool {
    let is_query = one_of!(paths::extension(path) => ipynb sql proto graphql gql prisma mk);
    let is_program = source_language(path).is_some() || is_other_source(path) || is_shell(path) || is_query;
    (is_program || is_deployment(path) || is_style(path) || is_markup(path) || has_template_extension(path))
        && !is_build_output(path)
}

/// Where a build puts what it makes, or a name that generators use.
pub fn is_build_output(path: &str) -> bool {
    let is_in_output = under(path, words! {dist generated __generated__ ".next"})
        || one_of!(paths::extension(path) => js mjs cjs css html map)
            && parent(path).split('/').take_while(|folder| *folder != "src").any(words! {build out});
    let marks = [".min.", ".pb.", "_pb.", "_pb2", ".gen.", "_gen.", ".g.", "generated.", ".tsbuildinfo", "-env.d.ts"];
    is_in_output || marks.iter().any(|mark| paths::name(path).contains(mark))
}

/// It is filed with the project's scripts or samples, and not with the scripts of a site's pages.
pub(super) fn is_among_scripts(path: &str) -> bool {
    let mut folders = parent(path).split('/').take_while(|folder| !one_of!(*folder => src app lib assets));
    folders.any(words! {scripts script examples})
}

/// The outermost hidden folder on the way to it. Editors, agents and other tools keep their settings in those.
pub(super) fn hidden_folder(path: &str) -> Option<&str> {
    paths::upward(parent(path)).filter(|folder| paths::name(folder).starts_with('.')).last()
}

/// The settings of a docs build, or of a tool that is no check, written as code or as a list of packages.
pub(super) fn is_tool_settings(path: &str) -> bool {
    let name = paths::name(path);
    let is_for_docs = under(path, words! {docs doc}) || name.starts_with("requirements") && name.contains("doc");
    is_for_docs && (name == "conf.py" || name.starts_with("requirements"))
        || one_of!(name => "noxfile.py" "fabfile.py" "gunicorn.conf.py" "gulpfile.js" "Gruntfile.js" "dangerfile.js")
        || name.starts_with('.') && source_language(path).is_some()
}

/// The language whose checks this file sets up, if it is no manifest. `true` if only a build reads it.
pub(super) fn settings_of_a_check(path: &str) -> Option<(Language, bool)> {
    let name = paths::name(path);
    let (tool, rest) = name.trim_start_matches('.').split_once('.').unwrap_or((name.trim_start_matches('.'), ""));
    let is_config = rest.split('.').any(words! {config conf setup workspace});
    Some(match name {
        _ if is_config && one_of!(tool => jest vitest vite babel karma ava wtr) => (Language::JavaScript, false),
        _ if one_of!(tool => mocharc babelrc swcrc nycrc c8rc bunfig setupTests) => (Language::JavaScript, false),
        _ if is_config && one_of!(tool => next nuxt astro svelte webpack rollup rspack tsup tsdown esbuild metro) => {
            (Language::JavaScript, true)
        }
        "angular.json" | "jsconfig.json" => (Language::JavaScript, true),
        ".coveragerc" | "conftest.py" | "pytest.toml" | "constraints.txt" => (Language::Python, false),
        "mypy.ini" | ".mypy.ini" => (Language::Python, true),
        "gradle.properties" | "libs.versions.toml" => (Language::Jvm, false),
        "Directory.Build.props" | "Directory.Packages.props" | "global.json" => (Language::Dotnet, false),
        _ if name.ends_with(".gemspec") => (Language::Ruby, false),
        _ if path.ends_with(".cargo/config.toml") || path.ends_with(".config/nextest.toml") => (Language::Rust, false),
        _ if paths::name(parent(path)) == "requirements" && name.ends_with(".txt") => (Language::Python, false),
        _ => return None,
    })
}

/// The folder that makes it data for tests. `true` if the name alone says so, with no test inside.
pub(super) fn test_folder(path: &str) -> Option<(&str, bool)> {
    let outermost =
        |holds: fn(&str) -> bool| paths::upward(parent(path)).filter(|up| holds(&paths::join(up, "-"))).last();
    let is_recorded = test_files::is_snapshot(path) || paths::extension(path) == "feature";
    let for_data = outermost(test_files::is_test_data).or(is_recorded.then(|| parent(path)));
    for_data.map(|folder| (folder, true)).or_else(|| Some((outermost(test_files::is_test_material)?, false)))
}

/// A test that drives a browser or a deployed system, by its place or its name.
pub(super) fn is_placed_as_end_to_end(path: &str) -> bool {
    let name = paths::name(path);
    under(path, words! {e2e cypress playwright})
        || is_test_file(path) && (name.contains(".e2e") || name.contains(".cy."))
}

pub(super) fn has_template_extension(path: &str) -> bool {
    one_of!(paths::extension(path) => j2 jinja jinja2 erb haml slim ejs hbs handlebars mustache njk liquid pug twig
        tmpl gotmpl gohtml templ tera mako ftl jsp cshtml razor)
}

/// The folder from which a framework would load it as a template.
pub(super) fn template_folder(path: &str) -> Option<&str> {
    let may_be_rendered = has_template_extension(path) || is_markup(path) || paths::extension(path) == "txt";
    let is_for_templates = |folder: &&str| one_of!(paths::name(folder) => templates views Views Pages);
    paths::upward(parent(path)).filter(|_| may_be_rendered).filter(is_for_templates).last()
}

pub(super) fn has_template_marks(text: &str) -> bool {
    ["{{", "{%", "<%", " th:", "*ng", "@if"].iter().any(|mark| text.contains(mark))
}

/// Gradle and Maven put these on the class path of every run.
pub(super) fn is_jvm_resource(path: &str) -> bool {
    path.contains("src/") && path.contains("/resources/") && !under(path, words! {"static" public})
}
