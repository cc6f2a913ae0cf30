//! Each predicate, on the constructs that could mislead it.

use std::path::Path;

use super::{document, validating};
use crate::repo::Repo;

/// A binding, and after `|` its outcome and reason, then its relations' places or else its diagnostics' files.
const CLAIMS: &str = r#"
symbol_exists ~/vault::Key.secret | pass predicate_passed
symbol_exists ~/vault::(Opener).Open | pass predicate_passed
symbol_exists ~/vault::(Key).Open | fail symbol_not_found
symbol_exists example.com/M/vault::Key | fail symbol_not_found
symbol_exists vault.Key | fail symbol_not_found
symbol_exists os/exec::Command | pass predicate_passed
symbol_exists os/exec::Comand | fail symbol_not_found
symbol_exists ~/win::Only | cannot_evaluate symbol_not_found win/win_windows.go
symbol_exists ~/vault::generate | fail symbol_not_found
package_imports ~/vault os/exec | pass predicate_passed vault/vault.go:5:2
package_imports ~/vault net/http | fail relation_not_found
package_imports ~/vault ~/gone | fail package_not_found
package_imports ~/vault_test ~/vault | pass predicate_passed vault/vault_test.go:3:8
package_imports ~/win ~/audit | cannot_evaluate relation_not_found win/win_windows.go
package_imports os/exec os | cannot_evaluate package_not_found
call_edge_exists ~/app::Literal ~/audit::Log | pass predicate_passed app/app.go:11:33
call_edge_exists ~/app::Through ~/vault::(*Key).Open | pass predicate_passed app/app.go:13:34
call_edge_exists ~/app::Through ~/vault::(Opener).Open | pass predicate_passed app/app.go:13:34
call_edge_exists ~/app::Known ~/vault::(*Key).Open | pass predicate_passed app/app.go:17:4
call_edge_exists ~/app::Known ~/vault::(Card).Open | fail relation_not_found
call_edge_exists ~/app::Run ~/vault::Seal | cannot_evaluate relation_not_found app/app.go
call_edge_exists ~/app::Run ~/app::Known | fail relation_not_found
call_edge_exists ~/app::Take ~/vault::Seal | fail relation_not_found
call_edge_exists ~/app::Reflect ~/vault::Seal | cannot_evaluate relation_not_found app/app.go
call_edge_exists ~/vault::Seal os/exec::Command | pass predicate_passed vault/vault.go:22:20
call_edge_exists os/exec::Command os/exec::LookPath | cannot_evaluate relation_not_found
call_edge_exists ~/vault::Key ~/vault::Seal | cannot_evaluate invalid_request
type_implements ~/vault::Alias ~/vault::Opener | pass predicate_passed vault/vault.go:20:6
type_implements ~/vault::Key ~/vault::Opener | pass predicate_passed vault/vault.go:10:6
type_implements ~/vault::Card builtin::error | pass predicate_passed vault/vault.go:14:6
type_implements ~/vault::Key io::Closer | cannot_evaluate relation_not_found vault/key_windows.go
type_implements ~/vault::Card io::Closer | fail relation_not_found
type_implements os::File io::Closer | pass predicate_passed
type_implements os::ProcAttr io::Closer | fail relation_not_found
type_implements ~/vault::Key net/http::Handler | cannot_evaluate symbol_not_found
type_implements ~/vault::Key ~/vault::Card | cannot_evaluate invalid_request
type_implements ~/vault::Names ~/vault::Counter | fail relation_not_found
type_implements ~/vault::Box ~/vault::Counter | pass predicate_passed vault/more.go:3:6
type_implements ~/vault::Unnamed ~/vault::Opener | pass predicate_passed vault/more.go:11:6
type_implements ~/vault::Key builtin::any | cannot_evaluate symbol_not_found
callers_only_from ~/vault::(left).Left allow= | fail predicate_failed vault/more.go:25:25
callers_only_from path::Base allow= | fail predicate_failed _gen/gen.go:5:21
imports_only_from path allow=~/vault | fail predicate_failed _gen/gen.go:3:8
imports_only_from path allow=~/vault,~/_gen | pass predicate_passed
call_arg_constant ~/vault::scale argument=0 forbidden_values=["0.1"] | fail predicate_failed vault/more.go:27:23
imports_only_from net/http allow= | pass predicate_passed
imports_only_from vault allow= | fail package_not_found
imports_only_from ~/gone allow= | fail package_not_found
imports_only_from os/exec allow= | fail predicate_failed vault/vault.go:5:2
imports_only_from ~/vault allow=~/app,~/vault include_tests=true | pass predicate_passed
imports_only_from ~/audit allow=~/app | cannot_evaluate analysis_incomplete win/win_windows.go
imports_only_from ~/audit allow=~/app,~/win | pass predicate_passed
callers_only_from ~/vault::(*Key).Open allow=~/vault | fail predicate_failed app/app.go:17:4 app/app.go:13:34 app/app.go:24:53
callers_only_from ~/vault::(Card).Open allow=app/app.go | pass predicate_passed
callers_only_from ~/vault::Seal allow=~/vault | fail predicate_failed app/app.go:26:40 app/app.go:22:35
callers_only_from ~/vault::Rotate allow= | pass predicate_passed
callers_only_from ~/vault::Rotate allow= include_tests=true | fail predicate_failed vault/vault_test.go:5:15
callers_only_from ~/audit::Log allow=~/app | cannot_evaluate analysis_incomplete win/win_windows.go
callers_only_from ~/audit::linked allow= | cannot_evaluate analysis_incomplete audit/audit.go
callers_only_from net/http::Get allow= | pass predicate_passed
callers_only_from os/exec::Comand allow= | fail symbol_not_found
callers_only_from Seal allow= | fail symbol_not_found
call_arg_constant ~/audit::(Sink).Put argument=0 | pass predicate_passed
call_arg_constant ~/audit::(Sink).Put argument=0 forbidden_values=["b"] | fail predicate_failed app/app.go:30:13
call_arg_constant ~/audit::Tag argument=0 | pass predicate_passed
call_arg_constant ~/audit::Tag argument=1 | fail predicate_failed app/app.go:33:8 app/app.go:34:8
call_arg_constant ~/audit::Tag argument=1 forbidden_values=["x"] | cannot_evaluate analysis_incomplete app/app.go app/app.go
call_arg_constant ~/audit::Tag argument=2 | cannot_evaluate invalid_request
call_arg_constant ~/audit::Pair argument=1 | fail predicate_failed app/app.go:35:8
call_arg_constant ~/audit::Long argument=0 | pass predicate_passed
call_arg_constant ~/audit::Taken argument=0 | cannot_evaluate analysis_incomplete app/app.go
call_arg_constant os::Chmod argument=1 forbidden_values=["0777"] | fail predicate_failed vault/vault.go:24:20
call_arg_constant os::Chmod argument=1 forbidden_values=["777"] | pass predicate_passed
"#;

