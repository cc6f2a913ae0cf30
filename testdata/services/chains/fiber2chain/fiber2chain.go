// Package fiber2chain tries the rules by which fiber 2 chooses a route and its middleware.
package fiber2chain

import (
	"github.com/gofiber/fiber/v2"

	"example.com/services/chains/trace"
)

// Requests are the requests to send.
var Requests = []string{
	"GET /fiber2/early", "HEAD /fiber2/early", "GET /fiber2/EARLY/", "GET /fiber2/api/open", "GET /fiber2/apiary",
	"GET /fiber2/api/users/7", "GET /fiber2/api/users/me", "POST /fiber2/api/staff", "POST /fiber2/api/staff/7", "GET /fiber2/api/staff",
	"GET /fiber2/shop/items", "GET /fiber2/shop/cart", "GET /fiber2/shop/a/b",
}

// New returns the router. Some middleware is added only if debug is set.
func New(debug bool) *fiber.App {
	app := fiber.New()
	app.Get("/fiber2/early", list)
	app.Use(logged)
	if debug {
		app.Use(dump)
	}
	api := app.Group("/fiber2/api", auth)
	app.Get("/fiber2/api/open", list)
	app.Get("/fiber2/apiary", list)
	api.Get("/users/:id<int>", show)
	api.Get("/users/:name", byName)
	api.Get("/users/me", me)
	api.Use([]string{"/staff", "/billing"}, admin)
	api.Post("/staff/:id?", limit, show)
	app.Use("/fiber2/shop", audit)
	app.Mount("/fiber2/shop", shop())
	app.Use(limit)
	app.Get("/fiber2/shop/*", byName)
	return app
}

func shop() *fiber.App {
	app := fiber.New()
	app.Get("/items", list)
	app.Use("/cart", auth)
	app.Get("/cart", show)
	return app
}

func logged(c *fiber.Ctx) error { trace.Ran("logged"); return c.Next() }
func dump(c *fiber.Ctx) error   { trace.Ran("dump"); return c.Next() }
func auth(c *fiber.Ctx) error   { trace.Ran("auth"); return c.Next() }
func admin(c *fiber.Ctx) error  { trace.Ran("admin"); return c.Next() }
func audit(c *fiber.Ctx) error  { trace.Ran("audit"); return c.Next() }
func limit(c *fiber.Ctx) error  { trace.Ran("limit"); return c.Next() }

func list(c *fiber.Ctx) error   { trace.Ran("list"); return c.SendString("ok") }
func show(c *fiber.Ctx) error   { trace.Ran("show"); return c.SendString("ok") }
func byName(c *fiber.Ctx) error { trace.Ran("byName"); return c.SendString("ok") }
func me(c *fiber.Ctx) error     { trace.Ran("me"); return c.SendString("ok") }
