// Package fiber3chain tries the rules by which fiber 3 chooses a route and its middleware.
package fiber3chain

import (
	"github.com/gofiber/fiber/v3"

	"example.com/services/chains/trace"
)

// Requests are the requests to send.
var Requests = []string{
	"GET /fiber3/early", "HEAD /fiber3/shop/a", "GET /fiber3/EARLY/", "GET /fiber3/api/open", "GET /fiber3/apiary",
	"GET /fiber3/api/users/7", "GET /fiber3/api/users/me", "POST /fiber3/api/staff", "POST /fiber3/api/staff/7", "GET /fiber3/api/staff",
	"GET /fiber3/shop/items", "GET /fiber3/shop/cart", "GET /fiber3/shop/a/b", "GET /fiber3/events", "POST /fiber3/events",
}

// New returns the router. Some middleware is added only if debug is set.
func New(debug bool) *fiber.App {
	app := fiber.New()
	app.Get("/fiber3/early", list)
	app.Use(logged)
	if debug {
		app.Use(dump)
	}
	api := app.Group("/fiber3/api", auth)
	app.Get("/fiber3/api/open", list)
	app.Get("/fiber3/apiary", list)
	api.Get("/users/:id<int>", show)
	api.Get("/users/:name", byName)
	api.Get("/users/me", me)
	api.Use([]string{"/staff", "/billing"}, admin)
	api.Post("/staff/:id?", limit, show)
	app.Use("/fiber3/shop", audit)
	app.Use("/fiber3/shop", shop())
	app.RouteChain("/fiber3/events").All(audit).Get(list).Post(limit, me)
	app.Use(limit)
	app.Get("/fiber3/shop/*", byName)
	return app
}

func shop() *fiber.App {
	app := fiber.New()
	app.Get("/items", list)
	app.Use("/cart", auth)
	app.Get("/cart", show)
	return app
}

func logged(c fiber.Ctx) error { trace.Ran("logged"); return c.Next() }
func dump(c fiber.Ctx) error   { trace.Ran("dump"); return c.Next() }
func auth(c fiber.Ctx) error   { trace.Ran("auth"); return c.Next() }
func admin(c fiber.Ctx) error  { trace.Ran("admin"); return c.Next() }
func audit(c fiber.Ctx) error  { trace.Ran("audit"); return c.Next() }
func limit(c fiber.Ctx) error  { trace.Ran("limit"); return c.Next() }

func list(c fiber.Ctx) error   { trace.Ran("list"); return c.SendString("ok") }
func show(c fiber.Ctx) error   { trace.Ran("show"); return c.SendString("ok") }
func byName(c fiber.Ctx) error { trace.Ran("byName"); return c.SendString("ok") }
func me(c fiber.Ctx) error     { trace.Ran("me"); return c.SendString("ok") }
