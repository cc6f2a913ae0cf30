//! Finds the files that set a project's settings, and reads the names in them.

use ignore::gitignore::GitignoreBuilder;
use rustc_hash::FxHashSet;

use super::deployments::{Deployments, is_other_program, may_set_variables};
use super::dotenv::{self, is_dockerfile, is_dotenv};
use super::{Assignment, AssignmentGroup, Reader, SettingSource};
use crate::model::{BlindSpot, FileRole, base_name, folder_of, join_path, relative_to};
use crate::project::Project;
use crate::project::document::{Node, parse_toml, parse_yaml};
use crate::project::text_files::{read_text, unparsed};
use crate::repo::{git, text};
use crate::services::HOLE;
use crate::services::settings::expanded_variables;

/// The extensions of viper's files. The last six are recognised only to say that they are not read.
const VIPER_FORMATS: [&str; 12] =
    ["yaml", "yml", "json", "toml", "env", "dotenv", "ini", "hcl", "tfvars", "properties", "props", "prop"];

/// The names that a project's files set.
#[derive(Default)]
pub struct SettingFiles {
    pub groups: Vec<AssignmentGroup>,
    /// The variables that scripts use as `$NAME`.
    pub used_by_scripts: FxHashSet<String>,
    /// The variables that manifests and .env files make the values of other variables from.
    pub interpolated: FxHashSet<String>,
    /// The starts of the variables that are meant for other programs, such as `POSTGRES_`.
    pub other_prefixes: Vec<String>,
    pub blind_spots: Vec<BlindSpot>,
}

fn is_yaml(path: &str) -> bool {
    path.ends_with(".yaml") || path.ends_with(".yml")
}

fn is_script(path: &str) -> bool {
    path.ends_with(".sh") || path.ends_with(".mk") || base_name(path) == "Makefile"
}

/// Returns the format of a file that viper may be given, or that is an example or a variant of such a file, as
/// `config.prod.yaml` and `config.yaml.dist` are for the stem `config`.
fn viper_format(path: &str, stems: &[String]) -> Option<&'static str> {
    let name = base_name(path).trim_start_matches('.');
    let is_named = |stem: &String| {
        let known = stem.split(HOLE).next().unwrap_or_default().trim_matches(['.', '-', '_']);
        let rest = name.strip_prefix(if known.is_empty() { "config" } else { known });
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '-', '_']))
            || known.is_empty() && ["config", "configs", "conf"].contains(&base_name(folder_of(path)))
    };
    let is_in_hidden_folder = folder_of(path).split('/').any(|name| name.starts_with('.') && name != "..");
    if is_in_hidden_folder || path.ends_with(".go") || !stems.iter().any(is_named) {
        return None;
    }
    base_name(path).rsplit('.').take(2).find_map(|part| VIPER_FORMATS.into_iter().find(|format| *format == part))
}

fn yaml_error(file: &str, text: &str, line: u32) -> BlindSpot {
    let faulty_line = text.lines().nth((line as usize).saturating_sub(1)).unwrap_or_default();
    let message = if text.contains("{{") {
        "is a template"
    } else if faulty_line.contains('\u{a0}') {
        "has a no-break space where YAML needs a space"
    } else if faulty_line.trim_start_matches(' ').starts_with('\t') {
        "is indented with a tab, which YAML forbids"
    } else {
        "is not valid YAML or JSON"
    };
    unparsed(file, line, format!("{message}, so what it sets is not known"))
}

/// Appends the keys below a node, each section before its own keys.
fn add_file_keys(node: &Node, section: &str, file: &str, found: &mut Vec<Assignment>) {
    for entry in node.entries() {
        let name = format!("{section}{}", entry.key);
        found.push(Assignment {
            is_variable: false,
            is_file_key: true,
            is_list: matches!(entry.value, Node::List(_)),
            ..Assignment::of_variable(&name, file, entry.line, SettingSource::Viper)
        });
        add_file_keys(&entry.value, &format!("{name}."), file, found);
    }
}

fn dotenv_assignments(file: &str, text: &str) -> Result<Vec<Assignment>, BlindSpot> {
    let names = dotenv::variables(text)
        .map_err(|line| unparsed(file, line, "is not of the form NAME=value, so what the file sets is not known"))?;
    Ok(names.iter().map(|(name, line)| Assignment::of_variable(name, file, *line, SettingSource::Dotenv)).collect())
}

fn viper_assignments(file: &str, text: &str, format: &str) -> Result<Vec<Assignment>, BlindSpot> {
    let documents = match format {
        "env" | "dotenv" => {
            let variables = dotenv_assignments(file, text)?.into_iter();
            return Ok(variables.map(|variable| Assignment { is_file_key: true, ..variable }).collect());
        }
        "yaml" | "yml" | "json" => parse_yaml(text).map_err(|line| yaml_error(file, text, line))?,
        "toml" => {
            let message = "is not valid TOML, so what it sets is not known";
            vec![parse_toml(text).map_err(|line| unparsed(file, line, message))?]
        }
        _ => {
            return Err(unparsed(
                file,
                0,
                format!("may be viper's file, and gosight does not read the {format} format"),
            ));
        }
    };
    let mut found = Vec::new();
    // viper reads only the first document.
    if let Some(document) = documents.iter().find(|document| !document.entries().is_empty()) {
        add_file_keys(document, "", file, &mut found);
    }
    Ok(found)
}

impl SettingFiles {
    fn add_group(&mut self, reader: Reader, assignments: Result<Vec<Assignment>, BlindSpot>) {
        match assignments {
            Ok(assignments) => self.groups.push(AssignmentGroup { reader, assignments }),
            Err(spot) => self.blind_spots.push(spot),
        }
    }

