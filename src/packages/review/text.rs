//! What makes one changed text worth reading before another. It only orders a report.

use gix::bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};

/// With these, JavaScript, Python and Rust reach other programs, the network or secrets, or run text.
const REACHING: [&str; 25] = [
    "child_process",
    "subprocess",
    "os.system",
    "Command::new",
    "exec(",
    "execSync",
    "spawn(",
    "eval(",
    "Function(",
    "__import__",
    "import(",
    "fetch(",
    "XMLHttpRequest",
    "WebSocket",
    "urlopen",
    "socket.",
    "https.request",
    "https.get",
    "TcpStream",
    "process.env",
    "environ",
    "homedir",
    "atob(",
    "b64decode",
    "fromCharCode",
];

/// Those of [`REACHING`] that `new` has more often than `old`.
pub fn gains(old: &[u8], new: &[u8]) -> Vec<String> {
    // `environment` and `noopFunction(` reach nothing.
    let count = |text: &[u8], name: &str| {
        let is_letter =
            |at: Option<usize>| at.and_then(|at| text.get(at)).is_some_and(u8::is_ascii_alphabetic);
        let is_closed = name.ends_with(['(', '.']);
        let stands_alone = |&at: &usize| {
            !is_letter(at.checked_sub(1)) && (is_closed || !is_letter(Some(at + name.len())))
        };
        text.find_iter(name).filter(stands_alone).count()
    };
    let gained = REACHING.into_iter().filter(|name| count(new, name) > count(old, name));
    gained.map(|name| name.trim_end_matches(['(', '.']).into()).collect()
}

/// Which of `changed` texts, each an old and a new one, have gained a word that no other of `all` has.
/// An honest change shows in several files: the source, each format of the build, its map.
pub fn have_words_of_their_own<'a>(
    changed: &[Option<(&[u8], &'a [u8])>],
    all: impl Iterator<Item = &'a [u8]>,
) -> Vec<bool> {
    let gained = |(old, new): (&[u8], &'a [u8])| {
        let known = FxHashSet::from_iter(words(old));
        FxHashSet::from_iter(words(new).filter(|word| !known.contains(word)))
    };
    let gained = Vec::from_iter(changed.iter().map(|texts| texts.map(gained).unwrap_or_default()));
    let mut holders = FxHashMap::from_iter(gained.iter().flatten().map(|&word| (word, 0)));
    let has_any = !holders.is_empty();
    for text in all.filter(|_| has_any) {
        let own = FxHashSet::from_iter(words(text).filter(|word| holders.contains_key(word)));
        own.into_iter().for_each(|word| *holders.entry(word).or_default() += 1);
    }
    gained.iter().map(|words| words.iter().any(|word| holders[word] == 1)).collect()
}

/// Short ones are a minifier's.
fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| !byte.is_ascii_alphabetic()).filter(|word| word.len() > 3)
}
