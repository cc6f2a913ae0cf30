//! Recognises dependencies that no table in this folder describes, but that may route requests, run SQL, send requests,
//! read settings or use a message queue.
//!
//! An answer reports the use of such a dependency as a blind spot: a place where the answer may be incomplete. A
//! dependency is recognised if it exports a type with a `ServeHTTP` method, or imports database/sql, a driver or a queue
//! library. The lists in this file name common libraries, which are recognised whether or not they show such a sign.

use rustc_hash::FxHashSet;

use super::queue_role::{NameSource, QueueOperation, nats};
use super::role::*;
use super::{ALL as LIBRARIES, Catalogue};
use crate::model::{Package, PackageIndex, has_domain, is_exported, is_internal, relative_to};
use crate::store::{Graph, Result};

const ROUTERS: &str = "connectrpc.com/connect github.com/astaxie/beego github.com/beego/beego \
    github.com/cloudwego/hertz github.com/containerd/ttrpc github.com/danielgtaylor/huma \
    github.com/emicklei/go-restful github.com/fasthttp/router github.com/gogf/gf \
    github.com/grpc-ecosystem/grpc-gateway github.com/julienschmidt/httprouter github.com/kataras/iris \
    github.com/twitchtv/twirp github.com/uptrace/bunrouter github.com/zeromicro/go-zero/rest goji.io";
const DATABASES: &str = "entgo.io/ent github.com/Masterminds/squirrel github.com/doug-martin/goqu github.com/go-pg/pg \
    github.com/gocql/gocql github.com/gocraft/dbr github.com/uptrace/bun github.com/volatiletech/sqlboiler \
    xorm.io/xorm";
const CLIENTS: &str = "github.com/go-resty/resty github.com/hashicorp/go-retryablehttp github.com/imroc/req resty.dev";
const SETTINGS: &str = "github.com/alecthomas/kong github.com/ardanlabs/conf github.com/knadh/koanf";
const QUEUES: &str = "cloud.google.com/go/pubsub github.com/Azure/azure-sdk-for-go/sdk/messaging \
    github.com/Azure/go-amqp github.com/IBM/sarama github.com/Shopify/sarama github.com/ThreeDotsLabs/watermill \
    github.com/apache/pulsar-client-go github.com/apache/rocketmq-client-go github.com/aws/aws-sdk-go/service/kinesis \
    github.com/aws/aws-sdk-go/service/sns github.com/aws/aws-sdk-go/service/sqs \
    github.com/aws/aws-sdk-go-v2/service/eventbridge github.com/aws/aws-sdk-go-v2/service/kinesis \
    github.com/aws/aws-sdk-go-v2/service/sns github.com/aws/aws-sdk-go-v2/service/sqs \
    github.com/confluentinc/confluent-kafka-go github.com/eclipse/paho.golang github.com/eclipse/paho.mqtt.golang \
    github.com/go-stomp/stomp github.com/hibiken/asynq github.com/lovoo/goka github.com/nats-io/go-nats \
    github.com/nats-io/nats.go/micro github.com/nats-io/stan.go github.com/nsqio/go-nsq github.com/rabbitmq/amqp091-go \
    github.com/rabbitmq/rabbitmq-stream-go-client github.com/riverqueue/river github.com/streadway/amqp \
    github.com/twmb/franz-go github.com/wagslane/go-rabbitmq gocloud.dev/pubsub";

/// The packages below this path only open a connection for a library that has a table.
const CONNECTORS: &str = "gorm.io/driver";

// Sample roles, to ask a caller's predicate whether routes, SQL or topics are of interest. Their arguments do not matter.
const ROUTES: LibraryRole = route(ANY, 0, HandlerArgument::At(1));
const RUNS_SQL: LibraryRole = sql(0);
const PUBLISHES: LibraryRole = nats(QueueOperation::Publishes(NameSource::Argument(0)));

