//! The ways of passing data on that only the taint analysis tells apart.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DataMove {}
