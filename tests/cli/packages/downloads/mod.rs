//! What `--fetch` downloads, from registries on loopback.

mod faults;
mod server;
mod settings;

use self::server::{Reply, SDIST, Server, WHEEL};
use super::Project;
use crate::support::Run;

const ALL: &str = "cargo/Cargo.lock python/uv.lock npm/package-lock.json";
const NPM: &str = "npm/package-lock.json";
const CRATE: &str = "/crates/lantern/1.1.0/download";
const TARBALL: &str = "/@glow/ember/-/ember-1.0.0.tgz";

/// Stand-ins that print what npm 11 and pip 23 do, and fail if they can see the project. The lock
/// files name the default registries, at `$default`, and the user has a mirror of each at `$mirror`.
const INSTALLERS: &str = r#"
    mkdir bin .cargo
    cat >bin/npm <<END
#!/bin/sh
test -z "\$(ls -A)" && echo '{"registry": "$default/", "replace-registry-host": "npmjs", "ca": null}'
END
    cat >bin/pip <<END
#!/bin/sh
test -z "\$(ls -A)" || exit 1
test \$1 = config && exec cat ~/pip-list
echo '  -i, --index-url <url>  Base URL of the Python Package Index (default $default/simple). This'
END
    chmod +x bin/*
    sed -i "s,https://registry.example.org,$default," python/* npm/*.json
    echo "registry=$mirror/" >.npmrc
    echo "global.index-url='$mirror/simple'" >pip-list
    printf '[source.crates-io]\nreplace-with = "own"\n[registries.own]\nindex = "sparse+%s/index/"\n' $mirror >.cargo/config.toml
"#;
const GET: &str = r#"
    PATH=$PWD/bin:$PATH; unset CARGO_NET_OFFLINE npm_config_offline PIP_NO_INDEX
    get() { git-crosscheck packages --format json --clones c "$@"; }
"#;

/// A user with a mirror, on a machine with no package.
struct User {
    project: Project,
    mirror: Server,
    /// The user has not configured it, and it is not https.
    default: Server,
}

impl User {
    fn with(mirror: Server) -> Self {
        let (project, default) = (Project::new(), Server::genuine());
        project.sh(&format!("mirror={} default={}\n{INSTALLERS}", mirror.url, default.url));
        Self { project, mirror, default }
    }

    fn run(&self, script: &str) -> Run {
        self.project.run(&format!("{GET}\n{script}"))
    }

    fn fetch(&self, args: &str) -> Run {
        self.run(&format!("get --fetch {args}"))
    }

    /// The names of all files among the downloads, finished or not.
    fn kept(&self) -> String {
        self.project.sh("find c/@files -type f | sed 's,.*/,,' | sort | xargs")
    }
}

#[test]
fn each_file_is_downloaded_once_and_serves_without_the_flag() {
    let user = User::with(Server::genuine());
    assert_eq!(user.fetch(ALL).exits(0).count("verified"), 3);
    let [wheel, sdist] = [WHEEL, SDIST].map(|name| format!("/files/{name}"));
    let expected = [TARBALL, CRATE, &wheel, &sdist, "/index/config.json", "/simple/wick/"];
    assert_eq!(user.mirror.take_paths(), expected);
    assert_eq!(user.kept(), format!("glow-ember-1.0.0.tgz lantern-1.1.0.crate {WHEEL} {SDIST}"));

    // A warm run does not even ask the installers.
    user.project.sh("sed -i '1a touch ~/asked' bin/*");
    assert_eq!(user.fetch(ALL).exits(0).count("verified"), 3);
    assert_eq!(user.run(&format!("get {ALL}")).exits(0).count("verified"), 3);
    assert!(!user.project.0.path("asked").exists());
    assert_eq!([user.mirror.take_paths(), user.default.take_paths()].concat(), [""; 0]);
}

