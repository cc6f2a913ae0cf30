//! The library table for the Viper configuration library.
//!
//! A row holds receiver types (`""` at package level), names, and their [`LibraryRole`]. A number is the index of an
//! argument, from 0 and without the receiver. `mod.rs` explains the format.

use super::role::*;

/// The getters whose results may contain strings, and so are also sources of untrusted data.
const STRING_GETTERS: &str = "Get GetString GetStringSlice GetStringMap GetStringMapString GetStringMapStringSlice";
const OTHER_GETTERS: &str = "GetBool GetInt GetInt32 GetInt64 GetUint GetUint8 GetUint16 GetUint32 GetUint64 \
    GetFloat64 GetTime GetDuration GetIntSlice GetSizeInBytes IsSet UnmarshalKey";

pub const LIBRARY: Library = Library::new(
    "viper",
    &["github.com/spf13/viper"],
    &[
        ("", STRING_GETTERS, LibraryRole::Setting(0)),
        ("Viper", STRING_GETTERS, LibraryRole::Setting(0)),
        ("", OTHER_GETTERS, LibraryRole::Setting(0)),
        ("Viper", OTHER_GETTERS, LibraryRole::Setting(0)),
        ("", "BindEnv MustBindEnv", LibraryRole::Configures(SettingsCall::BindsEnv)),
        ("Viper", "BindEnv MustBindEnv", LibraryRole::Configures(SettingsCall::BindsEnv)),
        ("", STRING_GETTERS, LibraryRole::Source(SourceKind::Environment)),
        ("Viper", STRING_GETTERS, LibraryRole::Source(SourceKind::Environment)),
    ],
);
