//! SHA-256 digests, which identify file contents, cache entries and the whole index of a repository.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use sha2::{Digest as _, Sha256};

use super::codec;

/// A SHA-256 digest. It is serialised as hexadecimal text in JSON, and as raw bytes in binary formats.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Digest([u8; 32]);

impl Digest {
    pub fn of_bytes(bytes: &[u8]) -> Self {
        Self(Sha256::digest(bytes).into())
    }

    pub fn bytes(&self) -> &[u8; 32] {
        &self.0
    }

    /// Returns the digest of a value's binary encoding. Hashing a whole value ensures that a cache key covers every
    /// field.
    pub fn of(value: &impl Serialize) -> Self {
        Self::of_bytes(&codec::encode(value))
    }

    /// Returns the digest of the pair of a list and `rest`, without holding the whole list or its encoding in memory.
    pub fn of_list_and<T: Serialize>(list: impl Iterator<Item = T> + Clone, rest: &impl Serialize) -> Self {
        let (mut hasher, mut encoded) = (Sha256::new(), Vec::new());
        hasher.update(codec::encode(&list.clone().count()));
        for element in list {
            encoded.clear();
            encoded = codec::append(&element, encoded);
            hasher.update(&encoded);
        }
        hasher.update(codec::encode(rest));
        Self(hasher.finalize().into())
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for Digest {
    type Err = hex::FromHexError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut bytes = [0; 32];
        hex::decode_to_slice(text, &mut bytes)?;
        Ok(Self(bytes))
    }
}

impl Serialize for Digest {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() { serializer.collect_str(self) } else { serializer.serialize_bytes(&self.0) }
    }
}

impl<'de> Deserialize<'de> for Digest {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        use serde::de::Error;
        if deserializer.is_human_readable() {
            String::deserialize(deserializer)?.parse().map_err(Error::custom)
        } else {
            <&[u8]>::deserialize(deserializer)?.try_into().map(Self).map_err(Error::custom)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_streamed_list_has_the_digest_of_the_whole_one() {
        let list: Vec<_> = (0..300).map(|number| format!("file{number}.go")).collect();
        assert_eq!(Digest::of_list_and(list.iter(), &"rest"), Digest::of(&(&list, "rest")));
    }
}
