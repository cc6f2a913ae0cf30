// Package admin holds the operators' routes.
package admin

import "github.com/gofiber/fiber/v2"

// App returns an application to be mounted.
func App() *fiber.App {
	app := fiber.New()
	app.Get("/", index)       // handler: index
	app.Post("/flush", flush) // handler: flush
	return app
}

// Register adds routes to r.
func Register(r fiber.Router) {
	r.Get("/stats", stats).Name("stats") // handler: stats
}

func index(*fiber.Ctx) error { return nil }
func flush(*fiber.Ctx) error { return nil }
func stats(*fiber.Ctx) error { return nil }
