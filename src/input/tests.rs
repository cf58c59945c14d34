//! Containers as real `tar`, `zip` and compressors write them.

use std::ops::ControlFlow;
use std::path::Path;
use std::process::Command;

use super::*;

/// Runs `script` in a directory that holds `d/a.json`, `d/b.json` and a large `d/c.json`.
fn workspace(script: &str) -> tempfile::TempDir {
    let dir = tempfile::tempdir().unwrap();
    let setup = "mkdir d; printf A >d/a.json; printf BB >d/b.json; seq 100000 >d/c.json
        flip() { printf '\\125' | dd of=$1 bs=1 seek=$(($(wc -c <$1) - $2)) conv=notrunc status=none; }
        F='d/a.json d/b.json d/c.json'";
    let mut shell = Command::new("sh");
    shell.arg("-ec").arg(format!("{setup}\n{script}"));
    assert!(shell.current_dir(&dir).status().unwrap().success(), "{script}");
    dir
}

const ALL: [&str; 3] = ["d/a.json=1", "d/b.json=2", "d/c.json=588895"];

/// Each whole file as `members=length`, and each other event.
fn events_with(input: Input, filter: &Filter, limits: Limits) -> Vec<String> {
    let listing = list(&[input], filter);
    let mut events = vec!["skipped".to_owned(); listing.skipped];
    for file in &listing.files {
        let found = file.relative().map_or("".into(), Path::to_string_lossy);
        file.read(filter, limits, &mut |event| {
            match event {
                Event::File { members, size, content, .. } => {
                    if let Ok(len) = std::io::copy(content, &mut std::io::sink()) {
                        assert!(size.is_none_or(|size| size == len));
                        events.push(format!("{found}{}={len}", members.join("!")));
                    }
                }
                Event::Skipped => events.push("skipped".into()),
                Event::Failed { members, error, .. } => {
                    events.push(format!("{}: {error}", members.join("!")))
                }
            }
            ControlFlow::Continue(())
        });
    }
    events
}

/// The events of the file `x` that `script` writes, which must be the same from memory or a reader.
fn events(script: &str) -> Vec<String> {
    let dir = workspace(script);
    let read = |input| events_with(input, &Filter::default(), Limits::default());
    let path = dir.path().join("x");
    let content = std::fs::read(&path).unwrap().into();
    let reader = std::fs::File::open(&path).unwrap();
    let from_file = read(Input::Path(path));
    assert_eq!(from_file, read(Input::Bytes { name: "x".into(), content }));
    assert_eq!(from_file, read(Input::from_reader("x", reader)));
    from_file
}

#[test]
fn every_container_yields_the_same_files() {
    for script in [
        "tar cf x --format=v7 $F",
        "tar cf x --format=ustar $F",
        "tar cf x --format=pax $F",
        "tar cf x --format=gnu $F",
        "tar cf x --incremental $F",
        "tar c d/a.json >x; tar c d/b.json d/c.json >>x",
        "tar c $F | gzip >x; head -c 100 /dev/zero >>x",
        "tar c $F | zstd --long=30 >x",
        "printf 'P*M\\030\\1\\0\\0\\0!' >x; tar c $F | zstd >>x",
        "tar c $F | gzip | xz -0 | bzip2 >x",
        "zip -q x.zip $F; mv x.zip x",
        "zip -q0 -fz x.zip $F; mv x.zip x",
        "zip -q -Z bzip2 x.zip $F; mv x.zip x",
        "zip -q - $F | gzip >x",
    ] {
        assert_eq!(events(script), ALL, "{script}");
    }
    for tool in ["gzip", "zstd", "xz -0", "bzip2"] {
        let script = format!("tar c $F | split -b 262144; for p in xa?; do {tool} <$p; done >x");
        assert_eq!(events(&script), ALL, "{tool}");
    }
}

#[test]
fn a_reader_is_read_once() {
    let input = Input::from_reader("x", &b"{}"[..]);
    let read = || events_with(input.clone(), &Filter::default(), Limits::default());
    assert_eq!([read(), read()], [["=2"], [": cannot open the file: it was read before"]]);
}

