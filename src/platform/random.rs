//! Makes secrets from the operating system's random numbers.

use std::io;

/// Returns `byte_count` random bytes in hexadecimal.
pub fn random_hex(byte_count: usize) -> io::Result<String> {
    let mut bytes = vec![0; byte_count];
    getrandom::fill(&mut bytes).map_err(|error| io::Error::other(error.to_string()))?;
    Ok(hex::encode(bytes))
}
