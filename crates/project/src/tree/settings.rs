//! What git's configuration says about reading the tree. It is asked again only when a config file has changed.

use super::stat;
use smtw_base::git;
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings {
    /// Of the files that these were read from.
    pub stamp: u64,
    pub ignore_case: bool,
    /// `core.excludesFile`, or nothing.
    pub excludes_file: String,
    /// The names of the filter drivers, each ended by a NUL.
    pub filters: String,
}

impl Settings {
    /// Whether they had to be read again.
    pub fn refresh(&mut self, root: &Path, git_dir: Option<&Path>) -> bool {
        let own =
            git_dir.into_iter().flat_map(|dir| [git::common_dir(dir).join("config"), dir.join("config.worktree")]);
        let personal = [home().join(".gitconfig"), personal_folder().join("config")];
        let stamp = stat::mix(own.chain(personal).filter_map(|file| stat::of_target(&file)).map(|stat| stat.stamp));
        if stamp == self.stamp {
            return false;
        }
        let query = ["config", "-z", "--get-regexp", r"^(core\.(ignorecase|excludesfile)|filter\..*)$"];
        let output = git::command(root).args(query).output();
        // 1 means that nothing is set. After any other failure the old answers stand, and the next scan asks again.
        let Some(output) = output.ok().filter(|output| matches!(output.status.code(), Some(0 | 1))) else {
            return false;
        };
        *self = Self { stamp, ..Self::default() };
        for setting in String::from_utf8_lossy(&output.stdout).split_terminator('\0') {
            let (key, value) = setting.split_once('\n').unwrap_or((setting, "true"));
            if key == "core.ignorecase" {
                self.ignore_case = matches!(&*value.to_lowercase(), "true" | "yes" | "on" | "1");
            } else if key == "core.excludesfile" {
                self.excludes_file = value.to_owned();
            } else if let Some((driver, _)) = key.strip_prefix("filter.").and_then(|rest| rest.rsplit_once('.')) {
                self.filters.extend([driver, "\0"]);
            }
        }
        true
    }

    /// The person's own ignore file. `top` is the top of the checkout.
    pub fn personal_ignore_file(&self, top: &Path) -> PathBuf {
        match self.excludes_file.strip_prefix("~/") {
            Some(rest) => home().join(rest),
            None if self.excludes_file.is_empty() => personal_folder().join("ignore"),
            None => top.join(&self.excludes_file),
        }
    }

    /// These arguments, after those that keep git from starting a filter when it compares a file.
    pub fn without_filters(&self, args: &[&str]) -> Vec<String> {
        let off = self.filters.split_terminator('\0').flat_map(|driver| {
            ["clean=", "process=", "required=false"].map(|setting| format!("filter.{driver}.{setting}"))
        });
        off.flat_map(|setting| ["-c".to_owned(), setting]).chain(args.iter().map(|&arg| arg.to_owned())).collect()
    }
}

fn home() -> PathBuf {
    std::env::home_dir().unwrap_or_default()
}

fn personal_folder() -> PathBuf {
    let chosen = std::env::var_os("XDG_CONFIG_HOME").filter(|folder| !folder.is_empty());
    chosen.map_or_else(|| home().join(".config"), PathBuf::from).join("git")
}
