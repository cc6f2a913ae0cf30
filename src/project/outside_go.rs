//! Finds possible uses of a symbol outside Go code: in templates, whether files or Go strings, and in the linker flags
//! of build scripts.
//!
//! The type checker cannot see such uses, so they are matched by name and reported as blind spots: places that may use
//! the symbol, without proof that they do.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::Project;
use crate::graph::{Symbol, blind};
use crate::model::{BlindSpot, BlindSpotKind, DeclKind, Posting, base_name, is_exported};
use crate::repo::tokens::is_word_byte;
use crate::store::{self, Graph};
use crate::syntax;

/// The extensions of files that are neither templates nor scripts, and are often large.
const ASSET_EXTENSIONS: &str = "png jpg jpeg gif webp ico woff woff2 ttf otf eot wasm map gz zip br pdf mp3 mp4";
const TEMPLATE_EXTENSIONS: &str = "tmpl tpl gotmpl gotpl gohtml gotxt template html htm txt xml";
/// The functions and methods of `text/template` and `html/template` that read templates from files.
const TEMPLATE_LOADERS: [&str; 3] = ["ParseFiles", "ParseGlob", "ParseFS"];

/// Reports whether a file has one of the space-separated `extensions`. Both `html` and `tmpl` count in `a.html.tmpl`.
fn has_extension(path: &str, extensions: &str) -> bool {
    base_name(path).split('.').skip(1).any(|extension| extensions.split(' ').any(|known| known == extension))
}

