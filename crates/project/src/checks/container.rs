//! What a container sees of the project, from its launcher and the compose file.

use super::packages;
use crate::project::Project;
use serde_json::Value;
use smtw_base::paths::{is_outside, is_within, join, parent, upward};
use smtw_syntax::formats::yaml;
use smtw_syntax::runners::Language;
use smtw_syntax::shell::{Options, Place, Step, Word, listed};
use std::path::Path;

const ENGINES: &str = "docker podman nerdctl docker-compose podman-compose";
const GLOBAL: &str = "-f --file -p --project-name --profile --env-file --project-directory --context -c -H --host";
const COMPOSE_FILES: [&str; 4] = ["compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml"];

#[derive(Debug, Default)]
pub struct Container {
    /// A folder or file of the project, from the root, and where the container sees it.
    pub mounts: Vec<(String, String)>,
    workdir: Option<String>,
    /// The folder that its image is built from, or else the one that it was launched in.
    context: String,
}

/// Whether the step builds a container image, so that a later run in that image sees the files as they are now.
pub fn builds_image(step: &Step) -> bool {
    let words: Vec<Word> = match &step.place {
        Place::Container { launcher } => launcher.iter().skip(1).map(|word| word.as_str().into()).collect(),
        _ if listed(ENGINES, step.program()) => step.args().to_vec(),
        _ => return false,
    };
    let options = Options::parse(&words, GLOBAL);
    let verb = (0..2).map(|index| options.operand(index)).find(|word| !listed("compose buildx image builder", word));
    verb.is_some_and(|verb| listed("build bake", verb) || listed("up run create", verb) && options.has("--build"))
}

pub fn is_engine(program: &str) -> bool {
    listed(ENGINES, program)
}

impl Container {
    fn mount(&mut self, project: &Project, base: &str, source: &str, target: &str) {
        let source =
            ["${PWD}", "$PWD", "$(pwd)"].iter().fold(source.to_owned(), |source, here| source.replace(here, "."));
        if !source.starts_with(['.', '/']) && !Path::new(&source).is_absolute() {
            return;
        }
        let path = smtw_base::files::normalize(&project.root.join(base).join(source));
        match project.root.strip_prefix(&path) {
            Ok(below) => {
                let inside = Path::new(target).join(below).to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
                self.mounts.push((String::new(), inside.trim_end_matches('/').into()));
            }
            Err(_) => {
                self.mounts.extend(Some((project.relative(&path), target.into())).filter(|(path, _)| !is_outside(path)))
            }
        }
    }

    fn mount_short(&mut self, project: &Project, base: &str, volume: &str) {
        let has_drive =
            matches!(volume.as_bytes(), [b'A'..=b'Z' | b'a'..=b'z', b':', b'/' | b'\\', ..]) && cfg!(windows);
        if let Some((at, _)) = volume.match_indices(':').nth(has_drive.into()) {
            self.mount(project, base, &volume[..at], volume[at + 1..].split(':').next().unwrap_or_default());
        }
    }

    /// Takes in the service of a compose file that has this name, or whose container has. `up` starts them all.
    fn read_compose(&mut self, project: &Project, file: &str, name: &str, by_container: bool) {
        let compose = packages::text(project, "", file).and_then(|text| yaml::read(&text)).unwrap_or_default();
        let Some(services) = compose["services"].as_object() else { return };
        let is_it = |(own, service): &(&String, &Value)| {
            let numbered = name.trim_end_matches(|c: char| c.is_ascii_digit()).replace('_', "-");
            match by_container {
                true => service["container_name"] == name || numbered.ends_with(&format!("-{own}-")),
                false => *own == name || name.starts_with('-') || name == "up",
            }
        };
        for (_, service) in services.iter().filter(is_it) {
            let extends = &service["extends"];
            let base = extends.as_str().or(extends["service"].as_str().filter(|_| extends["file"].is_null()));
            for service in base.and_then(|base| services.get(base)).into_iter().chain([service]) {
                self.read_service(project, parent(file), service);
            }
        }
    }

    fn read_service(&mut self, project: &Project, base: &str, service: &Value) {
        for volume in service["volumes"].as_array().into_iter().flatten() {
            match volume["source"].as_str().zip(volume["target"].as_str()) {
                Some((source, target)) => self.mount(project, base, source, target),
                None => self.mount_short(project, base, volume.as_str().unwrap_or_default()),
            }
        }
        self.workdir = service["working_dir"].as_str().map(String::from).or(self.workdir.take());
        if let Some(context) = service["build"].as_str().or(service["build"]["context"].as_str()) {
            self.context = project.relative(&project.root.join(base).join(context));
        }
    }

    /// The project's folder that matches where a command runs in the container.
    pub fn dir(&self, project: &Project, moved_to: Option<&Path>) -> String {
        let is_package = |dir: &&String| {
            let names = std::fs::read_dir(project.root.join(dir)).into_iter().flatten().flatten();
            names.into_iter().any(|entry| Language::of_manifest(&entry.file_name().to_string_lossy()).is_some())
        };
        let start = self.mounts.iter().map(|(source, _)| source).find(is_package).unwrap_or(&self.context);
        let inside = Path::new(self.workdir.as_deref().unwrap_or("")).join(moved_to.unwrap_or(Path::new("")));
        let mapped = self.mounts.iter().find_map(|(source, target)| Some((source, inside.strip_prefix(target).ok()?)));
        let (base, below) =
            mapped.unwrap_or((start, moved_to.filter(|path| path.is_relative()).unwrap_or(Path::new(""))));
        project.relative(&project.root.join(base).join(below))
    }

    /// Whether it sees all of this folder as it stands.
    pub fn mounts_all_of(&self, dir: &str) -> bool {
        self.mounts.iter().any(|(source, _)| is_within(dir, source))
    }
}

/// The container that a launcher starts or enters from `dir`.
pub fn read(project: &Project, dir: &str, launcher: &[String]) -> Container {
    let mut container = Container { context: dir.into(), ..Container::default() };
    let words: Vec<Word> = launcher.iter().map(|word| word.as_str().into()).collect();
    let options = Options::parse(&words, "-f --file -v --volume --mount -w --workdir");
    let is_compose = launcher.iter().take(2).any(|word| word.ends_with("compose"));
    if is_compose || launcher.iter().any(|word| word == "exec") {
        let from_here = |file: &Word| project.relative(&project.root.join(dir).join(file.text()));
        let mut files: Vec<String> = options.values("-f --file").map(from_here).collect();
        if files.is_empty() {
            let mut usual = upward(dir).flat_map(|dir| COMPOSE_FILES.map(|name| join(dir, name)));
            files.extend(usual.find(|file| project.root.join(file).is_file()));
            files.extend(
                files
                    .first()
                    .and_then(|file| file.rsplit_once('.'))
                    .map(|(stem, ending)| format!("{stem}.override.{ending}")),
            );
        }
        for file in files {
            container.read_compose(project, &file, launcher.last().map_or("", String::as_str), !is_compose);
        }
    }
    options.values("-v --volume").for_each(|volume| container.mount_short(project, dir, volume.text()));
    for mount in options.values("--mount") {
        let field = |names| {
            mount.text().split(',').filter_map(|pair| pair.split_once('=')).find(|(name, _)| listed(names, name))
        };
        if let Some(((_, source), (_, target))) = field("source src").zip(field("target dst destination")) {
            container.mount(project, dir, source, target);
        }
    }
    container.workdir = options.value("-w --workdir").map(|dir| dir.text().into()).or(container.workdir);
    container
}
