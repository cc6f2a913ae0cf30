//! Gathers what rules find into one verdict, in any of its forms.

use super::findings::{Finding, Found};
use crate::commands::Failure;
use crate::commands::shared::{
    Annotation, Answer, Checked, FormatArg, Judgement, List, ListArgs, Reader, Remarked, Report, Row, Text, counted,
    name_of,
};
use crate::model::{BlindSpot, Level, Verdict};

#[derive(clap::Args)]
pub struct Output {
    #[command(flatten)]
    format: FormatArg,
    #[command(flatten)]
    list: ListArgs,
}

/// A rule's name and what it is about.
pub type Named = (&'static str, &'static str);

pub struct Trial<'a> {
    reader: &'a Reader<'a>,
    rows: Vec<Row<Finding>>,
    /// Each with whether it has doubts.
    applied: Vec<(Named, bool)>,
    doubts: Vec<BlindSpot>,
    pub notes: Vec<String>,
}

impl<'a> Trial<'a> {
    pub fn new(reader: &'a Reader<'a>) -> Result<Self, Failure> {
        if !reader.is_current() {
            let cause = Some(&reader.state.refresh.diagnostic).filter(|cause| !cause.is_empty());
            let message = format!("the graph is stale{}", cause.map(|cause| format!(": {cause}")).unwrap_or_default());
            return Err(Failure::other(
                "graph_stale",
                message,
                "run `gosight build`; `gosight stale` lists what changed",
            ));
        }
        Ok(Self { reader, rows: Vec::new(), applied: Vec::new(), doubts: Vec::new(), notes: Vec::new() })
    }

    pub fn apply(
        &mut self,
        rule: Named,
        level: Level,
        find: impl FnOnce() -> Result<Found, Failure>,
    ) -> Result<(), Failure> {
        if level == Level::Off {
            return Ok(());
        }
        let Found { mut rows, mut doubts, standing, older_doubts, mut notes } = find()?;
        doubts.extend(standing);
        // A warning that cannot be worked out must not hold up the change that mends a broken branch.
        match older_doubts.first() {
            Some(spot) if level == Level::Warn => notes.push(format!("{}: {}: {}", rule.0, spot.file, spot.message)),
            _ => doubts.extend(older_doubts),
        }
        for finding in rows.iter_mut().map(|row| &mut row.extra) {
            (finding.check, finding.level) = (rule.0, finding.level.or(Some(level)));
        }
        self.applied.push((rule, !doubts.is_empty()));
        let is_new = |spot: &BlindSpot| {
            !self.doubts.iter().any(|other| (&other.file, &other.message) == (&spot.file, &spot.message))
        };
        let doubts: Vec<_> = doubts.into_iter().filter(is_new).collect();
        self.doubts.extend(doubts);
        self.rows.append(&mut rows);
        self.notes.extend(notes);
        Ok(())
    }

    pub fn conclude(mut self, output: &Output, subject: String) -> Result<Answer, Failure> {
        self.rows.sort_by(|a, b| {
            (a.extra.level, &a.file, a.line, a.column).cmp(&(b.extra.level, &b.file, b.line, b.column))
        });
        let mut list = List::new(self.reader, &output.list, self.rows)?.masked();
        let judge = |&((check, _), has_doubts): &(Named, bool)| {
            let own = || list.rows.iter().filter(|row| row.extra.check == check);
            let outcome = match own().any(|row| row.extra.level == Some(Level::Error)) {
                true => Verdict::Fail,
                false if has_doubts => Verdict::CannotEvaluate,
                false => Verdict::Pass,
            };
            Checked { check, outcome, findings: own().count() }
        };
        let checks: Vec<_> = self.applied.iter().map(judge).collect();
        let outcome = checks.iter().map(|checked| checked.outcome).max().unwrap_or(Verdict::Pass);
        let errors = list.rows.iter().filter(|row| row.extra.level == Some(Level::Error)).count();
        let names = |doubtful: bool| {
            let names =
                self.applied.iter().filter(|(_, has_doubts)| *has_doubts == doubtful).map(|((name, _), _)| *name);
            names.collect::<Vec<_>>().join(", ")
        };
        list.headline = format!(
            "{}, with {} and {}",
            name_of(&outcome).replace('_', " "),
            counted(errors, "error"),
            counted(list.rows.len() - errors, "warning")
        );
        self.notes.extend((!self.doubts.is_empty()).then(|| format!("could not evaluate in full: {}", names(true))));
        self.notes.extend(
            (self.applied.len() > 1 && !names(false).is_empty()).then(|| format!("evaluated: {}", names(false))),
        );
        let report = Report {
            annotations: list.rows.iter().map(annotation).collect(),
            rules: self.applied.iter().map(|((name, about), _)| ((*name).to_owned(), *about)).collect(),
            blind_spots: self.doubts.clone(),
            notes: self.notes.clone(),
            is_whole: self.doubts.is_empty(),
            headline: list.headline.clone(),
        };
        let answer = match report.answer(self.reader, output.format.format) {
            Some(answer) => answer,
            None => Answer { notes: self.notes, ..list.answer_as(true, write)? }.blind(self.doubts).about("", subject),
        };
        Ok(Answer { exit: outcome.exit(), judgement: Some(Judgement { outcome, checks }), ..answer })
    }
}

fn annotation(row: &Row<Finding>) -> Annotation {
    Annotation {
        rule: row.extra.check.to_owned(),
        level: row.extra.level.unwrap_or(Level::Error),
        at: Remarked { file: row.file.clone(), line: row.line, column: row.column, message: row.extra.message.clone() },
        key: row.extra.key.clone(),
        steps: Vec::new(),
    }
}

fn write(rows: &[Row<Finding>], text: &mut Text) {
    for file in Text::by_file(rows) {
        text.heading(&file[0].file);
        for Row { line, extra, source, .. } in file {
            let (line, level) = (line.to_string(), if extra.level == Some(Level::Error) { "error" } else { "warning" });
            text.line(&format!("  {line}  {level}: {}  [{}]", extra.message, extra.check));
            source.iter().for_each(|source| text.line(&format!("  {:1$}  | {source}", "", line.len())));
        }
    }
}
