//! Checks that no file has changed since a scan (the recorded state of the source files), using inotify where possible
//! to avoid a `stat` of every file.
//!
//! Linux queues an inotify event before the system call that caused it returns, so an empty queue proves that nothing
//! has changed. A watcher on another thread could not prove that, since its event may still be in transit. Each file
//! gets its own watch, because a folder's watch misses a write through a hard link.
//!
//! On other systems, on a file system that another machine can change, and if there are too many files to watch, every
//! file's stamp (a hash of its `stat` data) is compared instead.

use std::sync::Arc;

use super::{Root, Scan};

/// A detector of changes to the files of a scan.
pub struct ChangeWatch {
    /// The inotify watches, or `None` if stamps must be compared every time.
    watches: Option<kernel::Watches>,
    /// The scan whose stamps were last found current, after all its files had watches.
    verified: Option<Arc<Scan>>,
}

impl Default for ChangeWatch {
    fn default() -> Self {
        Self { watches: kernel::Watches::new(), verified: None }
    }
}

impl ChangeWatch {
    /// Returns a detector that always compares stamps.
    pub fn without_watches() -> Self {
        Self { watches: None, verified: None }
    }

    /// Reports whether it is certain that no file has changed since `scan`. After any event it is not, and the caller
    /// compares the stamps as it updates the scan.
    pub fn is_current(&mut self, root: &Root, scan: &Arc<Scan>) -> bool {
        let Some(watches) = &mut self.watches else { return scan.is_current(root) };
        if watches.drain() {
            self.verified = None;
            return false;
        }
        let is_verified = self.verified.as_ref().is_some_and(|verified| Arc::ptr_eq(verified, scan));
        if is_verified && scan.are_root_and_guards_unchanged(root) {
            return true;
        }
        // Add the watches before comparing stamps, so that no change can fall between the two.
        let is_fully_watched = watches.watch_all(root, scan);
        let is_current = scan.is_current(root);
        self.verified = if is_current { Some(scan.clone()) } else { None };
        if !is_fully_watched {
            self.watches = None;
        } else if is_current {
            watches.mark_watched(scan);
        }
        is_current
    }
}

#[cfg(target_os = "linux")]
mod kernel {
    use std::os::fd::OwnedFd;
    use std::path::Path;

    use rustc_hash::FxHashSet;
    use rustix::fs::inotify::{self, CreateFlags, WatchFlags};
    use rustix::io::Errno;

    use crate::repo::stamp::Stamp;
    use crate::repo::{Root, Scan};

    /// The magic numbers of ext4, XFS, Btrfs, tmpfs, overlayfs, F2FS and ZFS.
    const LOCAL_FILE_SYSTEMS: [u32; 7] =
        [0xef53, 0x5846_5342, 0x9123_683e, 0x0102_1994, 0x794c_7630, 0xf2f5_2010, 0x2fc1_2fc1];
    /// Only a quarter of the user's inotify watches are used, since other programs need some too.
    const WATCH_LIMIT_DIVISOR: usize = 4;

    /// An inotify instance and its watches.
    pub struct Watches {
        queue: OwnedFd,
        /// The stamps of the files and folders that already have a watch. A stamp identifies one inode.
        watched_stamps: FxHashSet<Stamp>,
        max_watches: usize,
    }

    impl Watches {
        pub fn new() -> Option<Self> {
            let limit: usize =
                std::fs::read_to_string("/proc/sys/fs/inotify/max_user_watches").ok()?.trim().parse().ok()?;
            let queue = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?;
            Some(Self { queue, watched_stamps: FxHashSet::default(), max_watches: limit / WATCH_LIMIT_DIVISOR })
        }

        /// Empties the event queue. Returns true if it held an event or could not be read.
        pub fn drain(&self) -> bool {
            let (mut events, mut has_events) = ([0; 1 << 14], false);
            loop {
                match rustix::io::read(&self.queue, &mut events) {
                    Ok(1..) => has_events = true,
                    outcome => return has_events || outcome != Err(Errno::AGAIN),
                }
            }
        }

