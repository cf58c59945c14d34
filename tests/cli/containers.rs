//! `dumps` on the containers in which people keep them.

mod labels;
mod lists;
mod zones;

use serde_json::{Map, Value};

use crate::support::Scratch;

/// The map from URL to response in a file of `fixtures/forges`, such as `github/commits`.
fn responses(file: &str) -> Map<String, Value> {
    let path = format!("{}/fixtures/forges/{file}.json", env!("CARGO_MANIFEST_DIR"));
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

/// The response in `file` whose URL ends in `end`.
fn response(file: &str, end: &str) -> Value {
    responses(file).into_iter().find(|(url, _)| url.ends_with(end)).expect(end).1
}

fn with_dumps() -> Scratch {
    let scratch = Scratch::new();
    scratch.sh("mkdir d; cp $EDGE/commits/{add,delete,exact-copy}.json d; gzip d/delete.json");
    scratch
}

#[test]
fn every_container_gives_the_summary_of_the_directory() {
    let scratch = with_dumps();
    let expected = scratch.dumps("d").exits(0);
    assert_eq!(expected.count("verified"), 3);
    scratch.sh("tar czf a d; zip -qr b.zip d");
    for input in [
        "a",
        "b.zip",
        "- <b.zip",
        "<(tar c --format=v7 d | zstd)",
        "<(tar cJ b.zip)",
        "- < <(tar cj d)",
    ] {
        assert_eq!(
            scratch.dumps(input).exits(0).json()["summary"],
            expected.json()["summary"],
            "{input}"
        );
    }
}

#[test]
fn a_finding_names_the_member_through_every_archive() {
    let scratch = with_dumps();
    scratch.sh("sed -i s/33188/33261/ d/add.json; zip -q in.zip d/add.json; tar czf out in.zip");
    let run = scratch.dumps("out").exits(1);
    assert_eq!((&*run.each("input")[0], &*run.each("member")[0]), ("out", "in.zip!/d/add.json"));
}

#[test]
fn a_cut_off_archive_is_invalid_and_its_whole_members_are_checked() {
    let scratch = with_dumps();
    for input in [
        "<(tar cz d | head -c -4)",
        "<(tar -c -b1 d | head -c -1024)",
        "<(zip -qr - d | head -c -22)",
    ] {
        let run = scratch.dumps(input).exits(2);
        assert_eq!(
            (run.codes(), run.count("verified")),
            (vec!["corrupt-archive".into()], 3),
            "{input}"
        );
    }
}

#[test]
fn a_member_of_an_unknown_type_is_checked_as_the_file_that_it_extracts_to() {
    let scratch = with_dumps();
    let doctored = scratch.read("d/add.json").replace("33188", "33261");
    let mut header = tar::Header::new_ustar();
    header.set_entry_type(tar::EntryType::new(b'Q'));
    header.set_size(doctored.len() as u64);
    header.set_mode(0o644);
    let mut archive = tar::Builder::new(Vec::new());
    archive.append_data(&mut header, "odd.json", doctored.as_bytes()).unwrap();
    scratch.write("a", archive.into_inner().unwrap());
    assert_eq!(scratch.dumps("a d").exits(1).each("member")[0], "odd.json");
    // GNU tar's own types hold no documents.
    assert_eq!(scratch.dumps("<(tar -c --label=x -g snapshot d)").exits(0).count("verified"), 3);
}

#[test]
fn threads_that_inflate_a_zip_change_no_finding() {
    let scratch = Scratch::new();
    scratch.sh("cp -r $EDGE/commits d; zip -qr whole.zip d");
    let whole = std::fs::read(scratch.path("whole.zip")).unwrap();
    assert_eq!(scratch.dumps("--jobs 4 whole.zip").exits(0).count("verified"), 199);

    // These places are spread over headers, data and the central directory.
    let mut damaged = whole.clone();
    for at in (8..whole.len() - 100).step_by(1009) {
        damaged[at] ^= 1 << (at % 8);
    }
    let end_of_entries = whole.windows(4).position(|it| it == b"PK\x01\x02").unwrap();
    let only_entries = [&damaged[..end_of_entries], &whole[end_of_entries..]].concat();
    for bytes in [damaged, only_entries] {
        scratch.write("bad.zip", bytes);
        let alone = scratch.dumps("--jobs 1 bad.zip").exits(2);
        assert_eq!(scratch.dumps("--jobs 4 bad.zip").exits(2).json(), alone.json());
    }
}
