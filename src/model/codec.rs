//! The binary format of the values that gosight stores in the database of a repository's index and in the cache. Go's
//! export data, which the cache also holds, has its own format.
//!
//! A value is serialised with postcard and usually compressed with LZ4. A trailer follows: one byte that says whether
//! the value is compressed, and an XXH3 checksum of all that precedes the checksum.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

/// The version of stored data. Raise it with any change to a stored type or to how the data is derived. A graph or
/// cache entry of another version is rebuilt.
pub const FORMAT_VERSION: u32 = 19;
/// The version of the rules for which files may be read and indexed. A graph of another version is rebuilt.
pub const SOURCE_POLICY_VERSION: u32 = 2;

const COMPRESSED: u8 = 0xC0;
const UNCOMPRESSED: u8 = 0xC1;
const ALWAYS_ENCODES: &str = "plain data with known lengths can always be encoded";

/// The stored bytes of a value, with their trailer.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Packed(#[serde(with = "serde_bytes")] pub Vec<u8>);

/// Returns a value's postcard encoding, with no compression and no trailer.
pub fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect(ALWAYS_ENCODES)
}

/// Appends a value's postcard encoding to `bytes`.
pub fn append(value: &impl Serialize, bytes: Vec<u8>) -> Vec<u8> {
    postcard::to_extend(value, bytes).expect(ALWAYS_ENCODES)
}

/// Returns a fast hash of a value, for detecting changes. It is not collision-resistant, so use a
/// [`Digest`](super::Digest) as the key of shared data.
pub fn quick_hash(value: &impl Serialize) -> u64 {
    xxh3_64(&encode(value))
}

/// Encodes and compresses a value for storage.
pub fn pack(value: &impl Serialize) -> Packed {
    let mut packed = append_trailer(lz4_flex::compress_prepend_size(&encode(value)), COMPRESSED);
    packed.0.shrink_to_fit();
    packed
}

/// Encodes a value for storage without compressing it. This suits data that is mostly digests, which do not compress,
/// and that is written on every edit.
pub fn pack_uncompressed(value: &impl Serialize) -> Packed {
    append_trailer(encode(value), UNCOMPRESSED)
}

fn append_trailer(mut bytes: Vec<u8>, compression_tag: u8) -> Packed {
    bytes.push(compression_tag);
    bytes.extend(xxh3_64(&bytes).to_le_bytes());
    Packed(bytes)
}

/// Returns the bytes before the checksum, or `None` if the checksum is wrong.
pub fn strip_checksum(bytes: &[u8]) -> Option<&[u8]> {
    let (content, checksum) = bytes.split_last_chunk()?;
    if xxh3_64(content).to_le_bytes() != *checksum {
        return None;
    }
    Some(content)
}

/// Decodes the bytes of a [`Packed`] value. Returns `None` if they are damaged.
pub fn unpack<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    match strip_checksum(bytes)?.split_last()? {
        (&COMPRESSED, body) => postcard::from_bytes(&lz4_flex::decompress_size_prepended(body).ok()?).ok(),
        (&UNCOMPRESSED, body) => postcard::from_bytes(body).ok(),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_damaged_byte_is_noticed() {
        let value = vec!["one".to_owned(), "two".to_owned()];
        assert_eq!(unpack(&pack_uncompressed(&value).0), Some(value.clone()));
        let Packed(bytes) = pack(&value);
        assert_eq!(unpack(&bytes), Some(value));
        for offset in 0..bytes.len() {
            let mut flipped = bytes.clone();
            flipped[offset] ^= 1;
            assert_eq!(unpack::<Vec<String>>(&flipped), None);
            assert_eq!(unpack::<Vec<String>>(&bytes[..offset]), None);
        }
    }
}
