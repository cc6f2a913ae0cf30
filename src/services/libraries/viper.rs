//! The library table for the Viper configuration library.
//!
//! A row holds receiver types (`""` at package level), names, and their [`LibraryRole`]. A number is the index of an
//! argument, from 0 and without the receiver. `mod.rs` explains the format.

use super::role::*;
use super::{TagStyle, ViperCall};

/// The type `""` and the type `Viper`: nearly every method is also a package-level function.
const BOTH: &str = " Viper";
/// The getters whose results may contain strings, and so are also sources of untrusted data.
const STRING_GETTERS: &str =
    "Get GetString GetStringSlice GetStringMap GetStringMapString GetStringMapStringSlice AllSettings";
const OTHER_GETTERS: &str = "GetBool GetInt GetInt32 GetInt64 GetUint GetUint8 GetUint16 GetUint32 GetUint64 \
    GetFloat64 GetTime GetDuration GetIntSlice GetSizeInBytes IsSet InConfig";

const fn registry(call: ViperCall) -> LibraryRole {
    LibraryRole::Configures(SettingsCall::Viper(call))
}

/// Returns the role of a function that decodes the section `key`, or all settings, into argument `target`.
const fn unmarshals(key: Option<u8>, target: u8) -> LibraryRole {
    LibraryRole::Configures(SettingsCall::FillsStruct {
        style: TagStyle::Mapstructure,
        target: Some(target),
        options: key,
    })
}

pub const LIBRARY: Library = Library::new(
    "viper",
    &["github.com/spf13/viper"],
    &[
        // AllSettings has no argument, so it is reported as reading an unknown key.
        (BOTH, STRING_GETTERS, LibraryRole::Setting(0)),
        (BOTH, OTHER_GETTERS, LibraryRole::Setting(0)),
        (BOTH, "BindEnv MustBindEnv", LibraryRole::Configures(SettingsCall::BindsEnv)),
        (BOTH, "Unmarshal UnmarshalExact", unmarshals(None, 0)),
        (BOTH, "UnmarshalKey", unmarshals(Some(0), 1)),
        ("", "New NewWithOptions", registry(ViperCall::New)),
        ("", "GetViper", registry(ViperCall::Global)),
        (BOTH, "Sub", registry(ViperCall::Sub)),
        (BOTH, "AutomaticEnv", registry(ViperCall::AutomaticEnv)),
        (BOTH, "SetEnvPrefix", registry(ViperCall::EnvPrefix)),
        (BOTH, "SetEnvKeyReplacer EnvKeyReplacer", registry(ViperCall::EnvKeyReplacer)),
        ("", "KeyDelimiter", registry(ViperCall::KeyDelimiter)),
        (BOTH, "Set SetDefault BindPFlag BindFlagValue", registry(ViperCall::Default)),
        (
            BOTH,
            "BindPFlags BindFlagValues MergeConfigMap ReadRemoteConfig WatchRemoteConfig WatchRemoteConfigOnChannel",
            registry(ViperCall::Defaults),
        ),
        (BOTH, "RegisterAlias", registry(ViperCall::Alias)),
        (BOTH, "SetConfigName", registry(ViperCall::ConfigName)),
        (BOTH, "SetConfigFile", registry(ViperCall::ConfigFile)),
        (BOTH, "ReadInConfig MergeInConfig", registry(ViperCall::ReadsFile)),
        (BOTH, "ReadConfig MergeConfig", registry(ViperCall::ReadsStream)),
        (BOTH, "SetConfigFile SetConfigName AddConfigPath WriteConfigAs SafeWriteConfigAs", file_sink(0)),
        (BOTH, STRING_GETTERS, LibraryRole::Source(SourceKind::Environment)),
        (BOTH, "Unmarshal UnmarshalExact", LibraryRole::Decodes(SourceKind::Environment, 0)),
        (BOTH, "UnmarshalKey", LibraryRole::Decodes(SourceKind::Environment, 1)),
    ],
);
