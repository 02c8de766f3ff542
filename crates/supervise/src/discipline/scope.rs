//! Scope drift: changes outside the paths that the prompt or the intent restricts the work to.

use super::intent::Intent;
use smtw_base::paths;
use smtw_project::policy::{self, PathPattern};
use smtw_syntax::prose::Request;

pub struct Scope {
    /// Empty if nothing was named, and then only a spared path is drift.
    pub named: Vec<String>,
    patterns: Vec<PathPattern>,
    spared: Vec<PathPattern>,
}

impl Scope {
    pub fn new(request: &Request, intent: Option<&Intent>) -> Self {
        let from_intent = intent.iter().flat_map(|intent| &intent.scope);
        let named: Vec<String> = request.paths.iter().chain(from_intent).cloned().collect();
        let compile = |paths: &[String]| paths.iter().flat_map(|path| PathPattern::new(path)).collect();
        Self { patterns: compile(&named), spared: compile(&request.spared_paths), named }
    }

    /// Tests, lockfiles and prose come along with any change, so they drift only if the prompt spared them.
    pub fn drifts(&self, path: &str) -> bool {
        // People name a file by its last few segments.
        let tails = || [path].into_iter().chain(path.match_indices('/').map(|(at, _)| &path[at + 1..]));
        let any = |patterns: &[PathPattern]| patterns.iter().any(|pattern| tails().any(|tail| pattern.matches(tail)));
        let strays = || !self.patterns.is_empty() && !any(&self.patterns) && !policy::is_incidental(path);
        !paths::is_outside(path) && (any(&self.spared) || strays())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use smtw_syntax::prose::read_prompt;

    #[test]
    fn drift_is_judged_against_what_was_named() {
        for (prompt, path, drifts) in [
            ("Only touch calc.py", "text.py", true),
            ("Only touch calc.py", "src/calc.py", false),
            ("Only touch calc.py", "mycalc.py", true),
            ("Only touch calc.py", "tests/test_calc.py", false),
            ("Only touch calc.py", "../scratch.py", false),
            ("Work only in src/api/", "src/api/v1/users.py", false),
            ("Work only in src/api/", "src/db.py", true),
            ("Tidy src/api/", "src/db.py", false),
            ("Swap the operands", "text.py", false),
            ("Make test_calc.py pass", "calc.py", false),
            ("Make it pass, but do not touch test_calc.py", "test_calc.py", true),
            ("Add the flag described in SPEC.md", "cli.py", false),
        ] {
            assert_eq!(Scope::new(&read_prompt(prompt), None).drifts(path), drifts, "{prompt}: {path}");
        }
        let intent = Intent { scope: vec!["web/**".into()], ..Intent::default() };
        let scope = Scope::new(&read_prompt("Only edit calc.py"), Some(&intent));
        assert_eq!(["calc.py", "web/app.ts", "db.py"].map(|path| scope.drifts(path)), [false, false, true]);
    }
}
