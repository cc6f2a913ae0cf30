//! Memo tables for queries whose result is a list, with and without cycles among the queries.

use std::cell::{Cell, RefCell};
use std::hash::Hash;
use std::rc::Rc;

use rustc_hash::FxHashMap;

/// A memo table for queries that do not depend on themselves. A recursive query gets an empty list.
pub struct Memo<K, V>(RefCell<FxHashMap<K, Rc<[V]>>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<K: Hash + Eq + Clone, V> Memo<K, V> {
    /// Returns the list for a key, and calls `compute` if the list is not cached.
    pub fn get(&self, key: &K, compute: impl FnOnce() -> Vec<V>) -> Rc<[V]> {
        if let Some(cached) = self.0.borrow().get(key) {
            return cached.clone();
        }
        self.0.borrow_mut().insert(key.clone(), [].into());
        let result: Rc<[V]> = compute().into();
        self.0.borrow_mut().insert(key.clone(), result.clone());
        result
    }
}

/// A memo table for monotone queries that depend on each other in cycles.
///
/// A recursive query gets the result of the previous round. The outermost query is repeated until no result that was
/// read while in progress has grown: a least fixed point, by Kleene iteration. No result therefore depends on which
/// query came first.
pub struct CyclicMemo<K, V>(RefCell<FxHashMap<K, CyclicEntry<V>>>);

struct CyclicEntry<V> {
    result: Rc<[V]>,
    /// The round in which the query last ran.
    round: u64,
    /// The query is running, and `result` is still from the previous round.
    is_in_progress: bool,
    /// A recursive query read `result` while this query was running.
    was_read_in_progress: bool,
}

/// The state of the iteration, shared by all the [`CyclicMemo`]s whose queries depend on each other.
#[derive(Default)]
pub struct Rounds {
    current: Cell<u64>,
    /// The first round of the outermost query. The results of earlier rounds are final.
    first: Cell<u64>,
    /// The number of queries in progress.
    depth: Cell<usize>,
    needs_another_round: Cell<bool>,
}

impl<K: Hash + Eq + Clone, V> CyclicMemo<K, V> {
    pub fn new() -> Self {
        Self(RefCell::default())
    }

    /// Returns the list for a key. `compute` may be called once in each round.
    pub fn get(&self, rounds: &Rounds, key: &K, compute: impl Fn() -> Vec<V>) -> Rc<[V]> {
        if rounds.depth.get() > 0 {
            return self.get_in_round(rounds, key, &compute);
        }
        rounds.first.set(rounds.current.get() + 1);
        loop {
            rounds.current.update(|round| round + 1);
            let result = self.get_in_round(rounds, key, &compute);
            if !rounds.needs_another_round.take() {
                return result;
            }
        }
    }

    /// Returns the list for a key as of the current round, and requests another round if a stale list was read.
    fn get_in_round(&self, rounds: &Rounds, key: &K, compute: &impl Fn() -> Vec<V>) -> Rc<[V]> {
        let round = rounds.current.get();
        let previous = match self.0.borrow_mut().get_mut(key) {
            Some(entry) if entry.round == round || entry.round < rounds.first.get() => {
                entry.was_read_in_progress |= entry.is_in_progress;
                return entry.result.clone();
            }
            Some(entry) => entry.result.clone(),
            None => [].into(),
        };
        self.0.borrow_mut().insert(
            key.clone(),
            CyclicEntry { result: previous.clone(), round, is_in_progress: true, was_read_in_progress: false },
        );
        rounds.depth.update(|depth| depth + 1);
        let result = compute();
        rounds.depth.update(|depth| depth - 1);

        let has_grown = result.len() > previous.len();
        let result = if has_grown { result.into() } else { previous };
        let done =
            CyclicEntry { result: Rc::clone(&result), round, is_in_progress: false, was_read_in_progress: false };
        if self.0.borrow_mut().insert(key.clone(), done).is_some_and(|open| open.was_read_in_progress) && has_grown {
            rounds.needs_another_round.set(true);
        }
        result
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_node_of_a_ring_reaches_all_whichever_is_asked_first() {
        fn reached(memo: &CyclicMemo<u32, u32>, rounds: &Rounds, node: u32) -> Rc<[u32]> {
            memo.get(rounds, &node, || {
                let all: std::collections::BTreeSet<_> =
                    reached(memo, rounds, (node + 1) % 4).iter().copied().chain([node]).collect();
                all.into_iter().collect()
            })
        }
        for first in 0..4 {
            let (memo, rounds) = (CyclicMemo::new(), Rounds::default());
            for node in [first, 0, 1, 2, 3] {
                assert_eq!(*reached(&memo, &rounds, node), [0, 1, 2, 3]);
            }
        }
    }
}
