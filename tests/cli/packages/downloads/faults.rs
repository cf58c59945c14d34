//! Servers that misbehave.

use std::sync::Barrier;
use std::time::{Duration, Instant};

use super::server::{Reply, SDIST, Server, WHEEL};
use super::{ALL, NPM, TARBALL, User};

/// The first `times` requests for npm's package get `reply`.
fn failing(times: usize, reply: fn() -> Reply) -> User {
    User::with(Server::new(move |request| {
        if request.path == TARBALL && request.earlier < times { reply() } else { Reply::Genuine }
    }))
}

/// It costs only its own package, leaves no file, and the next run recovers.
#[track_caller]
fn fails_alone(user: &User, flags: &str, status: i32, code: &str, words: &str) {
    let run = user.fetch(&format!("{flags} {ALL}")).exits(status);
    assert_eq!(run.says(words).codes(), [code]);
    assert_eq!(run.count("verified"), 2);
    assert_eq!(user.kept(), format!("lantern-1.1.0.crate {WHEEL} {SDIST}"));
    assert_eq!(user.fetch(ALL).exits(0).count("verified"), 3);
}

#[test]
fn a_wrong_checksum() {
    let user = failing(1, || Reply::Body("another file"));
    fails_alone(&user, "", 1, "wrong-checksum", "the download of");
}

#[test]
fn a_sign_in_page() {
    let user = failing(1, || Reply::Body("\n<!DOCTYPE html>"));
    fails_alone(&user, "", 3, "package-not-found", "a web page");
}

#[test]
fn a_cut() {
    fails_alone(&failing(4, || Reply::Cut), "", 3, "package-not-found", "broke off");
    failing(1, || Reply::Cut).fetch(NPM).exits(0);
}

#[test]
fn a_stall() {
    let user = failing(2, || Reply::Stall);
    fails_alone(&user, "--fetch-timeout 4", 3, "package-not-found", "took too long");
    failing(1, || Reply::Stall).fetch(&format!("--fetch-timeout 4 {NPM}")).exits(0);
}

#[test]
fn an_endless_body() {
    let user = failing(1, || Reply::Endless);
    fails_alone(&user, "--max-expanded-size 1MiB", 3, "package-not-found", "which is the limit");
}

#[test]
fn a_file_that_is_not_there_is_asked_for_once() {
    fails_alone(&failing(1, || Reply::status(404)), "", 3, "package-not-found", "status 404");
}

#[test]
fn a_busy_server_gets_the_time_that_it_asks_for() {
    let user = failing(1, || Reply::Status(429, "Retry-After: 3".into()));
    let start = Instant::now();
    user.fetch(NPM).exits(0);
    assert!(start.elapsed() >= Duration::from_secs(3));
    assert_eq!(user.mirror.take_paths(), [TARBALL; 2]);

    failing(2, || Reply::status(503)).fetch(NPM).exits(0);
    let user = failing(1, || Reply::Status(429, "Retry-After: 86400".into()));
    fails_alone(&user, "", 3, "package-not-found", "status 429");
}

#[test]
fn a_server_that_is_down_is_given_up() {
    let user = User::with(Server::new(|_| Reply::Status(503, "Retry-After: 86400".into())));
    let lines = (0..60).map(|n| format!("p{n}==1 --hash=sha256:{n:064}\n"));
    user.project.0.write("many/requirements.txt", String::from_iter(lines));
    let messages = user.fetch("many/requirements.txt").exits(3).each("message");
    assert!(messages.iter().any(|message| message.contains("failed too often")), "{messages:?}");
    assert!(user.mirror.take_paths().len() < 30);
}

#[test]
fn redirects_are_followed_only_to_what_is_allowed() {
    failing(1, || Reply::redirect(&format!("/moved{TARBALL}"))).fetch(NPM).exits(0);
    let user = failing(11, || Reply::redirect(TARBALL));
    fails_alone(&user, "", 3, "package-not-found", "redirects without end");

    let other = Server::genuine();
    for scheme in ["http", "https"] {
        let target = format!("{scheme}://{}{TARBALL}", other.host);
        let user = User::with(Server::new(move |_| Reply::redirect(&target)));
        user.fetch(NPM).exits(3).says("is not https to a named host");
    }
    assert_eq!(other.take_paths(), [""; 0]);
}

#[test]
fn two_runs_at_once_share_the_directory() {
    // Neither gets the file until both have asked for it.
    let both = Barrier::new(2);
    let user = User::with(Server::new(move |_| {
        both.wait();
        Reply::Genuine
    }));
    user.run(&format!("get --fetch {NPM} >first & get --fetch {NPM}; wait $!")).exits(0);
    assert_eq!(user.mirror.take_paths(), [TARBALL; 2]);
    assert_eq!(user.kept(), "glow-ember-1.0.0.tgz");
}