impl Project<'_> {
    /// Returns the places that may use any of `symbols` without a reference in the graph. Templates are included, and
    /// linker flags are not.
    pub fn possible_unchecked_users(&self, symbols: &[Symbol]) -> store::Result<Vec<BlindSpot>> {
        Ok([blind::of_users(self.graph(), symbols)?, self.template_uses(symbols)?].concat())
    }

    /// Returns the templates that select the name of an exported field or method among `symbols`, as `{{.Name}}` does.
    /// The type of the data that a template is executed with is not checked.
    pub fn template_uses(&self, symbols: &[Symbol]) -> store::Result<Vec<BlindSpot>> {
        let graph = self.graph();
        let members = symbols.iter().filter(|symbol| symbol.kind.is_member()).map(|symbol| symbol.id.identifier());
        let names: FxHashSet<_> = members.filter(|name| is_exported(name)).collect();
        if names.is_empty() || graph.find_package("text/template").or(graph.find_package("html/template")).is_none() {
            return Ok(Vec::new());
        }
        let first_use = |file: &str, selected: &[(String, u32)]| {
            let wanted: Vec<_> = selected.iter().filter(|(name, _)| names.contains(name.as_str())).collect();
            let line = wanted.iter().map(|(_, line)| line).min()?;
            let selectors: Vec<_> = wanted.iter().map(|(name, _)| format!(".{name}")).collect();
            let message = format!("is a template that selects {}, first on this line", selectors.join(", "));
            Some(BlindSpot { kind: BlindSpotKind::Template, file: file.to_owned(), line: *line, message })
        };
        let in_file = |path: &String| first_use(path, &syntax::template_names(&self.index.root.read(path).ok()?));
        let mut spots: Vec<_> = self.template_files()?.par_iter().filter_map(in_file).collect();
        let files_with_inline_templates = graph.lookup(names.iter().map(|name| Posting::InTemplate(name)))?;
        for (file, outline) in graph.read_parts(files_with_inline_templates, Graph::outline)? {
            spots.extend(first_use(&graph.file(file).path, &outline.template_names));
        }
        Ok(spots)
    }

    /// Returns the paths of the files that may be templates: the `//go:embed` files other than [`ASSET_EXTENSIONS`]
    /// and, if the code loads templates from files, every file of the checkout that has a template's extension.
    fn template_files(&self) -> store::Result<Vec<String>> {
        let (graph, root, mut paths) = (self.graph(), &self.index.root, Vec::new());
        for (file, outline) in graph.read_parts(graph.lookup([Posting::Embeds])?, Graph::outline)? {
            for pattern in outline.decls.iter().flat_map(|decl| &decl.embed_patterns) {
                paths.extend(root.embedded(graph.file(file).folder(), pattern).unwrap_or_default());
            }
        }
        paths.retain(|path| !has_extension(path, ASSET_EXTENSIONS));
        let mut loaders = vec![
            "github.com/gin-gonic/gin::(*Engine).LoadHTMLGlob".to_owned(),
            "github.com/gin-gonic/gin::(*Engine).LoadHTMLFiles".to_owned(),
        ];
        for package in ["text/template", "html/template"] {
            for name in TEMPLATE_LOADERS {
                loaders.extend([format!("{package}::{name}"), format!("{package}::(*Template).{name}")]);
            }
        }
        if !graph.lookup(loaders.iter().map(|id| Posting::Refers(id)))?.is_empty() {
            paths.extend(self.checkout_files().iter().filter(|path| has_extension(path, TEMPLATE_EXTENSIONS)).cloned());
        }
        paths.sort();
        paths.dedup();
        Ok(paths)
    }

    /// Returns the files that may set a variable among `symbols` with the linker's `-X` flag. The linker silently
    /// ignores a name that does not exist, so renaming or deleting such a variable causes no build error.
    pub fn linker_flag_uses(&self, symbols: &[Symbol]) -> Vec<BlindSpot> {
        let variables: Vec<_> =
            symbols.iter().filter(|symbol| symbol.kind == DeclKind::Variable && symbol.file.is_some()).collect();
        if variables.is_empty() {
            return Vec::new();
        }
        let in_file = |path: &String| {
            let text = self.index.root.read(path).ok()?;
            let contains_word = |word: &str| memchr::memmem::find(&text, word.as_bytes()).is_some();
            if !["-X", "x_defs", "ldflags", "LDFLAGS"].into_iter().any(contains_word) {
                return None;
            }
            let text = std::str::from_utf8(&text).ok()?;
            text.lines().zip(1..).find_map(|(line, number)| {
                let variable = variables.iter().find(|variable| self.sets_variable(line, variable))?;
                let message = format!("may set {} with -ldflags -X", variable.id.identifier());
                Some(BlindSpot { kind: BlindSpotKind::BuildFile, file: path.clone(), line: number, message })
            })
        };
        let mut paths = self.checkout_files().to_vec();
        paths.retain(|path| !has_extension(path, ASSET_EXTENSIONS));
        paths.par_iter().filter_map(in_file).collect()
    }

    /// Reports whether a line of a build script has `package.name=` or `"package.name":` for a variable. The package's
    /// path may be a variable of the script, or end in one, as in `$(PKG).version=`.
    fn sets_variable(&self, line: &str, variable: &Symbol) -> bool {
        let package = variable.file.and_then(|file| self.graph().package_of(file));
        let is_in_main = package.is_some_and(|package| package.name == "main");
        let selector = format!(".{}", variable.id.identifier());
        let is_separator = |c: char| c.is_ascii() && !is_word_byte(c as u8) && c != '-';
        line.match_indices(&selector).any(|(start, _)| {
            let before = &line[..start];
            let after = line[start + selector.len()..].trim_start_matches(['"', '\'']);
            if !after.starts_with(['=', ':']) || after.starts_with("==") {
                return false;
            }
            let last_element = before.rsplit(is_separator).next().unwrap_or("");
            // `$(PKG)`, `${PKG}`, `"$PKG"` or `%PKG%`.
            let ends_in_expansion = last_element.is_empty() && before.ends_with([')', '}', '"', '%']);
            // `$PKG` or `%s`.
            let ends_in_placeholder = before[..start - last_element.len()].ends_with(['$', '%']);
            ends_in_expansion
                || ends_in_placeholder
                || last_element == base_name(variable.id.package())
                || is_in_main && last_element == "main"
        })
    }
}
