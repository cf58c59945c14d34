//! `packages`, on the lock files that real tools wrote for the projects in `fixtures/locks`.

mod accept;
mod cargo;
mod downloads;
mod fetch;
mod locks;
mod npm;
mod python;
mod reports;
mod tracked;

use crate::support::{Run, Scratch};

/// Every `https://` leads into `forge`, and Git may use no network.
pub const SETUP: &str = r#"
    cp -r "$EDGE"/../locks/{files,cargo,npm,python,npm-cache} .
    cp -r cargo/{Cargo.toml,member} .
    git config --global url."file://$PWD/forge/".insteadOf https://
    git config --global protocol.allow never
    git config --global protocol.file.allow always
    git config --global uploadpack.allowFilter true
    git config --global core.fsync none
    for name in lantern wick ember; do
        git clone -q --bare --template= "$EDGE/../locks/repos/$name.bundle" forge/example.org/glow/$name.git
    done
"#;

/// `gate ARGS` runs the command. `repack VERSION SCRIPT` changes that crate in `files`, and writes
/// its new checksum into the lock files. `crate` there is the unpacked copy.
const PRELUDE: &str = r#"
    gate() { git-crosscheck packages --format json --from files "$@"; }
    sum() { sha256sum "$1" | cut -c-64; }
    repack() {
        file=files/lantern-$1.crate; old=$(sum $file); rm -rf crate; mkdir crate; tar xf $file -C crate
        (cd crate/*; eval "$2")
        (cd crate; find * -type f | sort | tar czf ../$file -T -); sed -i s/$old/$(sum $file)/ cargo/*.lock
    }
    lantern=forge/example.org/glow/lantern.git
"#;

struct Project(Scratch);

impl Project {
    fn new() -> Self {
        let scratch = Scratch::new();
        scratch.sh(SETUP);
        Self(scratch)
    }

    /// The last command of `script` gives the result.
    fn run(&self, script: &str) -> Run {
        self.0.try_sh(&format!("{PRELUDE}\n{script}"))
    }

    #[track_caller]
    fn sh(&self, script: &str) -> String {
        self.run(script).exits(0).stdout.trim_end().into()
    }

    /// Checks against the forge's own repositories.
    fn gate(&self, args: &str) -> Run {
        self.run(&format!("gate --clones forge {args}"))
    }
}

/// Each package as `NAME@VERSION VERDICT`.
#[track_caller]
fn verdicts(run: &Run) -> Vec<String> {
    let line = |package: &serde_json::Value| {
        let [name, version, verdict] =
            ["name", "version", "verdict"].map(|key| package[key].as_str().unwrap());
        format!("{name}@{version} {verdict}")
    };
    run.json()["packages"].as_array().unwrap().iter().map(line).collect()
}
