//! The one choice between gapscan's own rules and gapproof's, and the policy that follows from it.

use std::borrow::Cow;

use super::languages::Languages;
use super::{folders, test_names};
use crate::ecosystems::{COMPAT_POLICY, Language};

/// Whose rules say what is scanned and how. Do not compare these: read the [`Policy`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Rules {
    #[default]
    Native,
    /// gapproof's: no `.gitignore`, five extensions, line patterns.
    Compat,
}

/// All that differs between the two sets of rules.
pub struct Policy {
    /// Whether `gapscan.toml`, manifests and runners' configs are read. If not, there is one package and no runner.
    pub reads_configs: bool,

    /// Whether a folder of this name is left out.
    pub skips_folder: fn(&str) -> bool,
    /// Whether what `.gitignore` matches is left out, and so are environments and other checkouts.
    pub skips_ignored: bool,
    /// The language in which a walk lists a file of this name.
    pub language_of: fn(&str) -> Option<Language>,
    /// Whether symbolic links and the files that are not code are listed too.
    pub lists_other_files: bool,
    pub order: Order,

    pub in_test_folder: fn(&str) -> bool,
    pub is_test_path: fn(&str) -> bool,

    /// Whether a byte order mark gives the encoding. If not, it is part of the text.
    pub honours_byte_order_mark: bool,
    pub extraction: Extraction,

    /// Whether facts are kept from one scan to the next.
    pub uses_cache: bool,
    /// Whether imports and calls are followed. If not, only names link tests to functions.
    pub has_graphs: bool,
    /// Whether measured evidence is read from the store.
    pub uses_store: bool,
    /// Whether words such as `UTF-8` are known to be standards, and so no requirement ids.
    pub knows_standards: bool,
}

/// How the listed files are sorted.
#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    /// By the bytes of their whole paths, so that a binary search finds one.
    WholePaths,
    /// Within each folder, by the UTF-16 code units of their names.
    Utf16Names,
}

/// How a file's text becomes facts and words.
#[derive(Clone, Copy, PartialEq)]
pub enum Extraction {
    /// By each language's parser, and its own idea of a word.
    Parsers,
    /// By regular expressions, a line at a time. Words are ASCII.
    LinePatterns,
}

static NATIVE_POLICY: Policy = Policy {
    reads_configs: true,
    skips_folder: folders::belongs_to_a_tool,
    skips_ignored: true,
    language_of: |name| Languages::usual().of(name),
    lists_other_files: true,
    order: Order::WholePaths,
    in_test_folder: test_names::in_test_folder,
    is_test_path: test_names::is_test_path,
    honours_byte_order_mark: true,
    extraction: Extraction::Parsers,
    uses_cache: true,
    has_graphs: true,
    uses_store: true,
    knows_standards: true,
};

impl Rules {
    pub fn compat_if(compat: bool) -> Self {
        if compat { Self::Compat } else { Self::Native }
    }

    pub fn policy(self) -> &'static Policy {
        match self {
            Self::Native => &NATIVE_POLICY,
            Self::Compat => &COMPAT_POLICY,
        }
    }

    pub fn in_test_folder(self, path: &str) -> bool {
        (self.policy().in_test_folder)(path)
    }

    pub fn is_test_path(self, path: &str) -> bool {
        (self.policy().is_test_path)(path)
    }

    /// A file's text. Bad bytes are replaced.
    pub fn decode(self, bytes: &[u8]) -> Cow<'_, str> {
        if self.policy().honours_byte_order_mark {
            encoding_rs::UTF_8.decode(bytes).0
        } else {
            encoding_rs::UTF_8.decode_without_bom_handling(bytes).0
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn compat_knows_fewer_test_names() {
        for (path, native, compat) in [
            ("a/tests/util.py", true, true),
            ("a.spec.tsx", true, true),
            ("a_test.py", true, true),
            ("a.test-d.ts", true, false),
            ("a.test.node.js", true, false),
            ("app/tests.py", true, false),
            ("__mocks__/fs.js", true, false),
            ("test.js", false, false),
            ("contest/latest.py", false, false),
        ] {
            assert_eq!(
                [Rules::Native, Rules::Compat].map(|rules| rules.is_test_path(path)),
                [native, compat],
                "{path}"
            );
        }
    }
}