/// Module paths, separated by spaces, with a role that some of their functions would have in a table.
const LISTED: [(&str, LibraryRole); 5] = [
    (ROUTERS, ROUTES),
    (DATABASES, RUNS_SQL),
    (CLIENTS, LibraryRole::Request { methods: ANY, url: 0 }),
    (SETTINGS, LibraryRole::Setting(0)),
    (QUEUES, PUBLISHES),
];

/// Returns the listed modules that may have functions with a wanted role.
pub fn listed_modules(wanted: fn(LibraryRole) -> bool) -> Vec<&'static str> {
    LISTED.iter().filter(|(_, role)| wanted(*role)).flat_map(|(modules, _)| modules.split_whitespace()).collect()
}

/// Returns the evidence that a dependency's package has functions with a wanted role, or `None` if there is none. The
/// evidence is a verb phrase, such as "imports database/sql".
pub fn evidence(graph: &Graph, index: PackageIndex, wanted: fn(LibraryRole) -> bool) -> Result<Option<String>> {
    let package = graph.package(index);
    let path = package.import_path();
    let is_standard = !has_domain(path) && !graph.catalog.is_in_lookalike_module(path);
    if !package.is_external()
        || is_standard
        || Catalogue::is_part_of_library(path)
        || relative_to(path, CONNECTORS).is_some()
    {
        return Ok(None);
    }
    if wanted(RUNS_SQL) {
        let imported = imports_through_subpackages(graph, package);
        if let Some(driver) = imported.into_iter().find(|import| is_database_package(graph, import)) {
            return Ok(Some(format!("imports {}", driver.import_path())));
        }
    }
    if wanted(PUBLISHES) {
        let imported = imports_through_subpackages(graph, package);
        if let Some(queue) = imported.into_iter().find(|import| is_queue_package(import.import_path())) {
            return Ok(Some(format!("imports {}", queue.import_path())));
        }
    }
    if wanted(ROUTES) {
        for file in graph.files_of(index) {
            let mut sets = graph.types(file)?.sets.iter();
            if let Some(set) = sets.find(|set| is_exported(set.id.name()) && set.method("ServeHTTP").is_some()) {
                return Ok(Some(format!("has the HTTP handler {}", set.id.name())));
            }
        }
    }
    Ok(None)
}

fn imports<'g>(graph: &'g Graph, package: &'g Package) -> impl Iterator<Item = &'g Package> {
    package.imports.iter().map(|&index| graph.package(index))
}

/// Returns the packages that a package imports, directly or through its subpackages and internal packages.
fn imports_through_subpackages<'g>(graph: &'g Graph, package: &'g Package) -> Vec<&'g Package> {
    let is_subpackage_or_internal = |other: &Package| {
        has_domain(&other.id) && is_internal(&other.id)
            || relative_to(other.import_path(), package.import_path()).is_some()
    };
    let (mut found, mut seen, mut pending) = (Vec::new(), FxHashSet::default(), vec![package]);
    while let Some(importer) = pending.pop() {
        for import in imports(graph, importer).filter(|import| seen.insert(&import.id)) {
            found.push(import);
            if is_subpackage_or_internal(import) {
                pending.push(import);
            }
        }
    }
    found
}

/// Reports whether a package belongs to a queue library, with a table or without one.
fn is_queue_package(path: &str) -> bool {
    let has_topics = |library: &Library| library.rows.iter().any(|(.., role)| matches!(role, LibraryRole::Queue(_)));
    QUEUES.split_whitespace().any(|module| relative_to(path, module).is_some())
        || LIBRARIES.iter().any(|library| library.has_package(path) && has_topics(library))
}

/// Reports whether a package is database/sql, a driver, or another library whose table says that it runs SQL.
fn is_database_package(graph: &Graph, package: &Package) -> bool {
    let is_imported = |path: &str| imports(graph, package).any(|import| import.import_path() == path);
    let runs_sql = |library: &Library| library.rows.iter().any(|(.., role)| matches!(role, LibraryRole::Sql { .. }));
    is_imported("database/sql") && is_imported("database/sql/driver")
        || LIBRARIES.iter().any(|library| library.has_package(package.import_path()) && runs_sql(library))
}
