//! What a rule finds, and which of that a change brought.

use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::commands::Failure;
use crate::commands::shared::{Extra, Row};
use crate::model::{BlindSpot, Level, folder_of};

#[derive(Serialize)]
pub struct Finding {
    pub check: &'static str,
    /// Until the trial sets it, `None` stands for that of its check.
    pub level: Option<Level>,
    pub message: String,
    /// Of the layer or the binding.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub import: Option<String>,
    #[serde(flatten)]
    pub excess: Option<Excess>,
    /// What stays the same when it moves to another line, or to another file of its package.
    #[serde(skip)]
    pub key: String,
    /// It is a fault of the settings, so it is reported however old it is.
    #[serde(skip)]
    pub is_timeless: bool,
}

#[derive(Clone, Copy, Serialize)]
pub struct Excess {
    #[serde(serialize_with = "plainly")]
    pub value: f64,
    #[serde(serialize_with = "plainly")]
    pub limit: f64,
}

fn plainly<S: serde::Serializer>(number: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    if number.fract() == 0.0 { serializer.serialize_u64(*number as u64) } else { serializer.serialize_f64(*number) }
}

impl Extra for Finding {}

impl Finding {
    pub fn new(key: impl ToString, message: String) -> Self {
        Self {
            check: "",
            level: None,
            message,
            name: None,
            import: None,
            excess: None,
            key: key.to_string(),
            is_timeless: false,
        }
    }

    pub fn over(self, value: impl Into<f64>, limit: impl Into<f64>) -> Self {
        Self { excess: Some(Excess { value: value.into(), limit: limit.into() }), ..self }
    }
}

#[derive(Default)]
pub struct Found {
    pub rows: Vec<Row<Finding>>,
    /// Where there may be more, so that no rows do not mean that the rule holds.
    pub doubts: Vec<BlindSpot>,
    /// Doubts about single places, which a change has not brought if the older sources had them too.
    pub standing: Vec<BlindSpot>,
    /// What keeps the older sources from showing which rows are new.
    pub older_doubts: Vec<BlindSpot>,
    pub notes: Vec<String>,
}

impl Found {
    pub fn new(rows: impl IntoIterator<Item = Row<Finding>>, doubts: Vec<BlindSpot>) -> Self {
        Self { rows: rows.into_iter().collect(), doubts, ..Self::default() }
    }

    pub fn add(&mut self, other: Self) {
        self.rows.extend(other.rows);
        self.doubts.extend(other.doubts);
        self.standing.extend(other.standing);
        self.older_doubts.extend(other.older_doubts);
        self.notes.extend(other.notes);
    }

    /// Drops each row that the older sources had too, unless its measure has grown. They are looked
    /// at only if there are rows. Where they are not known well enough, no row is proved new.
    pub fn brought(mut self, older: impl FnOnce() -> Result<Self, Failure>) -> Result<Self, Failure> {
        if self.rows.is_empty() && self.standing.is_empty() {
            return Ok(self);
        }
        let mut older = older()?;
        self.standing.retain(|spot| {
            let is_twin =
                |old: &BlindSpot| old.message == spot.message && folder_of(&old.file) == folder_of(&spot.file);
            older.standing.iter().position(is_twin).map(|at| older.standing.remove(at)).is_none()
        });
        let mut waiting: FxHashMap<&str, Vec<&Row<Finding>>> = FxHashMap::default();
        older
            .rows
            .iter()
            .filter(|row| !row.extra.is_timeless)
            .for_each(|row| waiting.entry(&row.extra.key).or_default().push(row));
        let value = |row: &Row<Finding>| row.extra.excess.map(|excess| excess.value);
        // A row is first paired with one that has not moved, so that the one left over is the new one.
        for strictness in [2, 1, 0] {
            self.rows.retain(|row| {
                let Some(namesakes) = waiting.get_mut(row.extra.key.as_str()) else { return true };
                let is_twin = |old: &&Row<Finding>| {
                    value(old) >= value(row)
                        && (strictness < 1 || old.file == row.file)
                        && (strictness < 2 || old.line == row.line)
                };
                namesakes.iter().position(is_twin).map(|at| namesakes.remove(at)).is_none()
            });
        }
        if !self.rows.is_empty() && !older.doubts.is_empty() {
            let doubt = |spot: BlindSpot| BlindSpot {
                message: format!("in the older sources, {}; so what is new cannot be told", spot.message),
                ..spot
            };
            self.rows.retain(|row| row.extra.is_timeless);
            self.older_doubts.extend(older.doubts.into_iter().map(doubt));
        }
        Ok(self)
    }
}
