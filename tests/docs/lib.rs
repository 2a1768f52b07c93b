//! Runs the Rust examples of the README and of `docs/` as doctests.

// The firmware page needs its mock driver linked in.
#[cfg(feature = "docs")]
use embassy_time as _;

macro_rules! pages {
    ($($name:ident: $path:literal,)*) => {
        $(
            #[cfg(all(doctest, feature = "docs"))]
            #[doc = include_str!(concat!("../../", $path))]
            mod $name {}
        )*

        #[cfg(test)]
        const PAGES: &[&str] = &[$($path),*];
    };
}

pages! {
    readme: "README.md",
    calls: "docs/calls.md",
    dashboard: "docs/dashboard.md",
    firmware: "docs/firmware.md",
    fleets: "docs/fleets.md",
    java: "docs/java.md",
    live_rules: "docs/live-rules.md",
    machine_load: "docs/machine-load.md",
    observing: "docs/observing.md",
    rule_files: "docs/rule-files.md",
    rules: "docs/rules.md",
    services: "docs/services.md",
}

#[test]
fn every_page_with_rust_in_it_is_listed() {
    use std::{fs, path::Path};

    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let files = [root, &root.join("docs")].map(|folder| fs::read_dir(folder).unwrap());
    let paths = files.into_iter().flatten().map(|file| file.unwrap().path());
    let missing: Vec<_> = paths
        .filter(|path| path.extension().is_some_and(|extension| extension == "md"))
        .filter(|path| fs::read_to_string(path).unwrap().contains("```rust"))
        .filter(|path| !PAGES.iter().any(|page| root.join(page) == *path))
        .collect();
    assert!(missing.is_empty(), "add {missing:?} to `pages!` in {}", file!());
}
