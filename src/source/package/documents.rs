//! The files that are only for people to read, as far as a name tells.

/// Markdown and its kin, and plain texts such as `LICENSE-MIT` and `NEWS.txt`.
pub fn is_document(path: &str) -> bool {
    const ENDINGS: [&str; 4] = ["adoc", "markdown", "md", "rst"];
    const TEXTS: &str = "authors changelog changes contributors copying copyright history licence \
        license news notice readme unlicense";
    let (first_word, ending) = first_word_and_ending(path);
    ENDINGS.contains(&&*ending)
        || ending == "txt" && TEXTS.split(' ').any(|text| text == first_word)
}

pub fn is_licence_text(path: &str) -> bool {
    const NAMES: [&str; 6] = ["copying", "copyright", "licence", "license", "notice", "unlicense"];
    is_document(path) && NAMES.contains(&&*first_word_and_ending(path).0)
}

/// Both are in lower case. A name without an ending is a `txt`.
fn first_word_and_ending(path: &str) -> (String, String) {
    let name = path.rsplit('/').next().unwrap_or_default().to_ascii_lowercase();
    let (stem, ending) = name.rsplit_once('.').unwrap_or((&name, "txt"));
    (stem.split(['-', '_']).next().unwrap_or_default().into(), ending.into())
}
