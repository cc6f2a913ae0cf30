//! Sets up a [`Service`], the analysis that finds a project's routes, HTTP requests, SQL and environment variables, and
//! that follows its errors and tainted values.
//!
//! The analysis needs the summaries of function bodies (their SSA form without control flow), the tables that describe
//! known libraries, and the wrappers that gosight.toml declares. A wrapper is a function of the project that acts like
//! a library function, for example by registering a route.

use std::cell::RefCell;

use super::{Error, Project, Result};
use crate::dataflow::Program;
use crate::graph::{Symbol, WorkingFolder, lookup};
use crate::index::Summarizer;
use crate::model::SymbolId;
use crate::repo::config::{Config, ConfigError, ConfigFile, Method, TopicDirection};
use crate::services::Service;
use crate::services::libraries::{
    Catalogue, Delivery, HandlerArgument, LibraryRole, MethodSource, NameSource, QueueCall, QueueOperation,
};
use crate::store::Graph;

const HTTP_METHODS: [&str; 9] = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "CONNECT", "TRACE"];

/// Looks up a function that a configuration file names. Fails if the name is ambiguous. If there is no such function,
/// adds a warning to `warnings` and returns `None`, since the code may be in the middle of an edit.
pub fn configured_function<'g>(
    graph: &'g Graph,
    file: &ConfigFile,
    name: &str,
    warnings: &mut Vec<ConfigError>,
) -> Result<Option<Symbol<'g>>> {
    let mut found = lookup::symbols(graph, WorkingFolder::ROOT, name)?;
    found.retain(|symbol| symbol.kind.is_callable() || symbol.decl.is_none());
    if found.len() > 1 {
        let ids: Vec<_> = found.iter().map(|symbol| symbol.id.to_string()).collect();
        return Err(file.error_at(file.line_of(name), format!("`{name}` may be any of {}", ids.join(", "))).into());
    }
    if found.is_empty() {
        let hint = match lookup::similar_symbols(graph, name)?.first() {
            Some(nearest) => format!("; the nearest is `{}`", nearest.id),
            None => String::new(),
        };
        warnings.push(file.error_at(file.line_of(name), format!("`{name}` is no function{hint}")));
    }
    Ok(found.pop())
}

/// A wrapper as gosight.toml declares it, before its function is looked up.
struct ConfiguredWrapper<'c> {
    function: &'c str,
    role: LibraryRole,
    /// The highest index among the path, handler, URL, query, key or topic arguments that the declaration gives.
    last_argument: u8,
}

/// Returns the wrappers under `[[wrappers.topics]]`. Fails if a publisher has a key that only a subscriber can have.
fn topic_wrappers<'c>(config: &'c Config) -> Result<Vec<ConfiguredWrapper<'c>>> {
    let mut wrappers = Vec::new();
    for wrapper in &config.wrappers().topics {
        let (function, topic) = (&wrapper.function, NameSource::Argument(wrapper.topic));
        let subscriber_argument = wrapper.group.max(wrapper.handler);
        let operation = match wrapper.action {
            TopicDirection::Publish if subscriber_argument.is_some() => {
                let message = format!("`{function}` publishes, so it can have no `handler` and no `group`");
                return Err(config.file.error_at(config.file.line_of(function), message).into());
            }
            TopicDirection::Publish => QueueOperation::Publishes(topic),
            TopicDirection::Subscribe => QueueOperation::Subscribes {
                topic,
                group: wrapper.group.map(NameSource::Argument),
                delivery: wrapper.handler.map_or(Delivery::Returned, Delivery::Callback),
            },
        };
        let role = LibraryRole::Queue(QueueCall { broker: wrapper.broker, operation });
        let last_argument = wrapper.topic.max(subscriber_argument.unwrap_or(0));
        wrappers.push(ConfiguredWrapper { function, role, last_argument });
    }
    Ok(wrappers)
}

