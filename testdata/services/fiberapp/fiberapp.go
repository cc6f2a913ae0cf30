// Package fiberapp is a service built on fiber.
package fiberapp

import (
	"net/http"

	"github.com/gofiber/fiber/v2"
	"github.com/gofiber/fiber/v2/middleware/adaptor"

	"example.com/services/fiberapp/admin"
	"example.com/services/paths"
)

const usersPath = "/users"

type server struct {
	app   *fiber.App
	users *users
}

type hooks struct{ fiber.Router }

// New returns the service's router.
func New() *fiber.App {
	s := &server{app: fiber.New(), users: &users{}}
	s.app.Use(auth)
	s.routes()
	return s.app
}

func (s *server) routes() {
	s.app.Get(paths.Health, health)                                              // handler: health
	s.app.Get("/ping", func(c *fiber.Ctx) error { return c.SendString("pong") }) // handler: server.routes
	s.app.All("/metrics", adaptor.HTTPHandler(&metrics{}))                       // handler: metrics.ServeHTTP
	s.app.Static("/static", "public")

	api := s.app.Group(paths.API)
	v1 := api.Group(paths.V1, auth)
	v1.Route(usersPath, func(u fiber.Router) {
		u.Get("", s.users.list)                                     // handler: users.list
		u.Post("/", logged(s.users.create))                         // handler: users.create
		u.Delete(":id", auth, s.users.remove)                       // handler: users.remove
		u.Put("/:id", s.users.update).Patch("/:id", s.users.update) // handler: users.update
	})
	orders(v1)
	orders(api.Group("/v2/"))
	s.app.Mount("/admin", admin.App())
	admin.Register(s.app.Group("/internal"))

	h := hooks{s.app.Group("/hooks")}
	h.Post("/github/", page("github")) // handler: page

	for path, handler := range map[string]fiber.Handler{
		"/about":   page("about"),
		"/contact": page("contact"),
	} {
		s.app.Add(fiber.MethodGet, path, handler)
	}

	cache{}.Get("/cached", health)
}

func orders(r fiber.Router) {
	r.Get("/orders/:id", getOrder) // handler: getOrder
}

type users struct{}

func (*users) list(*fiber.Ctx) error   { return nil }
func (*users) create(*fiber.Ctx) error { return nil }
func (*users) update(*fiber.Ctx) error { return nil }
func (*users) remove(*fiber.Ctx) error { return nil }

type metrics struct{}

func (*metrics) ServeHTTP(http.ResponseWriter, *http.Request) {}

func health(c *fiber.Ctx) error { return c.SendString(c.Get("X-Request-Id")) }
func getOrder(*fiber.Ctx) error { return nil }
func auth(c *fiber.Ctx) error   { return c.Next() }

func page(name string) fiber.Handler {
	return func(c *fiber.Ctx) error { return c.SendString(name) }
}

func logged(next fiber.Handler) fiber.Handler {
	return func(c *fiber.Ctx) error { return next(c) }
}

// cache is no router, though its Get has the shape of one.
type cache map[string]fiber.Handler

func (c cache) Get(key string, fill fiber.Handler) { c[key] = fill }
