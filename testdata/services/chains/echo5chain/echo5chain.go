// Package echo5chain tries the rules by which echo 5 chooses a route and its middleware.
package echo5chain

import (
	"net/http"

	"github.com/labstack/echo/v5"

	"example.com/services/chains/trace"
)

// Requests are the requests to send.
var Requests = []string{
	"GET /echo5/other", "GET /echo5/docs/a", "GET /echo5/docs/a/b", "GET /echo5/users/7", "GET /echo5/users/me", "GET /echo5/users",
	"DELETE /echo5/users/me", "GET /echo5/users/early/x", "GET /echo5/users/early/y", "HEAD /echo5/users/7",
	"GET /echo5/direct", "PUT /echo5/users/7", "QUERY /echo5/search",
}

// New returns the router. Some middleware is added only if debug is set.
func New(debug bool) http.Handler {
	e := echo.New()
	e.GET("/echo5/*", rest)
	e.GET("/echo5/docs/:page", show)
	users := e.Group("/echo5/users", auth)
	users.GET("/:id", show)
	users.GET("/me", me)
	early := users.Group("/early")
	users.Use(admin)
	early.GET("/x", list)
	users.DELETE("/:id", remove, limit)
	e.Router().Add(echo.Route{Method: http.MethodGet, Path: "/echo5/direct", Handler: list})
	users.AddRoute(echo.Route{Method: http.MethodPut, Path: "/:id", Handler: me, Middlewares: []echo.MiddlewareFunc{limit}})
	e.QUERY("/echo5/search", list)
	e.Use(logged)
	e.Pre(first)
	if debug {
		e.Use(dump)
	}
	return e
}

func first(next echo.HandlerFunc) echo.HandlerFunc  { return traced("first", next) }
func logged(next echo.HandlerFunc) echo.HandlerFunc { return traced("logged", next) }
func dump(next echo.HandlerFunc) echo.HandlerFunc   { return traced("dump", next) }
func auth(next echo.HandlerFunc) echo.HandlerFunc   { return traced("auth", next) }
func admin(next echo.HandlerFunc) echo.HandlerFunc  { return traced("admin", next) }
func limit(next echo.HandlerFunc) echo.HandlerFunc  { return traced("limit", next) }

func rest(*echo.Context) error   { trace.Ran("rest"); return nil }
func show(*echo.Context) error   { trace.Ran("show"); return nil }
func me(*echo.Context) error     { trace.Ran("me"); return nil }
func list(*echo.Context) error   { trace.Ran("list"); return nil }
func remove(*echo.Context) error { trace.Ran("remove"); return nil }

func traced(name string, next echo.HandlerFunc) echo.HandlerFunc {
	return func(c *echo.Context) error {
		trace.Ran(name)
		return next(c)
	}
}
