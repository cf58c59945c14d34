//! The header fields of `METADATA`, `PKG-INFO` and `WHEEL`.

/// The fields that installers act on, in lower case.
const ACTED_ON: &[&str] = &[
    "metadata-version",
    "name",
    "version",
    "dynamic",
    "requires-dist",
    "requires-python",
    "provides-extra",
    "provides-dist",
    "obsoletes-dist",
];

const FORGES: &[&str] = &["github.com", "gitlab.com", "codeberg.org", "bitbucket.org"];

pub struct Headers {
    /// Names are in lower case.
    pub fields: Vec<(String, String)>,
    /// A line that installers would not all read in the same way.
    pub ambiguous: Option<String>,
}

/// Whether Python's `str.splitlines` ends a line here.
pub fn is_line_break(c: char) -> bool {
    matches!(c, '\n'..='\r' | '\x1c'..='\x1e' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

impl Headers {
    pub fn parse(content: &[u8]) -> Self {
        let is_acted_on = |line: &str| {
            let name = line.split(':').next().unwrap_or_default().trim_end();
            line.contains(':') && ACTED_ON.iter().any(|known| name.eq_ignore_ascii_case(known))
        };
        let mut headers = Self { fields: Vec::new(), ambiguous: None };
        // Python stops at a line that is no field, and other parsers read on.
        let mut has_stopped = false;
        for line in String::from_utf8_lossy(content).lines().take_while(|line| !line.is_empty()) {
            let field = line.split_once(':');
            let field = field.filter(|(name, _)| name.bytes().all(|byte| byte.is_ascii_graphic()));
            match (field, headers.fields.last_mut()) {
                _ if has_stopped => {}
                (_, Some((_, value))) if line.starts_with([' ', '\t']) => *value += line,
                (Some((name, value)), _) => {
                    headers.fields.push((name.to_ascii_lowercase(), value.into()));
                }
                _ => has_stopped = true,
            }
            let mut hidden = line.split(is_line_break).skip(usize::from(!has_stopped));
            if line.contains('\r') || hidden.any(is_acted_on) {
                headers.ambiguous.get_or_insert_with(|| line.into());
            }
        }
        headers
    }

    pub fn all<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        let named = self.fields.iter().filter(move |field| field.0.eq_ignore_ascii_case(name));
        named.map(|(_, value)| value.trim())
    }

    pub fn first<'a>(&'a self, name: &'a str) -> Option<&'a str> {
        self.all(name).next()
    }

    /// The URL that is most likely the repository's.
    pub fn repository(&self) -> Option<String> {
        let labelled = self.all("project-url").filter_map(|value| value.split_once(','));
        let others = self.all("home-page").chain(self.all("download-url"));
        let urls = labelled.chain(others.map(|url| ("home", url)));
        let ranked = urls.filter_map(|(label, url)| {
            let (label, url) = (label.to_ascii_lowercase(), url.trim());
            let is_source = ["source", "repo"].iter().any(|word| label.contains(word))
                || matches!(label.trim(), "code" | "git" | "github" | "gitlab");
            let parts = Vec::from_iter(url.split('/'));
            let on_forge = match parts[..] {
                [_, "", host, owner, _, ..] => FORGES.contains(&host) && owner != "sponsors",
                _ => false,
            };
            match (is_source, label.starts_with("home")) {
                (true, _) => Some(((!on_forge, 0), url.to_owned())),
                (_, true) if on_forge => Some(((false, 1), url.to_owned())),
                // Such as the tracker or the releases.
                _ => on_forge.then(|| ((false, 2), parts[..5].join("/"))),
            }
        });
        ranked.min_by_key(|(rank, _)| *rank).map(|(_, url)| url)
    }
}
