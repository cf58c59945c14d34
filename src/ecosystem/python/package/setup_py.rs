//! The arguments of `setup()`, as far as `setup.py` spells them out. Nothing is run.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::ini::Ini;

const MAX_DEPTH: usize = 8;

/// What a project says of one setting.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Setting {
    #[default]
    Absent,
    /// In the shape that `[tool.setuptools]` gives it.
    Known(Value),
    /// Only running `setup.py` would tell.
    Computed,
}

impl Setting {
    /// Null unless it is known.
    pub fn value(&self) -> &Value {
        if let Self::Known(value) = self { value } else { &Value::Null }
    }
}

#[derive(Debug, PartialEq)]
enum Token<'a> {
    Word(&'a str),
    Text(&'a str),
    /// Punctuation, a line's end outside brackets, or the quote of a string that is not plain.
    Sign(char),
}

pub struct SetupPy<'a> {
    tokens: Vec<Token<'a>>,
    /// Where each word stands.
    words: BTreeMap<&'a str, Vec<usize>>,
    /// Where a word names an argument of a call.
    keywords: BTreeSet<usize>,
}

impl<'a> SetupPy<'a> {
    pub fn new(script: &'a str) -> Self {
        let (tokens, mut words) = (tokens(script), BTreeMap::<_, Vec<_>>::new());
        let (mut keywords, mut depth) = (BTreeSet::new(), 0_usize);
        for (at, token) in tokens.iter().enumerate() {
            match token {
                Token::Word(word) => words.entry(*word).or_default().push(at),
                Token::Sign('(') => depth += 1,
                Token::Sign(')') => depth = depth.saturating_sub(1),
                _ => {}
            }
            if let [.., Token::Sign('(' | ','), Token::Word(_), Token::Sign('=')] = tokens[..=at] {
                keywords.extend((depth > 0).then_some(at - 1));
            }
        }
        Self { tokens, words, keywords }
    }

    /// Whether it has `text` as a name or as a whole string.
    pub fn mentions(&self, text: &str) -> bool {
        self.words.contains_key(text) || self.tokens.contains(&Token::Text(text))
    }

    /// Every plain string.
    pub fn texts(&self) -> impl Iterator<Item = &'a str> {
        self.tokens.iter().filter_map(|token| match token {
            Token::Text(text) => Some(*text),
            _ => None,
        })
    }

    pub fn argument(&self, name: &str) -> Setting {
        let is_call = |&&at: &&usize| {
            self.tokens.get(at + 1) == Some(&Token::Sign('('))
                && self.tokens[..at].last() != Some(&Token::Word("def"))
        };
        let calls = Vec::from_iter(self.words.get("setup").into_iter().flatten().filter(is_call));
        let [&call] = calls[..] else { return Setting::Computed };
        let mut setting = Setting::Absent;
        for argument in split(until(&self.tokens[call + 2..], ')'), ',') {
            match argument {
                [Token::Word(key), Token::Sign('='), value @ ..] if *key == name => {
                    return self.value(value, 0).map_or(Setting::Computed, Setting::Known);
                }
                [Token::Sign('*'), ..] => setting = Setting::Computed,
                _ => {}
            }
        }
        setting
    }

    /// The same, but absent if it is empty, or if nothing in the script could pass it.
    pub fn effective(&self, name: &str) -> Setting {
        let is_spread = |tokens: &[Token]| {
            matches!(tokens, [Token::Sign('(' | ','), Token::Sign('*'), Token::Sign('*')])
        };
        match self.argument(name) {
            Setting::Known(value) if [json!([]), json!({}), json!("")].contains(&value) => {
                Setting::Absent
            }
            Setting::Computed if !self.mentions(name) && !self.tokens.windows(3).any(is_spread) => {
                Setting::Absent
            }
            setting => setting,
        }
    }

    /// Takes from `setup.cfg` what setuptools ignores there, since `setup()` has that argument.
    pub fn overrule(&self, cfg: &mut Ini) {
        for key in ["name", "version"] {
            let Some(section) = cfg.get_mut("metadata").filter(|it| it.contains_key(key)) else {
                continue;
            };
            match self.effective(key) {
                Setting::Absent => None,
                Setting::Known(Value::String(text)) => section.insert(key.into(), text),
                _ => section.remove(key),
            };
        }
        for key in ["install_requires", "extras_require", "entry_points"] {
            if self.effective(key) != Setting::Absent {
                cfg.remove(&format!("options.{key}"));
                cfg.get_mut("options").map(|section| section.remove(key));
            }
        }
    }

    fn value(&self, tokens: &[Token], depth: usize) -> Option<Value> {
        let inner = |tokens| (depth < MAX_DEPTH).then(|| self.value(tokens, depth + 1))?;
        match tokens {
            [Token::Text(text)] => Some((*text).into()),
            [Token::Word("True")] => Some(true.into()),
            [Token::Word("False")] => Some(false.into()),
            [Token::Word(name)] => inner(self.only_assignment(name)?),
            [Token::Sign('[' | '('), rest @ ..] => {
                split(whole_bracket(rest)?, ',').into_iter().map(inner).collect()
            }
            [Token::Sign('{'), rest @ ..] => {
                let entry = |entry| match split(entry, ':')[..] {
                    [[Token::Text(key)], value] => Some(((*key).to_owned(), inner(value)?)),
                    _ => None,
                };
                let entries = split(whole_bracket(rest)?, ',').into_iter().map(entry);
                entries.collect::<Option<_>>().map(Value::Object)
            }
            [Token::Word("setuptools"), Token::Sign('.'), rest @ ..] => inner(rest),
            [
                Token::Word(finder @ ("find_packages" | "find_namespace_packages")),
                Token::Sign('('),
                rest @ ..,
            ] => {
                let mut find = json!({ "namespaces": *finder != "find_packages" });
                for (at, argument) in split(whole_bracket(rest)?, ',').into_iter().enumerate() {
                    let (key, value) = match argument {
                        [Token::Word(key), Token::Sign('='), value @ ..] => (*key, value),
                        value => (*["where", "exclude", "include"].get(at)?, value),
                    };
                    find[key] = inner(value)?;
                }
                Some(json!({ "find": find }))
            }
            _ => None,
        }
    }

    /// The value of a name that is assigned once and used once, so that nothing can change it.
    fn only_assignment(&self, name: &str) -> Option<&[Token<'a>]> {
        let uses = self.words.get(name)?.iter().filter(|at| !self.keywords.contains(at));
        let [&first, _] = Vec::from_iter(uses.take(3))[..] else { return None };
        match (self.tokens[..first].last(), &self.tokens[first + 1..]) {
            (None | Some(Token::Sign('\n')), [Token::Sign('='), rest @ ..]) => {
                Some(until(rest, '\n'))
            }
            _ => None,
        }
    }
}

