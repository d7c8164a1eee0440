//! `ignore_json`: fields that may differ, appear or vanish.

use serde_json::Value;

pub fn check_ignored_path(path: &str) -> Result<(), String> {
    if path.split('.').any(str::is_empty) || path.starts_with("$.") {
        return Err(format!(
            "{path:?} is no dotted path such as \"params.clientInfo.version\""
        ));
    }
    Ok(())
}

/// What is left of a path below a field with this key. A key may have dots of its own.
fn below<'a>(path: &'a str, key: &str) -> Option<&'a str> {
    let rest = path.strip_prefix(key).or_else(|| path.strip_prefix('*'))?;
    if rest.is_empty() {
        return Some(rest);
    }
    rest.strip_prefix('.')
}

/// What is left of a path below an item. A path that names no index goes on in every item.
fn below_item(path: &str, index: usize) -> &str {
    below(path, &index.to_string()).unwrap_or(path)
}

/// The paths that go on below a field, or `None` if one of them ends at it.
pub fn paths_below<'a>(paths: &[&'a str], key: &str) -> Option<Vec<&'a str>> {
    let rests = Vec::from_iter(paths.iter().filter_map(|path| below(path, key)));
    (!rests.contains(&"")).then_some(rests)
}

pub fn paths_below_item<'a>(paths: &[&'a str], index: usize) -> Vec<&'a str> {
    let rests = paths.iter().map(|path| below_item(path, index));
    rests.filter(|rest| !rest.is_empty()).collect()
}

/// Removes the field, and each object on the way to it that is then empty, since a client that
/// adds the field may have to add those too.
pub fn remove_ignored(value: &mut Value, path: &str) {
    match value {
        Value::Object(fields) => fields.retain(|key, field| match below(path, key) {
            None => true,
            Some("") => false,
            Some(rest) => {
                remove_ignored(field, rest);
                !field.as_object().is_some_and(|inner| inner.is_empty())
            }
        }),
        Value::Array(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                match below_item(path, index) {
                    "" => *item = Value::Null,
                    rest => remove_ignored(item, rest),
                }
            }
        }
        _ => {}
    }
}
