//! Checks metrics of the source code against limits, on every platform.
//!
//! Every metric leaves out test files. Complexity, arity and method counts leave out generated files too, but the
//! imports of generated files do count for instability and new couplings.

use crate::graph::metrics::{self, Coupling};
use crate::graph::sources::{ImportSite, Sources};
use crate::graph::{Located, Symbol, qualified_name};
use crate::model::{DeclKind, ResolutionRule};
use crate::project::Project;
use crate::rules::Result;
use crate::rules::finding::{Finding, RuleResult};
use crate::rules::since::new_since;
use crate::rules::violation::Violation;

/// Returns a finding for each symbol whose measure exceeds the limit. `violation` takes the symbol's qualified name and
/// its measure.
fn over_limit<'g>(
    sources: &Sources<'g>,
    measured: impl IntoIterator<Item = (Symbol<'g>, u32)>,
    limit: u32,
    violation: impl Fn(String, u32) -> Violation,
) -> RuleResult {
    let mut result = RuleResult::new([], sources.unread_spots());
    for (symbol, value) in measured.into_iter().filter(|(_, value)| *value > limit) {
        let located = Located::declaration(sources.graph, &symbol).with_rule(ResolutionRule::Static);
        result.findings.push(Finding::of_symbol(located, violation(qualified_name(sources.graph, &symbol.id), value)));
    }
    result
}

/// Finds the functions, and the variables that hold function literals, whose cyclomatic complexity exceeds the limit.
pub fn complexity(project: &Project, limit: u32) -> Result<RuleResult> {
    let sources = project.sources()?;
    let measured =
        sources.handwritten_declarations().filter_map(|symbol| symbol.decl.map(|decl| (symbol, decl.complexity)));
    Ok(over_limit(&sources, measured, limit, |function, complexity| Violation::Complexity {
        function,
        complexity,
        limit,
    }))
}

/// Finds the functions with more parameters than the limit.
pub fn arity(project: &Project, limit: u32) -> Result<RuleResult> {
    let sources = project.sources()?;
    let functions = sources.handwritten_declarations().filter(|symbol| symbol.kind != DeclKind::Variable);
    let measured = functions.filter_map(|symbol| symbol.decl.map(|decl| (symbol, decl.parameters.count)));
    Ok(over_limit(&sources, measured, limit, |function, parameters| Violation::Arity { function, parameters, limit }))
}

/// Finds the types with more methods than the limit.
pub fn methods(project: &Project, limit: u32) -> Result<RuleResult> {
    let sources = project.sources()?;
    Ok(over_limit(&sources, metrics::method_counts(&sources), limit, |ty, methods| Violation::Methods {
        ty,
        methods,
        limit,
    }))
}

/// Finds the packages whose instability, out / (in + out), exceeds the limit. `main` packages are skipped, since
/// nothing can import them.
pub fn instability(project: &Project, limit: f64) -> Result<RuleResult> {
    let sources = project.sources()?;
    let mut result = RuleResult::new([], sources.unread_spots());
    // A file that cannot be read may lower a package's instability, so then no finding is proved.
    if !result.blind_spots.is_empty() {
        return Ok(result);
    }
    for coupling in metrics::package_couplings(&sources).into_iter().filter(|coupling| coupling.instability() > limit) {
        let Coupling { site, incoming, outgoing } = coupling;
        let violation = Violation::Instability { package: site.importer.to_string(), incoming, outgoing, limit };
        result
            .findings
            .push(Finding { key: site.importer.to_string(), ..Finding::of_import(&sources, site, violation) });
    }
    Ok(result)
}

/// Finds the imports between the repository's packages that the baseline (an older version of the project) lacks, one
/// for each pair of packages.
pub fn new_couplings(project: &Project, baseline: &Project, limit: u32) -> Result<RuleResult> {
    let all_couplings = |project: &Project| {
        let sources = project.sources()?;
        let finding = |site: ImportSite| {
            let (importer, import) = (site.importer.to_string(), site.import.path.clone());
            Finding::of_import(&sources, site, Violation::NewCoupling { importer, import, new_edges: 0, limit })
        };
        Ok(RuleResult::new(metrics::package_imports(&sources).into_values().map(finding), sources.unread_spots()))
    };
    new_since(project, Some(baseline), &all_couplings)
}

/// Keeps all the new imports of `result` if more than `limit` of them are not waived, and otherwise only the waived.
pub fn couplings_over(mut result: RuleResult, limit: u32) -> RuleResult {
    let count = result.findings.iter().filter(|finding| finding.waiver.is_none()).count();
    if count <= limit as usize {
        result.findings.retain(|finding| finding.waiver.is_some());
    }
    for finding in &mut result.findings {
        if let Violation::NewCoupling { new_edges, .. } = &mut finding.violation {
            *new_edges = count + usize::from(finding.waiver.is_some());
        }
    }
    result
}
