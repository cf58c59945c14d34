//! Runs the `console` blocks of the README and the manual, and compares what they print.

use std::path::{Path, PathBuf};

use crate::support::*;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The Markdown files in `directory`, at any depth.
fn pages_under(directory: &Path) -> Vec<PathBuf> {
    let mut pages = Vec::new();
    for entry in std::fs::read_dir(directory).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            pages.extend(pages_under(&path));
        } else if path.extension().is_some_and(|extension| extension == "md") {
            pages.push(path);
        }
    }
    pages
}

/// The name and the text of each page.
fn pages() -> Vec<(String, String)> {
    let root = Path::new(ROOT);
    let at_the_root = ["README.md", "CHANGELOG.md"].map(|name| root.join(name));
    let paths = pages_under(&root.join("docs")).into_iter().chain(at_the_root);
    paths.map(|path| (path.display().to_string(), std::fs::read_to_string(path).unwrap())).collect()
}

/// Whether `actual` is `expected`, in which a line of `...` stands for any lines.
fn matches(expected: &[&str], actual: &[&str]) -> bool {
    match expected.split_first() {
        None => actual.is_empty(),
        Some((&"...", rest)) => {
            let output = actual.iter().take_while(|line| !line.starts_with("$ ")).count();
            (0..=output).any(|skipped| matches(rest, &actual[skipped..]))
        }
        Some((line, rest)) => actual.first() == Some(line) && matches(rest, &actual[1..]),
    }
}

#[test]
fn each_example_prints_what_its_page_says() {
    let mut commands = 0;
    for (name, page) in pages() {
        let blocks =
            page.split("```console\n").skip(1).map(|rest| rest.split_once("```").unwrap().0);
        let expected: Vec<_> = blocks.flat_map(str::lines).collect();
        let mut script = format!("set +e; exec 2>&1; ln -s '{ROOT}/fixtures' .\n");
        for command in expected.iter().filter_map(|line| line.strip_prefix("$ ")) {
            script += &format!("cat <<'END'\n$ {command}\nEND\n{command}\n");
            commands += 1;
        }
        let printed = Scratch::new().try_sh(&script).stdout;
        assert!(
            matches(&expected, &printed.lines().collect::<Vec<_>>()),
            "{name} printed:\n{printed}"
        );
    }
    assert!(commands > 10);
}

#[test]
fn each_link_leads_to_a_file_and_a_heading() {
    for (name, page) in pages() {
        for link in page.split("](").skip(1).map(|rest| rest.split_once(')').unwrap().0) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let path = if file.is_empty() {
                name.clone().into()
            } else {
                Path::new(&name).with_file_name(file)
            };
            let target = std::fs::read_to_string(path).unwrap_or_else(|_| panic!("{name}: {link}"));
            let mut headings = target.lines().filter(|line| line.starts_with('#'));
            let is_named = |heading: &str| {
                heading
                    .trim_start_matches(['#', ' '])
                    .replace(['`', ',', '\''], "")
                    .replace(' ', "-")
                    .to_lowercase()
                    == anchor
            };
            assert!(anchor.is_empty() || headings.any(is_named), "{name}: {link}");
        }
    }
}