        /// Watches one path. Returns false if that fails or the file system is not local. A missing path counts as
        /// success, since comparing its stamp will show the change.
        fn add(&self, path: &Path) -> bool {
            let changes = WatchFlags::MODIFY
                | WatchFlags::ATTRIB
                | WatchFlags::CLOSE_WRITE
                | WatchFlags::MOVE_SELF
                | WatchFlags::DELETE_SELF;
            let flags = changes | WatchFlags::CREATE | WatchFlags::DELETE | WatchFlags::MOVE | WatchFlags::DONT_FOLLOW;
            let is_local = rustix::fs::statfs(path).map(|system| LOCAL_FILE_SYSTEMS.contains(&(system.f_type as u32)));
            let added = is_local.and_then(|is_local| inotify::add_watch(&self.queue, path, flags).map(|_| is_local));
            added.unwrap_or_else(|error| error == Errno::NOENT)
        }

        /// Adds a watch for each file and folder of `scan` that lacks one. Returns whether all of them could be
        /// watched.
        pub fn watch_all(&self, root: &Root, scan: &Scan) -> bool {
            let mut paths = FxHashSet::default();
            for item in scan.stamps().filter(|item| !self.watched_stamps.contains(&item.stamp)) {
                let path = root.absolute(item.folder).join(item.name);
                if item.is_folder() {
                    // Replacing an ancestor replaces this folder without an event on it, and the scan may not list
                    // that ancestor.
                    let ancestors = path.ancestors().take_while(|ancestor| !root.path().starts_with(ancestor));
                    paths.extend(ancestors.map(Path::to_owned));
                }
                paths.insert(path);
            }
            scan.stamps().count() <= self.max_watches && paths.iter().all(|path| self.add(path))
        }

        /// Records the stamps of `scan` as watched. The scan must have been found current after [`Self::watch_all`].
        pub fn mark_watched(&mut self, scan: &Scan) {
            self.watched_stamps = scan.stamps().map(|item| item.stamp).collect();
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod kernel {
    use crate::repo::{Root, Scan};

    /// Has no values, since only Linux has inotify.
    pub enum Watches {}

    impl Watches {
        pub fn new() -> Option<Self> {
            None
        }

        pub fn drain(&self) -> bool {
            match *self {}
        }

        pub fn watch_all(&self, _: &Root, _: &Scan) -> bool {
            match *self {}
        }

        pub fn mark_watched(&mut self, _: &Scan) {
            match *self {}
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs;

    use super::*;
    use crate::repo::{Trust, Watched};

    #[test]
    fn every_way_of_changing_a_file_is_detected() {
        let folder = tempfile::tempdir().unwrap();
        let at = |path: &str| folder.path().join(path);
        for (path, text) in [
            ("m/go.mod", "module m"),
            ("m/a/a.go", "package a"),
            ("m/vendor/x/y/y.go", "package y"),
            ("x/y/y.go", "package z"),
        ] {
            fs::create_dir_all(at(path).parent().unwrap()).unwrap();
            fs::write(at(path), text).unwrap();
        }
        let (root, mut change_watch, mut scan) =
            (Root::find(&at("m")).unwrap(), ChangeWatch::default(), Arc::new(Scan::default()));
        let changes: [&dyn Fn() -> std::io::Result<()>; 7] = [
            &|| fs::write(at("m/a/a.go"), "package b"),
            &|| fs::write(at("new"), "package c").and_then(|()| fs::rename(at("new"), at("m/a/a.go"))),
            &|| fs::hard_link(at("m/a/a.go"), at("link")),
            &|| fs::write(at("link"), "package d"),
            &|| fs::write(at("m/a/b.go"), "package d"),
            &|| fs::rename(at("m/vendor/x"), at("old")).and_then(|()| fs::rename(at("x"), at("m/vendor/x"))),
            &|| fs::write(at("m/vendor/x/y/y.go"), "package y"),
        ];
        for (number, change) in changes.iter().enumerate() {
            while !change_watch.is_current(&root, &scan) {
                Arc::make_mut(&mut scan).update(&root, Trust::Stamps);
                Arc::make_mut(&mut scan)
                    .watch(&root, &Watched { folders: vec!["vendor/x/y".to_owned()], files: Vec::new() });
            }
            assert!(change_watch.is_current(&root, &scan));
            change().unwrap();
            assert!(!change_watch.is_current(&root, &scan), "change {number}");
        }
    }
}