#[test]
fn long_names_and_sparse_files_are_read_in_every_format() {
    let name = format!("{}/{}\n", "p".repeat(90), "q".repeat(120));
    for format in ["gnu", "pax --sparse-version=0.0", "pax --sparse-version=0.1", "pax"] {
        let dir = workspace(&format!(
            "mkdir {0}; for i in 1 2 3 4 5 6; do echo $i | dd of='{name}' bs=64k seek=$i status=none; done
             truncate -s 1000000 '{name}'; tar cSf x --format={format} {0}/*",
            &name[..90]
        ));
        let mut members = Vec::new();
        let input = Input::Path(dir.path().join("x"));
        read_archive(&input, Limits::default(), &mut |item| {
            let member = match item {
                Item::Member(member) => member,
                // Here Python extracts to the stand-in name that GNU tar writes after the real one.
                Item::Hazard(_, Hazard::SecondName(_)) if format.ends_with("0.1") => {
                    return ControlFlow::Continue(());
                }
                _ => panic!("{format}"),
            };
            let mut content = Vec::new();
            member.content.read_to_end(&mut content).unwrap();
            members.push((member.name.to_vec(), content));
            ControlFlow::Continue(())
        })
        .unwrap();
        let expected = std::fs::read(dir.path().join(&name)).unwrap();
        assert!(members == [(name.clone().into_bytes(), expected)], "{format}");
    }
}

#[test]
fn damage_is_reported_once_after_what_could_be_read() {
    for (script, whole, message) in [
        ("tar c $F | head -c 2048 >x", 2, "the tar archive is cut off"),
        ("tar c $F | head -c 9000 >x", 2, "the tar archive is cut off"),
        ("tar c $F | gzip | head -c 9000 >x", 2, "the gzip stream is cut off"),
        ("tar c $F | xz -0 | head -c -9 >x", 3, "the xz stream is cut off"),
        ("tar c $F | zstd | head -c -2 >x", 3, "the zstd stream is cut off"),
        ("tar c $F | bzip2 | head -c -2 >x", 3, "the bzip2 stream is cut off"),
        ("tar c d/[ab]* --mtime=@0 | gzip >x; flip x 2", 2, "the gzip stream is damaged"),
        ("tar c d/[ab]* | zstd >x; flip x 1; flip x 2", 2, "the zstd stream is damaged"),
        ("tar c d/[ab]* | xz >x; flip x 28; flip x 29", 2, "the xz stream is damaged"),
        ("tar c d/[ab]* | bzip2 >x; flip x 2; flip x 3", 2, "the bzip2 stream is damaged"),
        ("tar c $F | gzip >x; echo more >>x", 3, "data follows the end of the gzip"),
        ("tar c $F >x; echo more >>x", 3, "data follows the end of the tar"),
        ("zip -q x.zip $F; head -c 9000 x.zip >x", 2, "the zip archive is cut off"),
        ("zip -q - $F | head -c -30 >x", 3, "the zip archive is cut off"),
        ("zip -q0 x.zip $F; mv x.zip x; flip x 9000", 2, "the zip entry is damaged"),
        ("tar c $F | zstd --long=31 >x", 0, "more than 1024 MiB"),
    ] {
        let mut events = events(script);
        let last = events.pop().unwrap();
        assert!(last.contains(message), "{script}: {last}");
        assert_eq!(events, ALL[..whole], "{script}");
    }
}

#[test]
fn a_damaged_member_does_not_hide_the_next() {
    assert_eq!(
        events(
            "gzip <d/c.json | head -c 999 >bad; gzip d/a.json; tar cf in d/a*; tar czf x bad in"
        ),
        ["bad: the gzip stream is cut off", "in!d/a.json.gz=1"]
    );
}

#[test]
fn nesting_and_expansion_are_limited() {
    assert_eq!(events("gzip <d/a.json | gzip | gzip | gzip >x"), ["=1"]);
    assert!(events("gzip <d/a.json | gzip | gzip | gzip | gzip >x")[0].contains("4 levels"));
    assert!(events("truncate -s 9G hole; tar cSf x hole")[0].contains("--max-expanded-size"));
    let dir = workspace("head -c 9000000 /dev/zero | zstd >x; tar cf bombs x x; gzip d/c.json");
    let limits = Limits { expanded_size: 1000 };
    let read = |name| events_with(Input::Path(dir.path().join(name)), &Filter::default(), limits);
    assert!(matches!(&read("bombs")[..], [only] if only.contains("--max-expanded-size")));
    assert_eq!(read("d/c.json.gz"), ["=588895"]);
}

#[test]
fn filters_and_metadata_apply_alike_in_directories_and_archives() {
    let dir = workspace(
        "cd d; gzip b.json; mkdir old .git; touch old/o.json .git/HEAD README .DS_Store
         printf '\\0\\5\\26\\7' >._a.json; printf real >._r.json; tar cf ../x --sort=name .",
    );
    let filter = Filter::new(&["*.json".into()], &["old".into(), "/c.*".into()]).unwrap();
    for (name, prefix) in [("d", ""), ("x", "./")] {
        let mut events =
            events_with(Input::Path(dir.path().join(name)), &filter, Limits::default());
        assert_eq!(events.len(), 9);
        events.retain(|event| event != "skipped");
        let expected = ["._r.json=4", "a.json=1", "b.json.gz=2"];
        assert_eq!(events, expected.map(|event| format!("{prefix}{event}")));
    }
}

#[test]
fn a_filter_sees_the_same_paths_however_the_directory_is_spelled() {
    let dir =
        workspace("mkdir -p e/sub e/x.git; cd e; echo >sub/a; echo >x.git/b; echo >c; echo >sub-d");
    for spelling in ["e", "e/", "e//", "e/.", "./e/./", "e/sub/.."] {
        let listing = list(&[Input::Path(dir.path().join(spelling))], &Filter::default());
        let paths: Vec<_> = listing.files.iter().map(|file| file.relative().unwrap()).collect();
        assert_eq!(paths, ["c", "sub/a", "sub-d", "x.git/b"].map(Path::new), "{spelling}");
    }
}

#[test]
fn what_cannot_be_listed_fails_without_blocking() {
    let dir = workspace("mkdir e; mkfifo e/fifo; ln -s . e/loop; ln -s nowhere e/void");
    let read = |name| {
        events_with(Input::Path(dir.path().join(name)), &Filter::default(), Limits::default())
    };
    assert_eq!(
        read("e"),
        [
            ": this is a FIFO, socket or device, not a regular file",
            ": this symlink leads back to a directory that contains it",
            ": cannot read this path: no such file or directory"
        ]
    );
    assert_eq!(read("absent"), [": cannot open the file: no such file or directory"]);
    let twice = ["d", "d/a.json"].map(|name| Input::Path(dir.path().join(name)));
    assert_eq!(list(&twice, &Filter::default()).files.len(), 3);
}

/// The members of an archive, if it is whole and free of hazards.
fn sound_members(bytes: &[u8]) -> Option<Vec<Vec<u8>>> {
    let input = Input::Bytes { name: "x".into(), content: bytes.into() };
    let mut contents = Some(Vec::new());
    let outcome = read_archive(&input, Limits { expanded_size: 1 << 20 }, &mut |item| {
        match (item, &mut contents) {
            (Item::Member(member), Some(contents)) => {
                let _ = member.content.read_to_end(contents.push_mut(Vec::new()));
            }
            (Item::Hazard(..) | Item::Damaged(..), _) => contents = None,
            _ => {}
        }
        ControlFlow::Continue(())
    });
    outcome.ok().and(contents)
}

#[test]
fn no_changed_byte_or_cut_alters_checksummed_content_unnoticed() {
    let dir = workspace(
        "F='d/a.json d/b.json'; seq 99 >d/a.json; zip -q 1.zip $F; zip -q -fz 2.zip $F; zip -q - $F | cat >3
         for tool in gzip zstd 'xz -0' 'bzip2 -1'; do tar -c -b1 $F | $tool >${tool% *}; done",
    );
    for name in ["1.zip", "2.zip", "3", "gzip", "zstd", "xz", "bzip2"] {
        let bytes = std::fs::read(dir.path().join(name)).unwrap();
        let genuine = sound_members(&bytes).unwrap();
        for at in 0..bytes.len() {
            assert_eq!(sound_members(&bytes[..at]), None, "{name} cut at {at}");
            for change in [1, 0xff] {
                let mut changed = bytes.clone();
                changed[at] ^= change;
                assert!(
                    sound_members(&changed).is_none_or(|read| read == genuine),
                    "{name} at {at}"
                );
            }
        }
    }
}
