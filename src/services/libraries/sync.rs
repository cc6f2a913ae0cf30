//! The library tables for package sync, errgroup and semaphore, and for contexts.
//!
//! A row holds receiver types (`""` at package level), names, and their [`LibraryRole`]. A number is the index of an
//! argument, from 0 and without the receiver. `mod.rs` explains the format.

use super::role::*;
use crate::services::concurrency::ConcurrencyKind::{Goroutine, Lock, Once, Signal, Unlock, Wait};

const LOCKS: &str = "Mutex RWMutex Locker";

pub const LIBRARY: Library = Library::new(
    "sync",
    &["sync", "sync/atomic", "golang.org/x/sync/errgroup", "golang.org/x/sync/semaphore"],
    &[
        (LOCKS, "Lock TryLock RLock TryRLock", LibraryRole::Synchronizes(Lock)),
        (LOCKS, "Unlock RUnlock", LibraryRole::Synchronizes(Unlock)),
        ("Weighted", "Acquire TryAcquire", LibraryRole::Synchronizes(Lock)),
        ("Weighted", "Release", LibraryRole::Synchronizes(Unlock)),
        ("WaitGroup Group", "Go TryGo", LibraryRole::Synchronizes(Goroutine)),
        ("WaitGroup Group Cond", "Wait", LibraryRole::Synchronizes(Wait)),
        ("WaitGroup Cond", "Done Signal Broadcast", LibraryRole::Synchronizes(Signal)),
        ("Once", "Do", LibraryRole::Synchronizes(Once)),
        ("Map", "Store LoadOrStore Swap", LibraryRole::Carries(DataMove::PutsElement(1))),
        ("Value Pointer", "Store Swap", LibraryRole::Carries(DataMove::PutsElement(0))),
        ("Map Value Pointer", "Load LoadAndDelete", LibraryRole::Carries(DataMove::GetsElement)),
    ],
);

/// The values that a request's context carries from middleware to a handler.
pub const CONTEXTS: Library = Library::new(
    "context",
    &["context", "github.com/gin-gonic/gin", "github.com/labstack/echo"],
    &[
        ("", "WithValue", LibraryRole::Carries(DataMove::PutsByKey { key: 1, value: 2 })),
        ("Context", "Set", LibraryRole::Carries(DataMove::PutsByKey { key: 0, value: 1 })),
        ("Context", "Value Get MustGet GetString GetStringSlice", LibraryRole::Carries(DataMove::GetsByKey)),
    ],
);
