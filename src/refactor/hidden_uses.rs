//! Finds the code that depends on a declaration in ways that the type checker does not report: at run time (type
//! assertions and reflection), in directives, in doc links and in assembly.

use std::collections::BTreeMap;

use super::context::RefactorContext;
use super::platform_graphs::assertions::{ChangedAssertion, MethodRename};
use super::platform_graphs::{PlanLocation, PlanSite, StepGroup};
use super::{NoteTopic, PlanNote, Result};
use crate::graph::{Symbol, implements};
use crate::model::{BlindSpot, BlindSpotKind, DeclKind, Directive, Pos, Posting, SymbolId, folder_of, join_path};
use crate::repo::EntryKind;
use crate::syntax;

/// The methods that libraries look for at run time. The file says what its columns are.
const OPTIONAL_METHODS: &str = include_str!("../../go-helper/edit/optional_methods.txt");

/// The ids of some functions of the standard library whose effect depends on the name of a type.
const TYPE_NAME_READERS: [&str; 3] = ["reflect::(Type).Name", "reflect::(Type).String", "encoding/gob::Register"];

/// A method name that no real interface has. Renaming a method to it models removing the method or changing its
/// signature.
const UNUSED_METHOD_NAME: &str = "Noǂname";

/// Returns notes on code that would still compile but may behave differently once the `changing` symbols have changed.
/// `new_name` is their new name, or `None` if it is unknown or the change is not a rename.
pub fn run_time_notes(
    context: &RefactorContext,
    changing: &[SymbolId],
    new_name: Option<&str>,
) -> Result<Vec<PlanNote>> {
    let (graph, error_interface) = (context.project.graph(), implements::error_interface());
    let mut notes = assertion_notes(context, changing, new_name)?;
    let (mut lost_interfaces, mut method_name) = (Vec::new(), None);
    for id in changing {
        let Some(receiver) = id.receiver() else { continue };
        if !context.graphs().kind_of(id).is_ok_and(|kind| kind == DeclKind::Method) {
            continue;
        }
        method_name = Some(id.identifier());
        for pairing in implements::satisfied_interfaces(graph, &Symbol::by_id(graph, &receiver)?, &error_interface)? {
            let interface = pairing.method_set;
            if !context.is_in_repository(interface.id.package())
                && interface.methods.iter().any(|method| method.declared.identifier() == id.identifier())
            {
                lost_interfaces.push(context.display_name(&interface.id));
            }
        }
    }
    let Some(old_name) = method_name else { return Ok(notes) };
    notes.extend(well_known_method_note(old_name));
    notes.extend(new_name.and_then(well_known_method_note));
    notes.extend(PlanNote::list(NoteTopic::LostInterfaces, lost_interfaces));
    Ok(notes)
}

/// Returns a note that lists those of the `changing` symbols which other modules may use, if there are any.
pub fn api_break_note(context: &RefactorContext, changing: &[SymbolId]) -> Result<Option<PlanNote>> {
    let mut public_names = Vec::new();
    for graph in context.graphs().iter() {
        for id in changing {
            if Symbol::by_id(graph, id)?.is_public_api(graph) {
                public_names.push(context.display_name(id));
            }
        }
    }
    Ok(PlanNote::list(NoteTopic::BrokenApi, public_names))
}

/// Returns the places that may use the `changing` symbols, and that no type check covers: linker flags, templates, and
/// Go code that was not type-checked. With `covers_other_platforms`, a file that any platform builds counts as checked.
pub fn unchecked_users(
    context: &RefactorContext,
    changing: &[SymbolId],
    covers_other_platforms: bool,
) -> Result<Vec<BlindSpot>> {
    let project = context.project;
    let mut symbols = Vec::new();
    for id in changing {
        symbols.push(Symbol::by_id(project.graph(), id)?);
    }
    let mut spots = [project.linker_flag_uses(&symbols), project.possible_unchecked_users(&symbols)?].concat();
    if covers_other_platforms {
        let is_built_on_another_platform = |spot: &BlindSpot| {
            spot.kind == BlindSpotKind::ExcludedFile
                && context.source_set.file(&spot.file).is_some_and(|file| file.is_built())
        };
        spots.retain(|spot| !is_built_on_another_platform(spot));
    }
    Ok(spots)
}

/// Returns a note if a library looks for a method of this name at run time.
fn well_known_method_note(method: &str) -> Option<PlanNote> {
    let has_name = |line: &&str| line.split('(').next() == Some(method);
    let library = OPTIONAL_METHODS.lines().find(has_name)?.split('\t').nth(1)?;
    Some(PlanNote::WellKnownMethod { library, method: method.to_owned() })
}

