//! The roles of the functions that decide which settings are read. A `u8` is the index of an argument, from 0 and
//! without the receiver.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SettingsCall {
    /// Reads the variables named by the arguments after the first, or by the only argument, as viper's `BindEnv` does.
    BindsEnv,
    /// Reads each `$NAME` in argument 0, as `os.ExpandEnv` does.
    ExpandsEnv,
    /// Fills the struct in argument `target`, or else the type argument, with the settings that its fields name.
    /// Argument `options` gives a prefix, a key or a struct of options, as `style` says.
    FillsStruct { style: TagStyle, target: Option<u8>, options: Option<u8> },
    /// Creates or sets up a `*viper.Viper`.
    Viper(ViperCall),
}

/// The rules by which a library derives a setting's name from a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TagStyle {
    /// `env` and `envPrefix` tags. The options are an `env.Options`.
    Caarlos0,
    /// `env` and `env-prefix` tags.
    Cleanenv,
    /// `envconfig` tags or field names, joined by `_`. The options are a prefix.
    Kelseyhightower,
    /// `env` tags with a `prefix=` option. The options are a `Lookuper`, which the target may hold instead.
    Sethvargo,
    /// `mapstructure` tags or field names, joined by `.`, as viper reads them. The options are the key of a section.
    Mapstructure,
}

/// What a function does to a registry: a `*viper.Viper`, or the one behind viper's package-level functions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ViperCall {
    /// Returns a new registry.
    New,
    /// Returns the package's registry.
    Global,
    /// Returns a registry for the section that argument 0 names.
    Sub,
    /// Makes each key also the name of an environment variable.
    AutomaticEnv,
    /// Argument 0 is the prefix of those variables.
    EnvPrefix,
    /// Argument 0 is a `*strings.Replacer` for the names of variables.
    EnvKeyReplacer,
    /// Argument 0 separates the parts of a key.
    KeyDelimiter,
    /// Gives the key in argument 0 a value from the code or from a flag.
    Default,
    /// Gives values to keys that the call does not name, as `BindPFlags` does.
    Defaults,
    /// Arguments 0 and 1 are names of one setting.
    Alias,
    /// Argument 0 is the name of the file to read, without its extension.
    ConfigName,
    /// Argument 0 is the path of the file to read.
    ConfigFile,
    /// Reads the file.
    ReadsFile,
    /// Reads settings from a stream.
    ReadsStream,
}
