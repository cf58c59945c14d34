//! Git dependencies in the lock files that Cargo and Python's installers wrote.

use super::by_line;
use crate::support::{Run, Scratch};

const CARGO: &str = "cargo/git.lock";
const PYTHON: [&str; 4] = [
    "python/git-uv.lock",
    "python/git-poetry.lock",
    "python/git-pylock.toml",
    "python/git-requirements.txt",
];

/// `$id` is the locked commit of `soot`. `$next` follows it, and has only a pull request's ref.
fn check(edit: &str, lock: &str) -> Run {
    let scratch = Scratch::new();
    scratch.sh(crate::packages::SETUP);
    scratch.try_sh(&format!(
        r#"lock={lock}; soot=forge/example.org/glow/soot.git
        git clone -q --bare "$EDGE/../locks/repos/soot.bundle" $soot; id=$(git -C $soot rev-parse main)
        next=$(git -C $soot commit-tree -m next -p main main^{{tree}}); git -C $soot update-ref refs/pull/1/head $next
        gate() {{ git-crosscheck packages --format json --from files --clones forge "$@" $lock; }}
        flags=; {edit}
        gate $flags"#
    ))
}

#[test]
fn a_commit_of_the_named_repository_passes() {
    for lock in [CARGO].into_iter().chain(PYTHON) {
        assert_eq!(check("", lock).exits(0).count("verified"), 2, "{lock}");
        for edit in ["sed -i s/$id/$next/ $lock", "rm -r $soot"] {
            assert_eq!(check(edit, lock).exits(3).codes(), ["unpinned-source"], "{lock} {edit}");
        }
        let shadowed = check("git -C $soot branch $id $next", lock);
        assert_eq!(shadowed.exits(3).codes(), ["ambiguous-id"]);
    }
}

#[test]
fn what_was_asked_for_must_be_the_commit() {
    for (lock, line) in [(CARGO, 25), (PYTHON[0], 21)] {
        let asking = |query: &str| {
            let edit = format!(
                r#"git -C $soot tag v2 $next; git -C $soot tag both $next; git -C $soot branch both main
                sed -i "s/soot#/soot?{query}#/" $lock"#
            );
            by_line(&check(&edit, lock))
        };
        for query in [
            "tag=v1.0.0",
            "rev=v1.0.0",
            "rev=${id:0:8}",
            "rev=v1.0.0-0-g${id:0:7}",
            "rev=gone",
            "rev=1.x",
            "branch=gone",
        ] {
            assert_eq!(asking(query), [""; 0], "{query}");
        }
        for (query, code) in [
            ("tag=v2", "wrong-tag"),
            ("rev=v2", "wrong-tag"),
            ("tag=v3", "ref-not-fetched"),
            ("rev=v3.0.0", "ref-not-fetched"),
            ("rev=$next", "wrong-entry"),
            ("rev=${next:0:5}", "wrong-entry"),
            ("rev=old-1-g${next:0:7}", "wrong-entry"),
            ("rev=$next~1", "unproven-value"),
            ("rev=:%2Fnext", "unproven-value"),
            ("rev=both", "ambiguous-id"),
            ("new=1", "unpinned-source"),
        ] {
            assert_eq!(asking(query), [format!("{line} {code}")], "{query}");
        }
    }
}

