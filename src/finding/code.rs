//! Every code, with its class and its explanation. `explain` and the manual both print this table.

use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

/// How a finding bears on the verdict. An earlier class outranks a later one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Class {
    /// The clone proves a claim false.
    Mismatch,
    /// The input or the command line cannot be read.
    Invalid,
    /// This clone can neither prove nor refute a claim.
    Unverifiable,
    /// Worth knowing; every claim still holds.
    Warning,
}

impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Mismatch => "mismatch",
            Self::Invalid => "invalid",
            Self::Unverifiable => "unverifiable",
            Self::Warning => "warning",
        })
    }
}

macro_rules! codes {
    ($($class:ident $variant:ident $name:literal $meaning:literal $causes:literal $remedy:literal)*) => {
        /// The kind of a finding. A code never changes its name or its meaning.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema)]
        #[non_exhaustive]
        pub enum Code {
            $(#[doc = $meaning] #[serde(rename = $name)] $variant,)*
        }

        impl Code {
            /// Every code.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The kebab-case name, as in reports and flags.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),* }
            }

            /// The class of findings with this code, unless they are allowed or denied.
            pub fn class(self) -> Class {
                match self { $(Self::$variant => Class::$class),* }
            }

            /// What the code means, in one sentence.
            pub fn meaning(self) -> &'static str {
                match self { $(Self::$variant => $meaning),* }
            }

            /// Its usual causes.
            pub fn causes(self) -> &'static str {
                match self { $(Self::$variant => $causes),* }
            }

            /// What to do about it.
            pub fn remedy(self) -> &'static str {
                match self { $(Self::$variant => $remedy),* }
            }
        }
    };
}

