//! The roles of the functions that build a statement without SQL text, or move its rows.

/// The verb of a statement that a library builds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SqlVerb {
    Select,
    Insert,
    Update,
    Delete,
    Create,
    Alter,
    Drop,
    Copy,
}

impl SqlVerb {
    pub fn keyword(self) -> &'static str {
        match self {
            Self::Select => "SELECT",
            Self::Insert => "INSERT",
            Self::Update => "UPDATE",
            Self::Delete => "DELETE",
            Self::Create => "CREATE",
            Self::Alter => "ALTER",
            Self::Drop => "DROP",
            Self::Copy => "COPY",
        }
    }
}

/// A `u8` is the index of an argument, from 0 and without the receiver.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DatabaseCall {
    /// Builds and runs a statement, for the struct in argument `model` or for a table chosen earlier in the call chain.
    BuildsSql { verb: SqlVerb, model: Option<u8> },
    /// Changes the definition of the tables that the first `count` arguments give, each as a struct or a name.
    Migrates { verb: SqlVerb, count: u8 },
    /// Argument 0 is the struct for the rest of the call chain: `db.Model(&User{})`.
    SelectsModel,
    /// The type argument is the struct for the rest of the call chain: `gorm.G[User](db)`.
    SelectsTypeArgument,
    /// Argument 0 names the table for the rest of the call chain: `db.Table("users")`.
    SelectsTable,
    /// The rest of the call chain is about the field of the struct that argument 0 names: `db.Association("Pets")`.
    SelectsAssociation,
    /// The statement also reads what argument 0 gives: a `JOIN` clause, or the name of a field of the struct.
    Joins,
    /// Copies rows into the table that this argument names.
    CopiesRows(u8),
    /// Runs the statements of a file.
    RunsFile,
    /// Reads a row into its arguments: `rows.Scan(&u.ID)`.
    ScansRow,
}
