//! `packages`, on packages with files that a build made and no commit has.

mod accept;
mod bumps;
mod no_code;
mod wheels;

use crate::support::{Run, Scratch};

/// `release VERSION` tags and publishes `repo`, and leaves its files in `package`, with 50 more under
/// `dist`. `lock FILE` packs `package` into `files`, and locks it. `fields` goes into both manifests,
/// and `entry` into the lock file.
const PRELUDE: &str = r#"
    url=https://example.org/glow/lamp name=lamp fields= entry=
    git config --global url."file://$PWD/forge/".insteadOf https://
    git config --global protocol.allow never
    git config --global protocol.file.allow always
    git config --global uploadpack.allowFilter true
    git config --global core.fsync none
    put() { mkdir -p "$(dirname "$1")"; printf '%s\n' "${@:2}" >"$1"; }
    base64_of() { printf "$($1 <"$2" | sed 's/ .*//; s/../\\x&/g')" | base64 | tr -d '\n'; }
    manifest() { version=$1; echo "{\"name\": \"$name\", \"version\": \"$1\", $fields \"repository\": \"$url\"}"; }
    publish() {
        git -C repo add -A; git -C repo commit -qm $1 --allow-empty; git -C repo tag v$1
        rm -rf forge package; git clone -q --bare --template= repo forge/${url#https://}
        mkdir package; git -C repo archive HEAD | tar -xC package
    }
    release() {
        [ -e repo/index.js ] || put repo/index.js 'exports.on = 1'
        manifest $1 >repo/package.json; publish $1
        mkdir package/dist; for i in {1..50}; do printf "exports.m${i}_%s = 1\n" {1..40} >package/dist/m$i.js; done
    }
    pack() { find package ! -type d -print0 | tar czf $1 --null -T -; }
    lock() {
        pack files/$1.tgz
        echo "{\"lockfileVersion\": 3, \"packages\": {\"\": {\"dependencies\": {\"$name\": \"$version\"}},
            \"node_modules/$name\": {\"version\": \"$version\", $entry \"integrity\": \"sha512-$(base64_of sha512sum files/$1.tgz)\",
            \"resolved\": \"https://registry.example.org/$name/-/$name-$version.tgz\"}}}" >$1
    }
    show() { git-crosscheck packages --clones forge --from files "$@"; }
    gate() { show --format json "$@"; }
    [ -d repo ] || { git init -q --template= repo; mkdir files; }
"#;

struct Project(Scratch);

impl Project {
    #[track_caller]
    fn after(script: &str) -> Self {
        let project = Self(Scratch::new());
        project.run(script).exits(0);
        project
    }

    /// The last command of `script` gives the result.
    fn run(&self, script: &str) -> Run {
        self.0.try_sh(&format!("{PRELUDE}\n{}\n{script}", wheels::PRELUDE))
    }

    /// The lines of the accept file `known` that pass findings.
    fn lines(&self) -> Vec<String> {
        let text = self.0.read("known");
        let is_waiver = |line: &&str| !line.starts_with('#') && !line.contains(" repository ");
        text.lines().skip(1).filter(is_waiver).map(String::from).collect()
    }
}

/// Each failure as `CODE PATH`.
#[track_caller]
fn failures(run: &Run) -> Vec<String> {
    let findings = run.codes().into_iter().zip(run.each("path")).zip(run.each("class"));
    let failing = findings.filter(|(_, class)| class != "warning");
    let mut all = Vec::from_iter(
        failing.map(|((code, path), _)| format!("{code} {path}").trim_end().to_owned()),
    );
    all.sort();
    all
}

/// Each change of the first package as `KIND NAME`.
#[track_caller]
fn changes(run: &Run) -> Vec<String> {
    let report = run.json();
    let changes = report["packages"][0]["review"]["changes"].as_array().unwrap();
    let text = |change: &serde_json::Value| {
        ["kind", "name"].map(|key| change[key].as_str().unwrap()).join(" ")
    };
    changes.iter().map(text).collect()
}

#[track_caller]
fn assert_has(text: &str, words: &str) {
    assert!(text.contains(words), "{words:?} is not in:\n{text}");
}
