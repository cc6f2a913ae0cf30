//! `sql` and `envs` on testdata/sql and testdata/settings, which use the real libraries.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use serde_json::Value;

use crate::repo::{Repo, project, results};

fn go(module: &str) -> Command {
    let mut command = Command::new("go");
    command.current_dir(project().join("testdata").join(module));
    command
}

fn lines_of(command: &mut Command) -> Vec<String> {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().lines().map(str::to_owned).collect()
}

fn copy_of(module: &str) -> Repo {
    lines_of(go(module).args(["mod", "download"]));
    let repo = Repo::new(&[]);
    repo.shell(&format!("cp -R '{}'/. .", project().join("testdata").join(module).display()));
    repo
}

fn strings(list: &Value) -> Vec<&str> {
    list.as_array().into_iter().flatten().map(|item| item.as_str().unwrap()).collect()
}

/// Returns `file:line text` for each comment of testdata/sql with a mark.
fn marked(repo: &Repo, mark: &str) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    for file in ["gorm.go", "drivers.go"] {
        for (line, number) in fs::read_to_string(repo.path(file)).unwrap().lines().zip(1..) {
            let comments = line.split(" // ").filter_map(|comment| comment.strip_prefix(mark));
            found.extend(comments.map(|text| format!("{file}:{number} {text}")));
        }
    }
    found
}

#[test]
fn statements_and_injections_are_those_that_the_comments_mark() {
    let repo = copy_of("sql");
    let described = |command, describe: &dyn Fn(&Value) -> String| -> BTreeSet<_> {
        let line = |row: &Value| format!("{}:{} {}", row["file"].as_str().unwrap(), row["line"], describe(row).trim());
        results(&repo.json(&[command, "--limit", "0"])).iter().map(line).collect()
    };
    let statement = |row: &Value| format!("{} {}", row["verb"].as_str().unwrap(), strings(&row["tables"]).join(","));
    assert_eq!(described("sql", &statement), marked(&repo, "sql: "));
    assert_eq!(described("flow", &|_| "injected".to_owned()), marked(&repo, "flow: "));
}

#[test]
fn a_built_statement_uses_the_columns_of_its_struct() {
    let repo = copy_of("sql");
    repo.shell("git init -q && git add -A && git commit -qm base");
    let users_of = |column: &str| -> BTreeSet<String> {
        repo.write("1_drop.up.sql", &format!("ALTER TABLE users DROP {column};"));
        let answer = repo.json(&["review", "--limit", "0"]);
        let rows = answer["results"]["stale_statements"]["rows"].as_array().unwrap().iter();
        rows.filter(|row| row["verb"] == "INSERT").map(|row| row["resolution_status"].to_string()).collect()
    };
    assert_eq!(Vec::from_iter(users_of("alias")), [r#""possible""#]);
    assert_eq!(users_of("deleted_at").len(), 1);
    assert!(users_of("nick").is_empty());
}

const TYPE_NAMES: &str = "User Metadata Quota Quiz IPv4Address Person SalesPerson Human Child Sex Move Mombie Equipment \
    UserEquipment Fish Police News Series TVSeries Axis Taxis Testis Octopus Virus Cacti Alias OrderStatus Bus Campus Buffalo \
    Tomato Hero Datum Medium Album Media Analysis Knife Giraffe Shelf Scarf Leaf Archive Category Day Soliloquy Box Match \
    Address Dish Matrix Vertex Index Mouse FieldMouse Lice Ox Oxen Users APIKey HTTPSProxy UUID UserID IDCard OAuth2Token \
    S3Bucket Sha256 UTF8Name GUIDMap UIDList XMLHTTPRequest ABTest AB X PDFFile User_Role UserV2 K8sPod VMImage lower";

#[test]
fn tables_have_the_names_that_gorm_gives_them() {
    let repo = copy_of("sql");
    let names: Vec<_> = TYPE_NAMES.split_whitespace().collect();
    let declaration =
        |name: &&str| format!("type {name} struct{{}}\nfunc use{name}(db *gorm.DB) {{ db.Find(&{name}{{}}) }}\n");
    let declarations: String = names.iter().map(declaration).collect();
    repo.write("models/models.go", &format!("package models\nimport \"gorm.io/gorm\"\n{declarations}"));
    for strategy in ["{}", r#"{TablePrefix: "t_", SingularTable: true}"#, "{SingularTable: false}"] {
        let program = fs::read_to_string(project().join("testdata/sql/names/main.go")).unwrap();
        repo.write("names/main.go", &program.replace("NamingStrategy{}", &format!("NamingStrategy{strategy}")));
        let expected = lines_of(go("sql").arg("run").arg(repo.path("names/main.go")).args(&names));
        let answer = repo.json(&["sql", "--package", "./models", "--exact-only", "--limit", "0"]);
        assert_eq!(Vec::from_iter(results(&answer).iter().flat_map(|row| strings(&row["tables"]))), expected);
    }
    repo.edit("names/main.go", "SingularTable: false", "SingularTable: len(os.Args) > 9");
    assert!(results(&repo.json(&["sql", "--package", "./models", "--exact-only"])).is_empty());
}

#[test]
fn the_libraries_read_exactly_the_variables_that_are_listed() {
    let repo = copy_of("settings");
    let answer = repo.json(&["envs", "--limit", "0"]);
    let mut variables = BTreeSet::new();
    for row in results(&answer) {
        assert_eq!(row["resolution_status"], "exact", "{row}");
        match row["key"].as_str().unwrap() {
            key if row["library"] == "tag" => variables.extend([key]),
            // This section is read whole, from the file.
            "metrics" => {}
            _ => variables.extend(strings(&row["variables"])),
        }
    }
    // A field whose variable was missed prints an empty line, a default or the file's value.
    let printed = lines_of(go("settings").args(["run", "."]).envs(variables.iter().map(|name| (name, name))));
    let (from_file, from_variables): (Vec<_>, Vec<_>) =
        printed.iter().map(String::as_str).partition(|it| *it == "from-file");
    assert_eq!(from_variables.into_iter().collect::<BTreeSet<_>>(), variables);
    assert_eq!(from_file.len(), 1);

    let size = repo.json(&["envs", "database.pool.size"]);
    assert_eq!(results(&size)[0]["set_in"][0]["line"], 10);
    let unread = repo.json(&["envs", "--unread"]);
    assert_eq!(Vec::from_iter(results(&unread).iter().map(|row| &row["key"])), ["server.timeout"]);
}
