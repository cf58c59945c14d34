//! Archives that could extract differently from how they read.

use gix::bstr::ByteSlice;
use tar::Header;

use super::{Checked, Scene};

/// A tar member with whatever name and type it is given.
fn member(kind: u8, name: &str, link: &str, data: &[u8]) -> Vec<u8> {
    let mut header = Header::new_ustar();
    header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
    header.as_old_mut().linkname[..link.len()].copy_from_slice(link.as_bytes());
    header.as_old_mut().linkflag = [kind];
    header.set_mode(0o644);
    header.set_size(data.len() as u64);
    header.set_cksum();
    let mut bytes = [header.as_bytes(), data].concat();
    bytes.resize(bytes.len().next_multiple_of(512), 0);
    bytes
}

fn file(name: &str) -> Vec<u8> {
    member(b'0', name, "", b"")
}

fn pax(kind: u8, record: &str) -> Vec<u8> {
    member(kind, "pax", "", format!("{} {record}\n", record.len() + 4).as_bytes())
}

fn check_bytes(scene: &Scene, bytes: &[u8]) -> Checked {
    std::fs::write(scene.path("x"), bytes).unwrap();
    scene.check("--rev v1 x")
}

#[test]
fn tar_hazards_are_mismatches() {
    let scene = Scene::new("repo; pack >genuine");
    let mut genuine = std::fs::read(scene.path("genuine")).unwrap();
    genuine
        .truncate((genuine.iter().rposition(|&byte| byte != 0).unwrap() + 1).next_multiple_of(512));
    let end = vec![0; 1024];
    check_bytes(&scene, &[&genuine[..], &end].concat()).passes_as("plain");
    let directory = || member(b'5', "p/d/", "", b"");
    for (added, failures) in [
        (vec![file("/etc/motd")], &["unsafe-path /etc/motd"][..]),
        (vec![file("p/../x")], &["unsafe-path ../x"]),
        (vec![file("p/..\\x")], &["unsafe-path ..\\x"]),
        (vec![member(b'5', "../d/", "", b"")], &["unsafe-path ../d/"]),
        (vec![file("p/link/x")], &["unsafe-path link/x"]),
        (vec![member(b'5', "p/link/d/", "", b"")], &["unsafe-path link/d"]),
        (vec![member(b'1', "p/x", "/etc/motd", b"")], &["unsafe-path x"]),
        (vec![member(b'0', "./p//README", "", b"readme\n")], &["repeated-name README"]),
        (vec![member(b'5', "p/link/", "", b"")], &["repeated-name link"]),
        (vec![file("q/README")], &["outside-top-directory q/README"]),
        (vec![file("p/x/.")], &["unsafe-path x/."]),
        (vec![member(b'V', "p/x", "", b"label")], &["special-file x"]),
        (vec![member(b'3', "p/tty", "", b"")], &["special-file tty"]),
        (vec![member(b'5', "p/d/", "", &file("p/x"))], &["hidden-data d", "extra-file x"]),
        (vec![member(b'2', "p/l", "run", b"data")], &["hidden-data l", "extra-file l"]),
        (vec![end.clone(), directory()], &["hidden-data"]),
        (vec![end.clone(), b"payload".to_vec()], &["hidden-data"]),
        (vec![pax(b'g', "path=p/other"), directory()], &["ambiguous-member"]),
        (vec![pax(b'g', "size=512"), directory()], &["ambiguous-member"]),
        (
            vec![pax(b'x', "size=000512"), file("p/x"), file("p/y")],
            &["ambiguous-member x", "extra-file x"],
        ),
        (
            vec![pax(b'x', "path=p/one/"), member(b'L', "n", "", b"p/d/"), directory()],
            &["ambiguous-member d"],
        ),
    ] {
        check_bytes(&scene, &[genuine.clone(), added.concat(), end.clone()].concat())
            .fails(1, failures);
    }
    scene.check("<(pack | gzip; echo payload)").fails(1, &["hidden-data"]);
}

