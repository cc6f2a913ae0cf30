//! The `primaryLocationLineHash` of SARIF results, the only fingerprint by which GitHub follows an alert.
//!
//! GitHub's upload action computes it too, and warns about a value that differs from its own. So this gives the same
//! values: a polynomial hash of the first characters from the start of a line, without spaces and tabs.

use rustc_hash::FxHashMap;

/// How many UTF-16 code units are hashed. They may run on into later lines.
const WINDOW: usize = 100;
const BASE: u64 = 37;
const END_OF_FILE: u16 = 0xFFFF;

/// Returns the fingerprint of each line: its hash, a colon, and how many lines so far have had that hash.
pub fn of_lines(text: &[u8]) -> Vec<String> {
    let text = String::from_utf8_lossy(text).replace("\r\n", "\n").replace('\r', "\n").replace([' ', '\t'], "");
    let mut units: Vec<_> = text.encode_utf16().collect();
    let after_newlines = (1..=units.len()).filter(|&index| units[index - 1] == u16::from(b'\n'));
    let line_starts: Vec<_> = [0].into_iter().chain(after_newlines).collect();
    units.push(END_OF_FILE);
    units.extend([0; WINDOW]);

    let mut counts = FxHashMap::<u64, u32>::default();
    let fingerprint = |start: usize| {
        let window = units[start..start + WINDOW].iter();
        let hash = window.fold(0_u64, |hash, &unit| hash.wrapping_mul(BASE).wrapping_add(unit.into()));
        let count = counts.entry(hash).or_default();
        *count += 1;
        format!("{hash:x}:{count}")
    };
    line_starts.into_iter().map(fingerprint).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The values are those that the tests of github/codeql-action expect.
    #[test]
    fn the_hashes_are_githubs() {
        assert_eq!(of_lines(b""), ["c129715d7a2bc9a3:1"]);
        let expected = ["271789c17abda88f:1", "54703d4cd895b18:1", "180aee12dab6264:1", "a23a3dc5e078b07b:1"];
        assert_eq!(of_lines(b" a\nb\n  \t\tc\n d"), expected);
        assert_eq!(of_lines(b"a\r\nb\r\nc\r\nd"), expected);
        let repeated = of_lines("Lorem ipsum dolor sit amet.\n".repeat(10).as_bytes());
        assert_eq!(repeated[5..7], ["a7f2ff13bc495cf2:6", "a7f2ff1481e87703:1"]);
    }
}
