//! What a string literal may stand for: a member, the start of a member's name, or a file.

use super::builder::{Builder, is_name_byte};
use crate::scan::facts::Sym;
use crate::scan::outline::UseKind;

/// No name or path is longer.
const MAX_BYTES: usize = 260;

impl Builder<'_> {
    /// A string may name a member (`getattr`, `spyOn`), the start of one, or a file.
    pub fn string(&mut self, text: &str) {
        if text.is_empty() || text.len() > MAX_BYTES {
            return;
        }
        if text.bytes().all(is_name_byte) {
            self.add_use(UseKind::Member, Sym::of(text).0);
            if text.ends_with('_') && is_telling(text) {
                self.scopes.add_affix(self.owner, text, "");
            }
            return;
        }
        let last = text.rsplit(['/', '\\']).next().unwrap_or(text);
        let ending = last.rsplit_once('.').map_or(last, |(_, ending)| ending);
        if !ending.is_empty() && ending.bytes().all(is_name_byte) {
            self.facts.named_files.push(Sym::of(last));
            if last.len() == text.len() {
                self.add_use(UseKind::Member, Sym::of(ending).0);
            }
        }
    }

    /// A string with computed parts, each written `*`. Says whether it may be the name of a member.
    pub fn computed_string(&mut self, shape: &str) -> bool {
        let (Some((prefix, _)), Some((_, suffix))) = (shape.split_once('*'), shape.rsplit_once('*')) else {
            return false;
        };
        let is_name = shape.bytes().all(|byte| byte == b'*' || is_name_byte(byte));
        let telling = is_name && (is_telling(prefix) || is_telling(suffix));
        if telling {
            self.scopes.add_affix(self.owner, prefix, suffix);
        }
        telling
    }
}

/// Whether part of a name says enough to pick members by: `as_` and `on` do, `_` and `s` do not.
fn is_telling(part: &str) -> bool {
    part.bytes().filter(u8::is_ascii_alphabetic).count() >= 2
}
