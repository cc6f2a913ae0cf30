use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use crate::model::Progress;

/// A refresh that is over sooner shows nothing.
const DELAY: Duration = Duration::from_millis(400);
const TICK: Duration = Duration::from_millis(100);

/// A progress bar on standard error, if that is a terminal.
#[derive(Default)]
pub struct Bar(Arc<Mutex<Option<ProgressBar>>>);

fn lock(bar: &Mutex<Option<ProgressBar>>) -> MutexGuard<'_, Option<ProgressBar>> {
    bar.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Bar {
    pub fn clear(&self) {
        if let Some(bar) = lock(&self.0).take() {
            bar.finish_and_clear();
        }
    }

    fn start(&self) -> ProgressBar {
        let shared = self.0.clone();
        thread::spawn(move || {
            thread::sleep(DELAY);
            if let Some(bar) = lock(&shared).as_ref().filter(|bar| bar.is_hidden()) {
                bar.set_draw_target(ProgressDrawTarget::stderr());
                bar.enable_steady_tick(TICK);
            }
        });
        ProgressBar::hidden()
    }
}

impl Progress for Bar {
    fn stage(&self, name: &'static str, steps: usize) {
        if !console::user_attended_stderr() {
            return;
        }
        let template = if steps == 0 { "{spinner} {msg}" } else { "{spinner} {msg} {bar:30} {pos}/{len}" };
        let mut bar = lock(&self.0);
        let bar = bar.get_or_insert_with(|| self.start());
        bar.set_style(ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_spinner()));
        bar.set_message(name);
        bar.set_length(steps as u64);
        bar.set_position(0);
    }

    fn step(&self) {
        if let Some(bar) = lock(&self.0).as_ref() {
            bar.inc(1);
        }
    }
}