#[test]
fn nothing_is_downloaded_without_the_flag_or_without_need() {
    let user = User::with(Server::genuine());
    let run = user.run(&format!("get {ALL}")).exits(3);
    assert_eq!(run.codes(), ["package-not-found"; 3]);
    assert!(run.each("hint").iter().all(|hint| hint.starts_with("pass --fetch")));
    user.fetch(&format!("--from files {ALL}")).exits(0);
    user.fetch("--since python/uv.lock python/uv.lock").exits(0);
    assert_eq!(user.mirror.take_paths(), [""; 0]);
    user.project.sh(&format!("rm files/{SDIST}"));
    user.fetch("--from files python/uv.lock").exits(0);
    assert_eq!(user.kept(), SDIST);
}

#[test]
fn files_without_a_url_are_found_on_the_index() {
    let user = User::with(Server::genuine());
    for lock in ["poetry.lock", "requirements.txt", "pylock.toml"] {
        user.run(&format!("rm -rf c/@files; get --fetch python/{lock}")).exits(0);
        assert_eq!(user.kept(), format!("{WHEEL} {SDIST}"), "{lock}");
    }
    user.project.sh("sed -i s/5a3f3c/000000/ python/requirements.txt");
    let run = user.fetch("python/requirements.txt").exits(3);
    assert_eq!(run.says("does not list it").codes(), ["files-not-found"]);
    assert!(run.each("hint")[0].contains("--write-accept"));
}

#[test]
fn an_index_without_hashes_serves_only_files_with_a_name() {
    let page = r#"<base href="/files/"><a href="wick-1.0.tar.gz"><a href="wick-1.0-py2.py3-none-any.whl">"#;
    let user = User::with(Server::new(move |request| {
        if request.path.ends_with('/') { Reply::Body(page) } else { Reply::Genuine }
    }));
    user.fetch("python/requirements.txt").exits(3).says("gives no sha256");
    user.fetch("python/poetry.lock").exits(0);
    assert!(user.mirror.take_paths().contains(&format!("/files/{SDIST}")));
}

#[test]
fn a_damaged_download_is_replaced() {
    let user = User::with(Server::genuine());
    user.fetch(NPM).exits(0);
    user.project.sh("truncate -s 9 c/@files/*/*/*; touch -d '2 days ago' c/@files/unfinished/left");
    assert_eq!(user.run(&format!("get {NPM}")).exits(3).codes(), ["package-not-found"]);
    user.fetch(NPM).exits(0);
    assert_eq!(user.kept(), "glow-ember-1.0.0.tgz");
}

#[test]
fn nothing_is_written_through_a_link() {
    let user = User::with(Server::genuine());
    user.project.sh("mkdir c outside; ln -s ../outside c/@files");
    user.fetch(NPM).exits(3).says("leads out of --clones");
    assert_eq!(user.project.sh("ls -A outside"), "");
}

#[test]
fn a_download_must_have_each_of_its_checksums() {
    for (hashed, status) in [(WHEEL, 0), (SDIST, 1)] {
        let user = User::with(Server::genuine());
        user.project.sh(&format!(
            r#"sum=$(sha512sum files/{hashed} | cut -d' ' -f1)
            sed -i "/^wheels/s/sha256 =/sha512 = '$sum', &/" python/pylock.toml"#
        ));
        user.fetch("python/pylock.toml").exits(status);
        user.mirror.take_paths();
        user.fetch("python/pylock.toml").exits(status);
        assert_eq!(user.mirror.take_paths(), [""; 0]);
    }
}

#[test]
fn a_kept_file_is_hashed_once_in_a_run() {
    let user = User::with(Server::genuine());
    user.fetch(NPM).exits(0);
    let run = user.fetch(&format!("--debug {NPM}")).exits(0);
    assert_eq!(run.stderr.matches("hashing ").count(), 1, "{}", run.stderr);
}

#[test]
fn a_package_that_the_registry_lacks_may_be_on_another() {
    let user = User::with(Server::genuine());
    user.project.sh(&format!("sed -i s,/ember-1.0.0.tgz,/gone.tgz, {NPM}"));
    let run = user.fetch(NPM).exits(3);
    run.says("404");
    assert!(run.each("hint")[0].starts_with("if another registry has it"), "{}", run.stdout);
}
