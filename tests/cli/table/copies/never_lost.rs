//! A copy never costs a byte of the input or of another file, and is whole or not there.

use super::*;

const DAMAGED: &str =
    r#"printf 'sha,subject\n%s,Top\n%s,Other\n' $(id tip) $(id other) >t; cp t before"#;

#[test]
fn no_copy_goes_over_an_input_or_a_file_of_the_run() {
    let scratch = history();
    scratch
        .table(&format!(
            "{DAMAGED}; ln t hard; ln -s t soft; ln -s . here; mkdir d; ln -s ../t d/link"
        ))
        .exits(0);
    for flag in ["--passing-to", "--repair-to"] {
        for rest in [
            "t t",
            "./t t",
            "hard t",
            "soft t",
            "t soft",
            "here/t t",
            "t - <t",
            "t d",
            "d/new d",
            "d t",
            "r/.git/HEAD t",
            "- t",
            "/dev/stdout t",
            "new -o new t",
            "new --write-accept new t",
            "gone/new t",
        ] {
            let script = format!("git-crosscheck table --repo r --force {flag} {rest}");
            let run = scratch.try_sh(&script).exits(2);
            assert!(run.stdout.is_empty() && run.stderr.starts_with("error"), "{rest}: {run:?}");
            scratch
                .sh("cmp t before; cmp hard before; [ -L soft ] && [ ! -e new ] && [ ! -e d/new ]");
        }
    }
    scratch.table("check --passing-to new --repair-to ./new").exits(2);
}

#[test]
fn another_file_is_replaced_only_by_force() {
    let scratch = history();
    let run =
        scratch.table(&format!("{DAMAGED}; echo mine >copy; check --repair-to copy")).exits(2);
    assert!(run.stderr.contains("--force") && scratch.read("copy") == "mine\n", "{run:?}");
    scratch.table("check --repair-to copy --force; check --repair-to copy").exits(0);
    scratch.table(": >empty; check --repair-to empty; cmp empty copy").exits(0);
    assert_eq!(scratch.sh("ls -A | grep -c unfinished || :"), "0");
}

#[test]
fn a_table_that_is_not_checked_to_its_end_gets_no_copy() {
    for (prepare, flags) in [
        ("gzip <before | head -c -6 >t", ""),
        (r#"echo "[{\"sha\": \"$(id tip)\"}," >t"#, ""),
        (":", "--column message=mesage"),
        (":", "--require mesage"),
        ("echo a,b >t", ""),
    ] {
        let scratch = history();
        let script =
            format!("{DAMAGED}; {prepare}; check {flags} --repair-to all --passing-to good");
        let run = scratch.table(&script);
        assert!(
            run.status != 0 && run.json()["copies"][1]["written"] == false,
            "{prepare}: {run:?}"
        );
        assert!(!scratch.path("all").exists() && !scratch.path("good").exists());
    }
}

#[test]
fn what_cannot_be_kept_byte_for_byte_is_refused() {
    for (prepare, inputs, cause) in [
        (":", "before", "several tables"),
        (r"{ printf '\xff\xfe'; iconv -t utf-16le before; printf '\0\xd8\n\0'; } >t", "", "UTF-16"),
    ] {
        let scratch = history();
        let run = scratch.table(&format!("{DAMAGED}; {prepare}; check --repair-to copy {inputs}"));
        assert!(run.exits(2).stderr.contains(cause) && !scratch.path("copy").exists());
    }
}

#[test]
fn the_encoding_is_that_of_the_whole_table() {
    let scratch = history();
    let script = r#"table() { printf "sha,author_name\n%s,$1\n" $(id tip); yes $(id tip), | head -5000; printf '%s,Zo\xeb 9\n' $(id tip); }
        table Ann >t; check --repair-to copy; table 'Zo\xeb 9' | cmp - copy"#;
    scratch.table(script).exits(0);
}

#[test]
fn the_header_alone_may_show_the_encoding() {
    let script = r#"table() { printf "sha,author_name,r\xe9sum\xe9\n%s,$1,\n" $(id tip); }
        table Ann >t; check --repair-to copy; table 'Zo\xeb 9' | cmp - copy"#;
    history().table(script).exits(0);
}

#[test]
fn a_private_file_stays_private() {
    let script =
        "log sha %H; touch copy; chmod 600 copy; check --passing-to copy >report; ls -l copy";
    assert!(history().table(script).exits(0).stdout.starts_with("-rw-------"));
}
