//! The roles of the functions that decide which settings are read.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SettingsCall {
    /// Reads the variables named by the arguments after the first, or by the only argument, as viper's `BindEnv` does.
    BindsEnv,
    /// Reads each `$NAME` in argument 0, as `os.ExpandEnv` does.
    ExpandsEnv,
}
