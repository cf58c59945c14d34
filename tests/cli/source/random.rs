//! Seeded random trees: whatever `git archive` writes passes, and one change is found exactly.

use std::collections::BTreeMap;
use std::io::Read;

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::Scene;
use crate::support::seeded;

const DIRECTORIES: &[&[u8]] =
    &[b"", b"", b"d/", b"d/e/", b"d.x/", b"s p/", b"caf\xe9/", "ü/".as_bytes()];
const NAMES: &[&[u8]] = &[
    b"a.txt",
    b"b.c",
    b"B.C",
    b"new\nline",
    b"back\\slash",
    b"\xff.txt",
    b"-",
    b"q\"",
    &[b'n'; 150],
    "é.c".as_bytes(),
];
const MODES: &[&str] = &["100644", "100644", "100644", "100755", "120000", "160000"];
const TEXTS: &[&[u8]] = &[
    b"word",
    b"\n",
    b"\n",
    b"\r\n",
    b"\r",
    b"\0",
    b"\x1a",
    b"\x7f",
    b"\xe9",
    "é".as_bytes(),
    "灯".as_bytes(),
    b"$",
    b" ",
    b"$Id$",
    b"$Id: old $",
    b"$Id: a b c $",
    b"$Id:",
    b"$Format:",
    b"$Format:%H%n%an %cI$",
    b"$Format:%h%d %s$",
    b"$Format:%(describe)$",
];
const PATTERNS: &[&str] = &[
    "*",
    "*",
    "*.txt",
    "*.c",
    "/a.txt",
    "d",
    "d/",
    "e/",
    "d/**",
    "**/e",
    "d/*",
    "\"s p\"",
    "[a-b].*",
    "!b.c",
    "[attr]mine",
];
const STATES: &[&str] = &[
    "export-ignore",
    "-export-ignore",
    "export-subst",
    "export-subst",
    "!export-subst",
    "ident",
    "ident=x",
    "text",
    "-text",
    "text=auto",
    "eol=crlf",
    "eol=lf",
    "crlf",
    "crlf=input",
    "binary",
    "-binary",
    "mine",
    "-mine",
    "!text",
    "filter=lfs",
    "working-tree-encoding=UTF-16",
    "working-tree-encoding=utf-16le-bom",
    "working-tree-encoding=UTF-32BE",
    "working-tree-encoding=ISO-8859-1",
    "working-tree-encoding=UTF-8",
];

