// Package echoapp is a service built on echo.
package echoapp

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"example.com/services/echoapp/admin"
	"example.com/services/paths"
)

const usersPath = "/users"

type server struct {
	*echo.Echo
	users *users
}

type hooks struct{ group *echo.Group }

type route struct {
	method, path string
	handler      echo.HandlerFunc
}

// New returns the service's router.
func New() *echo.Echo {
	s := &server{Echo: echo.New(), users: &users{}}
	s.Use(logged)
	s.routes()
	return s.Echo
}

func (s *server) routes() {
	s.GET(paths.Health, health)                                                      // handler: health
	s.GET("/ping", func(c echo.Context) error { return c.NoContent(http.StatusOK) }) // handler: server.routes
	s.Any("/metrics", echo.WrapHandler(&metrics{}))                                  // handler: metrics.ServeHTTP
	s.Static("/static", "public")
	s.File("/favicon.ico", "public/favicon.ico")

	api := s.Group(paths.API)
	v1 := api.Group(paths.V1, logged)
	u := v1.Group(usersPath)
	u.GET("", s.users.list)                                                     // handler: users.list
	u.POST("/", logged(s.users.create))                                         // handler: users.create
	u.DELETE("/:id", s.users.remove, logged)                                    // handler: users.remove
	u.Match([]string{http.MethodPut, http.MethodPatch}, "/:id", s.users.update) // handler: users.update
	orders(v1)
	orders(api.Group("/v2"))
	admin.Register(s.Group("/admin"))

	h := &hooks{group: s.Group("/hooks")}
	h.register()

	table := []route{
		{method: http.MethodGet, path: "/about", handler: page("about")},
		{method: http.MethodPost, path: "/contact", handler: page("contact")},
	}
	for i := range table {
		s.Add(table[i].method, table[i].path, table[i].handler)
	}

	cache{}.Get("/cached", health)
}

func (h *hooks) register() {
	h.group.POST("/github/", page("github")) // handler: page
}

func orders(g *echo.Group) {
	g.GET("/orders/:id", getOrder) // handler: getOrder
}

type users struct{}

func (*users) list(echo.Context) error   { return nil }
func (*users) create(echo.Context) error { return nil }
func (*users) update(echo.Context) error { return nil }
func (*users) remove(echo.Context) error { return nil }

type metrics struct{}

func (*metrics) ServeHTTP(http.ResponseWriter, *http.Request) {}

func health(echo.Context) error   { return nil }
func getOrder(echo.Context) error { return nil }

func page(name string) echo.HandlerFunc {
	return func(c echo.Context) error { return c.String(http.StatusOK, name) }
}

func logged(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error { return next(c) }
}

// cache is no router, though its Get has the shape of one.
type cache map[string]echo.HandlerFunc

func (c cache) Get(key string, fill echo.HandlerFunc) { c[key] = fill }
