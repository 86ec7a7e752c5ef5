//! The packages that a lock file resolves, and how two versions of it differ.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use rustc_hash::{FxHashMap, FxHashSet};

/// By the name under which a package is needed, its place in [`Lock::packages`].
pub type Needs = BTreeMap<String, usize>;

#[derive(Default)]
pub struct Lock {
    pub packages: Vec<Locked>,
    /// The direct dependencies of the project's own packages, by their folders as seen from the lock file.
    pub projects: BTreeMap<String, Needs>,
    /// What any code can load without declaring it.
    pub hoisted: Needs,
    /// All else that may matter. Two locks cannot be compared if it differs.
    pub settings: String,
}

#[derive(Default)]
pub struct Locked {
    pub name: String,
    pub version: String,
    /// What else tells its content: checksums, addresses, patches.
    pub source: String,
    pub needs: Needs,
}

impl Locked {
    fn identity(&self) -> (&str, &str, &str) {
        (&self.name, &self.version, &self.source)
    }
}

/// The package that makes a tree differ.
#[derive(Clone, Debug, PartialEq)]
pub struct Cause {
    pub package: String,
    /// It continues a sentence that starts with the changed file: "changes a from 1.0 to 1.1".
    pub clause: String,
}

impl Cause {
    pub fn new(verb: &str, package: &str) -> Self {
        Self { package: package.into(), clause: format!("{verb} {package}") }
    }

    /// The clause, for a dependency in whose tree the package lies.
    pub fn clause_for(&self, dependency: &str) -> String {
        if dependency == self.package { self.clause.clone() } else { format!("{} below {dependency}", self.clause) }
    }
}

#[derive(Default)]
pub struct Differences {
    /// By folder and name, the direct dependencies whose trees differ.
    pub direct: BTreeMap<(String, String), Cause>,
    /// By name, all packages of which some copy's tree differs.
    pub anywhere: BTreeMap<String, Cause>,
}

/// What one name leads to in the old lock and in the new one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Pair {
    old: Option<usize>,
    new: Option<usize>,
}

/// Real locks have about one pair for each package. The limit keeps the cost linear for any other.
const MAX_PAIRS_PER_PACKAGE: usize = 16;

impl Lock {
    /// Walks both locks side by side, and then passes each difference up to all that needs it. `follows` tells by
    /// their names whether a package's dependency counts.
    pub fn differences(&self, new: &Self, follows: impl Fn(&str, &str) -> bool) -> Option<Differences> {
        if self.settings != new.settings {
            return None;
        }
        let mut walk = Walk::default();
        let mut direct = Vec::new();
        let nothing = Needs::new();
        for folder in self.projects.keys().chain(new.projects.keys()).collect::<BTreeSet<_>>() {
            let [old_needs, new_needs] = [self, new].map(|lock| lock.projects.get(folder).unwrap_or(&nothing));
            for (name, pair) in pairs(old_needs, new_needs) {
                direct.push((folder, name, walk.visit(name, pair)));
            }
        }
        let hoisted: Vec<_> =
            pairs(&self.hoisted, &new.hoisted).map(|(name, it)| (name, walk.visit(name, it))).collect();

        let mut next = 0;
        while let Some(&Step { pair, .. }) = walk.steps.get(next) {
            if next > MAX_PAIRS_PER_PACKAGE * (self.packages.len() + new.packages.len()) {
                return None;
            }
            if let (Some(before), Some(after)) = (pair.old, pair.new) {
                let (before, after) = (&self.packages[before], &new.packages[after]);
                for (name, needed) in pairs(&before.needs, &after.needs) {
                    let place = walk.visit(name, needed);
                    if follows(&after.name, name) {
                        walk.steps[place].needed_by.push(next);
                    }
                }
            }
            next += 1;
        }

        let causes = walk.causes(self, new);
        let mut differences = Differences::default();
        for (folder, name, place) in direct {
            if let Some(cause) = &causes[place] {
                differences.direct.insert((folder.clone(), name.into()), cause.clone());
            }
        }
        // A package that one dependent gains or loses may well be there for others all along.
        let steps =
            walk.steps.iter().enumerate().filter(|(_, step)| step.pair.old.is_some() && step.pair.new.is_some());
        for (name, place) in hoisted.into_iter().chain(steps.map(|(place, step)| (step.name, place))) {
            if let Some(cause) = &causes[place] {
                differences.anywhere.entry(name.into()).or_insert_with(|| cause.clone());
            }
        }
        for (verb, one, other) in [("adds", new, self), ("removes", self, new)] {
            let known: FxHashSet<_> = other.packages.iter().map(Locked::identity).collect();
            for package in one.packages.iter().filter(|package| !known.contains(&package.identity())) {
                differences.anywhere.entry(package.name.clone()).or_insert_with(|| Cause::new(verb, &package.name));
            }
        }
        Some(differences)
    }
}