type Files = BTreeMap<Vec<u8>, (&'static str, Vec<u8>)>;

fn files() -> impl Strategy<Value = Files> {
    let path = (select(DIRECTORIES), select(NAMES))
        .prop_map(|(directory, name)| [directory, name].concat());
    let text = vec(select(TEXTS), 0..7).prop_map(|parts| parts.concat());
    btree_map(path, (select(MODES), text), 4..24)
}

fn attribute_files() -> impl Strategy<Value = Files> {
    let path =
        select(&DIRECTORIES[..5]).prop_map(|directory| [directory, b".gitattributes"].concat());
    let line = (select(PATTERNS), vec(select(STATES), 1..4))
        .prop_map(|(pattern, states)| format!("{pattern} {}\n", states.join(" ")));
    btree_map(
        path,
        (Just("100644"), vec(line, 1..7).prop_map(|lines| lines.concat().into_bytes())),
        1..4,
    )
}

/// A repository with one commit for each of `trees`, the first of them tagged.
fn repository(trees: &[Files]) -> Scene {
    let mut stream = Vec::new();
    for (at, files) in trees.iter().enumerate() {
        stream
            .extend(b"commit refs/heads/main\ncommitter T\xe9 <t@example.com> 1700000000 +0545\n");
        stream.extend(if at == 1 { &b"encoding ISO-8859-1\n"[..] } else { b"" });
        stream.extend(b"data 3\nHi\n");
        for (path, (mode, text)) in files {
            let quoted: String = path.iter().map(|byte| format!("\\{byte:03o}")).collect();
            let text = if *mode == "120000" {
                format!("../{}", text.len()).into_bytes()
            } else {
                text.clone()
            };
            match *mode {
                "160000" => stream.extend(format!("M {mode} {:040} \"{quoted}\"\n", 1).bytes()),
                _ => stream.extend(
                    format!("M {mode} inline \"{quoted}\"\ndata {}\n", text.len())
                        .bytes()
                        .chain(text),
                ),
            }
        }
        if at == 0 {
            stream.extend(
                b"tag v1\nfrom refs/heads/main\ntagger T <t@example.com> 1 +0000\ndata 0\n",
            );
        }
    }
    let scene = Scene::new("git init -q --bare -b main r");
    std::fs::write(scene.path("stream"), stream).unwrap();
    scene.sh("git -C r fast-import --quiet <stream");
    scene
}

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn whatever_git_archive_writes_passes(
        trees in (files(), attribute_files(), files()),
        format in select(&["tar", "zip", "tar.gz --prefix=a/b/"][..]),
        setting in select(&["core.eol=lf", "core.eol=crlf", "core.autocrlf=true", "tar.umask=077"][..]),
        revision in select(&["main", "main~", "main^{tree}"][..]),
    ) {
        let scene = repository(&<[_; 3]>::from(trees));
        scene.sh(&format!("git -C r -c {setting} archive --format={format} {revision} >x"));
        let checked = scene.check(&format!("--rev {} x", revision.replace("^{tree}", "")));
        let list = if format == "zip" { "unzip -Z1 x" } else { "tar tf x" };
        // The attributes may leave out every file.
        if scene.0.try_sh(&format!("{list} | grep -av -e /$ -e '^Empty zipfile'")).stdout.is_empty() {
            checked.fails(2, &["nothing-checked"]);
        } else {
            checked.fails(0, &[]);
        }
    }

    #[test]
    fn one_change_gives_exactly_its_path(files in files(), which: Index, change in 0..4) {
        let scene = repository(&[files]);
        scene.sh("pack >x");
        let genuine = std::fs::read(scene.path("x")).unwrap();
        let mut members = Vec::new();
        for entry in tar::Archive::new(&genuine[..]).entries().unwrap() {
            let (mut entry, mut data) = (entry.unwrap(), Vec::new());
            entry.read_to_end(&mut data).unwrap();
            members.push((entry.header().clone(), entry.path().unwrap().into_owned(), data));
        }
        let regular: Vec<_> = (0..members.len()).filter(|&at| members[at].0.entry_type().is_file()).collect();
        prop_assume!(!regular.is_empty());
        let mut member = members.remove(*which.get(&regular));
        let code = ["changed-content", "wrong-executable-bit", "extra-file", "missing-file"][change as usize];
        match change {
            0 => member.2.push(b'!'),
            1 => member.0.set_mode(member.0.mode().unwrap() ^ 0o111),
            2 => {
                members.push(member.clone());
                member.1.as_mut_os_string().push(".orig");
            }
            _ => {}
        }
        let path = member.1.as_os_str().as_encoded_bytes()[2..].utf8_chunks();
        let path: String = path.map(|chunk| format!("{}{}", chunk.valid(), chunk.invalid().escape_ascii())).collect();
        members.extend((code != "missing-file").then_some(member));

        let mut builder = tar::Builder::new(Vec::new());
        for (old, path, data) in members.iter().filter(|member| !member.0.entry_type().is_pax_global_extensions()) {
            let mut header = tar::Header::new_gnu();
            header.as_old_mut().linkname = old.as_old().linkname;
            header.set_entry_type(old.entry_type());
            header.set_mode(old.mode().unwrap());
            header.set_size(data.len() as u64);
            builder.append_data(&mut header, path, &data[..]).unwrap();
        }
        std::fs::write(scene.path("x"), builder.into_inner().unwrap()).unwrap();
        scene.check("--rev v1 x").fails(1, &[&format!("{code} {path}")]);
    }
}
