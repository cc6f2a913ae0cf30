//! Reads the names of the variables that compose files and Kubernetes manifests give to containers.

use super::dotenv::is_variable_name;
use super::{Assignment, AssignmentGroup, Reader, SettingSource};
use crate::model::{BlindSpot, base_name, folder_of};
use crate::project::document::{Entry, Node};
use crate::project::text_files::unparsed;

/// The images of well-known servers, whose containers do not run the project's code.
const OTHER_PROGRAMS: &str = "postgres postgresql postgis timescaledb mysql mariadb mongo mongodb redis valkey memcached \
    rabbitmq nats kafka cp-kafka zookeeper minio elasticsearch clickhouse-server cockroach nginx traefik grafana \
    prometheus keycloak localstack adminer pgadmin4";

/// A ConfigMap or a Secret.
struct DataObject {
    /// `configMapRef` or `secretRef`, as a container refers to it.
    reference: &'static str,
    name: String,
    assignments: Vec<Assignment>,
}

/// A container's `envFrom`.
struct Inclusion {
    /// An index into [`Deployments::groups`].
    group: usize,
    reference: &'static str,
    name: String,
    prefix: String,
    file: String,
    line: u32,
}

/// What the manifests that have been read so far set.
#[derive(Default)]
pub struct Deployments {
    groups: Vec<AssignmentGroup>,
    objects: Vec<DataObject>,
    inclusions: Vec<Inclusion>,
    /// The keys of ConfigMaps and Secrets that a container takes one by one, under names of its own.
    pub selected_keys: Vec<String>,
    /// The files of variables that the manifests name, each with the image that is given it, if there is one.
    pub env_files: Vec<(String, String)>,
    /// The entries of ConfigMaps and Secrets that hold a whole file, each with the manifest's path.
    pub embedded_files: Vec<(String, Entry)>,
    blind_spots: Vec<BlindSpot>,
}

/// Reports, without parsing a text, whether it may be a compose file or a manifest that sets variables.
pub fn may_set_variables(text: &str) -> bool {
    let has_any = |words: &[&str]| words.iter().any(|word| text.contains(word));
    text.contains("services:") && has_any(&["environment:", "env_file:"])
        || text.contains("kind:") && has_any(&["env:", "envFrom:", "kind: ConfigMap", "kind: Secret"])
        || has_any(&["configMapGenerator:", "secretGenerator:"])
}

/// Returns `postgres` for `docker.io/library/postgres:17`.
fn image_name(container: &Node) -> &str {
    base_name(container.text_at("image").unwrap_or_default()).split([':', '@']).next().unwrap_or_default()
}

pub fn is_other_program(image: &str) -> bool {
    OTHER_PROGRAMS.split_whitespace().any(|known| known == image)
}

/// Returns the names in a mapping, or in a list of `NAME=value`, with their lines.
fn assigned_names(node: &Node) -> Vec<(&str, u32)> {
    let mut names: Vec<_> = node.entries().iter().map(|entry| (&*entry.key, entry.line)).collect();
    if let Node::List(items) = node {
        for item in items.iter() {
            if let Node::Scalar { text, line } = item {
                names.push((text.split('=').next().unwrap_or_default(), *line));
            }
        }
    }
    names
}

impl Deployments {
    /// Reads one YAML document. `reader_of_build` says whose code is built from a folder, and `reader_of_image` whose
    /// code an image has.
    pub fn add(
        &mut self,
        file: &str,
        document: &Node,
        reader_of_build: &dyn Fn(&str) -> Reader,
        reader_of_image: &dyn Fn(&str) -> Reader,
    ) {
        if document.get("kind").is_some() || base_name(file).starts_with("kustomization.") {
            return self.add_object(file, document, reader_of_image);
        }
        for service in document.get("services").map_or(&[][..], Node::entries).iter().map(|entry| &entry.value) {
            let reader = match service.get("build") {
                Some(build) => reader_of_build(build.text().or(build.text_at("context")).unwrap_or(".")),
                None => reader_of_image(image_name(service)),
            };
            let names = service.get("environment").map(assigned_names).unwrap_or_default();
            let assignments = self.assignments(file, names, SettingSource::Compose);
            self.groups.push(AssignmentGroup { reader, assignments });
            for path in service.items_at("env_file").iter().filter_map(|item| item.text().or(item.text_at("path"))) {
                self.env_files.push((format!("./{}/{path}", folder_of(file)), image_name(service).to_owned()));
            }
        }
    }

    fn assignments(&mut self, file: &str, names: Vec<(&str, u32)>, source: SettingSource) -> Vec<Assignment> {
        let mut found = Vec::new();
        for (name, line) in names {
            if is_variable_name(name) {
                found.push(Assignment::of_variable(name, file, line, source));
            } else {
                self.blind_spots.push(unparsed(file, line, "sets a variable whose name is computed or malformed"));
            }
        }
        found
    }