    /// Returns a file's text, and records why if it cannot be read.
    fn text_of(&mut self, project: &Project, path: &str) -> Option<String> {
        read_text(&project.index.root, path).unwrap_or_else(|spot| {
            self.blind_spots.push(spot);
            None
        })
    }

    /// Reads a project's files. `stems` are the names that its code gives to viper.
    pub fn of(project: &Project, stems: &[String]) -> Self {
        let (root, mut found) = (&project.index.root, Self::default());
        let paths = project.definition_files(|path| !path.ends_with(".go"));
        let deployments = found.read_deployments(project, paths.iter().copied().filter(|path| is_yaml(path)));
        let env_files: FxHashSet<_> = deployments.env_files.iter().map(|(path, _)| root.resolve("", path)).collect();
        let other_images = deployments.env_files.iter().map(|(_, image)| image).filter(|image| is_other_program(image));
        found.other_prefixes = other_images.map(|image| format!("{}_", image.to_uppercase())).collect();

        for &path in &paths {
            let (format, is_env_file) = (viper_format(path, stems), is_dotenv(path) || env_files.contains(path));
            if is_script(path) || is_dockerfile(path) {
                found
                    .used_by_scripts
                    .extend(expanded_variables(&String::from_utf8_lossy(&root.read(path).unwrap_or_default())));
            }
            if format.is_none() && !is_env_file && !is_dockerfile(path) || project.is_ignored_without_git(path) {
                continue;
            }
            let Some(text) = found.text_of(project, path) else { continue };
            if let Some(format) = format {
                found.add_group(Reader::Unknown, viper_assignments(path, &text, format));
            } else if is_env_file {
                let reader = if project.has_go_code_in(folder_of(path)) { Reader::Project } else { Reader::Unknown };
                found.add_group(reader, dotenv_assignments(path, &text));
            } else {
                let variables = dotenv::dockerfile_variables(&text).into_iter();
                let assignment =
                    |(name, line): (String, u32)| Assignment::of_variable(&name, path, line, SettingSource::Dockerfile);
                found.add_group(Reader::Unknown, Ok(variables.map(assignment).collect()));
            }
            if is_env_file {
                found.interpolated.extend(expanded_variables(&text));
            }
        }
        for (file, entry) in &deployments.embedded_files {
            let Some((format, text)) = viper_format(&entry.key, stems).zip(entry.value.text()) else { continue };
            // The content of a block scalar starts on the line after its key.
            let keys = viper_assignments(file, text, format).map_err(|spot| BlindSpot { line: entry.line, ..spot });
            let in_manifest = |key: Assignment| Assignment { line: entry.line + key.line, ..key };
            found.add_group(Reader::Unknown, keys.map(|keys| keys.into_iter().map(in_manifest).collect()));
        }
        found.interpolated.extend(deployments.selected_keys.iter().cloned());
        let (groups, blind_spots) = deployments.finish();
        found.groups.extend(groups);
        found.blind_spots.extend(blind_spots);
        found.blind_spots.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
        found.blind_spots.dedup_by(|a, b| (&a.file, a.line) == (&b.file, b.line));
        found
    }

    fn read_deployments<'p>(&mut self, project: &Project, paths: impl Iterator<Item = &'p str>) -> Deployments {
        let (root, mut deployments) = (&project.index.root, Deployments::default());
        // The pipelines of CI also have `services` and `env`.
        for path in paths.filter(|path| !path.split('/').any(|name| name == ".github" || name.starts_with(".gitlab"))) {
            let Some(text) = self.text_of(project, path).filter(|text| may_set_variables(text)) else { continue };
            self.interpolated.extend(expanded_variables(&text.replace("$(", "${")));
            let reader_of_build = |context: &str| {
                let has_code = project.has_go_code_in(&root.resolve(folder_of(path), context));
                if has_code { Reader::Project } else { Reader::Unknown }
            };
            match parse_yaml(&text) {
                Ok(documents) => {
                    for document in &documents {
                        deployments.add(path, document, &reader_of_build, &|image| project.reader_of_image(image));
                    }
                }
                Err(line) => self.blind_spots.push(yaml_error(path, &text, line)),
            }
        }
        deployments
    }
}

impl Project<'_> {
    /// Reports whether there is Go code of the project at any depth in a folder.
    fn has_go_code_in(&self, folder: &str) -> bool {
        let mut sources = self.graph().files().filter(|(_, file)| file.role == FileRole::Source);
        base_name(folder) == ".." || sources.any(|(_, file)| relative_to(&file.path, folder).is_some())
    }

    fn reader_of_image(&self, image: &str) -> Reader {
        if self.graph().catalog.modules.iter().any(|module| module.path.split('/').skip(1).any(|name| name == image)) {
            Reader::Project
        } else if is_other_program(image) {
            Reader::OtherProgram
        } else {
            Reader::Unknown
        }
    }

    /// Reports whether git cannot list the checkout's files, so that ignored ones are listed too, and a .gitignore
    /// matches this one.
    fn is_ignored_without_git(&self, path: &str) -> bool {
        let (root, mut folder) = (&self.index.root, path);
        while !matches!(base_name(folder), "" | "..") {
            folder = folder_of(folder);
            let Ok(bytes) = root.read(&join_path(folder, ".gitignore")) else { continue };
            let mut builder = GitignoreBuilder::new(root.absolute(folder));
            for line in text::decode(&bytes).unwrap_or_default().lines() {
                // A malformed pattern matches nothing, as in git.
                let _ = builder.add_line(None, line);
            }
            let Ok(patterns) = builder.build() else { continue };
            let verdict = patterns.matched_path_or_any_parents(root.absolute(path), false);
            if !verdict.is_none() {
                return verdict.is_ignore() && root.git_top().is_none_or(|top| git::unignored_files(top).is_err());
            }
        }
        false
    }
}
