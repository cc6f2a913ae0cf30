// Package ginchain tries the rules by which gin chooses a route and its middleware.
package ginchain

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"example.com/services/chains/trace"
)

// Requests are the requests to send.
var Requests = []string{
	"GET /gin/early", "GET /gin/before/x", "GET /gin/users/7", "GET /gin/users/me", "DELETE /gin/users/me", "POST /gin/users",
	"HEAD /gin/users/7", "GET /gin/users/7/x", "GET /gin/files/a/b", "PUT /gin/checked", "GET /gin/public/report", "GET /gin/private/report",
}

// New returns the router. Some middleware is added only if debug is set.
func New(debug bool) http.Handler {
	s := newServer()
	s.engine.GET("/gin/early", list)
	before := s.engine.Group("/gin/before")
	s.protect()
	before.GET("/x", list)
	if debug {
		s.engine.Use(dump)
	}
	s.routes(debug)

	// Another server of the same type shares no middleware with the first.
	newServer().engine.Use(admin)
	return s.engine
}

type server struct{ engine *gin.Engine }

func newServer() *server {
	s := &server{engine: gin.New()}
	s.engine.Use(logged)
	return s
}

func (s *server) protect() { s.engine.Use(auth) }

func (s *server) routes(debug bool) {
	users := s.engine.Group("/gin/users", audit)
	users.GET("/:id", show)
	users.GET("/me", me)
	users.Use(admin).DELETE("/:id", limit, remove)
	s.engine.Group("/gin/users").POST("", create)
	s.engine.GET("/gin/files/*path", list)

	checks := []gin.HandlerFunc{audit}
	if debug {
		checks = append(checks, limit)
	}
	s.engine.PUT("/gin/checked", append(checks, me)...)
	reports(s.engine.Group("/gin/public"))
	reports(s.engine.Group("/gin/private").Use(admin))
}

func reports(r gin.IRoutes) { r.GET("/report", show) }

func logged(*gin.Context) { trace.Ran("logged") }
func dump(*gin.Context)   { trace.Ran("dump") }
func auth(*gin.Context)   { trace.Ran("auth") }
func admin(*gin.Context)  { trace.Ran("admin") }
func audit(*gin.Context)  { trace.Ran("audit") }
func limit(*gin.Context)  { trace.Ran("limit") }

func list(*gin.Context)   { trace.Ran("list") }
func show(*gin.Context)   { trace.Ran("show") }
func me(*gin.Context)     { trace.Ran("me") }
func remove(*gin.Context) { trace.Ran("remove") }
func create(*gin.Context) { trace.Ran("create") }
