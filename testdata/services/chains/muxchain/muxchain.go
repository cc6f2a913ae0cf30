// Package muxchain tries the rules by which gorilla/mux chooses a route and its middleware.
package muxchain

import (
	"net/http"

	"github.com/gorilla/mux"

	"example.com/services/chains/trace"
)

// Requests are the requests to send.
var Requests = []string{
	"GET /mux/api/users/me", "PUT /mux/api/users/me", "GET /mux/api/users/new", "POST /mux/api/users/new", "POST /mux/api/users",
	"GET /mux/api/open", "GET /mux/late", "GET /mux/late/x", "GET /mux/built", "GET /mux/docs/a/b/edit", "GET /mux/docs/a/b",
	"GET /mux/staticky", "GET /mux/static/shadowed",
}

// New returns the router. Some middleware is added only if debug is set.
func New(debug bool) http.Handler {
	r := mux.NewRouter()
	api := r.PathPrefix("/mux/api").Subrouter()
	r.HandleFunc("/mux/api/users/me", me)
	r.HandleFunc("/mux/api/open", me)
	api.HandleFunc("/users/{name}", show).Methods("GET")
	api.HandleFunc("/users/new", form)
	staff := api.Methods("POST").Subrouter()
	staff.HandleFunc("/users", create)
	staff.Use(admin)
	api.Use(auth)

	r.NewRoute().HandlerFunc(list).Path("/mux/late")
	r.HandleFunc("/mux/built", form).BuildOnly()
	r.HandleFunc("/mux/docs/{page:.+}/edit", form)
	r.PathPrefix("/mux/static").HandlerFunc(files)
	r.HandleFunc("/mux/static/shadowed", show)
	r.SkipClean(false).Use(logged)
	if debug {
		r.Use(dump)
	}
	return r
}

func logged(next http.Handler) http.Handler { return traced("logged", next) }
func dump(next http.Handler) http.Handler   { return traced("dump", next) }
func auth(next http.Handler) http.Handler   { return traced("auth", next) }
func admin(next http.Handler) http.Handler  { return traced("admin", next) }

func me(http.ResponseWriter, *http.Request)     { trace.Ran("me") }
func show(http.ResponseWriter, *http.Request)   { trace.Ran("show") }
func form(http.ResponseWriter, *http.Request)   { trace.Ran("form") }
func create(http.ResponseWriter, *http.Request) { trace.Ran("create") }
func list(http.ResponseWriter, *http.Request)   { trace.Ran("list") }
func files(http.ResponseWriter, *http.Request)  { trace.Ran("files") }

func traced(name string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		trace.Ran(name)
		next.ServeHTTP(w, r)
	})
}