impl Code {
    /// The code of this name, in any letter case.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|code| code.name().eq_ignore_ascii_case(name))
    }

    /// Whether `--allow` may lower this code to a warning.
    pub fn can_be_allowed(self) -> bool {
        !matches!(
            self,
            // A pass would not say what was checked.
            Self::NothingChecked
                | Self::BadRevision
                | Self::TooManyFindings
                | Self::UnreadRemainder
                | Self::Cancelled
                | Self::AmbiguousAccept
                // An archive could extract differently from how it reads.
                | Self::UnsafePath
                | Self::RepeatedName
                | Self::OutsideTopDirectory
                | Self::SpecialFile
                | Self::SetuidBit
                | Self::HiddenData
                | Self::AmbiguousMember
                | Self::HashCollision
        )
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

codes! {
    Mismatch WrongCommit "wrong-commit"
        "The dump describes another commit than the one whose id it carries."
        "The id was edited, or a script put one commit's id on another's data."
        "Fetch the dump again, or mend it with `--repair-to`."
    Mismatch WrongObjectType "wrong-object-type"
        "An id names another type of object than the document says."
        "A tree's or a tag's id stands where a commit's belongs, or an entry's `type` was edited."
        "Fetch the document again."
    Mismatch WrongTree "wrong-tree"
        "The commit has another tree."
        "The dump was edited, or fields of two commits were mixed."
        "Fetch the dump again, or mend it with `--repair-to`."
    Mismatch WrongParents "wrong-parents"
        "The commit has other parents, or has them in another order."
        "The list was edited or sorted, or the server's copy is shallow or grafted."
        "Fetch the dump again, or mend it with `--repair-to`."
    Mismatch DroppedParents "dropped-parents"
        "A log entry has no parents, though the commit does."
        "Gitiles does this when the log of a path follows a rename, and then lists the whole tree as added."
        "Fetch the log with `follow=0`, or pass `--allow dropped-parents`."
    Mismatch WrongPerson "wrong-person"
        "An author or a committer is present where Gitiles leaves them out, or the reverse."
        "A script dropped the key, or filled it in for a malformed commit."
        "Fetch the dump again, or mend it with `--repair-to`."
    Mismatch WrongName "wrong-name"
        "The author or the committer has another name."
        "A mailmap was applied, the name was redacted, or the file was saved in another encoding."
        "Mend the dump with `--repair-to`. If names are redacted on purpose, pass `--allow wrong-name`."
    Mismatch WrongEmail "wrong-email"
        "The author or the committer has another email address."
        "A mailmap was applied, or the address was redacted or lower-cased."
        "Mend the dump with `--repair-to`. If addresses are redacted on purpose, pass `--allow wrong-email`."
    Mismatch WrongTime "wrong-time"
        "A time has another instant or another zone."
        "A script converted it to local time, or `--time-zone` names another zone than the server's."
        "Check `--time-zone`, or mend the dump with `--repair-to`."
    Mismatch WrongMessage "wrong-message"
        "The commit has another message."
        "A script trimmed it or changed its line ends, or the file was saved in another encoding."
        "Fetch the dump again, or mend it with `--repair-to`."
    Mismatch WrongType "wrong-type"
        "A `tree_diff` entry has the wrong `type`."
        "The entry was edited, or comes from a tool that pairs files by other rules than JGit's."
        "Fetch the dump again, or mend it with `--repair-to`."
    Mismatch WrongPath "wrong-path"
        "A file is at another path than the document says."
        "The path was edited, quoted, normalized or saved in another encoding."
        "Fetch the document again. `--repair-to` mends a commit dump."
    Mismatch WrongId "wrong-id"
        "The object at a path has another id."
        "The document was edited or damaged, or is about another revision."
        "Fetch the document again. `--repair-to` mends a commit dump."
    Mismatch WrongMode "wrong-mode"
        "The object at a path has another mode."
        "The mode was edited, or written in octal. Gitiles writes decimal: 33188 for 100644."
        "Fetch the document again. `--repair-to` mends a commit dump."
    Mismatch WrongPlaceholder "wrong-placeholder"
        "The absent side of an add or a delete is not the zero id, mode 0 and `/dev/null`."
        "A script filled in or blanked the side."
        "Fetch the dump again, or mend it with `--repair-to`."
    Mismatch WrongScore "wrong-score"
        "A score is not JGit's, is missing from a rename or a copy, or stands on another entry."
        "It was edited, or computed by Git, which scores differently."
        "Fetch the dump again, or mend it with `--repair-to`."
    Mismatch MissingChange "missing-change"
        "The commit makes a change that `tree_diff` does not list."
        "The list was filtered or cut short."
        "Fetch the dump again, or mend it with `--repair-to`."
    Mismatch InventedChange "invented-change"
        "`tree_diff` lists a change that the commit does not make."
        "The entry belongs to another commit, or a merge was compared with one parent. Gitiles lists nothing for a merge."
        "Fetch the dump again, or mend it with `--repair-to`."
    Mismatch RepeatedChange "repeated-change"
        "`tree_diff` lists one change twice."
        "An entry was duplicated, or one removed file is used by two deletes or renames. After its first rename, JGit calls each use a copy."
        "Fetch the dump again, or mend it with `--repair-to`."
    Mismatch ImpossibleRename "impossible-rename"
        "A rename or a copy joins two files that JGit would never pair."
        "The files are too unlike, or the source was not removed by the commit. Git pairs files that JGit does not."
        "Fetch the dump again, or mend it with `--repair-to`."
    Mismatch UnpairedRename "unpaired-rename"
        "An added file has the id and kind of a removed one, so JGit would have paired them."
        "A rename was split into a delete and an add, or the dump comes from a tool without rename detection."
        "Fetch the dump again, or mend it with `--repair-to`."
    Mismatch WrongPatch "wrong-patch"
        "A patch does not turn the old file into the new one, or does not apply."
        "A search and replace ran through it, its line ends were converted, or it belongs to another commit."
        "Fetch the document again."
    Mismatch WrongCount "wrong-count"
        "A count of lines, files or commits is one that the clone rules out."
        "It was edited, or was taken of another commit or another range."
        "Fetch the document again, or count again."
    Mismatch WrongOrder "wrong-order"
        "With `--strict`: the entries are true, but not in the order that Gitiles writes."
        "A script sorted them."
        "Drop `--strict`, or mend the dump with `--strict --repair-to`."
    Mismatch WrongPairing "wrong-pairing"
        "With `--strict`: the renames are possible, but not those that a current Gitiles reports."
        "The server had an older JGit or another rename limit."
        "Drop `--strict`, pass the server's `--rename-limit`, or mend the dump with `--strict --repair-to`."
    Mismatch MissingEntry "missing-entry"
        "A tree has an entry that its listing does not."
        "The listing was filtered or cut short."
        "Fetch the listing again."
    Mismatch InventedEntry "invented-entry"
        "A listing has an entry that the tree does not, or has one twice."
        "The listing was edited, or two were merged."
        "Fetch the listing again."
    Mismatch WrongSize "wrong-size"
        "A listed file has another size, or something that is no file has one."
        "The listing was edited."
        "Fetch the listing again."
    Mismatch WrongTarget "wrong-target"
        "A listed symlink has another target, or something that is no symlink has one."
        "The listing was edited."
        "Fetch the listing again."
    Mismatch WrongTag "wrong-tag"
        "A tag points elsewhere in the clone."
        "The tag was moved after the document or the clone was made, or the document is about another project."
        "Find out which of the two is the released one. `git fetch --tags --force` updates the clone."
    Mismatch WrongPeeled "wrong-peeled"
        "A ref's `peeled` is not the object that its `value` leads to."
        "The document was edited."
        "Fetch the refs again."
    Mismatch Misfiled "misfiled"
        "A commit dump is filed under the full id of another commit."
        "A scraper saved a response under the wrong name, so the named commit's dump is probably lost."
        "Rename the file, or let `--repair-to` write the named commit's dump in its place."
    Mismatch NotCovered "not-covered"
        "With `--covers`: a commit has no verified dump."
        "It was never fetched, or its dump has a finding of its own."
        "`--repair-to` adds the missing dumps, and so does `export`."
    Mismatch OnlyInLog "only-in-log"
        "With `--covers`: a commit was seen only without its `tree_diff`."
        "The log was fetched without `name-status=1`."
        "Add the dump with `--repair-to`, or pass `--allow only-in-log` if you do not need the changes."
    Mismatch ExtraFile "extra-file"
        "A source archive has a file that the commit does not, or that `git archive` leaves out."
        "A build generated it, as it does `configure` or `PKG-INFO`, or someone added it."
        "Read the file. If it is meant, record it with `--write-accept`."
    Mismatch MissingFile "missing-file"
        "The commit has a file that a source archive does not."
        "The packaging tool leaves it out, or `--rev` or `--path` is wrong."
        "Record it with `--write-accept`, or add a line such as `missing-file .github/` to the accept file."
    Mismatch ChangedContent "changed-content"
        "A file of a source archive has other content than in the commit."
        "The packaging tool rewrote it, the work tree was dirty, `--rev` is wrong, or someone tampered with it."
        "Read the change with `--diff`. If it is meant, record it with `--write-accept`."
    Mismatch WrongExecutableBit "wrong-executable-bit"
        "A file is executable in a source archive and not in the commit, or the reverse."
        "The archive was made on Windows, or by a tool that sets its own modes."
        "Accept it, or pass `--allow wrong-executable-bit`."
    Mismatch WrongKind "wrong-kind"
        "A path is a file, a symlink or a directory in a source archive, and another of these in the commit."
        "The packaging tool followed a symlink, or someone replaced a file."
        "Look at the member. If it is meant, record it with `--write-accept`."
    Mismatch WrongLinkTarget "wrong-link-target"
        "A symlink of a source archive points elsewhere than in the commit."
        "The work tree was dirty, or someone tampered with it."
        "Check where it leads. If it is meant, record it with `--write-accept`."
    Mismatch WrongEmbeddedCommit "wrong-embedded-commit"
        "A source archive names another commit than the one it is compared with."
        "The tag was moved or set after the release was made, or `--rev` is wrong."
        "Run without `--rev` to compare with the commit that the archive names."
    Mismatch WrongPackage "wrong-package"
        "The commit has no manifest with the name of a package, in the directory that it is compared with."
        "The package was renamed when it was published, names another project's repository, or `--rev` or `--path` is wrong."
        "Check `--repo`, `--rev` and `--path`. If the new name is meant, record it with `--write-accept`."
    Mismatch WrongVersion "wrong-version"
        "A package has another version than its commit."
        "The version was raised without a commit, `--rev` is wrong, or an old release was published under a new number."
        "Check `--rev`, and fetch the tags. If it is meant, record it with `--write-accept`."
    Mismatch ChangedManifest "changed-manifest"
        "A package's manifest says what the commit's does not, beyond what packaging does by rule."
        "The work tree was dirty, a release script edited it, or someone added a dependency or a script."
        "Read the key and its value. If it is meant, record it with `--write-accept`."
    Mismatch ChangedMetadata "changed-metadata"
        "A file that the packaging tool generates says what the commit does not."
        "A plugin of the build changed it, or someone added a requirement, an entry point or code."
        "Read the field and its value. If it is meant, record it with `--write-accept`."
    Mismatch ChangedLock "changed-lock"
        "The `Cargo.lock` of a crate with a binary locks a package that the commit's does not."
        "Cargo updated a stale lock file while it packaged, or someone swapped a dependency."
        "Check the package that it names. If it is meant, record it with `--write-accept`."
    Mismatch UnsafePath "unsafe-path"
        "A member could be written outside the archive's directory."
        "Its name is absolute, has `..` or leads through a symlink or a file, or it is a hard link to no earlier member."
        "Do not extract the archive. This finding cannot be accepted or allowed."
    Mismatch RepeatedName "repeated-name"
        "An archive has one name twice, so one member would overwrite the other."
        "A member was appended to hide another, or Gitiles gave two paths one name by reading one as Latin-1."
        "Do not extract the archive. This finding cannot be accepted or allowed."
    Mismatch OutsideTopDirectory "outside-top-directory"
        "A member lies outside the directory that holds the tree."
        "It was added after the archive was made, or `--path` names less than the archive holds."
        "Check `--path`. This finding cannot be accepted or allowed."
    Mismatch SpecialFile "special-file"
        "A member is a device, a FIFO or of an unknown type."
        "No Git tree can hold one, so it comes from elsewhere."
        "Do not extract the archive. This finding cannot be accepted or allowed."
    Mismatch SetuidBit "setuid-bit"
        "A file has the setuid or the setgid bit."
        "Git does not record these bits, so they come from elsewhere."
        "Do not extract the archive. This finding cannot be accepted or allowed."
    Mismatch HiddenData "hidden-data"
        "An archive holds data that only some extractors see."
        "It follows the end of the archive, belongs to a directory or a link, or is not in a zip's central directory."
        "Do not extract the archive. This finding cannot be accepted or allowed."
    Mismatch AmbiguousMember "ambiguous-member"
        "Extractors would disagree about a member's name, size, mode or content."
        "A header is not one that GNU tar, bsdtar, unzip and Python all read alike."
        "Do not extract the archive. This finding cannot be accepted or allowed."
    Mismatch HashCollision "hash-collision"
        "A file bears the marks of a SHA-1 collision attack, so its id proves nothing."
        "It was built to have the id of another file."
        "Do not extract the archive. This finding cannot be accepted or allowed."

    Invalid Unreadable "unreadable"
        "An input cannot be read."
        "It does not exist, you may not read it, or it is a FIFO, a device or a symlink loop in a directory."
        "Check the path and its permissions, or leave it out with `--exclude`."
    Invalid CorruptArchive "corrupt-archive"
        "An archive or a compressed file is truncated or damaged."
        "A download or a copy was interrupted. What could be read was still checked."
        "Get the file again."
    Invalid LimitExceeded "limit-exceeded"
        "An input is past a limit on its size or its nesting."
        "It is a decompression bomb, is no document at all, or is truly huge."
        "The message names the limit, and the flag that raises it if there is one."
    Invalid TooManyFindings "too-many-findings"
        "The run stopped early, because it had found too much to report."
        "The input is mostly junk."
        "Check it in parts, or leave the junk out with `--exclude`."
    Invalid EmptyFile "empty-file"
        "A file holds no document."
        "A download failed before its first byte."
        "Fetch it again, or mend it with `--repair-to` if its name holds the commit id."
    Invalid BrokenJson "broken-json"
        "A document is not valid JSON."
        "It was edited by hand, damaged, or saved in an encoding other than UTF-8 or UTF-16."
        "Fetch it again, or mend it with `--repair-to`."
    Invalid CutOff "cut-off"
        "A document ends before it is complete."
        "A download was interrupted, or the disk was full."
        "Fetch it again, or mend it with `--repair-to`."
    Invalid UnreadRemainder "unread-remainder"
        "Part of a file could hold documents, and could not be read."
        "An allowed fault kept other claims from being checked, or there is no telling where the next document starts."
        "Fix that fault, or leave the file out with `--exclude`. This finding cannot be allowed."
    Invalid HtmlPage "html-page"
        "A web page stands where a JSON response belongs."
        "The URL lacked `?format=JSON`, or the server answered with a login or an error page."
        "Fetch it again, or mend it with `--repair-to` if its name holds the commit id."
    Invalid ServerError "server-error"
        "A server's error stands where a JSON response belongs."
        "The scraper was rate-limited, was not signed in, or asked for something that does not exist."
        "Fetch it again, or mend it with `--repair-to` if its name holds the commit id."
    Invalid TextFormat "text-format"
        "A `format=TEXT` response stands where a JSON one belongs."
        "The URL had `?format=TEXT`, which gives base64."
        "Fetch it with `?format=JSON`, or mend it with `--repair-to` if its name holds the commit id."
    Invalid GithubResponse "github-response"
        "A response of GitHub's API stands where one of Gitiles belongs."
        "The archive mixes two sources."
        "Leave it out with `--exclude`, or mend it with `--repair-to` if its name holds the commit id."
    Invalid UnknownDocument "unknown-document"
        "A file or a value is no Gitiles document."
        "A README, a checksum file or some other JSON lies among the dumps."
        "Leave it out with `--exclude`."
    Invalid MissingKey "missing-key"
        "A document lacks a key that Gitiles always writes."
        "A script dropped or renamed it."
        "Fetch the document again. `--repair-to` mends a commit dump."
    Invalid RepeatedKey "repeated-key"
        "An object has one key twice, perhaps in another letter case."
        "The document was edited. Programs disagree on which value counts, so neither is checked."
        "Fetch the document again. `--repair-to` mends a commit dump."
    Invalid BadValue "bad-value"
        "A value has the wrong form: an id that is not full hex, a time in no known spelling, a string for a number."
        "A script abbreviated or converted it."
        "Fetch the document again. `--repair-to` mends a commit dump."
    Invalid BadRevision "bad-revision"
        "A revision on the command line names no commit in the clone."
        "It is misspelled or ambiguous, or the clone has not fetched that branch or tag."
        "Check it with `git rev-parse`, and fetch it if need be."
    Invalid NoRevision "no-revision"
        "A source archive does not say which commit it is from."
        "Only `git archive` of a commit and `cargo package` record one."
        "Name the tag or the commit with `--rev`."
    Invalid NoSuchDirectory "no-such-directory"
        "The commit has no directory at the path that the archive should hold."
        "`--path` is misspelled, or the directory has another name in that commit."
        "Give the path from the root of the repository with `--path`."
    Invalid AmbiguousAccept "ambiguous-accept"
        "One line of the accept file fits the same bad content under several names."
        "A download failed as an accepted one did, and the line does not say whose failure it passes."
        "Run `--write-accept`, and remove the lines of the files that you do not accept."
    Invalid Cancelled "cancelled"
        "The run was cancelled before it had checked everything."
        "A program that uses the library asked it to stop."
        "Run it again, to its end."
    Invalid NothingChecked "nothing-checked"
        "The run proved nothing."
        "The inputs are empty, everything in them was skipped or allowed, a range holds no commits, or a source archive shares no file with the commit."
        "Check the paths, `--include`, `--exclude`, `--covers`, `--rev` and `--repo`."

    Unverifiable MissingCommit "missing-commit"
        "The clone lacks a commit."
        "The clone is shallow, is out of date, or is of another repository; or the id is wrong."
        "Run the suggested `git fetch`, or add the right clone with `--repo`."
    Unverifiable MissingParent "missing-parent"
        "The clone lacks a commit's parent, so its changes cannot be worked out."
        "The clone is shallow, as most CI checkouts are."
        "Run the suggested `git fetch --unshallow`, or check out with full depth."
    Unverifiable MissingTree "missing-tree"
        "The clone lacks a tree."
        "It is a treeless clone, or a listing is from another repository."
        "Run the suggested `git fetch`."
    Unverifiable MissingBlob "missing-blob"
        "The clone lacks a file's content, and the check needs it."
        "It is a blobless clone. Content is needed for inexact rename scores, sizes, link targets, notes and `--deep`."
        "Run the suggested `git fetch`, or pass `--allow missing-blob`."
    Unverifiable MissingObject "missing-object"
        "The clone lacks the object that a ref or a revision names."
        "The clone is out of date, or is of another repository."
        "Run the suggested `git fetch`."
    Unverifiable DamagedObject "damaged-object"
        "An object in the clone cannot be unpacked, or does not hash to its id."
        "A disk or a copy damaged the clone, or someone doctored it."
        "Run `git fsck`, or clone again."
    Unverifiable MalformedObject "malformed-object"
        "An object hashes to its id, but cannot be parsed or has the wrong type for its place."
        "A faulty tool wrote it. Gitiles cannot serve it either."
        "Run `git fsck` for details, and find out where the document came from."
    Unverifiable ObjectTooLarge "object-too-large"
        "An object, a tree or a diff is past a limit."
        "The repository holds a huge file, or trees built to expand without end."
        "The message names the limit. Accept the finding if the object is genuine."
    Unverifiable UnreadableRefs "unreadable-refs"
        "The clone's refs cannot be read, and the check needs one."
        "A ref file is damaged, or you may not read it."
        "Run `git fsck`, or clone again."
    Unverifiable NoteDiffers "note-differs"
        "The clone has another note on the commit, or none."
        "Notes change over time, so either side may be the newer."
        "Fetch `refs/notes/commits`, or pass `--allow note-differs`."
    Unverifiable NoteNotFetched "note-not-fetched"
        "A dump has a note, and the clone has no notes at all."
        "`git clone` does not fetch `refs/notes/commits`."
        "Run the suggested `git fetch`."
    Unverifiable NoTreeDiff "no-tree-diff"
        "A commit dump has no `tree_diff`, so it does not show the commit's changes."
        "It was cut from a plain log, or a script dropped the key."
        "Mend it with `--repair-to`, or pass `--allow no-tree-diff`."
    Unverifiable UnprovenCount "unproven-count"
        "A diff could have these counts of lines, but none of Git's algorithms gives them."
        "They come from another diff program, or other rules for renames."
        "Pass `--allow unproven-count` if you trust the tool that counted."
    Unverifiable UnprovenPatch "unproven-patch"
        "A patch of a file that is not UTF-8 cannot be applied."
        "The server converted the text to fit it into JSON."
        "Compare it with `git show`, then accept the finding."
    Unverifiable UnprovenRename "unproven-rename"
        "Two files are less alike than Git needs by default to call them a rename."
        "The server has a lower threshold, or the entry was edited."
        "Pass `--allow unproven-rename`."
    Unverifiable UnknownPageSize "unknown-page-size"
        "A list of files is an unbroken part of the change, but no page of the usual size."
        "The request had another `per_page`, or the list was cut short."
        "Store the response under its URL, or pass `--allow unknown-page-size`."
    Unverifiable RefMoved "ref-moved"
        "A branch or another movable ref points elsewhere in the clone."
        "It moved between the making of the document and the clone's last fetch."
        "Fetch if the document is the newer, else pass `--allow ref-moved`."
    Unverifiable RefNotFetched "ref-not-fetched"
        "The clone has no ref of that name."
        "`git clone` takes only branches and tags, or the ref was deleted."
        "Use `git clone --mirror`, run the suggested `git fetch`, or pass `--allow ref-not-fetched`."
    Unverifiable UnknownTimeZone "unknown-time-zone"
        "A time has no zone, and is off from UTC by the offset of a real one."
        "The server has `gitiles.fixedTimeZone` set."
        "Pass that zone with `--time-zone`."
    Unverifiable UnsupportedEncoding "unsupported-encoding"
        "A commit's text is in a legacy encoding that cannot be decoded exactly as Java does."
        "The commit has an `encoding` header for a rare charset, or uses characters on which decoders disagree."
        "Compare the text by eye, then accept the finding."
    Unverifiable UnsupportedDocument "unsupported-document"
        "A blame, describe, index or gitlink document is not checked."
        "It depends on the server's settings or algorithms, or does not say which commit it is about."
        "Pass `--allow unsupported-document`, or leave it out with `--exclude`."
    Unverifiable RangeCutShort "range-cut-short"
        "The clone lacks part of a revision range, so its commits cannot be listed."
        "The clone is shallow."
        "Run the suggested `git fetch --unshallow`, or give a shorter range."
    Unverifiable UnreachableCommit "unreachable-commit"
        "A source archive names a commit that no branch or tag of the clone leads to."
        "It is from a fork or a pull request, its branch was deleted, or the clone has not fetched it."
        "Run `git fetch --tags`, or name the commit that you trust with `--rev`."
    Unverifiable UnprovenExpansion "unproven-expansion"
        "An `export-subst` or `working-tree-encoding` expansion holds text that cannot be proven."
        "It names a tag that the clone lacks or a branch with odd characters, or uses a placeholder or an encoding that cannot be reproduced."
        "Run `git fetch --tags`, or read the text with `--diff` and accept it."
    Unverifiable SubmoduleNotChecked "submodule-not-checked"
        "A source archive has files in a submodule whose commit no clone has."
        "The submodule was never initialized in the clone."
        "Run `git submodule update --init --recursive`, or add its clone with `--repo`."
    Unverifiable UnprovenMetadata "unproven-metadata"
        "A package has requirements or entry points that only running its build could prove."
        "They are computed by `setup.py` or by a plugin."
        "Read the values, and record them with `--write-accept`. The line holds for as long as they stay the same."
    Unverifiable UnprovenLock "unproven-lock"
        "A crate with a binary has a `Cargo.lock`, and its commit has none."
        "The project does not commit its lock file, so Cargo made one while it packaged."
        "Pass `--allow unproven-lock` if you never run `cargo install --locked` on it, or read it and accept it."

    Warning UnknownKey "unknown-key"
        "Documents have a key that Gitiles does not write. Its value is not checked."
        "A scraper added its own data, or the server is newer than this program."
        "Nothing, unless you rely on that value. `--deny unknown-key` makes it fail."
    Warning PartialList "partial-list"
        "A list is one page of a longer one, or ends at the server's cap."
        "The commit changes more files than one response holds."
        "Fetch the other pages. `--covers` needs them all."
    Warning EmptyAnswer "empty-answer"
        "A log or a list of refs is empty, so it proves nothing."
        "The request matched nothing."
        "Nothing, unless you expected content. `--deny empty-answer` makes it fail."
    Warning SubdirectoryListing "subdirectory-listing"
        "A recursive listing is that of a directory below the tree that it names."
        "Gitiles gives the commit's root tree as the `id` of any recursive listing."
        "Check that the named directory is the one that you asked for."
    Warning FiledUnderAbbreviation "filed-under-abbreviation"
        "A commit dump is filed under what looks like another commit's abbreviated id."
        "It was saved under the wrong name, or the digits mean something else."
        "Rename the file if it is misfiled."
    Warning UntaggedCommit "untagged-commit"
        "No tag of the clone is on the commit that a source archive was compared with."
        "The archive is a snapshot, or the clone has not fetched its tags."
        "Nothing, unless you expected a release. `--deny untagged-commit` makes it fail."
    Warning DirtyWorkTree "dirty-work-tree"
        "A crate says that it was packaged with uncommitted changes."
        "`cargo package` ran with `--allow-dirty`. Each change that reached the crate has a finding of its own."
        "Nothing. `--deny dirty-work-tree` makes it fail."
    Warning StaleAccept "stale-accept"
        "An entry of the accept file matches no finding."
        "The difference is gone, or its content has changed."
        "Remove the line, or record today's findings with `--write-accept`."
}
