//! Says that a scan still holds without looking at every file, where the kernel can vouch for that.
//!
//! Linux queues an inotify event before the call that caused it returns, so an
//! empty queue proves that nothing has changed. A watcher on another thread
//! could not: its event may be on its way. Each file is watched itself, since its
//! folder hears nothing of a write through a hard link. On a file system that
//! another machine can change, and on other systems, the stamps are compared.

use std::sync::Arc;

use super::{Root, Scan};

pub struct Sentinel {
    watches: Option<kernel::Watches>,
    /// It held after all its files were watched.
    vouched: Option<Arc<Scan>>,
}

impl Default for Sentinel {
    fn default() -> Self {
        Self { watches: kernel::Watches::new(), vouched: None }
    }
}

impl Sentinel {
    pub fn without_watches() -> Self {
        Self { watches: None, vouched: None }
    }

    /// As [`Scan::is_settled`].
    pub fn is_settled(&mut self, root: &Root, scan: &Arc<Scan>) -> bool {
        let Some(watches) = &mut self.watches else { return scan.is_settled(root) };
        let is_quiet = !watches.drain();
        if is_quiet && self.vouched.as_ref().is_some_and(|vouched| Arc::ptr_eq(vouched, scan)) && scan.is_in_place(root)
        {
            return true;
        }
        let (is_covered, is_settled) = (watches.cover(root, scan), scan.is_settled(root));
        self.vouched = is_settled.then(|| scan.clone());
        match (is_covered, is_settled) {
            (false, _) => self.watches = None,
            (true, true) => watches.confirm(scan),
            (true, false) => {}
        }
        is_settled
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
    const LOCAL: [u32; 7] = [0xef53, 0x5846_5342, 0x9123_683e, 0x0102_1994, 0x794c_7630, 0xf2f5_2010, 0x2fc1_2fc1];
    /// The user's other programs need watches too.
    const SHARE_OF_WATCHES: usize = 4;

    pub struct Watches {
        queue: OwnedFd,
        /// A stamp names one inode.
        covered: FxHashSet<Stamp>,
        allowed: usize,
    }

    impl Watches {
        pub fn new() -> Option<Self> {
            let limit: usize =
                std::fs::read_to_string("/proc/sys/fs/inotify/max_user_watches").ok()?.trim().parse().ok()?;
            let queue = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?;
            Some(Self { queue, covered: FxHashSet::default(), allowed: limit / SHARE_OF_WATCHES })
        }

        /// Empties the queue. Returns whether anything may have happened.
        pub fn drain(&self) -> bool {
            let (mut events, mut heard) = ([0; 1 << 14], false);
            loop {
                match rustix::io::read(&self.queue, &mut events) {
                    Ok(1..) => heard = true,
                    outcome => return heard || outcome != Err(Errno::AGAIN),
                }
            }
        }

        /// What is gone needs no watch, as its stamp will differ.
        fn add(&self, path: &Path) -> bool {
            let changes = WatchFlags::MODIFY
                | WatchFlags::ATTRIB
                | WatchFlags::CLOSE_WRITE
                | WatchFlags::MOVE_SELF
                | WatchFlags::DELETE_SELF;
            let flags = changes | WatchFlags::CREATE | WatchFlags::DELETE | WatchFlags::MOVE | WatchFlags::DONT_FOLLOW;
            let is_local = rustix::fs::statfs(path).map(|system| LOCAL.contains(&(system.f_type as u32)));
            let added = is_local.and_then(|is_local| inotify::add_watch(&self.queue, path, flags).map(|_| is_local));
            added.unwrap_or_else(|error| error == Errno::NOENT)
        }

        /// Watches what is new in a scan. Returns whether all of it can be watched.
        pub fn cover(&self, root: &Root, scan: &Scan) -> bool {
            let mut paths = FxHashSet::default();
            for (folder, name, _) in scan.stamps().filter(|(.., stamp)| !self.covered.contains(stamp)) {
                let path = root.absolute(folder).join(name);
                // A folder is replaced unheard along with one above it, which the scan may not have.
                let above = path.ancestors().take_while(|above| name.is_empty() && !root.path().starts_with(above));
                paths.extend(above.map(Path::to_owned));
                paths.insert(path);
            }
            scan.stamps().count() <= self.allowed && paths.iter().all(|path| self.add(path))
        }

        /// The scan has held since it was covered, so its stamps are those of what is watched.
        pub fn confirm(&mut self, scan: &Scan) {
            self.covered = scan.stamps().map(|(.., stamp)| stamp).collect();
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod kernel {
    use crate::repo::{Root, Scan};

    pub enum Watches {}

    impl Watches {
        pub fn new() -> Option<Self> {
            None
        }

        pub fn drain(&self) -> bool {
            match *self {}
        }

        pub fn cover(&self, _: &Root, _: &Scan) -> bool {
            match *self {}
        }

        pub fn confirm(&mut self, _: &Scan) {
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
    fn no_way_of_changing_a_file_goes_unheard() {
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
        let (root, mut sentinel, mut scan) =
            (Root::find(&at("m")).unwrap(), Sentinel::default(), Arc::new(Scan::default()));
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
            while !sentinel.is_settled(&root, &scan) {
                Arc::make_mut(&mut scan).update(&root, Trust::Stamps);
                Arc::make_mut(&mut scan)
                    .watch(&root, &Watched { folders: vec!["vendor/x/y".to_owned()], files: Vec::new() });
            }
            assert!(sentinel.is_settled(&root, &scan));
            change().unwrap();
            assert!(!sentinel.is_settled(&root, &scan), "change {number}");
        }
    }
}
