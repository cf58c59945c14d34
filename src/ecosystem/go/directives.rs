//! The syntax that `go.mod` and `go.work` share.

/// One line, or one line of a block such as `require (...)`.
pub struct Directive<'a> {
    pub line: usize,
    pub verb: &'a str,
    /// Without their quotes.
    pub arguments: Vec<&'a str>,
}

/// The directives of `text`, or the number of a line that Go might read otherwise than we do.
pub fn parse(text: &str) -> Result<Vec<Directive<'_>>, usize> {
    let (mut directives, mut block) = (Vec::new(), None);
    for (text, line) in text.split('\n').zip(1..) {
        let words = words(text).ok_or(line)?;
        let (verb, arguments) = match (block, &words[..]) {
            (_, []) | (None, [_, "(", ")"]) => continue,
            (None, [verb, "("]) => {
                block = Some((*verb, line));
                continue;
            }
            (Some(_), [")"]) => {
                block = None;
                continue;
            }
            (Some((verb, _)), arguments) => (verb, arguments),
            (None, [verb, arguments @ ..]) => (*verb, arguments),
        };
        if words.iter().any(|word| ["(", ")"].contains(word)) {
            return Err(line);
        }
        directives.push(Directive { line, verb, arguments: arguments.into() });
    }
    block.map_or(Ok(directives), |(_, line)| Err(line))
}

/// The argument of the first `verb` in a module's own `go.mod`. Old ones are often malformed
/// elsewhere, so this goes by that line alone.
pub fn value_of<'a>(text: &'a str, verb: &str) -> Option<&'a str> {
    text.split('\n').find_map(|line| match words(line)?[..] {
        [own, value] if own == verb && value != "(" => Some(value),
        _ => None,
    })
}

/// `None` for an escape, a quote that is left open, or more words than any directive has.
fn words(mut line: &str) -> Option<Vec<&str>> {
    const MARKS: [char; 7] = ['(', ')', '[', ']', '{', '}', ','];
    const MAX_WORDS: usize = 16;
    let mut words = Vec::new();
    while words.len() <= MAX_WORDS {
        line = line.trim_start();
        let Some(first) = line.chars().next().filter(|_| !line.starts_with("//")) else {
            return Some(words);
        };
        let (word, rest) = if first == '"' || first == '`' {
            let is_plain = |word: &str| !word.contains('\\') && !["(", ")"].contains(&word);
            line[1..].split_once(first).filter(|(word, _)| is_plain(word))?
        } else if MARKS.contains(&first) {
            line.split_at(1)
        } else {
            let len = line.find(|c: char| c.is_whitespace() || MARKS.contains(&c));
            let word = &line[..len.unwrap_or(line.len())];
            line.split_at(word.find("//").unwrap_or(word.len()))
        };
        words.push(word);
        line = rest;
    }
    None
}
