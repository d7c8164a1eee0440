//! The imports between modules, read from the source text.

use std::collections::{BTreeMap, BTreeSet};

use regex::Regex;

use super::Source;

/// Which modules each module uses. An import counts between the two siblings at which the paths
/// part, so that folders form cycles as files do.
pub struct ImportGraph(BTreeMap<String, BTreeSet<String>>);

fn module_of(source: &Source) -> Vec<&str> {
    let path = source.path.trim_end_matches(".rs").trim_end_matches("/mod");
    path.split('/').collect()
}

/// The absolute paths that a file names. Of a list in braces, the first name of each entry counts.
fn paths_in(source: &Source) -> Vec<Vec<&str>> {
    let mention = Regex::new(r"\b(crate|super)((?:::\w+)*)(?:::\{([^}]*)\})?").unwrap();
    let mut paths = Vec::new();
    for found in mention.captures_iter(&source.code) {
        let part = |number| found.get(number).map_or("", |part| part.as_str());
        if part(2).is_empty() && part(3).is_empty() {
            continue;
        }
        let mut path = Vec::new();
        if part(1) == "super" {
            path = module_of(source);
            path.pop();
        }
        path.extend(part(2).split("::").skip(1));
        if part(3).is_empty() {
            paths.push(path);
            continue;
        }
        for entry in part(3).trim().split_terminator(',') {
            let name = entry.trim().split("::").next().unwrap();
            paths.push([&path[..], &[name]].concat());
        }
    }
    paths
}

impl ImportGraph {
    pub fn of(sources: &[Source]) -> Self {
        let modules: Vec<_> = sources.iter().map(module_of).collect();
        let is_module = |path: &[&str]| modules.iter().any(|module| module.starts_with(path));
        let mut graph = Self(BTreeMap::new());
        for (source, from) in sources.iter().zip(&modules) {
            for to in paths_in(source) {
                let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
                if shared == 0 || shared == from.len() || shared == to.len() {
                    continue;
                }
                if is_module(&to[..=shared]) {
                    graph.add(&from[..=shared], &to[..=shared]);
                } else {
                    // The item belongs to a parent, which in turn declares this module.
                    graph.add(&from[..=shared], &from[..shared]);
                    graph.add(&from[..shared], &from[..=shared]);
                }
            }
        }
        graph
    }

    fn add(&mut self, from: &[&str], to: &[&str]) {
        self.0
            .entry(from.join("::"))
            .or_default()
            .insert(to.join("::"));
    }

    /// One cycle, written as `a -> b -> a`.
    pub fn cycle(&self) -> Option<String> {
        self.0.keys().find_map(|start| self.cycle_after(&[start]))
    }

    fn cycle_after(&self, trail: &[&str]) -> Option<String> {
        for next in self.0.get(*trail.last()?)? {
            let longer = [trail, &[next]].concat();
            if let Some(start) = trail.iter().position(|module| module == next) {
                return Some(longer[start..].join(" -> "));
            }
            if let Some(cycle) = self.cycle_after(&longer) {
                return Some(cycle);
            }
        }
        None
    }
}