/// The tokens before the first `end` or closing bracket that is outside any bracket they open.
fn until<'t, 'a>(tokens: &'t [Token<'a>], end: char) -> &'t [Token<'a>] {
    let mut depth = 0_usize;
    let len = tokens.iter().position(|token| {
        match *token {
            Token::Sign(sign) if depth == 0 && (sign == end || ")]}".contains(sign)) => {
                return true;
            }
            Token::Sign('(' | '[' | '{') => depth += 1,
            Token::Sign(')' | ']' | '}') => depth -= 1,
            _ => {}
        }
        false
    });
    &tokens[..len.unwrap_or(tokens.len())]
}

/// What a bracket holds, if `rest`, which follows its opening, ends where it closes.
fn whole_bracket<'t, 'a>(rest: &'t [Token<'a>]) -> Option<&'t [Token<'a>]> {
    Some(until(rest, ')')).filter(|inside| inside.len() + 1 == rest.len())
}

fn split<'t, 'a>(mut tokens: &'t [Token<'a>], separator: char) -> Vec<&'t [Token<'a>]> {
    let mut parts = Vec::new();
    while !tokens.is_empty() {
        let part = until(tokens, separator);
        parts.push(part);
        tokens = tokens.get(part.len() + 1..).unwrap_or_default();
    }
    parts
}

fn tokens(mut rest: &str) -> Vec<Token<'_>> {
    let is_in_word = |c: char| c.is_alphanumeric() || c == '_';
    let (mut tokens, mut depth) = (Vec::new(), 0_usize);
    while let Some(first) = rest.chars().next() {
        let mut len = first.len_utf8();
        match first {
            '#' => len = rest.find(['\n', '\r']).unwrap_or(rest.len()),
            '\\' if rest[1..].starts_with("\r\n") => len += 2,
            '\\' => len += usize::from(rest[1..].starts_with('\n')),
            '"' | '\'' => {
                let token;
                (token, len) = string(rest);
                tokens.push(token);
            }
            '\n' | '\r' if depth == 0 => tokens.push(Token::Sign('\n')),
            _ if first.is_whitespace() || first == '\u{feff}' => {}
            _ if is_in_word(first) => {
                len = rest.find(|c| !is_in_word(c)).unwrap_or(rest.len());
                tokens.push(Token::Word(&rest[..len]));
            }
            _ => {
                depth += usize::from("([{".contains(first));
                depth = depth.saturating_sub(")]}".contains(first).into());
                tokens.push(Token::Sign(first));
            }
        }
        rest = &rest[len..];
    }
    tokens
}

/// The string that `text` starts with, and its length with the quotes.
fn string(text: &str) -> (Token<'_>, usize) {
    let is_long = text.starts_with("\"\"\"") || text.starts_with("'''");
    let (quote, body) = text.split_at(if is_long { 3 } else { 1 });
    let (mut characters, mut has_escape) = (body.char_indices(), false);
    while let Some((at, character)) = characters.next() {
        if character == '\\' {
            has_escape = true;
            characters.next();
        } else if body[at..].starts_with(quote) {
            let token = if has_escape { Token::Sign('"') } else { Token::Text(&body[..at]) };
            return (token, at + 2 * quote.len());
        }
    }
    (Token::Sign('"'), text.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_spelled_out_is_known() {
        let list = Setting::Known(json!(["a", "b"]));
        let find = json!({ "find": { "namespaces": false, "where": "src", "exclude": ["t"] } });
        for (script, expected) in [
            ("setup(name='x', packages=['a', \"b\",], # packages=[]\n)", list.clone()),
            ("packages = ('a',\n 'b')\r\nsetup(packages=packages)", list),
            (
                "setup(packages=setuptools.find_packages('src', exclude=['t']))",
                Setting::Known(find),
            ),
            ("'''setup(packages=['a'])'''\nsetup(x=f(packages=['a']))", Setting::Absent),
            ("p = ['a']\np.append('b')\nsetup(packages=p)", Setting::Computed),
            ("p = ['a']\nv, p = 1, ['b']\nsetup(packages=p)", Setting::Computed),
            ("setup(packages=['a'] + ['b'])", Setting::Computed),
            ("setup(packages=[f'{a}'])", Setting::Computed),
            ("setup(**settings)", Setting::Computed),
            ("setup(packages=['a'])\nsetup()", Setting::Computed),
            ("setup(packages=[[['é\\", Setting::Computed),
        ] {
            assert_eq!(SetupPy::new(script).argument("packages"), expected, "{script}");
        }
    }
}
