// Package ginapp is a service built on gin.
package ginapp

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"example.com/services/ginapp/admin"
	"example.com/services/paths"
)

const usersPath = "/users"

type server struct {
	engine *gin.Engine
	users  *users
}

type hooks struct{ *gin.RouterGroup }

var pages = []struct {
	method, path string
	handler      gin.HandlerFunc
}{
	{http.MethodGet, "/about", page("about")},
	{http.MethodPost, "/contact", page("contact")},
}

// New returns the service's router.
func New() *gin.Engine {
	s := &server{engine: gin.New(), users: &users{}}
	s.engine.Use(gin.Recovery())
	s.routes()
	return s.engine
}

func (s *server) routes() {
	s.engine.GET(paths.Health, health)                                      // handler: health
	s.engine.GET("/ping", func(c *gin.Context) { c.Status(http.StatusOK) }) // handler: server.routes
	s.engine.Any("/metrics", gin.WrapH(&metrics{}))                         // handler: metrics.ServeHTTP
	s.engine.Static("/static", "public")

	api := s.engine.Group(paths.API)
	v1 := api.Group(paths.V1, auth)
	{
		u := v1.Group(usersPath)
		u.GET("", s.users.list)                                                     // handler: users.list
		u.POST("/", logged(s.users.create))                                         // handler: users.create
		u.DELETE(":id", auth, s.users.remove)                                       // handler: users.remove
		u.Match([]string{http.MethodPut, http.MethodPatch}, "/:id", s.users.update) // handler: users.update
	}
	orders(v1)
	orders(api.Group("v2/"))
	admin.Register(s.engine.Group("/admin"))

	hooks{s.engine.Group("/hooks")}.register()

	for _, p := range pages {
		s.engine.Handle(p.method, p.path, p.handler)
	}

	cache{}.Get("/cached", health)
}

func (h hooks) register() {
	h.POST("/github/", page("github")) // handler: page
}

func orders(r gin.IRouter) {
	r.GET("/orders/:id", getOrder) // handler: getOrder
}

type users struct{}

func (*users) list(*gin.Context)   {}
func (*users) create(*gin.Context) {}
func (*users) update(*gin.Context) {}
func (*users) remove(*gin.Context) {}

type metrics struct{}

func (*metrics) ServeHTTP(http.ResponseWriter, *http.Request) {}

func health(*gin.Context)   {}
func getOrder(*gin.Context) {}
func auth(c *gin.Context)   { c.Next() }

func page(name string) gin.HandlerFunc {
	return func(c *gin.Context) { c.String(http.StatusOK, "%s", name) }
}

func logged(next gin.HandlerFunc) gin.HandlerFunc {
	return func(c *gin.Context) { next(c) }
}

// cache is no router, though its Get has the shape of one.
type cache map[string]gin.HandlerFunc

func (c cache) Get(key string, fill gin.HandlerFunc) { c[key] = fill }
