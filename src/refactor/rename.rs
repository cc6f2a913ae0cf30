//! Plans renaming a declaration, together with the methods and fields that must keep the same name.
//!
//! The identifiers to change come from the graphs of all platforms. The plan then looks for conflicts (clashes and
//! shadowing). If there are none, it type-checks the renamed tree, and extends the edits to doc comments and `Example`
//! functions.

use rustc_hash::FxHashMap;

use super::compile_error::site_for_error;
use super::context::{FileEdits, RefactorContext, RefactoredSymbol, RequiredFacts};
use super::plan_builder::PlanBuilder;
use super::platform_graphs::clashes::declaring_type;
use super::platform_graphs::coupled_members::CoupledMembers;
use super::platform_graphs::{PlanLocation, PlanSite, StepGroup};
use super::{Error, NoteTopic, PlanNote, Result, hidden_uses};
use crate::model::{Decl, DeclKind, Pos, ResolutionRule, SymbolId, has_test_prefix, is_exported};
use crate::store::Graph;
use crate::syntax::{self, TextEdit};
use crate::verify::{NameChange, SourceFile};

/// Go's keywords, and the blank identifier.
const RESERVED_WORDS: &str = "_ break case chan const continue default defer else fallthrough for func go goto if \
    import interface map package range return select struct switch type var";
/// The identifiers of Go's universe block.
const PREDECLARED: &str = "any append bool byte cap clear close comparable complex complex128 complex64 copy delete \
    error false float32 float64 imag int int16 int32 int64 int8 iota len make max min new nil panic print println \
    real recover rune string true uint uint16 uint32 uint64 uint8 uintptr";
/// A Unicode letter that real code does not use. Appending it to a name gives a valid identifier that is not taken.
const PLACEHOLDER_SUFFIX: char = 'ǂ';

/// Reports whether `name` is a Go identifier other than a keyword or `_`. Rust's letters and digits include a few
/// characters that Go rejects, such as `²`.
pub fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_alphanumeric() || c == '_')
        && !RESERVED_WORDS.split(' ').any(|word| word == name)
}

/// Describes what `go test` does with a function of this name in a test file, or returns `None` if it ignores it.
fn role_in_go_test(name: &str) -> Option<&'static str> {
    if name == "TestMain" {
        return Some("the setup of the package's tests");
    }
    let roles =
        [("Test", "a test"), ("Benchmark", "a benchmark"), ("Fuzz", "a fuzz target"), ("Example", "an example")];
    roles.into_iter().find(|(prefix, _)| has_test_prefix(name, prefix)).map(|(_, role)| role)
}

/// Whether a plan type-checks its rename, which finds the identifiers that the graphs lack.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TrialCheck {
    Run,
    /// For a caller that type-checks the edits itself.
    Skip,
}

/// Plans renaming `subject` to `new_name`. Without a name, the plan lists what any rename must change.
pub fn plan_rename(
    context: &mut RefactorContext,
    subject: &RefactoredSymbol,
    new_name: Option<&str>,
    trial: TrialCheck,
) -> Result<PlanBuilder> {
    let (id, old_name) = (&subject.id, subject.id.identifier());
    if subject.is_embedded_field || id.is_init_or_blank() {
        return Err(subject.wrong_kind("a name that can be chosen (an embedded field has its type's)"));
    }
    if new_name == Some(old_name) {
        return Err(Error::SameName(old_name.to_owned()));
    }
    let mut plan = PlanBuilder { has_step_per_identifier: true, ..PlanBuilder::default() };
    let coupled = if subject.kind.is_member() { context.coupled_members(id)? } else { CoupledMembers::only(id) };

    // The new name may be taken on another platform: in the type that declares a renamed field or method, and otherwise
    // in the package.
    let mut ids_to_load = Vec::new();
    if let Some(new_name) = new_name {
        for member in coupled.members.keys() {
            ids_to_load.push(declaring_type(member).unwrap_or_else(|| SymbolId::new(member.package(), new_name)));
        }
    }
    ids_to_load.push(id.clone());
    context.load_other_platforms(&ids_to_load, RequiredFacts::Mentions)?;

    plan.add_declarations(context, id, &coupled, "rename")?;
    plan.note_api_break(context)?;
    plan.notes.extend(hidden_uses::run_time_notes(context, &plan.changing_symbols, new_name)?);
    if subject.kind.is_type() {
        plan.notes.extend(PlanNote::list(NoteTopic::TypeNameReaders, hidden_uses::type_name_readers(context)?));
    }
    plan.sites.extend(hidden_uses::directive_sites(context, id));
    let mut renamed_symbols = coupled.members;
    if subject.kind.is_type() {
        for field in context.graphs().fields_embedding(id)? {
            renamed_symbols.insert(field.clone(), ResolutionRule::Static);
            plan.changing_symbols.push(field);
        }
    }
    for (symbol, &rule) in &renamed_symbols {
        let references = context.graphs().references(symbol)?;
        let reason = format!("it names {}", context.display_name(symbol));
        for reference in references.found {
            plan.sites.push(reference.location.weakened_to(rule).into_site(StepGroup::Call, &reason));
        }
        plan.note_uses_of_copy(references.uses_of_copy);
    }

    let placeholder = format!("{old_name}{PLACEHOLDER_SUFFIX}");
    let mut renamer = Renamer { context, subject, old_name, new_name: new_name.unwrap_or(&placeholder), plan };
    renamer.add_special_name_conflict();
    if new_name.is_some() {
        renamer.add_new_name_conflicts()?;
    }
    if !renamer.plan.sites.iter().any(|site| site.group == StepGroup::Conflict) {
        match trial {
            TrialCheck::Run => renamer.type_check()?,
            TrialCheck::Skip => renamer.plan.edits = renamer.identifier_edits(),
        }
        renamer.rename_in_comments();
        renamer.rename_examples();
    }
    renamer.add_notes();
    Ok(renamer.plan)
}