/// `member` with `bytes` at a place in its header.
fn patched(member: &[u8], at: usize, bytes: &[u8]) -> Vec<u8> {
    let mut header = Header::from_byte_slice(&member[..512]).clone();
    header.as_mut_bytes()[at..at + bytes.len()].copy_from_slice(bytes);
    header.set_cksum();
    [header.as_bytes(), &member[512..]].concat()
}

/// A pax header with these records, each of which takes from 10 to 99 bytes.
fn pax_of(records: &[&str]) -> Vec<u8> {
    let records = records.iter().map(|record| format!("{} {record}\n", record.len() + 4));
    member(b'x', "pax", "", records.collect::<String>().as_bytes())
}

/// A commit of one file, `p/a` in its archives.
fn one_file() -> Scene {
    Scene::new("repo 'rm -r *; echo text >a'")
}

#[track_caller]
fn assert_ambiguous(scene: &Scene, bytes: &[u8], case: usize) {
    let checked = check_bytes(scene, bytes);
    let is_ambiguous = |failure: &String| failure.starts_with("ambiguous-member");
    assert!(checked.failures().iter().any(is_ambiguous), "case {case}: {:#}", checked.report);
    assert_eq!(checked.status, 1, "case {case}");
}

#[test]
fn only_tar_headers_that_extractors_read_alike_pass() {
    let scene = one_file();
    let a = member(b'0', "p/a", "", b"text\n");
    let end = [0; 1024];
    let with_pax = |record| [pax_of(&[record]), a.clone()].concat();
    let sparse = |minor| {
        let keys = ["GNU.sparse.major=1", minor, "GNU.sparse.name=p/a", "GNU.sparse.realsize=5"];
        let data = [&b"1\n0\n5\n"[..], &[0; 506], b"text\n"].concat();
        [pax_of(&keys), member(b'0', "p/stand-in", "", &data)].concat()
    };
    let directory = |kind| [member(kind, "p/d/", "", b""), a.clone()].concat();
    for tar in [
        patched(&a, 136, b" 1400000000 "),
        patched(&a, 136, &[0xff; 12]),
        patched(&a, 108, b"\x80\0\0\0\x7f\0\0\0"),
        patched(&a, 329, b"        "),
        patched(&a, 257, &[0; 8]),
        with_pax("mtime=-1.25"),
        with_pax("NODETAR.depth=1"),
        with_pax("LIBARCHIVE.xattr.com.apple.provenance=AQ"),
        with_pax("SCHILY.acl.access=user::rw-,user:www:rwx,other::r--"),
        sparse("GNU.sparse.minor=0"),
        directory(0),
    ] {
        check_bytes(&scene, &[&tar[..], &end].concat()).passes_as("plain");
    }
    let ambiguous = [
        patched(&a, 108, b"zzzzzzz"),
        patched(&a, 116, b"\x80\x01\0\0\0\0\0\0"),
        patched(&a, 136, b"zzzzzzzzzzz"),
        patched(&a, 329, b"zzzzzzz"),
        patched(&patched(&a, 257, b"ustar  \0"), 483, b"1"),
        [patched(&pax_of(&["comment=x"]), 136, b"z"), a.clone()].concat(),
        [patched(&pax_of(&["comment=x"]), 0, b"\x1f\x8b\x08"), a.clone()].concat(),
        [patched(&pax_of(&["comment=x", "path=p/b"]), 124, b"00000000015"), a.clone()].concat(),
        [member(b'L', "n", "", b"p/a\0"), member(0, "p/d/", "", b"text\n")].concat(),
        [member(b'K', "n", "", b"p/b\0"), a.clone()].concat(),
        with_pax("linkpath=p/b"),
        with_pax(" path=p/b"),
        with_pax("mtime=nan"),
        with_pax("uid=99999999999"),
        with_pax("GNU.sparse.realsize=5"),
        with_pax("SCHILY.acl.access=user::rwx,other::r--"),
        sparse("GNU.sparse.minor=1"),
        directory(b'0'),
        [a.clone(), member(b'2', "p/l", "a", b""), member(b'1', "p/h", "p/l", b"")].concat(),
    ];
    for (case, tar) in ambiguous.iter().enumerate() {
        assert_ambiguous(&scene, &[&tar[..], &end].concat(), case);
    }
    check_bytes(&scene, &[&a[..], &member(b'1', "p/h", "p/a/", b""), &end].concat())
        .fails(1, &["unsafe-path h"]);
}

