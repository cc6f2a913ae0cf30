// Package chichain tries the rules by which chi chooses a route and its middleware.
package chichain

import (
	"net/http"

	"github.com/go-chi/chi/v5"

	"example.com/services/chains/trace"
)

// Requests are the requests to send.
var Requests = []string{
	"GET /chi/users", "GET /chi/users/", "GET /chi/users/7", "GET /chi/users/ann", "GET /chi/users/me", "PUT /chi/users/me",
	"DELETE /chi/users/me", "POST /chi/users", "GET /chi/users/a/b", "GET /chi/other", "HEAD /chi/other",
	"GET /chi/shop/cart", "QUERY /chi/shop/cart/items", "GET /chi/docs/a", "GET /chi/docs/a/b", "GET /chi/twice",
}

// New returns the router. Some middleware is added only if debug is set.
func New(debug bool) http.Handler {
	r := chi.NewRouter()
	r.Use(logged)
	if debug {
		r.Use(dump)
	}
	r.Get("/chi/*", rest)
	r.Route("/chi/users", func(r chi.Router) {
		r.Use(auth)
		r.Get("/", list)
		r.Get("/{name}", byName)
		r.Get("/{id:[0-9]+}", show)
		r.Get("/me", me)
		r.With(admin).Delete("/{name}", remove)
		r.Group(func(r chi.Router) {
			early := r.With()
			r.Use(admin, audit)
			r.Post("/", create)
			early.Put("/me", me)
		})
	})
	r.With(audit).Mount("/chi/shop", shop())
	r.Get("/chi/shop/{item}", byName)
	r.Get("/chi/docs/{page:.*}", show)
	r.Get("/chi/docs/{page}.json", list)
	r.Get("/chi/twice", show)
	r.HandleFunc("/chi/twice", me)
	return r
}

func shop() http.Handler {
	r := chi.NewRouter()
	r.Use(auth)
	r.Get("/cart", list)
	r.Query("/cart/items", show)
	return r
}

func logged(next http.Handler) http.Handler { return traced("logged", next) }
func dump(next http.Handler) http.Handler   { return traced("dump", next) }
func auth(next http.Handler) http.Handler   { return traced("auth", next) }
func admin(next http.Handler) http.Handler  { return traced("admin", next) }
func audit(next http.Handler) http.Handler  { return traced("audit", next) }

func rest(http.ResponseWriter, *http.Request)   { trace.Ran("rest") }
func list(http.ResponseWriter, *http.Request)   { trace.Ran("list") }
func byName(http.ResponseWriter, *http.Request) { trace.Ran("byName") }
func show(http.ResponseWriter, *http.Request)   { trace.Ran("show") }
func me(http.ResponseWriter, *http.Request)     { trace.Ran("me") }
func remove(http.ResponseWriter, *http.Request) { trace.Ran("remove") }
func create(http.ResponseWriter, *http.Request) { trace.Ran("create") }

func traced(name string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		trace.Ran(name)
		next.ServeHTTP(w, r)
	})
}
