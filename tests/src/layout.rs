//! The modules of the engine, and those of storage, import each other in no circle.

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

/// The modules from the lowest to the highest. Each may import only those before it.
const ENGINE: &[&str] = &[
    "base",
    "job",
    "settings",
    "text",
    "documents",
    "rank",
    "models",
    "scope",
    "embed",
    "expr",
    "operators",
    "algorithms",
    "formats",
    "report",
    "extract",
    "cypher",
    "explore",
    "plan",
    "tools",
    "agents",
    "answer",
    "evaluate",
    "distill",
    "tune",
    "execute",
    "api",
    "fit",
];

const STORAGE: &[&str] = &[
    "threads",
    "value",
    "model",
    "error",
    "disk",
    "names",
    "migration",
    "files",
    "text",
    "vectors",
    "view",
    "adjacency",
    "labels",
    "indexes",
    "search",
    "latest",
    "shared",
    "turn",
    "transaction",
    "indexing",
    "table",
    "similarity",
    "property_vectors",
    "bulk",
    "check",
    "store",
    "scopes",
    "backup",
    "upkeep",
    "erasure",
];

fn source_files(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| source_files(&entry.unwrap().path())).collect(),
        Err(_) if path.extension().is_some_and(|extension| extension == "rs") => vec![path.to_owned()],
        Err(_) => Vec::new(),
    }
}

/// The names that `code` takes from the root of its crate, outside its comments and tests.
fn names_from_root(code: &str) -> Vec<String> {
    let code = code.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let code = Regex::new(r"//.*").unwrap().replace_all(code, "");
    let paths = Regex::new(r"\bcrate::(\w+|\{[^;]*)").unwrap();
    let first_name = Regex::new(r"(?:^|[{,])\s*(\w+)").unwrap();
    let mut names = Vec::new();
    for path in paths.captures_iter(&code) {
        names.extend(first_name.captures_iter(&path[1]).map(|name| name[1].to_owned()));
    }
    names
}

/// Each import of a higher module by a lower one, in the crate in `folder`.
fn upward_imports(folder: &str, layers: &[&str]) -> Vec<String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(folder).join("src");
    let lib = fs::read_to_string(root.join("lib.rs")).unwrap();
    let layer = |module: &str| layers.iter().position(|name| *name == module);
    // A public name stands for the module that `lib.rs` takes it from, which is `api` where it names none.
    let layer_of_name = |name: &str| {
        let exports = Regex::new(&format!(r"pub use (\w+)::[^;]*\b{name}\b")).unwrap();
        layer(name).or_else(|| exports.captures(&lib).map_or(layer("api"), |found| layer(&found[1])))
    };
    let mut faults = Vec::new();
    let mut files = source_files(&root);
    files.retain(|file| {
        !file.ends_with("lib.rs") && !file.ends_with("tests.rs") && !file.starts_with(root.join("tests"))
    });
    for file in &files {
        let module = file.strip_prefix(&root).unwrap().iter().next().unwrap().to_str().unwrap();
        let own =
            layer(module.trim_end_matches(".rs")).unwrap_or_else(|| panic!("add {module} to the layers"));
        let mut names = names_from_root(&fs::read_to_string(file).unwrap());
        names.retain(|name| layer_of_name(name).is_some_and(|other| other > own));
        faults.extend(names.iter().map(|name| format!("{} imports {name}", file.display())));
    }
    faults
}

#[test]
fn a_module_of_the_engine_imports_only_those_below_it() {
    assert_eq!(upward_imports("engine", ENGINE), [""; 0]);
}

#[test]
fn a_module_of_storage_imports_only_those_below_it() {
    assert_eq!(upward_imports("storage", STORAGE), [""; 0]);
}
