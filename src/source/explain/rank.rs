//! Ranks a difference by what it can do to someone who builds or runs the archive.
//!
//! A rank only orders the report. A file that is ranked too low still fails the run.

use gix::bstr::ByteSlice;

use crate::finding::Rank;
use crate::source::compare::{Difference, DifferenceKind};
use crate::source::scan::{FileData, MAX_KEPT_FILE};

/// Each list has endings and whole names, in lower case.
const BINARY: &str = "a bin class dll dylib exe jar ko lib node o obj pyc pyd pyo rlib so wasm whl";
const BUILD: &str = "ac am bash bat bazel build build.rs bzl cargo.lock cargo.toml cmake cmakelists.txt cmd \
    conftest.py config.toml configure dockerfile entry_points.txt gemspec gmk gnumakefile gradle gyp gypi in \
    m4 mak makefile makefile.pl makevars meson_options.txt metadata mk ninja npm-shrinkwrap.json \
    package.json pkg-info pom.xml ps1 pth pyproject.toml rakefile sconscript sconstruct setup.cfg setup.py \
    sh sitecustomize.py spec usercustomize.py zsh";
const CODE: &str = "asm awk c cc cjs cpp cs cts cxx el erl ex f f90 go h hh hpp hs hxx inc java jl js jsx kt l \
    lua m mjs ml mm mts php pl pm pxd py pyi pyx r rb rs s scala sed sql swift tcl ts tsx vim vue y zig";
/// Not text, and not run either.
const MEDIA: &str = "bmp ds_store dvi eot gif gmo icns ico jpeg jpg mo mp3 mp4 ogg otf pdf png svgz tif tiff ttf wav webp woff woff2";
/// ELF, Mach-O, Java, WebAssembly and `ar`.
const MAGIC: [&[u8]; 6] = [
    b"\x7fELF",
    b"\xcf\xfa\xed\xfe",
    b"\xce\xfa\xed\xfe",
    b"\xca\xfe\xba\xbe",
    b"\0asm",
    b"!<arch>\n",
];

/// `content` is that of the archive's file, if it is at hand.
pub fn rank(difference: &Difference, content: Option<&[u8]>) -> Rank {
    let (executable, size) = match (&difference.kind, difference.in_archive.map(|file| &file.data))
    {
        (DifferenceKind::Missing, _) => return Rank::Omission,
        (DifferenceKind::Respelled(_), _) => return Rank::Data,
        (_, Some(FileData::Regular { executable, digest })) => (*executable, digest.size),
        _ => (false, 0),
    };
    let rank = rank_of_file(&difference.path, executable, size, content);
    let is_link = matches!(difference.kind, DifferenceKind::LinkTarget(_) | DifferenceKind::Kind);
    if is_link { rank.min(Rank::Code) } else { rank }
}

pub fn rank_of_file(path: &[u8], executable: bool, size: u64, content: Option<&[u8]>) -> Rank {
    let path = path.to_ascii_lowercase();
    let name = path.rsplit_str("/").next().unwrap_or_default();
    let ending = name.rsplit_once_str(".").map(|(_, ending)| ending);
    let is_in = |list: &str| {
        list.split(' ').any(|word| match ending {
            Some(ending) => word.as_bytes() == ending || word.as_bytes() == name,
            // A file named `a` is no library.
            None => word.len() > 4 && word.as_bytes() == name,
        })
    };
    let head = content.map(|content| &content[..content.len().min(8000)]);
    let starts_with = |magic: &[u8]| head.is_some_and(|head| head.starts_with(magic));
    // What is too large to keep is too large to read.
    let is_opaque = head.map_or(size > MAX_KEPT_FILE, |head| head.contains(&0));
    let is_harmless = is_in(MEDIA) || name.starts_with(b"._");

    if MAGIC.into_iter().any(starts_with) || is_in(BINARY) || is_opaque && !is_harmless {
        Rank::Binary
    } else if is_in(BUILD)
        || starts_with(b"#!")
        || executable
        || path.split_str("/").any(|part| part == b".git")
    {
        Rank::BuildCode
    } else if is_in(CODE) {
        Rank::Code
    } else {
        Rank::Data
    }
}
