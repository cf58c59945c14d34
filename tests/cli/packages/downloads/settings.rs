//! Whose settings count, and where credentials go.

use std::collections::BTreeSet;

use super::server::{Reply, SDIST, Server, WHEEL};
use super::{ALL, NPM, TARBALL, User};

/// `printf me:hunter2 | base64`
const BASIC: &str = "Basic bWU6aHVudGVyMg==";

fn authorizations(server: &Server) -> Vec<Option<String>> {
    let all = server.take_requests().into_iter().map(|request| request.authorization);
    Vec::from_iter(BTreeSet::from_iter(all))
}

#[test]
fn a_lock_file_or_its_project_cannot_choose_a_local_address() {
    let (user, other) = (User::with(Server::genuine()), Server::genuine());
    let (default, url) = (&user.default.url, &other.url);
    user.project.sh(&format!(
        "sed -i s,{default},{url}, python/*.lock; sed -i s,{default},http://localhost:{port}, npm/*.json
        sed -i 's,registry+[^\"]*,sparse+{url}/index/,' cargo/Cargo.lock
        echo registry={url} >npm/.npmrc; mkdir cargo/.cargo
        echo 'registries.other.index = \"sparse+{url}/index/\"' >cargo/.cargo/config.toml",
        port = other.host.rsplit(':').next().unwrap()
    ));
    for lock in ALL.split(' ').chain(["python/poetry.lock"]) {
        let (directory, name) = lock.split_once('/').unwrap();
        let run = user.run(&format!("cd {directory}; get --fetch {name}")).exits(3);
        run.says("is not https to a named host");
    }
    assert_eq!([other.take_paths(), user.mirror.take_paths()].concat(), [""; 0]);

    // Once the user names it, the lock file's own URLs are taken.
    user.run(&format!("PIP_EXTRA_INDEX_URL={url}/any get --fetch python/uv.lock")).exits(0);
    assert_eq!(other.take_paths(), [WHEEL, SDIST].map(|name| format!("/simple/wick/{name}")));
}

#[test]
fn npm_has_a_registry_for_a_scope() {
    let (user, scoped) = (User::with(Server::genuine()), Server::genuine());
    user.project.sh(&format!(
        "sed -i '/\"resolved\": \"http/d' {NPM}; echo '@glow:registry = \"{}/npm\"' >>.npmrc",
        scoped.url
    ));
    user.fetch(NPM).exits(0);
    assert_eq!(scoped.take_paths(), [format!("/npm{TARBALL}")]);
}

#[test]
fn credentials_reach_no_other_server_and_no_report() {
    let storage = Server::new(|request| match request.earlier {
        0 => Reply::status(403),
        _ => Reply::Genuine,
    });
    let target = storage.url.clone();
    let user = User::with(Server::new(move |request| match &*request.path {
        "/index/config.json" | "/simple/wick/" => Reply::Genuine,
        path => Reply::redirect(&format!("{target}{path}?signature=hunter2")),
    }));
    let (mirror, url) = (&user.mirror.host, &storage.url);
    let settings = format!(
        r#"printf '%s\n' registry=http://{mirror} @other:registry={url} '//{mirror}/:_authToken=${{TOKEN}}' >.npmrc
        echo 'registries.own.token = "hunter2"' >.cargo/credentials.toml
        export TOKEN=hunter2 CARGO_REGISTRIES_OTHER_INDEX=sparse+{url}/
        export PIP_INDEX_URL=http://me:hunter2@{mirror}/simple PIP_EXTRA_INDEX_URL={url}"#
    );
    for (lock, expected) in ALL.split(' ').zip(["hunter2", BASIC, "Bearer hunter2"]) {
        let script = format!("{settings}; get --fetch --debug {lock}");
        let run = user.run(&script).exits(3);
        run.says("status 403");
        let printed = run.stdout + &run.stderr;
        assert!(!printed.contains("hunter2") && !printed.contains(BASIC), "{printed}");
        user.run(&script).exits(0);
        assert_eq!(authorizations(&user.mirror), [Some(expected.into())]);
        assert_eq!(authorizations(&storage), [None]);
    }
}

#[test]
fn pip_takes_a_password_from_netrc() {
    let user = User::with(Server::genuine());
    let netrc =
        "machine example.org login no password no\nmachine 127.0.0.1\nlogin me\npassword hunter2\n";
    user.project.0.write(".netrc", netrc);
    user.fetch("python/uv.lock").exits(0);
    assert_eq!(authorizations(&user.mirror), [Some(BASIC.into())]);
}

#[test]
fn a_proxy_is_used_unless_the_host_is_exempt() {
    let (user, proxy) = (User::with(Server::genuine()), Server::new(|_| Reply::status(403)));
    let url = &proxy.url;
    for (setting, lock) in ["CARGO_HTTP_PROXY", "PIP_PROXY", "npm_config_proxy"]
        .into_iter()
        .zip(ALL.split(' '))
        .chain([("http_proxy", NPM)])
    {
        user.run(&format!("{setting}={url} get --fetch {lock}")).exits(3);
        assert_eq!(proxy.take_paths().len(), 1, "{setting}");
    }
    assert_eq!(user.mirror.take_paths(), [""; 0]);
    user.run(&format!("http_proxy={url} NO_PROXY=a,127.0.0.1 get --fetch {NPM}")).exits(0);
}

#[test]
fn an_installer_that_is_offline_or_broken_stops_its_downloads() {
    let user = User::with(Server::genuine());
    let offline = "CARGO_NET_OFFLINE=true PIP_NO_INDEX=1 npm_config_offline=true";
    let run = user.run(&format!("{offline} get --fetch {ALL}")).exits(3);
    assert!(run.each("message").iter().all(|message| message.ends_with("to stay offline")));
    user.project.sh("echo 'exit 7' >>bin/npm");
    user.fetch(NPM).exits(3).says("`npm config list");
    assert_eq!(user.mirror.take_paths(), [""; 0]);
}

#[test]
fn each_registry_on_a_server_gets_its_own_token() {
    let user = User::with(Server::genuine());
    let url = &user.mirror.url;
    let script = format!(
        r#"printf '[registries.%s]\nindex = "sparse+{url}/%s/index/"\ntoken = "%s"\n' a a a b b b >.cargo/config.toml
        sed -i 's,registry+[^"]*,sparse+{url}/b/index/,' cargo/Cargo.lock; get --fetch cargo/Cargo.lock"#
    );
    user.run(&script);
    let first = user.mirror.take_requests().remove(0);
    assert_eq!((&*first.path, first.authorization.as_deref()), ("/b/index/config.json", Some("b")));
}
