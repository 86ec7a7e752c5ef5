//! The copies of a source that `go` builds in its place: with probes, or with mutants behind switches.

pub mod hits;
pub mod probes;
pub mod switches;

use xxhash_rust::xxh3::xxh3_64;

use hits::Kind;

const RUNTIME: &str = include_str!("runtime.go.txt");

/// A source and what is to be put into it.
struct Copy<'t> {
    text: &'t str,
    /// Sets the names that are added apart from those in the other files of the package.
    suffix: String,
    slots: usize,
    /// Those at one offset keep their order.
    insertions: Vec<(u32, String)>,
    /// The statements that run when the package is loaded.
    on_load: String,
}

impl<'t> Copy<'t> {
    /// `package_end` is the offset at which the package's name ends.
    fn new(path: &str, text: &'t str, package_end: u32) -> Self {
        let insertions = vec![(package_end, r#"; import _gapscanOS "os""#.into())];
        Self { text, suffix: format!("{:x}", xxh3_64(path.as_bytes())), slots: 0, insertions, on_load: String::new() }
    }

    /// A call that reports this once in each process, and returns 0.
    fn hit(&mut self, kind: Kind, number: u64) -> String {
        self.slots += 1;
        format!("_gapscanHit{}({}, {}, \"{number}\")", self.suffix, self.slots - 1, kind as usize)
    }

    fn hit_on_load(&mut self, kind: Kind, number: u64) {
        let hit = self.hit(kind, number);
        self.on_load += &format!("{hit}; ");
    }

    /// An expression for the number of the switch that is on.
    fn switch(&self) -> String {
        format!("_gapscanOn{}()", self.suffix)
    }

    fn insert(&mut self, offset: u32, text: impl Into<String>) {
        self.insertions.push((offset, text.into()));
    }

    fn finish(mut self) -> String {
        self.insertions.sort_by_key(|&(offset, _)| offset);
        let (mut copy, mut copied) = (String::new(), 0);
        for (offset, text) in &self.insertions {
            copy.extend([&self.text[copied..*offset as usize], text]);
            copied = *offset as usize;
        }
        copy += &self.text[copied..];
        let forms = Kind::ALL.map(|kind| format!("{{`{}`, `{}`}}", kind.form().0, kind.form().1)).join(", ");
        copy += &RUNTIME.replace("ID", &self.suffix).replace("SLOTS", &self.slots.to_string()).replace("FORMS", &forms);
        copy + &format!("\nfunc init() {{ {} }}\n", self.on_load)
    }
}
