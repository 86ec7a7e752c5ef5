//! What the attributes before an item say about who runs it.

use std::ops::Range;

use super::kinds::Kind;
use super::source::Source;

#[derive(Clone, Copy, Default)]
pub struct Marks {
    /// `#[test]`, `#[tokio::test]` and their kin.
    pub is_case: bool,
    /// It is compiled only for tests or benchmarks.
    pub is_test_only: bool,
    /// The compiler or the start of the program runs it.
    pub always_runs: bool,
    /// A macro or foreign code may use it under a name that stands nowhere.
    pub may_be_used_unseen: bool,
    /// The token with the value of `#[path]`. Under `cfg_attr` there may be several, each for some targets.
    pub paths: [Option<u32>; 4],
    pub has_certain_path: bool,
}

impl Marks {
    /// `tokens` are what the brackets of one attribute enclose.
    pub fn add(&mut self, source: &Source, tokens: Range<usize>) {
        self.has_certain_path |= source.word(tokens.start) == "path";
        let mut waiting = smallvec::SmallVec::<[usize; 4]>::from_slice(&[tokens.start]);
        while let Some(first) = waiting.pop() {
            let last = source.end_of_path(first);
            match source.word(last) {
                "cfg" => self.is_test_only |= first == tokens.start && needs_test(source, last + 2),
                "unsafe" => waiting.push(last + 2),
                "cfg_attr" => {
                    let parts = source.outermost(source.inside(last + 1));
                    waiting.extend(parts.filter(|&at| source.kind_before(at) == Kind::Comma));
                }
                "path" if source.kind(last + 2) == Kind::Text => {
                    if let Some(free) = self.paths.iter_mut().find(|path| path.is_none()) {
                        *free = Some(last as u32 + 2);
                    }
                }
                name if matches!(source.word(first), "rustfmt" | "clippy" | "diagnostic") || is_inert(name) => {}
                name => self.add_name(name),
            }
        }
    }

    fn add_name(&mut self, name: &str) {
        match name {
            "test" | "rstest" | "test_case" | "test_matrix" | "quickcheck" | "proptest" | "gtest" | "parameterized" => {
                self.is_case = true
            }
            _ if name.ends_with("_test") => self.is_case = true,
            "bench" => self.is_test_only = true,
            "proc_macro"
            | "proc_macro_derive"
            | "proc_macro_attribute"
            | "ctor"
            | "dtor"
            | "global_allocator"
            | "panic_handler"
            | "used"
            | "distributed_slice" => self.always_runs = true,
            _ => self.may_be_used_unseen = true,
        }
    }
}

/// Whether a condition is `test`, or `all(…)` with `test` in it.
fn needs_test(source: &Source, condition: usize) -> bool {
    let is_test = |at| matches!(source.word(at), "test" | "doctest");
    is_test(condition)
        || (source.word(condition) == "all" && source.outermost(source.inside(condition + 1)).any(is_test))
}

/// The attributes that make nothing call an item.
#[rustfmt::skip]
fn is_inert(name: &str) -> bool {
    matches!(
        name,
        "inline" | "derive" | "doc" | "allow" | "warn" | "deny" | "forbid" | "expect" | "must_use" | "deprecated"
            | "cold" | "track_caller" | "target_feature" | "repr" | "non_exhaustive" | "macro_export" | "macro_use"
            | "automatically_derived" | "stable" | "unstable" | "coverage" | "should_panic" | "ignore" | "main"
            | "instrument" | "async_trait" | "serde" | "error" | "command"
    )
}