fn pairs<'l>(old: &'l Needs, new: &'l Needs) -> impl Iterator<Item = (&'l str, Pair)> {
    let names = old.keys().chain(new.keys().filter(|name| !old.contains_key(*name)));
    names.map(|name| (name.as_str(), Pair { old: old.get(name).copied(), new: new.get(name).copied() }))
}

/// Each pair is visited once, however many paths or cycles lead to it.
#[derive(Default)]
struct Walk<'l> {
    steps: Vec<Step<'l>>,
    places: FxHashMap<Pair, usize>,
}

struct Step<'l> {
    name: &'l str,
    pair: Pair,
    needed_by: Vec<usize>,
}

impl<'l> Walk<'l> {
    fn visit(&mut self, name: &'l str, pair: Pair) -> usize {
        *self.places.entry(pair).or_insert_with(|| {
            self.steps.push(Step { name, pair, needed_by: Vec::new() });
            self.steps.len() - 1
        })
    }

    /// By step, the nearest difference in its tree.
    fn causes(&self, old: &Lock, new: &Lock) -> Vec<Option<Cause>> {
        let mut causes: Vec<_> = self.steps.iter().map(|step| own_cause(step, old, new)).collect();
        let mut waiting: VecDeque<_> = (0..causes.len()).filter(|&place| causes[place].is_some()).collect();
        while let Some(place) = waiting.pop_front() {
            for &dependent in &self.steps[place].needed_by {
                if causes[dependent].is_none() {
                    causes[dependent] = causes[place].clone();
                    waiting.push_back(dependent);
                }
            }
        }
        causes
    }
}

fn own_cause(step: &Step, old: &Lock, new: &Lock) -> Option<Cause> {
    let Some(before) = step.pair.old.map(|place| &old.packages[place]) else {
        return Some(Cause::new("adds", step.name));
    };
    let Some(after) = step.pair.new.map(|place| &new.packages[place]) else {
        return Some(Cause::new("removes", step.name));
    };
    if before.identity() == after.identity() {
        return None;
    }
    let mut cause = Cause::new("changes", step.name);
    if before.version != after.version && !before.version.is_empty() && !after.version.is_empty() {
        cause.clause += &format!(" from {} to {}", before.version, after.version);
    }
    Some(cause)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each package needs the next two, and the last ones need the first.
    fn ring(size: usize) -> Lock {
        let need = |place: usize| (format!("p{}", place % size), place % size);
        let package = |place| Locked {
            name: format!("p{place}"),
            version: "1".into(),
            source: String::new(),
            needs: [need(place + 1), need(place + 2)].into(),
        };
        let projects = [(String::new(), [need(0)].into())].into();
        Lock { packages: (0..size).map(package).collect(), projects, ..Lock::default() }
    }

    #[test]
    fn a_difference_is_found_at_any_depth_and_through_cycles() {
        let (old, mut new) = (ring(20_000), ring(20_000));
        assert!(old.differences(&new, |_, _| true).unwrap().anywhere.is_empty());
        new.packages[19_000].version = "2".into();
        let differences = old.differences(&new, |_, _| true).unwrap();
        let cause = &differences.direct[&(String::new(), "p0".into())];
        assert_eq!(cause.clause_for("p0"), "changes p19000 from 1 to 2 below p0");
        assert_eq!(differences.anywhere.len(), 20_000);
        assert!(old.differences(&new, |_, name| name != "p19000").unwrap().direct.is_empty());
    }

    #[test]
    fn locks_whose_copies_pair_up_in_every_way_are_not_compared() {
        let chain = |size: usize| {
            let package = |place| Locked { needs: [("p".into(), (place + 1) % size)].into(), ..Locked::default() };
            Lock { packages: (0..size).map(package).collect(), hoisted: [("p".into(), 0)].into(), ..Lock::default() }
        };
        assert!(chain(1000).differences(&chain(1001), |_, _| true).is_none());
    }
}
