//! Tells that a file or a folder has not changed, without reading it.

use std::fs::Metadata;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

/// A hash of a file's size, times and identity.
#[derive(Clone, Copy, PartialEq, Hash, Serialize, Deserialize)]
pub struct Stamp(#[serde(with = "postcard::fixint::le")] u64);

/// What a stamp is made of. Times are seconds since 1970, and nanoseconds.
pub struct Status {
    pub size: u64,
    pub modified: (i64, u32),
    /// Unlike the time of modification, no program can set this one back.
    pub changed: (i64, u32),
    pub identity: u64,
}

impl Status {
    /// `None` if the file changed so shortly before `now` that it could change again within the same tick of the
    /// file system's clock.
    pub fn stamp(&self, now: SystemTime) -> Option<Stamp> {
        let since_1970 = |(seconds, nanos): (i64, u32)| Some(Duration::new(seconds.try_into().ok()?, nanos));
        let (modified, changed) = (since_1970(self.modified)?, since_1970(self.changed)?);
        let tick = if changed.subsec_nanos() == 0 { Duration::from_secs(2) } else { Duration::from_millis(50) };
        let fields = [self.size, modified.as_nanos() as u64, changed.as_nanos() as u64, self.identity];
        let hash = xxhash_rust::xxh3::xxh3_64(fields.map(u64::to_le_bytes).as_flattened());
        (changed + tick < now.duration_since(UNIX_EPOCH).ok()?).then_some(Stamp(hash))
    }
}

impl Stamp {
    /// See [`Status::stamp`].
    pub fn of(metadata: &Metadata, now: SystemTime) -> Option<Self> {
        let modified = metadata.modified().ok()?.duration_since(UNIX_EPOCH).ok()?;
        let modified = (modified.as_secs() as i64, modified.subsec_nanos());
        #[cfg(unix)]
        let (changed, identity) = {
            use std::os::unix::fs::MetadataExt;
            ((metadata.ctime(), metadata.ctime_nsec() as u32), metadata.ino())
        };
        #[cfg(not(unix))]
        let (changed, identity) = (modified, 0u64);
        Status { size: metadata.len(), modified, changed, identity }.stamp(now)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_was_just_written_has_no_stamp() {
        let metadata = tempfile::tempfile().unwrap().metadata().unwrap();
        let written = metadata.modified().unwrap();
        assert!(Stamp::of(&metadata, written + Duration::from_millis(10)).is_none());
        assert!(Stamp::of(&metadata, written + Duration::from_secs(3)).is_some());
    }
}