/// `uv run --locked` takes the entry's source after each of these edits.
#[test]
fn the_source_in_uv_lock_is_what_the_project_asks_for() {
    for (asked, codes) in [
        ("soot.git?tag=v1.0.0", ""),
        ("soot?tag=v2", "wrong-tag"),
        ("soot?rev=$next", "wrong-entry"),
        ("soot?subdirectory=a", "wrong-entry"),
        ("wick", "wrong-entry"),
    ] {
        let edit =
            format!(r#"git -C $soot tag v2 $next; sed -i "s|/soot\" }},|/{asked}\" }},|" $lock"#);
        assert_eq!(check(&edit, PYTHON[0]).codes().join(" "), codes, "{asked}");
    }
}

/// `poetry install` and `uv sync --frozen` take the entry's source whatever the manifest asks for.
#[test]
fn a_python_source_is_what_pyproject_toml_asks_for() {
    let url = "https://example.org/glow/soot";
    for (asked, codes) in [
        (format!("dependencies = ['Soot[a] @ git+{url}.git@$id ; os_name != \\\"x\\\"']"), ""),
        ("dependencies = ['soot @ git+ssh://git@example.org/glow/soot']".into(), ""),
        (format!("[tool.uv.sources]\nsoot = {{ git = '{url}', tag = 'v1.0.0' }}"), ""),
        (format!("dependencies = ['soot @ git+{url}@$next']"), "wrong-entry"),
        (
            format!("[tool.poetry.dependencies]\nsoot = {{ git = '{url}', tag = 'v2' }}"),
            "wrong-tag",
        ),
        (format!("dependencies = ['soot @ git+{url}-fork']"), "wrong-entry"),
        (format!("dependencies = ['soot @ git+{url}#v2']"), "wrong-tag"),
        (format!("dependencies = ['soot @ git+{url}#subdirectory=a']"), "wrong-entry"),
        (
            format!("[tool.poetry.dependencies]\nsoot = {{ git = '{url}', branch = '$next' }}"),
            "wrong-entry",
        ),
        (format!("dependencies = ['soot @ git+{url}', 'soot @ git+{url}@v2']"), "wrong-tag"),
        (
            format!("dependencies = ['soot @ git+{url}@main', 'soot @ git+{url}@v2']"),
            "unpinned-source",
        ),
        (format!("dependencies = ['wick @ git+{url}']"), "unpinned-source"),
    ] {
        let edit = format!(
            "git -C $soot tag v2 $next; echo \"[project]\n{asked}\" >python/pyproject.toml"
        );
        for lock in &PYTHON[..2] {
            assert_eq!(check(&edit, lock).codes().join(" "), codes, "{lock}: {asked}");
        }
    }
}

#[test]
fn the_lock_file_of_a_script_is_held_to_that_script() {
    for (revision, codes) in [("$id", ""), ("$next", "wrong-entry")] {
        let edit = format!(
            r#"cp $lock python/s.py.lock; lock=python/s.py.lock; echo '[project]' >python/pyproject.toml
            printf '# %s\n' '/// script' "dependencies = ['soot @ git+https://example.org/glow/soot@{revision}']" /// >python/s.py"#
        );
        assert_eq!(check(&edit, PYTHON[0]).codes().join(" "), codes);
    }
}

#[test]
fn the_name_and_the_version_are_the_manifests() {
    for lock in [CARGO, PYTHON[0], PYTHON[1]] {
        let run = check(r#"sed -i '/^name = "soot"/{n;s/"1/"2/}' $lock"#, lock);
        assert_eq!(run.exits(1).codes(), ["wrong-version"], "{lock}");
        let run = check(r#"sed -i 's/"soot"/"wax"/' $lock"#, lock);
        assert_eq!(run.exits(1).codes(), ["wrong-package"], "{lock}");
    }
}

#[test]
fn a_crate_may_lie_in_a_submodule() {
    let edit = r#"tree=$({ git -C $soot ls-tree main; printf '160000 commit %s\tsub\n' $id; } | git -C $soot mktree)
        new=$(git -C $soot commit-tree -m sub -p main $tree); git -C $soot branch sub $new
        sed -i "s/$id/$new/; s/\"soot\"/\"wax\"/" $lock"#;
    assert_eq!(check(edit, CARGO).exits(3).codes(), ["unproven-value"]);
}

#[test]
fn a_recorded_source_passes_whatever_the_clones_have() {
    let record =
        "mv $soot away; gate --write-accept a >&2 || true; mv away $soot; flags='--accept a'";
    for edit in
        ["true", "git -C $soot update-ref -d refs/heads/main; git -C $soot tag -d v1.0.0 >&2"]
    {
        assert_eq!(check(&format!("{record}; {edit}"), CARGO).exits(0).count("waived"), 1);
    }
    check(&format!("{record}; sed -i s/$id/$next/ $lock"), CARGO).exits(3);
}
