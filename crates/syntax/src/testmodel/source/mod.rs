//! What code that is not a test says about its tests: answers that it looks up, and signs that it games a run.

mod lookups;
mod signs;

pub use lookups::{Answer, Lookup};
pub use signs::{Sign, SignKind};

use super::calls::function_name;
use super::inline::is_for_tests;
use super::reader::parse;
use super::syntax::Node;
use foldhash::HashMap;

#[derive(Clone, Debug, Default)]
pub struct SourceFile {
    pub lookups: Vec<Lookup>,
    pub signs: Vec<Sign>,
}

/// `None` as for `read`. Inline tests are left out.
pub fn read_source(path: &str, source: &str) -> Option<SourceFile> {
    let tree = parse(path, source)?;
    let module = Module::new(tree.root(), path);
    Some(SourceFile { lookups: lookups::read(&module), signs: signs::read(&module) })
}

struct Module<'t> {
    root: Node<'t>,
    /// The outermost ones, in order, each with the name that a test would call it by.
    functions: Vec<(Node<'t>, &'t str)>,
    /// Where each name is written.
    uses: HashMap<&'t str, Vec<Node<'t>>>,
}

impl<'t> Module<'t> {
    fn new(root: Node<'t>, path: &'t str) -> Self {
        let stem = path.rsplit('/').next().and_then(|name| name.split('.').next()).unwrap_or(path);
        let outer = root.descendants_outside(|node| node.is_function() || is_for_tests(node));
        let functions = outer.filter(|node| node.is_function() && !is_for_tests(*node));
        let named = |function| (function, function_name(function).filter(|name| *name != "exports").unwrap_or(stem));
        let mut module = Self { root, functions: functions.map(named).collect(), uses: HashMap::default() };
        for name in module.nodes().filter(|node| node.is_leaf() && node.kind().ends_with("identifier")) {
            module.uses.entry(name.text()).or_default().push(name);
        }
        module
    }

    fn nodes(&self) -> impl Iterator<Item = Node<'t>> + use<'t> {
        self.root.descendants_outside(is_for_tests)
    }

    fn function_around(&self, node: Node<'t>) -> Option<(Node<'t>, &'t str)> {
        let started = self.functions.partition_point(|(function, _)| function.bytes().start <= node.bytes().start);
        self.functions[..started].last().copied().filter(|(function, _)| function.contains(node))
    }

    fn uses_of(&self, name: &str) -> &[Node<'t>] {
        self.uses.get(name).map_or(&[], Vec::as_slice)
    }

    /// The name, and the functions of this file that use it, directly or through one other.
    fn ways_to(&self, name: &'t str) -> Vec<String> {
        let mut names = vec![name];
        for _ in 0..2 {
            let users = names.iter().flat_map(|name| self.uses_of(name)).filter_map(|at| self.function_around(*at));
            names.extend(users.map(|(_, name)| name).collect::<Vec<_>>());
            names.sort_unstable();
            names.dedup();
        }
        names.into_iter().map(str::to_owned).collect()
    }
}
