//! Common libraries that have no table. Importing one is a blind spot of the questions that it bears on.

use super::role::*;

const ROUTERS: &str = "connectrpc.com/connect github.com/astaxie/beego github.com/beego/beego github.com/cloudwego/hertz \
    github.com/containerd/ttrpc github.com/danielgtaylor/huma github.com/emicklei/go-restful github.com/fasthttp/router \
    github.com/gogf/gf github.com/grpc-ecosystem/grpc-gateway github.com/julienschmidt/httprouter github.com/kataras/iris \
    github.com/twitchtv/twirp github.com/uptrace/bunrouter github.com/zeromicro/go-zero/rest goji.io";
const DATABASES: &str = "entgo.io/ent github.com/Masterminds/squirrel github.com/doug-martin/goqu github.com/go-pg/pg \
    github.com/gocql/gocql github.com/gocraft/dbr github.com/uptrace/bun github.com/volatiletech/sqlboiler xorm.io/xorm";
const CLIENTS: &str = "github.com/go-resty/resty github.com/hashicorp/go-retryablehttp github.com/imroc/req resty.dev";
const SETTINGS: &str = "github.com/alecthomas/kong github.com/ardanlabs/conf github.com/knadh/koanf";

/// Modules, separated by spaces, with a role that some of their functions would have.
const ALL: [(&str, Role); 4] = [
    (ROUTERS, route(ANY, 0, Handler::At(1))),
    (DATABASES, sql(0)),
    (CLIENTS, Role::Request { methods: ANY, url: 0 }),
    (SETTINGS, Role::Setting(0)),
];

pub fn modules(wanted: impl Fn(Role) -> bool) -> Vec<&'static str> {
    ALL.iter().filter(|(_, role)| wanted(*role)).flat_map(|(modules, _)| modules.split_whitespace()).collect()
}