/// Returns notes on the type assertions whose outcome would change. Without a new name, the `changing` members are
/// assumed to no longer match anything that they matched before.
fn assertion_notes(context: &RefactorContext, changing: &[SymbolId], new_name: Option<&str>) -> Result<Vec<PlanNote>> {
    let graphs = context.graphs();
    let rename = MethodRename::new(changing, new_name.unwrap_or(UNUSED_METHOD_NAME));
    let (starting, stopping): (Vec<_>, Vec<_>) =
        graphs.changed_assertions(&rename)?.into_iter().partition(|assertion| assertion.starts_matching);
    let mut struct_assertions = Vec::new();
    for field in changing {
        let locations = graphs.unnamed_struct_assertions(field, rename.new_name)?;
        struct_assertions.extend(locations.iter().map(PlanLocation::file_and_line));
    }
    let gained_interfaces = graphs.newly_satisfied_interfaces(&rename)?.into_iter().map(|id| context.display_name(&id));
    let notes = [
        PlanNote::list(NoteTopic::AssertionsThatStop, describe_assertions(context, stopping)),
        PlanNote::list(NoteTopic::AssertionsThatStart, describe_assertions(context, starting)),
        PlanNote::list(NoteTopic::UnnamedStructAssertions, struct_assertions),
        PlanNote::list(NoteTopic::GainedInterfaces, gained_interfaces),
    ];
    Ok(notes.into_iter().flatten().collect())
}

/// Returns `pkg.Type at file:line` for each line that has an assertion. One type is shown for each line, from the
/// repository if possible, since that is the most informative.
fn describe_assertions(context: &RefactorContext, mut assertions: Vec<ChangedAssertion>) -> Vec<String> {
    assertions.sort_by_key(|ChangedAssertion { location, ty, .. }| {
        (location.file_and_line(), !context.is_in_repository(ty.package()), ty.clone())
    });
    assertions.dedup_by(|a, b| a.location.is_on_same_line(&b.location));
    let describe = |ChangedAssertion { location, ty, .. }| {
        format!("{} at {}", context.display_name(&ty), location.file_and_line())
    };
    assertions.into_iter().map(describe).collect()
}

/// Returns each place, as `file:line`, that refers to any of [`TYPE_NAME_READERS`], whatever the type is. Only the
/// project's own platform is searched, and `%T` in a format string is not found.
pub fn type_name_readers(context: &RefactorContext) -> Result<Vec<String>> {
    let (graph, mut places) = (context.project.graph(), Vec::new());
    for file in graph.lookup(TYPE_NAME_READERS.map(Posting::Refers))? {
        let uses = graph.uses(file)?;
        let readers = uses.refs.iter().filter(|reference| TYPE_NAME_READERS.contains(&&*uses[reference.target]));
        places.extend(readers.map(|reference| format!("{}:{}", graph.file(file).path, reference.line)));
    }
    Ok(places)
}

/// Returns the location of a symbol's identifier in each doc link to the symbol or to one of its members, such as
/// `[pkg.Name]` or `[Name.Method]`.
pub fn doc_links(context: &RefactorContext, id: &SymbolId) -> Vec<PlanLocation> {
    let source_set = &context.source_set;
    let (identifier, dotted_name) = (id.identifier(), id.short_name());
    let folder = source_set.package_folder(id.package());
    let package_file = source_set.files.iter().find(|file| Some(file.folder()) == folder && !file.is_test());
    let package_name = package_file.map_or("", |file| &file.header.package);
    let mut locations = Vec::new();
    for file in
        source_set.files.iter().filter(|file| file.is_built() && file.contains(identifier) && file.contains("["))
    {
        // The prefixes that a link in this file may have before the name.
        let mut qualifiers = vec![format!("{}.", id.package())];
        if Some(file.folder()) == folder {
            qualifiers.extend([String::new(), format!("{package_name}.")]);
        }
        // go/doc looks a package's name up among the imports of all files of the package.
        let importers =
            source_set.files.iter().filter(|other| other.folder() == file.folder() && other.imports(id.package()));
        for importer in importers {
            for import in source_set.outline(importer).imports.iter().filter(|import| import.path == id.package()) {
                let local_name = match import.alias.as_deref() {
                    None | Some("_" | ".") => package_name,
                    Some(alias) => alias,
                };
                qualifiers.push(format!("{local_name}."));
            }
        }
        for link in syntax::doc_links(&file.text) {
            let links_to_symbol = |qualifier: &&String| {
                let rest = link.text.strip_prefix(*qualifier).and_then(|rest| rest.strip_prefix(&dotted_name));
                rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
            };
            if let Some(qualifier) = qualifiers.iter().find(links_to_symbol) {
                let column = link.pos.column + (qualifier.len() + dotted_name.len() - identifier.len()) as u32;
                locations.push(PlanLocation::in_source_file(source_set, file, Pos { column, ..link.pos }));
            }
        }
    }
    locations
}

