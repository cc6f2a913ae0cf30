//! The library tables for the packages that fill a struct from environment variables.
//!
//! A row holds receiver types (`""` at package level), names, and their [`LibraryRole`]. A number is the index of an
//! argument, from 0 and without the receiver. `mod.rs` explains the format.

use super::TagStyle::{self, Caarlos0, Cleanenv, Kelseyhightower, Sethvargo};
use super::role::*;

const fn fills(style: TagStyle, target: Option<u8>, options: Option<u8>) -> LibraryRole {
    LibraryRole::Configures(SettingsCall::FillsStruct { style, target, options })
}

pub const CAARLOS0: Library = Library::new(
    "env",
    &["github.com/caarlos0/env"],
    &[
        // Before version 8, Parse took the options too.
        ("", "Parse ParseWithOptions", fills(Caarlos0, Some(0), Some(1))),
        ("", "ParseAs ParseAsWithOptions", fills(Caarlos0, None, Some(0))),
    ],
);

pub const CLEANENV: Library = Library::new(
    "cleanenv",
    &["github.com/ilyakaznacheev/cleanenv"],
    &[("", "ReadEnv UpdateEnv", fills(Cleanenv, Some(0), None)), ("", "ReadConfig", fills(Cleanenv, Some(1), None))],
);

pub const KELSEYHIGHTOWER: Library = Library::new(
    "envconfig",
    &["github.com/kelseyhightower/envconfig"],
    &[("", "Process MustProcess", fills(Kelseyhightower, Some(1), Some(0)))],
);

pub const SETHVARGO: Library = Library::new(
    "go-envconfig",
    &["github.com/sethvargo/go-envconfig"],
    &[
        ("", "Process MustProcess", fills(Sethvargo, Some(1), None)),
        // Before version 1, the lookuper was an argument.
        ("", "ProcessWith", fills(Sethvargo, Some(1), Some(2))),
    ],
);
