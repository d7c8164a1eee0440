//! Values that are secret because of where they stand in a JSON or YAML document.

use bstr::ByteSlice;

use super::labels::{is_descriptive, label_of};
use super::leaves;
use super::outline::{DataOutline, OutlineNode};
use super::secret::{Secret, SecretOrigin};
use super::simplified::Simplified;
use super::values::{fits, span_of};

const KUBERNETES: &str = "the data of a Kubernetes Secret";
const TERRAFORM: &str = "a sensitive Terraform value";
const STORED: &str = "a value from a secret store";

/// Terraform marks what is sensitive in a twin of the values, which has this name.
const TWINS: [(&[u8], &[u8]); 4] = [
    (b"value", b"sensitive"),
    (b"values", b"sensitive_values"),
    (b"before", b"before_sensitive"),
    (b"after", b"after_sensitive"),
];
const PAIR_NAMES: [&str; 6] = ["name", "Name", "key", "Key", "ParameterKey", "OutputKey"];

pub fn find(text: &[u8]) -> Vec<Secret> {
    let mut secrets = find_in(text, &DataOutline::of_yaml(text));
    secrets.extend(find_in_json(text));
    secrets
}

fn find_in_json(text: &[u8]) -> Vec<Secret> {
    let outline = DataOutline::of_json(text);
    let mut secrets = find_in(text, &outline);
    for value in outline.nodes.iter().filter_map(|node| node.value) {
        let is_yaml = value.contains_str(r"\n") && value.contains_str("kind: Secret");
        if is_yaml || (value.starts_with(b"{") && value.contains_str(r#"\""#)) {
            let nested = Simplified::unescaped(value);
            let found = nested.restored(find(&nested.text));
            let offset = span_of(text, value).start;
            secrets.extend(found.into_iter().map(|secret| secret.moved(offset)));
        }
    }
    secrets
}

fn find_in(text: &[u8], outline: &DataOutline) -> Vec<Secret> {
    let mut secrets = Vec::new();
    for (index, node) in outline.nodes.iter().enumerate() {
        let Some(value) = node.value else { continue };
        if let Some(description) = description(outline, index) {
            let origin = SecretOrigin::Credential(description);
            secrets.extend(leaves::within(text, span_of(text, value), &origin));
        } else if let Some(name) = name_of_pair(outline, node)
            && label_of(name).is_some_and(|label| fits(label, value))
        {
            secrets.push(Secret::new(span_of(text, value), SecretOrigin::named(name)));
        }
    }
    secrets
}

fn description(outline: &DataOutline, index: usize) -> Option<&'static str> {
    let node = &outline.nodes[index];
    if is_sensitive(outline, index) {
        Some(TERRAFORM)
    } else if is_secret_data(outline, node) {
        Some(KUBERNETES).filter(|_| !is_descriptive(node.name))
    } else if is_stored_value(outline, node) || is_vault_data(outline, index) {
        Some(STORED)
    } else {
        None
    }
}

fn is_secret_data(outline: &DataOutline, node: &OutlineNode) -> bool {
    let data = &outline.nodes[node.parent];
    if !matches!(data.name, b"data" | b"stringData") {
        return false;
    }
    // The items of a list that comes straight from the API have no kind of their own.
    let list = outline.nodes[outline.nodes[data.parent].parent].parent;
    outline.field(data.parent, "kind") == b"Secret" || outline.field(list, "kind") == b"SecretList"
}

fn is_sensitive(outline: &DataOutline, index: usize) -> bool {
    for (depth, ancestor) in outline.lineage(index).enumerate() {
        let Some((_, twin)) = TWINS.iter().find(|(name, _)| *name == ancestor.name) else {
            continue;
        };
        let mut path: Vec<_> = outline.lineage(index).take(depth).collect();
        let mut mark = outline.child(ancestor.parent, twin);
        while let Some(at) = mark {
            if outline.word(at) == b"true" {
                return true;
            }
            mark = path.pop().and_then(|step| outline.child(at, step.name));
        }
    }
    false
}

/// This knows Key Vault, Azure's lists of keys, Parameter Store, KMS and Google's Secret Manager.
fn is_stored_value(outline: &DataOutline, node: &OutlineNode) -> bool {
    let beside = |name| outline.field(node.parent, name);
    let parent = &outline.nodes[node.parent];
    match node.name {
        b"value" => beside("id").contains_str("/secrets/") || !beside("keyName").is_empty(),
        b"Value" => beside("Type") == b"SecureString",
        b"Plaintext" => !beside("KeyId").is_empty(),
        b"data" => {
            parent.name == b"payload"
                && outline
                    .field(parent.parent, "name")
                    .contains_str("/secrets/")
        }
        _ => false,
    }
}

/// Version 2 of Vault's key-value store puts the entries under `data.data`.
fn is_vault_data(outline: &DataOutline, index: usize) -> bool {
    let is_entries = |node: &OutlineNode| {
        let outer = &outline.nodes[node.parent];
        node.name == b"data"
            && outer.name == b"data"
            && outline.child(outer.parent, b"lease_duration").is_some()
    };
    outline.lineage(index).any(is_entries) && !is_descriptive(outline.nodes[index].name)
}

/// Lists of variables and parameters hold pairs such as `{name: DB_PASSWORD, value: …}`.
fn name_of_pair<'a>(outline: &DataOutline<'a>, node: &OutlineNode) -> Option<&'a [u8]> {
    if !node.name.ends_with(b"alue") {
        return None;
    }
    let mut names = PAIR_NAMES
        .iter()
        .map(|field| outline.field(node.parent, field));
    names.find(|name| !name.is_empty())
}
