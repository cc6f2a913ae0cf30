//! The line with which a text names a place that could not be analysed.

use crate::model::BlindSpot;

pub fn not_checked_line(spot: &BlindSpot) -> String {
    let line = if spot.line == 0 { String::new() } else { format!(":{}", spot.line) };
    format!("not checked: {}{line} {}", spot.file, spot.message)
}
