//! The byte form of everything derived: postcard, compressed with LZ4, behind a checksum.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

/// Changes with any change to stored data or to how it is derived. A graph or
/// cache entry of another version is rebuilt.
pub const FORMAT_VERSION: u32 = 1;

/// A value that is ready to store.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Packed(#[serde(with = "serde_bytes")] pub Vec<u8>);

pub fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("plain data with known lengths can always be encoded")
}

/// A fast hash for noticing change, where nothing is shared under it.
pub fn quick_hash(value: &impl Serialize) -> u64 {
    xxh3_64(&encode(value))
}

pub fn pack(value: &impl Serialize) -> Packed {
    let mut bytes = lz4_flex::compress_prepend_size(&encode(value));
    bytes.extend(xxh3_64(&bytes).to_le_bytes());
    bytes.shrink_to_fit();
    Packed(bytes)
}

/// Returns `None` for damaged bytes.
pub fn unpack<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    let (body, checksum) = bytes.split_last_chunk()?;
    if xxh3_64(body).to_le_bytes() != *checksum {
        return None;
    }
    postcard::from_bytes(&lz4_flex::decompress_size_prepended(body).ok()?).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_damaged_byte_is_noticed() {
        let value = vec!["one".to_owned(), "two".to_owned()];
        let Packed(bytes) = pack(&value);
        assert_eq!(unpack(&bytes), Some(value));
        for at in 0..bytes.len() {
            let mut flipped = bytes.clone();
            flipped[at] ^= 1;
            assert_eq!(unpack::<Vec<String>>(&flipped), None);
            assert_eq!(unpack::<Vec<String>>(&bytes[..at]), None);
        }
    }
}