/// Returns the function and the role of each wrapper in `config`. Fails if a wrapper has an ambiguous name or an
/// unknown HTTP method, or if it names an argument that its function does not have. A
/// wrapper whose function is not found is skipped with a warning.
fn resolve_wrappers(
    graph: &Graph,
    config: &Config,
    warnings: &mut Vec<ConfigError>,
) -> Result<Vec<(SymbolId, LibraryRole)>> {
    let (file, declared) = (&config.file, config.wrappers());
    let http_methods = |method: &Option<Method>, default| match method {
        None => Ok(default),
        Some(Method::Argument(argument)) => Ok(MethodSource::Argument(*argument)),
        Some(Method::Named(name)) => {
            let known =
                HTTP_METHODS.into_iter().find(|known| known.eq_ignore_ascii_case(name)).map(MethodSource::Fixed);
            known.ok_or_else(|| {
                file.error_at(file.line_of(name), format!("`{name}` is none of {}", HTTP_METHODS.join(", ")))
            })
        }
    };
    let mut wrappers = Vec::new();
    for route in &declared.routes {
        let role = LibraryRole::Route {
            methods: http_methods(&route.method, MethodSource::InPattern)?,
            path: Some(route.path),
            handler: HandlerArgument::At(route.handler),
        };
        wrappers.push(ConfiguredWrapper {
            function: &route.function,
            role,
            last_argument: route.path.max(route.handler),
        });
    }
    for group in &declared.groups {
        let role = LibraryRole::Group { path: Some(group.path) };
        wrappers.push(ConfiguredWrapper { function: &group.function, role, last_argument: group.path });
    }
    for adder in &declared.middleware {
        wrappers.push(ConfiguredWrapper {
            function: &adder.function,
            role: LibraryRole::UsesMiddleware,
            last_argument: 0,
        });
    }
    for request in &declared.httpcalls {
        let role = LibraryRole::Request {
            methods: http_methods(&request.method, MethodSource::Fixed("GET"))?,
            url: request.url,
        };
        wrappers.push(ConfiguredWrapper { function: &request.function, role, last_argument: request.url });
    }
    for sql in &declared.sql {
        let role = LibraryRole::Sql { text: sql.query, rows: None };
        wrappers.push(ConfiguredWrapper { function: &sql.function, role, last_argument: sql.query });
    }
    for env in &declared.envs {
        wrappers.push(ConfiguredWrapper {
            function: &env.function,
            role: LibraryRole::Setting(env.key),
            last_argument: env.key,
        });
    }
    wrappers.extend(topic_wrappers(config)?);
    let mut resolved = Vec::new();
    for ConfiguredWrapper { function: name, role, last_argument } in wrappers {
        let Some(function) = configured_function(graph, file, name, warnings)? else { continue };
        if let Some(count) = function.decl.map(|decl| decl.parameters.count)
            && count <= last_argument.into()
        {
            let message = format!("arguments count from 0, and the number of parameters of `{name}` is {count}");
            return Err(file.error_at(file.line_of(name), message).into());
        }
        resolved.push((function.id, role));
    }
    Ok(resolved)
}

impl Project<'_> {
    /// Runs `query` on the project's [`Service`]. Returns its result, and warnings about the wrappers in `config`.
    ///
    /// The solvers load function summaries on demand, and treat a summary that fails to load as empty. The result would
    /// then be incomplete, so an error is returned in its place if any load failed or the query was cancelled.
    pub fn query_service<T, E: From<Error>>(
        &self,
        config: &Config,
        query: impl FnOnce(&Service) -> std::result::Result<T, E>,
    ) -> std::result::Result<(T, Vec<ConfigError>), E> {
        self.query_service_with(config, Vec::new(), query)
    }

    /// Runs `query` with the project's gosight.toml, or with the default settings if that file or one of its wrappers is
    /// invalid. Returns the result, and what is invalid.
    pub fn with_config_or_defaults<T>(&self, query: impl Fn(&Config) -> Result<T>) -> Result<(T, Option<ConfigError>)> {
        match self.config().and_then(|config| query(&config)) {
            Err(Error::Config(fault)) => Ok((query(&Config::defaults(&self.index.root))?, Some(fault))),
            outcome => Ok((outcome?, None)),
        }
    }

    /// Like [`Self::query_service`], but `more_roles` count as wrappers too.
    pub fn query_service_with<T, E: From<Error>>(
        &self,
        config: &Config,
        more_roles: Vec<(SymbolId, LibraryRole)>,
        query: impl FnOnce(&Service) -> std::result::Result<T, E>,
    ) -> std::result::Result<(T, Vec<ConfigError>), E> {
        let _span = tracing::info_span!("service_query").entered();
        let graph = self.graph();
        let summarizer = Summarizer::new(&self.index, graph, self.is_current());
        let load_error = RefCell::new(None);
        let load = |files: &[_]| {
            summarizer.load(files).unwrap_or_else(|error| {
                load_error.replace(Some(error));
                Default::default()
            })
        };
        let mut warnings = Vec::new();
        let catalogue = Catalogue::new(
            [resolve_wrappers(graph, config, &mut warnings)?, more_roles].concat(),
            config.wrappers().ignore.clone(),
        );
        let read_source = self.source_reader();
        let service = Service::new(Program::new(graph, self, &load, self.cancel_token()), catalogue, &read_source);
        let answer = query(&service);
        if let Some(error) = load_error.take() {
            return Err(Error::from(error).into());
        }
        service.finish().map_err(Error::from)?;
        Ok((answer?, warnings))
    }
}
