//! Names as hashes, which are all that most facts keep of them.

use serde::{Deserialize, Serialize};

/// A name's hash. A collision can only make two names look alike, which adds a use and never hides one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Sym(#[serde(with = "postcard::fixint::le")] pub u32);

impl Sym {
    #[inline]
    pub fn of(name: &str) -> Self {
        Self(xxhash_rust::xxh3::xxh3_64(name.as_bytes()) as u32)
    }
}