/// A rename whose declarations and known references are already sites (places to edit) of `plan`.
struct Renamer<'a, 'g> {
    context: &'a RefactorContext<'g>,
    subject: &'a RefactoredSymbol,
    old_name: &'a str,
    /// The requested name, or a placeholder if the user gave none.
    new_name: &'a str,
    plan: PlanBuilder,
}

impl Renamer<'_, '_> {
    /// Returns the identifiers to change. A reference that was matched by name alone is a guess, and is left out.
    fn identifiers(&self) -> impl Iterator<Item = &PlanLocation> {
        self.plan
            .sites
            .iter()
            .filter(|site| site.group != StepGroup::Conflict && site.location.rule != ResolutionRule::SyntaxName)
            .map(|site| &site.location)
    }

    /// Returns the edit that renames the identifier at `location`, or `None` if the old name is not written there.
    fn edit_at(&self, location: &PlanLocation) -> Option<TextEdit> {
        let file = self.context.source_set.file(&location.path)?;
        TextEdit::replace(&file.text, file.offset(location.pos), self.old_name, self.new_name)
    }

    fn identifier_edits(&self) -> FileEdits {
        let mut edits = FileEdits::new();
        for location in self.identifiers() {
            edits.entry(location.path.clone()).or_default().extend(self.edit_at(location));
        }
        edits
    }

    /// Adds a conflict if the old or the new name is `init`, or `main` in a `main` package.
    fn add_special_name_conflict(&mut self) {
        if self.subject.kind.is_member() {
            return;
        }
        let Some(declaration) = self.plan.sites.iter().find(|site| site.group == StepGroup::Declare) else { return };
        let location = declaration.location.clone();
        let is_main_package =
            self.context.source_set.file(&location.path).is_some_and(|file| file.header.package == "main");
        let is_special = |name: &&str| *name == "init" || (*name == "main" && is_main_package);
        if let Some(name) = [self.old_name, self.new_name].into_iter().find(is_special) {
            self.plan
                .sites
                .push(location.into_site(StepGroup::Conflict, format!("Go gives {name} a meaning of its own")));
        }
    }

    /// Adds a conflict for each declaration that the new name would clash with, be shadowed by, or shadow.
    fn add_new_name_conflicts(&mut self) -> Result<()> {
        let (graphs, id) = (self.context.graphs(), &self.subject.id);
        let mut conflicts = Vec::new();
        for symbol in &self.plan.changing_symbols {
            conflicts.extend(graphs.clashes_in_type(symbol, self.new_name)?);
        }
        if !self.subject.kind.is_member() {
            if !id.is_local() {
                conflicts.extend(graphs.clashes_in_package(id.package(), self.new_name)?);
            }
            conflicts.extend(self.shadowing_local_conflicts()?);
            conflicts.extend(self.shadowed_builtin_conflicts());
        }
        self.plan.sites.extend(conflicts);
        Ok(())
    }

