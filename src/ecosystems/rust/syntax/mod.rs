//! A Rust file's text to facts. The [`lexer`] cuts it into tokens, [`items`] finds the items among them, and
//! [`outline`] notes what each one uses. No syntax tree is built, as that would take most of a scan's time.

mod attributes;
pub(super) mod doctests;
mod facts;
mod heads;
mod items;
mod kinds;
mod lexer;
mod macros;
mod outline;
mod scope;
mod source;
mod top_level;
mod uses;

use super::Rust;
use crate::ecosystems::Runner;
use crate::scan::facts::{Excluded, Facts, Import};
use crate::scan::outline::{MODULE, Outline};
use crate::scan::syntax::statements::Statement;
use crate::scan::syntax::top_level::TopLevel;
use crate::scan::syntax::{ParseFailure, Role, Syntax};
use crate::workspace::layout::packages::Package;
use crate::workspace::test_names;
use source::Source;

fn whole(text: &str) -> Result<Source<'_>, ParseFailure> {
    let mut source = Source::new(text);
    source.fault.take().map_or(Ok(source), Err)
}

/// These are the folders of `cargo bench` and `cargo fuzz`.
fn is_harness(path: &str) -> bool {
    path.split('/').any(|folder| matches!(folder, "benches" | "fuzz_targets"))
}

impl Syntax for Rust {
    fn parse(&self, path: &str, text: &str, role: Role) -> Result<Facts, ParseFailure> {
        let mut facts = facts::read(&whole(text)?, role);
        if role == Role::Source && is_harness(path) {
            facts.exclude(Excluded::Harness);
        }
        Ok(facts)
    }

    fn is_compiled(&self) -> bool {
        true
    }

    fn bounds_its_depth(&self) -> bool {
        true
    }

    fn statements(&self, _path: &str, text: &str) -> Result<Vec<Statement>, ParseFailure> {
        super::rewrite::statements::list(text)
    }

    fn top_level(&self, path: &str, text: &str) -> Result<Option<TopLevel>, ParseFailure> {
        Ok(Some(top_level::read(&whole(text)?, test_names::in_test_folder(path))))
    }

    /// Its items are found as well as its brackets allow. Which of them uses what is not to be trusted.
    fn rough_facts(&self, text: &str, role: Role) -> Facts {
        let mut facts = facts::read(&Source::new(text), role);
        facts.functions.iter_mut().for_each(|function| function.def = MODULE);
        Facts { outline: Outline::default(), ..facts }
    }

    fn rough_imports(&self, text: &str) -> Vec<Import> {
        facts::read(&Source::new(text), Role::ImportOnly).imports
    }

    fn runner_of(&self, _facts: &Facts, _configured: Option<Runner>, _package: &Package) -> Runner {
        Runner::Cargo
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[rustfmt::skip]
    const PARTS: &[&str] = &[
        "fn ", "f", "T", "(", ")", "{", "}", "[", "]", "<", ">", "#", "!", "::", ";", ",", "impl ", "for ", "mod ", "use ",
        "pub ", "const ", "macro_rules! m", "=>", "\"", "'", "r#", "é", "\\", "/*", "*/", "///", "```", "\n", "#[test]",
        "#[cfg(", "#[cfg_attr", "include!", "super", "as ", "*", "extern ", "crate ", "static ", "mut ", "trait ",
    ];

    proptest! {
        #![proptest_config(crate::testing::seeded(5000))]

        #[test]
        fn any_text_is_salvaged(parts in prop::collection::vec(prop::sample::select(PARTS), 0..24)) {
            let text = parts.concat();
            for function in Rust.rough_facts(&text, Role::Source).functions {
                prop_assert_eq!(text[function.body_start as usize..function.end as usize].chars().next(), Some('{'));
            }
            let declarations = top_level::read(&Source::new(&text), false).declarations;
            prop_assert!(declarations.is_sorted_by(|a, b| a.range.end <= b.range.start));
        }
    }
}
