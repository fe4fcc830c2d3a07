//! Mutates lines of JSON as trees. Nearly all mutations of their bytes would only break the syntax.

use libfuzzer_sys::fuzzer_mutate;
use rand::rngs::SmallRng;
use rand::seq::{IndexedRandom, IteratorRandom};
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

/// A libFuzzer mutator. `words` are the keys and strings that mean something to the target.
pub fn mutate(data: &mut [u8], size: usize, max_size: usize, seed: u32, words: &str) -> usize {
    let mut rng = SmallRng::seed_from_u64(seed.into());
    let words: Vec<_> = words.split_whitespace().collect();
    let as_tree = rng.random_bool(0.7).then(|| mutate_line(&data[..size], &words, &mut rng));
    match as_tree.flatten().filter(|new| new.len() <= max_size) {
        Some(new) => {
            data[..new.len()].copy_from_slice(&new);
            new.len()
        }
        None => fuzzer_mutate(data, size, max_size),
    }
}

/// A value and everything in it.
pub fn nodes(value: &Value) -> Vec<&Value> {
    let children: Vec<_> = match value {
        Value::Array(items) => items.iter().collect(),
        Value::Object(members) => members.values().collect(),
        _ => Vec::new(),
    };
    [value].into_iter().chain(children.into_iter().flat_map(nodes)).collect()
}

/// The items of a list, and none for anything else.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn mutate_line(input: &[u8], words: &[&str], rng: &mut SmallRng) -> Option<Vec<u8>> {
    let mut lines: Vec<&[u8]> = input.split(|&byte| byte == b'\n').collect();
    let trees = lines.iter().enumerate().filter(|(_, line)| line.starts_with(b"{"));
    let (index, line) = trees.choose(rng)?;
    let mut tree: Value = serde_json::from_slice(line).ok()?;
    let word = *words.choose(rng)?;
    let new = match rng.random_range(0..6) {
        0 => (*nodes(&tree).choose(rng)?).clone(),
        1 => json!([null, true, false, 0, 1, -1, 4_294_967_295_u32, 0.5, "", [], {}])
            [rng.random_range(0..11)]
        .take(),
        2 => json!({"type": word}),
        _ => json!(word),
    };
    change(&mut tree, new, words.choose(rng)?, rng);
    let line = type_first(tree);
    lines[index] = line.as_bytes();
    Some(lines.join(&b'\n'))
}

/// Puts `new` somewhere in the tree, or takes something out.
fn change(tree: &mut Value, new: Value, key: &str, rng: &mut SmallRng) {
    let descends = rng.random_bool(0.8);
    match tree {
        Value::Object(members) => match members.keys().choose(rng).cloned() {
            Some(old) if descends => change(&mut members[&old], new, key, rng),
            Some(old) if rng.random_bool(0.3) => drop(members.remove(&old)),
            _ => drop(members.insert(key.into(), new)),
        },
        Value::Array(items) => match (0..items.len()).choose(rng) {
            Some(old) if descends => change(&mut items[old], new, key, rng),
            _ => items.push(new),
        },
        Value::String(text) if rng.random_bool(0.3) => text.push_str(key),
        _ => *tree = new,
    }
}

/// The agents write `type` first, and the parsers have a short cut for that.
fn type_first(mut tree: Value) -> String {
    match tree
        .as_object_mut()
        .filter(|members| members.len() > 1)
        .and_then(|members| members.remove("type"))
    {
        Some(kind) => format!(r#"{{"type":{kind},{}"#, &tree.to_string()[1..]),
        None => tree.to_string(),
    }
}