/// Returns a site for each place where an `//export` or `//go:linkname` directive names the symbol `id`.
pub fn directive_sites(context: &RefactorContext, id: &SymbolId) -> Vec<PlanSite> {
    let (source_set, identifier) = (&context.source_set, id.identifier());
    // The second argument of `//go:linkname` has the form `import/path.Func` or `import/path.(*T).Method`.
    let is_link_name_of_symbol = |link_name: &str| {
        let name = link_name.strip_prefix(id.package()).and_then(|rest| rest.strip_prefix('.'));
        name.is_some_and(|name| name.replace(['(', '*', ')'], "") == id.short_name())
    };
    let mut sites = Vec::new();
    for file in source_set.files.iter().filter(|file| file.is_built() && file.contains(identifier)) {
        if !file.contains("//export ") && !file.contains("//go:linkname ") {
            continue;
        }
        let is_in_package_scope = *source_set.package_of(file) == *id.package() && id.name() == identifier;
        for (line, directive) in &source_set.outline(file).directives {
            let line_bytes = file.text.split(|&byte| byte == b'\n').nth(*line as usize - 1).unwrap_or_default();
            let line_text = String::from_utf8_lossy(line_bytes);
            let mut add_site = |offset: usize| {
                let location =
                    PlanLocation::in_source_file(source_set, file, Pos { line: *line, column: offset as u32 + 1 });
                sites.push(location.into_site(StepGroup::Call, format!("the directive names {identifier}")));
            };
            let (local_name, link_name) = match directive {
                Directive::CgoExport { name } => (name, None),
                Directive::Linkname { local, remote } => (local, remote.as_deref()),
            };
            if is_in_package_scope
                && local_name == identifier
                && let Some(space) = line_text.find(&format!(" {identifier}"))
            {
                add_site(space + 1);
            }
            if let Some(link_name) = link_name
                && is_link_name_of_symbol(link_name)
                && let Some(start) = line_text.rfind(link_name)
            {
                add_site(start + link_name.len() - identifier.len());
            }
        }
    }
    sites
}

/// Returns a blind spot (a note on what could not be checked) at the first line that names the symbol `id`, in each
/// assembly file and each file that assembly includes.
///
/// Any assembly may write `import∕path·Name`. Assembly in the symbol's own package may also write `·Name`, or use the
/// macros of `go_asm.h`: `const_Name` for a constant, `Type_field` for an offset and `Type__size` for a size.
pub fn assembly_uses(context: &RefactorContext, id: &SymbolId) -> Vec<BlindSpot> {
    let index = &context.project.index;
    let (scan, package_folder) = (index.files(), context.source_set.package_folder(id.package()));
    let name = id.short_name().replace('.', "_");
    let line_names_symbol = |line: &str, is_in_package: bool| {
        let code = line.split("//").next().unwrap_or_default();
        let mut words = code.split(|c: char| !c.is_alphanumeric() && !"_·∕".contains(c));
        words.any(|word| match syntax::assembly_symbol(word) {
            Some((package, symbol)) => {
                symbol == name && (package == id.package() || (is_in_package && package.is_empty()))
            }
            None if is_in_package => {
                word.strip_prefix("const_") == Some(&name)
                    || (word == name && id.is_member_name())
                    // A field of a parameter, as in `s_B+8(FP)`.
                    || (code.contains("(FP)") && id.is_member_name() && word.ends_with(&format!("_{}", id.identifier())))
                    || word.strip_prefix(&name).is_some_and(|rest| rest.starts_with('_'))
            }
            None => false,
        })
    };
    let mut files_by_folder: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for (folder, entry) in scan.entries().filter(|(_, entry)| entry.kind == EntryKind::Assembly) {
        let included_files = || {
            index.root.includes(scan, folder).into_iter().filter(|path| index.root.confines(folder_of(path))).collect()
        };
        files_by_folder.entry(folder).or_insert_with(included_files).push(join_path(folder, &entry.name));
    }
    let mut spots = Vec::new();
    for (folder, files) in files_by_folder {
        let is_in_package = Some(folder) == package_folder;
        for file in files {
            let bytes = index.root.read(&file).unwrap_or_default();
            let text = String::from_utf8_lossy(&bytes);
            if let Some(line_index) = text.lines().position(|line| line_names_symbol(line, is_in_package)) {
                let message = format!("names {}, but it is assembly", id.short_name());
                spots.push(BlindSpot { kind: BlindSpotKind::Assembly, file, line: line_index as u32 + 1, message });
            }
        }
    }
    spots
}
