//! Telling that a file has changed without reading it.

use std::time::SystemTime;

use cap_std::fs::Metadata;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Stamp {
    pub size: u64,
    pub modified: Option<SystemTime>,
    /// Seconds and nanoseconds of the last status change, which no program can set back.
    pub changed: Option<(i64, i64)>,
    /// None where the platform has no such bit.
    pub executable: Option<bool>,
}

impl From<&Metadata> for Stamp {
    fn from(metadata: &Metadata) -> Self {
        #[cfg(unix)]
        let (changed, executable) = {
            use cap_std::fs::MetadataExt;
            (Some((metadata.ctime(), metadata.ctime_nsec())), Some(metadata.mode() & 0o100 != 0))
        };
        #[cfg(not(unix))]
        let (changed, executable) = (None, None);
        let modified = metadata.modified().ok().map(|time| time.into_std());
        Self { size: metadata.len(), modified, changed, executable }
    }
}
