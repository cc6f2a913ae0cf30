use clap::Args;
use serde::Serialize;

use super::assessment::Assessment;
use crate::commands::services::Touched;
use crate::commands::shared::{Answer, Bound, Reader, Selected, Selection, Text, counted};
use crate::commands::{Failure, Query};
use crate::model::{BlindKind, Precision};

/// Score a change from 0 to 100, with each factor
///
/// The score ranks changes for review, and is no probability. It takes the uncommitted changes by default.
#[derive(Args)]
pub struct Risk {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    bound: Bound,
}

#[derive(Serialize)]
struct Scored {
    #[serde(flatten)]
    score: Score,
    #[serde(flatten)]
    touched: Touched,
}

#[derive(Serialize)]
struct Factor {
    name: &'static str,
    points: u32,
    max: u32,
    detail: String,
}

#[derive(Serialize)]
pub struct Score {
    pub score: u32,
    pub level: &'static str,
    factors: Vec<Factor>,
}

/// From 0 for none to 1 for `full`, with the first few counting most.
fn saturating(count: usize, full: f64) -> f64 {
    (count as f64).ln_1p() / full.ln_1p()
}

impl Score {
    pub fn of(reader: &Reader, selected: &Selected, found: &Assessment) -> Self {
        let factor = |name, max, share: f64, detail| Factor {
            name,
            max,
            points: (f64::from(max) * share.clamp(0.0, 1.0)).round() as u32,
            detail,
        };
        let ((dependents, packages), changed) = (found.reach(), selected.changes.declarations.len());
        let (untested, functions) = (found.untested().count(), found.functions.len());
        let complexity =
            found.functions.iter().filter_map(|(symbol, _)| symbol.decl).map(|decl| decl.complexity).max().unwrap_or(0);
        let (api, api_detail) = match (selected.older, found.breaking()) {
            (None, _) => {
                (0.4 * found.offered.len().min(1) as f64, counted(found.offered.len(), "exported declaration"))
            }
            (_, 0) => (0.2 * found.api.len().min(1) as f64, counted(found.api.len(), "compatible change")),
            (_, breaking) => (1.0, counted(breaking, "breaking change")),
        };
        let unseen = found.blind_spots.iter().filter(|spot| spot.kind != BlindKind::Subprocess).count();
        let is_degraded = !selected.changes.complete
            || found.blind_spots.iter().any(|spot| spot.kind == BlindKind::DegradedPackage)
            || changed > 0 && matches!(reader.state.precision, Precision::Ast | Precision::Fallback);
        let unplaced = found.blind_spots.iter().filter(|spot| spot.kind == BlindKind::DataFile).count();
        let (doubt, doubt_detail) = if is_degraded {
            (1.0, "code that it may reach is not type-checked".to_owned())
        } else if unplaced > 0 {
            (1.0, format!("{} that any code may read", counted(unplaced, "changed file")))
        } else {
            (saturating(unseen, 100.0).min(0.5), counted(unseen, "blind spot"))
        };
        let mut size_detail = counted(changed, "declaration");
        if found.other_files > 0 {
            size_detail += &format!(" and {}", counted(found.other_files, "other file"));
        }
        let reached =
            format!("{} outside tests, in {}", counted(dependents, "dependent"), counted(packages, "package"));
        let factors = vec![
            factor("reach", 25, saturating(dependents, 300.0), reached),
            factor("api", 25, api, api_detail),
            factor(
                "tests",
                20,
                untested as f64 / functions.max(1) as f64,
                format!("no test reaches {untested} of {}", counted(functions, "changed function")),
            ),
            factor(
                "complexity",
                10,
                (f64::from(complexity) - 5.0) / 20.0,
                format!("the most complex changed function has {complexity}"),
            ),
            factor("size", 10, saturating(changed + found.other_files, 100.0), size_detail),
            factor("uncertainty", 10, doubt, doubt_detail),
        ];
        let score = factors.iter().map(|factor| factor.points).sum();
        let level = match score {
            ..25 => "low",
            25..50 => "medium",
            _ => "high",
        };
        Self { score, level, factors }
    }
}

impl Query for Risk {
    fn run(&self, reader: &Reader) -> Result<Answer, Failure> {
        let older = self.selection.older(reader)?;
        let selected = self.selection.select(reader, older.as_ref())?;
        let found = Assessment::new(reader, &selected, &self.bound)?;
        let score = Score::of(reader, &selected, &found);
        let headline = format!("{} of 100, {}", score.score, score.level);
        let write = |Scored { score, touched }: &Scored, text: &mut Text| {
            text.table(score.factors.iter().map(|each| {
                vec![each.name.to_owned(), format!("{:2} of {}", each.points, each.max), each.detail.clone()]
            }));
            touched.write(text);
        };
        let answer = Answer { notes: found.notes, ..Answer::new(Scored { score, touched: found.touched }, write) };
        Ok(answer.headline(headline).about(&selected.query, selected.name).blind(found.blind_spots))
    }
}