#[test]
fn each_claim_gets_its_verdict_and_evidence() {
    let (repo, _) = Repo::unpack(Path::new("govern/claims.txtar"));
    repo.edit("app/app.go", "\"long\"", &format!("\"{}\"", "long".repeat(5000)));
    repo.shell("GOOS=linux $GOSIGHT build --strict");
    let mut faults = Vec::new();
    for (words, expected) in CLAIMS.lines().filter_map(|line| line.split_once(" | ")) {
        let document = document(validating(&repo, words).env("GOOS", "linux"));
        let (evaluation, text) =
            (&document["evaluation"], |value: &serde_json::Value| value.as_str().unwrap().to_owned());
        let mut found = vec![text(&evaluation["outcome"]), text(&evaluation["reason"])];
        for relation in document["evidence"]["matched_relations"].as_array().unwrap() {
            let locations = relation["locations"].as_array().unwrap().iter();
            found.extend(locations.map(|at| format!("{}:{}:{}", text(&at["path"]), at["line"], at["column"])));
        }
        found
            .extend(evaluation["diagnostics"].as_array().unwrap().iter().filter_map(|each| each.get("path")).map(text));
        faults.extend((found.join(" ") != expected).then(|| format!("{words} | {}\n{evaluation}", found.join(" "))));
    }
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}