    /// Returns a conflict at each local that would shadow the renamed symbol at one of its uses. Candidates are found
    /// in the text, and dismissed if the type checker proves that the use still refers to the symbol.
    fn shadowing_local_conflicts(&self) -> Result<Vec<PlanSite>> {
        let (mut candidates, mut has_new_name) = (Vec::new(), FxHashMap::default());
        for PlanSite { location, .. } in self.plan.sites.iter().filter(|site| site.group == StepGroup::Call) {
            if let Some(file) = self.context.source_set.file(&location.path)
                && *has_new_name.entry(&file.path).or_insert_with(|| file.contains(self.new_name))
                && let Some(local_pos) = self.local_with_new_name(file, location.pos)
            {
                candidates.push((location, local_pos));
            }
        }
        let uses: Vec<_> = candidates.iter().map(|(use_location, _)| *use_location).collect();
        let renamed_graphs = self.context.graphs_after_edits(&self.identifier_edits(), &uses)?;
        let mut conflicts = Vec::new();
        for (use_location, local_pos) in candidates {
            if !self.still_refers_to_subject(&renamed_graphs, use_location)? {
                let reason = format!("this {} would hide it on line {}", self.new_name, use_location.pos.line);
                let local = PlanLocation { pos: local_pos, ..use_location.clone() };
                conflicts.push(local.into_site(StepGroup::Conflict, reason));
            }
        }
        Ok(conflicts)
    }

