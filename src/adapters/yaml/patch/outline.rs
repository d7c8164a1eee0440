//! Where each step is written: in which list of which file, inside which groups and includes.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, anyhow};

use super::collection::Collection;
use super::document::Document;
use super::model::{field, items, text_of};
use crate::adapters::yaml::tree::{self, Node};
use crate::domain::scenario::FileId;
use crate::domain::text::Bytes;

pub struct StepList {
    pub file: usize,
    pub node: Node,
    pub collection: Collection,
    pub is_group: bool,
}

/// An item of one of the lists.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Item {
    pub list: usize,
    pub index: usize,
}

pub struct DocumentShape {
    pub roots: Vec<Node>,
    /// The first is the scenario's own, if it has one. A file that is included twice is here twice.
    pub lists: Vec<StepList>,
    /// For each step, the items that lead to it, outermost first.
    pub paths: Vec<Vec<Item>>,
}

impl DocumentShape {
    pub fn of(documents: &[Document]) -> Result<Self> {
        let mut roots = Vec::new();
        for document in documents {
            let root = tree::parse(document.text, FileId::default());
            roots.push(root.map_err(|refusal| anyhow!(refusal.message))?);
        }
        let mut outline = Self {
            roots,
            lists: Vec::new(),
            paths: Vec::new(),
        };
        outline.add(documents, 0, None, &[])?;
        Ok(outline)
    }

    pub fn node(&self, item: Item) -> &Node {
        &items(&self.lists[item.list].node)[item.index]
    }

    /// The item that is the step itself.
    pub fn item_of(&self, step: usize) -> Item {
        let path = &self.paths[step];
        path[path.len() - 1]
    }

    fn add(
        &mut self,
        documents: &[Document],
        file: usize,
        group: Option<&Node>,
        above: &[Item],
    ) -> Result<()> {
        let Some(node) = field(group.unwrap_or(&self.roots[file]), "steps").cloned() else {
            return Ok(());
        };
        let list = self.lists.len();
        self.lists.push(StepList {
            file,
            collection: Collection::of(&documents[file], &node),
            node: node.clone(),
            is_group: group.is_some(),
        });
        for (index, item) in items(&node).iter().enumerate() {
            let path = [above, &[Item { list, index }]].concat();
            if let Some(group) = field(item, "group") {
                self.add(documents, file, Some(group), &path)?;
            } else if let Some(name) = field(item, "include") {
                let included = find_included(documents, file, &text_of(name).into())?;
                self.add(documents, included, None, &path)?;
            } else {
                self.paths.push(path);
            }
        }
        Ok(())
    }
}

fn find_included(documents: &[Document], from: usize, name: &Bytes) -> Result<usize> {
    let from = Path::new(documents[from].name);
    let wanted = fs::canonicalize(from.parent().unwrap_or(from).join(name.path()))?;
    let is_it = |document: &Document| fs::canonicalize(document.name).is_ok_and(|it| it == wanted);
    let found = documents.iter().position(is_it);
    found.with_context(|| format!("{name} has changed since it was read"))
}