#[test]
fn a_header_that_hides_no_content_does_not_fail_dumps() {
    let scene = one_file();
    scene.sh("git-crosscheck export -q --repo r --history main -o good; cat good/*.json >dump");
    let dump = member(b'0', "dump.json", "", &std::fs::read(scene.path("dump")).unwrap());
    let tar = [member(b'0', "d/", "", b""), patched(&dump, 136, b"z"), vec![0; 1024]];
    std::fs::write(scene.path("x"), tar.concat()).unwrap();
    scene.sh("git-crosscheck dumps --repo r --covers main x");
}

/// A zip of `p/a` alone.
#[derive(Clone, Copy, Default)]
struct Zip<'a> {
    host: u8,
    attributes: u32,
    version: u16,
    flags: u16,
    extra: &'a [u8],
    /// Three bytes, instead of `p/a`.
    name: Option<&'a str>,
    internal: u16,
    disk: u16,
    comment: u16,
}

impl Zip<'_> {
    fn bytes(self) -> Vec<u8> {
        let short =
            |numbers: &[u16]| numbers.iter().flat_map(|n| n.to_le_bytes()).collect::<Vec<_>>();
        let long =
            |numbers: &[u32]| numbers.iter().flat_map(|n| n.to_le_bytes()).collect::<Vec<_>>();
        let name = self.name.unwrap_or("p/a").as_bytes();
        let shared = [
            short(&[self.version, self.flags, 0, 0, 33]),
            long(&[crc32fast::hash(b"text\n"), 5, 5]),
            short(&[3, self.extra.len() as u16]),
        ]
        .concat();
        let local = [b"PK\x03\x04", &shared[..], name, self.extra, b"text\n"].concat();
        let own = [short(&[0, 0, self.internal]), long(&[self.attributes, 0])].concat();
        let central =
            [b"PK\x01\x02\x14", &[self.host][..], &shared, &own, name, self.extra].concat();
        let extent = long(&[central.len() as u32, local.len() as u32]);
        let end =
            [b"PK\x05\x06".to_vec(), short(&[self.disk, 0, 1, 1]), extent, short(&[self.comment])];
        [local, central, end.concat(), vec![b'c'; self.comment.into()]].concat()
    }
}

#[test]
fn only_zip_records_that_extractors_read_alike_pass() {
    let scene = one_file();
    let dos = Zip::default();
    let unix = Zip { host: 3, ..dos };
    let asi = |mode: u16| [&b"nu\x0e\0CRC!"[..], &mode.to_le_bytes(), &[0; 8]].concat();
    for zip in [
        Zip { attributes: 0x20, ..dos },
        // Python on Windows gives this mode to a batch file, and no extractor restores it.
        Zip { attributes: 0o100_777 << 16, ..dos },
        Zip { host: 10, version: 45, ..dos },
        Zip { extra: &asi(0o644), ..dos },
        Zip { extra: &asi(0o100_644), attributes: 0o100_644 << 16, ..unix },
        Zip { extra: b"\xfe\xca\0\0\0\0", ..unix },
    ] {
        check_bytes(&scene, &zip.bytes()).passes_as("plain");
    }
    let ambiguous = [
        Zip { attributes: 0x08, ..dos },
        Zip { host: 2, ..dos },
        Zip { version: 63, ..dos },
        Zip { flags: 0x20, ..dos },
        Zip { internal: 4, ..unix },
        Zip { disk: 1, ..dos },
        Zip { comment: 20_000, ..dos },
        Zip { extra: &asi(0o120_777), ..dos },
        Zip { extra: &asi(0o100_755), ..unix },
        Zip { extra: b"up\x05\0\x01CRC!", ..unix },
        Zip { extra: b"\xfe\xca\x09\0", ..unix },
    ];
    for (case, zip) in ambiguous.map(Zip::bytes).iter().enumerate() {
        assert_ambiguous(&scene, zip, case);
    }
}

