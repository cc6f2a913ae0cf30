//! Finds the uses that are left of a name that nothing declares, as in the middle of a rename.

use rustc_hash::FxHashSet;

use super::search::ranking::ReadSource;
use super::sources::Sources;
use super::{Symbol, lookup};
use crate::model::{BlindSpot, BlindSpotKind, Decl, FileRole, Outline, Pos, Posting};
use crate::repo::tokens::{Token, TokenKind, tokens};
use crate::store::Result;
use crate::syntax::{self, LineStarts};

/// Looking for a local of the name reads the file once for each occurrence. Past this many bytes, every occurrence that
/// is not resolved is listed.
const MAX_BYTES_FOR_SCOPES: usize = 50 << 20;

/// Returns a blind spot for each line that uses the name in `query` without declaring it, in the files that were not type-checked:
/// those with errors, and those of other platforms. Returns none if a file of another platform declares the name.
///
/// On another platform, `x.name` or `name:` may well be a member of some other type. So such a line counts only if an
/// error in this build shows that the name has gone.
pub fn leftover_uses(sources: &Sources, query: &str, read: ReadSource) -> Result<Vec<BlindSpot>> {
    let (graph, name) = (sources.graph, lookup::trailing_identifier(query));
    let mentioning = graph.lookup([Posting::Mentions(name)])?;
    let files: Vec<_> = sources.files().map(|(file, _)| file).filter(|it| mentioning.contains(&it.file)).collect();
    let declares = |outline: &Outline| outline.decls.iter().any(|decl| decl.identifier() == name);
    if files.iter().any(|it| graph.file(it.file).role == FileRole::Excluded && declares(it.outline)) {
        return Ok(Vec::new());
    }
    let (mut spots, mut is_name_gone) = (Vec::new(), false);
    for outlined in files {
        let Some(text) = read(outlined.file) else { continue };
        let (lines, uses) = (LineStarts::of(&text), graph.uses(outlined.file)?);
        // The syntax tier gives an unknown name the id that it would have, so only a declaration shows that it resolves.
        let mut declared = FxHashSet::default();
        for id in uses.strings.iter().filter(|id| id.is_qualified() && id.identifier() == name) {
            if Symbol::by_id(graph, id)?.decl.is_some() {
                declared.insert(id);
            }
        }
        let refs = uses.refs.iter().filter(|reference| declared.contains(&uses[reference.target]));
        let resolved: FxHashSet<_> = refs.map(|reference| (reference.line, reference.column)).collect();
        let is_name = |token: &Token| token.kind == TokenKind::Word && token.text(&text) == name.as_bytes();
        let positions: Vec<_> = tokens(&text).filter(is_name).map(|token| lines.pos(token.start as usize)).collect();
        let checks_scopes = positions.len().saturating_mul(text.len()) <= MAX_BYTES_FOR_SCOPES;
        let mut last_line = 0;
        for pos in positions {
            let owner = outlined.outline.owner_at(pos).map(|index| &outlined.outline.decls[index as usize]);
            let is_resolved = resolved.contains(&(pos.line, pos.column));
            if pos.line == last_line || is_resolved || checks_scopes && is_declared_nearby(&text, owner, pos, name) {
                continue;
            }
            last_line = pos.line;
            let (before, after) = text.split_at(lines.offset(&text, pos));
            let may_be_member = before.trim_ascii_end().ends_with(b".") || after[name.len()..].starts_with(b":");
            is_name_gone |= graph.file(outlined.file).role == FileRole::Source || query == name && !may_be_member;
            let (file, line) = (graph.file(outlined.file).path.clone(), pos.line);
            let message = format!("in {}", owner.map_or("no declaration", |decl| &decl.name));
            spots.push(BlindSpot { kind: BlindSpotKind::LeftoverUse, file, line, message });
        }
    }
    Ok(if is_name_gone { spots } else { Vec::new() })
}

/// Reports whether the name at `pos` is a declaration, or a use of a local that `owner` declares before it.
fn is_declared_nearby(text: &[u8], owner: Option<&Decl>, pos: Pos, name: &str) -> bool {
    let first_in_scope = owner.and_then(|decl| syntax::shadowing_local(text, decl, pos, name));
    owner.is_some_and(|decl| decl.pos == pos)
        || !syntax::is_use(text, pos)
        || first_in_scope.is_some_and(|first| !syntax::is_use(text, first))
}