    /// Reports whether the graphs of the renamed tree prove that the identifier at `location` refers to the renamed
    /// symbol. `location` is a position in the original text.
    fn still_refers_to_subject(&self, renamed_graphs: &[Graph], location: &PlanLocation) -> Result<bool> {
        let new_id =
            self.subject.id.rsplit_once(self.old_name).map(|(start, end)| [start, self.new_name, end].concat());
        for graph in renamed_graphs.iter().filter(|graph| graph.catalog.target == location.target) {
            let Some((file, _)) = graph.files().find(|(_, file)| file.path == location.path) else { continue };
            let uses = graph.uses(file)?;
            for reference in &uses.refs {
                if reference.line == location.pos.line
                    && reference.rule.is_exact()
                    && Some(&*uses[reference.target]) == new_id.as_deref()
                    && self.original_pos(&location.path, reference.pos()) == location.pos
                {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// Returns the position of a local that has the new name and seems to be in scope at `pos`.
    fn local_with_new_name(&self, file: &SourceFile, pos: Pos) -> Option<Pos> {
        let encloses_pos =
            |decl: &&Decl| decl.parent.is_none() && (decl.first_line..=decl.last_line).contains(&pos.line);
        let enclosing = self.context.source_set.outline(file).decls.iter().find(encloses_pos)?;
        syntax::shadowing_local(&file.text, enclosing, pos, self.new_name)
    }

    /// If the new name is predeclared, such as `len`, returns a conflict at each use of that builtin in the package.
    /// Those uses would refer to the renamed symbol instead.
    fn shadowed_builtin_conflicts(&self) -> Vec<PlanSite> {
        let is_predeclared = PREDECLARED.split(' ').any(|name| name == self.new_name);
        if !is_predeclared || self.subject.id.is_local() {
            return Vec::new();
        }
        let (source_set, package) = (&self.context.source_set, self.subject.id.package());
        let reason = format!("this builtin {} would then mean {}", self.new_name, self.old_name);
        let mut conflicts = Vec::new();
        for file in source_set.files.iter().filter(|file| file.is_built() && *source_set.package_of(file) == *package) {
            for pos in syntax::unqualified_occurrences(&file.text, self.new_name) {
                if syntax::is_use(&file.text, pos) && self.local_with_new_name(file, pos).is_none() {
                    let location = PlanLocation::in_source_file(source_set, file, pos);
                    conflicts.push(location.into_site(StepGroup::Conflict, &reason));
                }
            }
        }
        conflicts
    }

    /// Maps a position in the renamed text back to the original text. A rename shifts columns, but never lines.
    fn original_pos(&self, path: &str, pos: Pos) -> Pos {
        let on_line = self.identifiers().filter(|location| location.path == path && location.pos.line == pos.line);
        let mut identifier_starts: Vec<_> = on_line.map(|location| location.pos.column).collect();
        identifier_starts.sort_unstable();
        identifier_starts.dedup();
        let (old_length, new_length) = (self.old_name.len() as u32, self.new_name.len() as u32);
        let mut column = pos.column;
        for start in identifier_starts {
            if start < column {
                column = (column + old_length).saturating_sub(new_length).max(start);
            }
        }
        Pos { column, ..pos }
    }

    /// Type-checks the rename, and stores its edits in the plan.
    ///
    /// An error at an occurrence of the old name reveals an identifier that the graphs lack, such as a field of an
    /// unnamed struct type. That identifier is renamed too, and the check is repeated. Any other error is a conflict.
    fn type_check(&mut self) -> Result<()> {
        let name_change = NameChange { old: self.old_name, new: self.new_name };
        // The loop ends, because every round but the last adds one of finitely many identifiers.
        loop {
            let edits = self.identifier_edits();
            let check = self.context.type_check_rename(&edits, Some(name_change))?;
            let (mut missed_identifiers, mut conflicts) = (Vec::new(), Vec::new());
            for mut site in check.iter().flat_map(|check| &check.errors).map(site_for_error) {
                site.location.pos = self.original_pos(&site.location.path, site.location.pos);
                let is_renamed = self.identifiers().any(|known| known.path_and_pos() == site.location.path_and_pos());
                if site.group == StepGroup::Call && !is_renamed && self.edit_at(&site.location).is_some() {
                    missed_identifiers
                        .push(site.location.into_site(StepGroup::Call, format!("it names {}", self.old_name)));
                } else {
                    conflicts.push(PlanSite { group: StepGroup::Conflict, ..site });
                }
            }
            self.plan.edits = edits;
            self.plan.check = check;
            if missed_identifiers.is_empty() {
                self.plan.sites.extend(conflicts);
                return Ok(());
            }
            self.plan.sites.extend(missed_identifiers);
        }
    }

    /// Adds edits for the doc comments that start with the old name, and for doc links such as `[pkg.Name]`.
    fn rename_in_comments(&mut self) {
        for site in
            self.plan.sites.iter().filter(|site| matches!(site.group, StepGroup::Declare | StepGroup::Implement))
        {
            self.context.edit_declaration(&mut self.plan.edits, &site.location, |declaration| {
                declaration.rename_in_doc(self.new_name)
            });
        }
        let links: Vec<_> =
            self.plan.changing_symbols.iter().flat_map(|id| hidden_uses::doc_links(self.context, id)).collect();
        for link in links {
            let edit = self.edit_at(&link);
            self.plan.edits.entry(link.path.clone()).or_default().extend(edit);
            self.plan.sites.push(link.into_site(StepGroup::Call, format!("a doc link names {}", self.old_name)));
        }
    }

    /// Adds edits for the examples that are named after a renamed symbol, such as `ExampleT_Method_suffix`. The vet
    /// check of `go test` rejects an example whose name refers to no symbol.
    fn rename_examples(&mut self) {
        if !is_exported(self.old_name) || !is_exported(self.new_name) {
            return;
        }
        let source_set = &self.context.source_set;
        let mut renamed_examples = Vec::new();
        for id in &self.plan.changing_symbols {
            let old_example = format!("Example{}", id.short_name().replace('.', "_"));
            let folder = source_set.package_folder(id.package());
            for file in source_set.files.iter().filter(|file| file.is_test() && folder == Some(file.folder())) {
                for decl in source_set.outline(file).decls.iter().filter(|decl| decl.kind == DeclKind::Function) {
                    let Some(suffix) = decl.name.strip_prefix(&old_example) else { continue };
                    if !suffix.is_empty() && !suffix.starts_with('_') {
                        continue;
                    }
                    let prefix = &old_example[..old_example.len() - self.old_name.len()];
                    let new_example = [prefix, self.new_name, suffix].concat();
                    let edit = TextEdit::replace(&file.text, file.offset(decl.pos), &decl.name, &new_example);
                    self.plan.edits.entry(file.path.clone()).or_default().extend(edit);
                    renamed_examples.push(decl.name.clone());
                }
            }
        }
        self.plan.notes.extend(PlanNote::list(NoteTopic::RenamedExamples, renamed_examples));
    }

    /// Adds notes on the guessed references, on encoders that use a field's name, and on `go test`.
    fn add_notes(&mut self) {
        let guesses = self.plan.sites.iter().filter(|site| site.location.rule == ResolutionRule::SyntaxName);
        self.plan
            .notes
            .extend(PlanNote::list(NoteTopic::NameOnlyMatches, guesses.map(|site| site.location.file_and_line())));
        // The only symbols that change along with a type are the fields that embed it.
        let is_embedded_type = self.subject.kind.is_type() && self.plan.changing_symbols.len() > 1;
        if (self.subject.kind == DeclKind::Field || is_embedded_type) && is_exported(self.old_name) {
            self.plan.notes.push(PlanNote::EncodedName);
        }
        let is_declaration_in_test_file =
            |site: &PlanSite| site.group == StepGroup::Declare && site.location.path.ends_with("_test.go");
        if self.subject.kind == DeclKind::Function && self.plan.sites.iter().any(is_declaration_in_test_file) {
            let [old_role, new_role] =
                [self.old_name, self.new_name].map(|name| role_in_go_test(name).unwrap_or("a plain function"));
            if old_role != new_role && !self.new_name.ends_with(PLACEHOLDER_SUFFIX) {
                let (old_name, new_name) = (self.old_name.to_owned(), self.new_name.to_owned());
                self.plan.notes.push(PlanNote::TestRole { old_name, old_role, new_name, new_role });
            }
        }
    }
}