    /// Reads a Kubernetes object, and the objects and containers at any depth in it.
    fn add_object(&mut self, file: &str, node: &Node, reader_of_image: &dyn Fn(&str) -> Reader) {
        if let (Some(kind @ ("ConfigMap" | "Secret")), Some(name)) =
            (node.text_at("kind"), node.text_at("metadata.name"))
        {
            let entries = ["data", "stringData"].into_iter().filter_map(|key| node.get(key)).flat_map(Node::entries);
            let mut names = Vec::new();
            for entry in entries {
                if entry.key.contains('.') {
                    self.embedded_files.push((file.to_owned(), entry.clone()));
                } else {
                    names.push((&*entry.key, entry.line));
                }
            }
            return self.add_data(file, kind == "Secret", name, names);
        }
        for Entry { key, value, .. } in node.entries() {
            for item in value.items() {
                match &**key {
                    "containers" | "initContainers" => self.add_container(file, item, reader_of_image),
                    "configMapGenerator" | "secretGenerator" => {
                        let paths = item.items_at("envs").iter().filter_map(Node::text);
                        self.env_files
                            .extend(paths.map(|path| (format!("./{}/{path}", folder_of(file)), String::new())));
                        let names = item.get("literals").map(assigned_names).unwrap_or_default();
                        self.add_data(
                            file,
                            &**key == "secretGenerator",
                            item.text_at("name").unwrap_or_default(),
                            names,
                        );
                    }
                    _ => self.add_object(file, item, reader_of_image),
                }
            }
        }
    }

    fn add_data(&mut self, file: &str, is_secret: bool, name: &str, mut names: Vec<(&str, u32)>) {
        names.retain(|(name, _)| is_variable_name(name));
        let assignments = self.assignments(file, names, SettingSource::Kubernetes);
        let reference = if is_secret { "secretRef" } else { "configMapRef" };
        self.objects.push(DataObject { reference, name: name.to_owned(), assignments });
    }

    fn add_container(&mut self, file: &str, container: &Node, reader_of_image: &dyn Fn(&str) -> Reader) {
        let names = container.items_at("env").iter().filter_map(|variable| variable.entry("name"));
        let names = names.filter_map(|entry| Some((entry.value.text()?, entry.line))).collect();
        let assignments = self.assignments(file, names, SettingSource::Kubernetes);
        for variable in container.items_at("env") {
            let keys = ["valueFrom.configMapKeyRef.key", "valueFrom.secretKeyRef.key"];
            self.selected_keys.extend(keys.into_iter().filter_map(|path| variable.text_at(path)).map(str::to_owned));
        }
        for source in container.items_at("envFrom") {
            for reference in ["configMapRef", "secretRef"] {
                let Some(entry) = source.entry(reference) else { continue };
                self.inclusions.push(Inclusion {
                    group: self.groups.len(),
                    reference,
                    name: entry.value.text_at("name").unwrap_or_default().to_owned(),
                    prefix: source.text_at("prefix").unwrap_or_default().to_owned(),
                    file: file.to_owned(),
                    line: entry.line,
                });
            }
        }
        self.groups.push(AssignmentGroup { reader: reader_of_image(image_name(container)), assignments });
    }

    /// Returns the variables of each container, with those that it takes from ConfigMaps and Secrets.
    pub fn finish(mut self) -> (Vec<AssignmentGroup>, Vec<BlindSpot>) {
        for inclusion in &self.inclusions {
            let is_it = |object: &&DataObject| object.reference == inclusion.reference && object.name == inclusion.name;
            let (objects, group) =
                (Vec::from_iter(self.objects.iter().filter(is_it)), &mut self.groups[inclusion.group]);
            if objects.is_empty() && group.reader != Reader::OtherProgram {
                let message = "takes variables from a ConfigMap or a Secret that no readable file defines";
                self.blind_spots.push(unparsed(&inclusion.file, inclusion.line, message));
            }
            for assignment in objects.into_iter().flat_map(|object| &object.assignments) {
                let name = format!("{}{}", inclusion.prefix, assignment.name);
                group.assignments.push(Assignment { name, ..assignment.clone() });
            }
        }
        // The container that takes one of the others may be in a template, or in another repository.
        for object in self.objects {
            if !self.inclusions.iter().any(|it| it.reference == object.reference && it.name == object.name) {
                self.groups.push(AssignmentGroup { reader: Reader::Unknown, assignments: object.assignments });
            }
        }
        (self.groups, self.blind_spots)
    }
}
