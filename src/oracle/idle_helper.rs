//! Keeps the type-checking helper's process alive between runs that check only a few packages, which saves starting the
//! process and growing its heap.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::helper::Helper;

/// A helper that has been idle for longer than this is stopped.
const MAX_IDLE: Duration = Duration::from_secs(60);
/// How often the idle time is checked.
const POLL_INTERVAL: Duration = Duration::from_secs(5);
/// A helper is stopped after this many runs, since each run leaves some memory allocated in it.
const MAX_RUNS: usize = 64;

struct ParkedHelper {
    helper: Helper,
    /// The helper's executable, which differs between toolchains.
    program: PathBuf,
    idle_since: Instant,
}

/// A slot for at most one idle helper process.
pub struct IdleHelper(Mutex<Option<ParkedHelper>>);

impl IdleHelper {
    /// Returns an empty slot, and starts a thread that stops a helper that stays idle for too long. The thread ends
    /// after the slot is dropped.
    pub fn new() -> Arc<Self> {
        let slot = Arc::new(Self(Mutex::default()));
        let weak = Arc::downgrade(&slot);
        std::thread::spawn(move || {
            while let Some(slot) = weak.upgrade() {
                slot.stop_if_expired();
                // Holding the slot during the sleep would keep its helper alive after the owner has dropped it.
                drop(slot);
                std::thread::sleep(POLL_INTERVAL);
            }
        });
        slot
    }

    fn lock(&self) -> MutexGuard<'_, Option<ParkedHelper>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn stop_if_expired(&self) {
        drop(self.lock().take_if(|parked| parked.idle_since.elapsed() > MAX_IDLE));
    }

    /// Empties the slot, and returns its helper if that is a running instance of `program`.
    pub(super) fn take(&self, program: &Path) -> Option<Helper> {
        let mut parked = self.lock().take()?;
        if parked.program == program && parked.helper.is_alive() { Some(parked.helper) } else { None }
    }

    /// Keeps a helper for the next run, unless it has served [`MAX_RUNS`]. It must have answered all its jobs.
    pub(super) fn park(&self, mut helper: Helper, program: PathBuf) {
        helper.runs += 1;
        *self.lock() = if helper.runs < MAX_RUNS {
            Some(ParkedHelper { helper, program, idle_since: Instant::now() })
        } else {
            None
        };
    }

    /// Stops the idle helper, if there is one.
    pub fn stop(&self) {
        *self.lock() = None;
    }
}
