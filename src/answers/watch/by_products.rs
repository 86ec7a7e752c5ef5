//! Tells the user's saves from files that the rounds themselves write, which would otherwise start rounds for ever.
//!
//! The system does not say who wrote a file. But a by-product changes in every round, and never between rounds.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use super::edits::Saved;

/// A file is a by-product once it has changed in this many rounds in a row.
const STREAK_OF_DATA: u32 = 2;
const STREAK_OF_CODE: u32 = 4;
/// For code that the user has been seen to edit, perhaps with an editor that saves as one types.
const STREAK_OF_OWN_CODE: u32 = 25;
/// Files with a new name each time make no streak, so only this many rounds in a row follow from new files and data.
const MAX_FOLLOW_UPS: u32 = 2;
/// A program such as `tee` writes the last words of a round a little after it.
const ECHO: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct ByProducts {
    /// In how many rounds in a row each file has changed.
    streaks: BTreeMap<String, u32>,
    ignored: BTreeSet<String>,
    saved_while_idle: BTreeSet<String>,
    follow_ups: u32,
    round_ended: Option<Instant>,
}

pub struct Judged {
    pub has_saves: bool,
    pub newly_ignored: Vec<String>,
}

impl ByProducts {
    pub fn may_cancel(&self, path: &str) -> bool {
        !self.ignored.contains(path)
    }

    /// Whether these changes, made while no round was under way, call for one.
    pub fn while_idle(&mut self, saved: &[Saved]) -> bool {
        let may_be_echo = self.round_ended.is_some_and(|ended| ended.elapsed() < ECHO);
        let is_echo = |file: &Saved| may_be_echo && !file.is_edited_code && self.ignored.contains(&file.path);
        if saved.iter().all(is_echo) {
            return false;
        }
        self.follow_ups = 0;
        for Saved { path, .. } in saved {
            self.streaks.remove(path);
            self.ignored.remove(path);
            self.saved_while_idle.insert(path.clone());
        }
        true
    }

    /// Judges what changed during a round. Only tests can have written code.
    pub fn after_round(&mut self, saved: &[Saved], ran_tests: bool) -> Judged {
        self.round_ended = Some(Instant::now());
        let earlier = std::mem::take(&mut self.streaks);
        let (mut has_code, mut has_others, mut newly_ignored) = (false, false, Vec::new());
        for Saved { path, is_edited_code } in saved {
            let limit = match is_edited_code {
                true if !ran_tests => u32::MAX,
                _ if self.ignored.contains(path) => continue,
                true if self.saved_while_idle.contains(path) => STREAK_OF_OWN_CODE,
                true => STREAK_OF_CODE,
                false if self.follow_ups >= MAX_FOLLOW_UPS => 0,
                false => STREAK_OF_DATA,
            };
            let streak = earlier.get(path).unwrap_or(&0) + 1;
            if streak >= limit {
                self.ignored.insert(path.clone());
                newly_ignored.push(path.clone());
            } else {
                self.streaks.insert(path.clone(), streak);
                has_code |= is_edited_code;
                has_others |= !is_edited_code;
            }
        }
        self.follow_ups += u32::from(has_others && !has_code);
        Judged { has_saves: has_code || has_others, newly_ignored }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn saved(path: &str, is_edited_code: bool) -> [Saved; 1] {
        [Saved { path: path.into(), is_edited_code }]
    }

    /// How many rounds there are if each writes what `written` gives for its number.
    fn rounds(judge: &mut ByProducts, written: impl Fn(u32) -> [Saved; 1]) -> u32 {
        (1..100).find(|&round| !judge.after_round(&written(round), true).has_saves).expect("the rounds end")
    }

    #[test]
    fn no_kind_of_by_product_starts_rounds_for_ever() {
        assert_eq!(rounds(&mut ByProducts::default(), |_| saved("log", false)), 2);
        assert_eq!(rounds(&mut ByProducts::default(), |_| saved("generated", true)), 4);
        assert_eq!(rounds(&mut ByProducts::default(), |round| saved(&format!("log{round}"), false)), 3);
    }

    #[test]
    fn a_by_product_is_remembered_until_the_user_edits_it() {
        let mut judge = ByProducts::default();
        rounds(&mut judge, |_| saved("generated", true));
        assert!(judge.while_idle(&saved("other", true)));
        assert!(!judge.may_cancel("generated"));
        assert_eq!(rounds(&mut judge, |_| saved("generated", true)), 1);

        assert!(judge.while_idle(&saved("generated", true)));
        assert!(judge.may_cancel("generated"));
        assert_eq!(rounds(&mut judge, |_| saved("generated", true)), 25);
    }

    #[test]
    fn code_is_the_users_if_no_test_ran() {
        let mut judge = ByProducts::default();
        assert!((0..100).all(|_| judge.after_round(&saved("code", true), false).has_saves));
    }
}
