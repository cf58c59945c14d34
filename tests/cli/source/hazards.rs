//! Archives that could extract differently from how they read.

use gix::bstr::ByteSlice;
use tar::{EntryType, Header};

use super::{Checked, Scene};

/// A tar member with whatever name and type it is given.
fn member(kind: u8, name: &str, link: &str, data: &[u8]) -> Vec<u8> {
    let mut header = Header::new_ustar();
    header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
    header.as_old_mut().linkname[..link.len()].copy_from_slice(link.as_bytes());
    header.set_entry_type(EntryType::new(kind));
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
