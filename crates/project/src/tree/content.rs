//! Naming content the way git does.

use super::stat;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use sha1::{Digest, Sha1};
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;
use std::{fmt, str};

/// A larger file is known by its size and times, and never read.
const LARGEST_READ: u64 = 256 << 20;

/// The git blob id of some bytes.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ContentId(pub [u8; 20]);

impl ContentId {
    /// Absence is content too.
    pub const ABSENT: Self = Self([0; 20]);
    /// Content that was there but could not be read.
    pub const UNKNOWN: Self = Self([0xff; 20]);

    pub fn of_bytes(bytes: &[u8]) -> Self {
        Self(Sha1::new().chain_update(format!("blob {}\0", bytes.len())).chain_update(bytes).finalize().into())
    }

    /// A link's content is its target. Folders, FIFOs and devices hold none, and are never opened.
    pub fn of_file(path: &Path) -> Self {
        let read = || -> io::Result<Self> {
            let metadata = fs::symlink_metadata(path)?;
            if metadata.is_symlink() {
                return Ok(Self::of_bytes(fs::read_link(path)?.as_os_str().as_encoded_bytes()));
            }
            if !metadata.is_file() {
                return Ok(Self::ABSENT);
            }
            if metadata.len() > LARGEST_READ {
                let stat = stat::of_path(path).ok_or(io::ErrorKind::NotFound)?;
                return Ok(Self::of_bytes(&stat.stamp.to_le_bytes()));
            }
            let mut hasher = Sha1::new().chain_update(format!("blob {}\0", metadata.len()));
            let (mut file, mut buffer) = (File::open(path)?, vec![0; (metadata.len() as usize + 1).min(1 << 16)]);
            loop {
                match file.read(&mut buffer)? {
                    0 => return Ok(Self(hasher.finalize().into())),
                    count => hasher.update(&buffer[..count]),
                }
            }
        };
        read().unwrap_or_else(|error| if stat::means_absent(&error) { Self::ABSENT } else { Self::UNKNOWN })
    }

    pub fn exists(self) -> bool {
        self != Self::ABSENT
    }
}

impl str::FromStr for ContentId {
    type Err = hex::FromHexError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut id = Self::ABSENT;
        hex::decode_to_slice(text, &mut id.0).map(|()| id)
    }
}

impl fmt::Display for ContentId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}

impl fmt::Debug for ContentId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", &self.to_string()[..8])
    }
}

impl Serialize for ContentId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for ContentId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}