#[test]
fn a_zip_name_in_utf8_must_be_marked_so_for_all_extractors() {
    let scene = Scene::new("repo 'rm -r *; echo text >aé'");
    scene.check("<(pack --format=zip)").passes_as("plain");
    let marked = Zip { name: Some("aé"), host: 3, flags: 0x800, ..Zip::default() };
    check_bytes(&scene, &marked.bytes()).passes_as("plain");
    for zip in [Zip { flags: 0, ..marked }, Zip { host: 0, ..marked }] {
        check_bytes(&scene, &zip.bytes()).fails(1, &["ambiguous-member aé"]);
    }
}

#[test]
fn zip_hazards_are_mismatches() {
    let scene = Scene::new("repo; pack --format=zip >genuine");
    let genuine = std::fs::read(scene.path("genuine")).unwrap();
    let patched =
        |at: usize, bytes: &[u8]| [&genuine[..at], bytes, &genuine[at + bytes.len()..]].concat();
    let (local, central) = (genuine.find("p/README").unwrap(), genuine.rfind("p/README").unwrap());
    for (bytes, failure) in [
        (patched(local, b"p/READ.E"), "ambiguous-member README"),
        (patched(local - 8, b"\x01"), "ambiguous-member README"),
        (patched(central + 8, b"xl"), "ambiguous-member README"),
        ([&genuine[..], b"payload"].concat(), "hidden-data"),
    ] {
        check_bytes(&scene, &bytes).fails(1, &[failure]);
    }

    // Drops the central record of an added file, or gives the file another Unicode name.
    scene.sh("unpack; zip -qry x.zip p; touch p/evil; zip -q x.zip p/evil");
    let zip = std::fs::read(scene.path("x.zip")).unwrap();
    let (record, end) = (zip.rfind(b"PK\x01\x02").unwrap(), zip.len() - 22);
    let mut unlisted = [&zip[..record], &zip[end..]].concat();
    unlisted[record + 8] -= 1;
    unlisted[record + 10] -= 1;
    let len = (record - zip.find(b"PK\x01\x02").unwrap()) as u32;
    unlisted[record + 12..record + 16].copy_from_slice(&len.to_le_bytes());
    check_bytes(&scene, &unlisted).fails(1, &["hidden-data evil"]);
    let mut renamed = zip.clone();
    let owner_field = zip.rfind(b"ux\x0b\x00").unwrap();
    renamed[owner_field..owner_field + 15].copy_from_slice(b"up\x0b\x00\x01CRC!p/good");
    check_bytes(&scene, &renamed).fails(1, &["ambiguous-member evil", "extra-file evil"]);
}

#[test]
fn bombs_are_refused() {
    let scene = Scene::new(
        "repo; truncate -s 1T hole; tar cSf sparse hole; rm hole; head -c 9M /dev/zero >zeros",
    );
    scene.check("--rev v1 sparse").fails(2, &["limit-exceeded"]);
    scene
        .check("--rev v1 --max-expanded-size 1M <(tar c zeros | zstd)")
        .fails(2, &["limit-exceeded"]);
    scene.check("<(pack | gzip | gzip | gzip | gzip)").fails(2, &["limit-exceeded"]);
}
