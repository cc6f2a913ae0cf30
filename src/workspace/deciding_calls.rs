//! Finds the call, in a chain of wrappers, that settles where a request or a message goes.

use std::collections::{BTreeMap, BTreeSet};

use super::service_facts::MemberSite;

/// Returns, for each chain of calls with its destination, the position in the chain of the call that determines the
/// destination. A chain starts at the call of a library, and goes on with the callers of its wrappers.
///
/// Suppose that `get(path)` wraps `http.Get`, and its callers pass different paths. Each caller then determines a
/// route, while `get` only possibly reaches each, so that one caller's route is not attributed to the other callers.
pub fn deciding_calls<D: Ord>(chains: &[(&[MemberSite], D)]) -> Vec<usize> {
    let mut destinations_by_prefix: BTreeMap<&[MemberSite], BTreeSet<&D>> = BTreeMap::new();
    for (chain, destination) in chains {
        for length in 1..=chain.len() {
            destinations_by_prefix.entry(&chain[..length]).or_default().insert(destination);
        }
    }
    let deciding_call = |chain: &[MemberSite]| {
        (0..chain.len()).find(|&index| destinations_by_prefix[&chain[..=index]] == destinations_by_prefix[chain])
    };
    chains.iter().map(|(chain, _)| deciding_call(chain).unwrap_or_default()).collect()
}
