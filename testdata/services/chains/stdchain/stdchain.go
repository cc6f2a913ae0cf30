// Package stdchain tries the rules by which net/http chooses a route and its middleware.
package stdchain

import (
	"net/http"

	"example.com/services/chains/trace"
)

// Requests are the requests to send.
var Requests = []string{
	"GET /std/api/items/7", "HEAD /std/api/items/7", "DELETE /std/api/items/7", "GET /std/api/items/0", "DELETE /std/api/items/0",
	"GET /std/api/other", "POST /std/other", "GET /std/files", "GET /std/files/", "HEAD /std/files/a/b", "POST /std/files/a",
}

// New returns the router. Some middleware is added only if debug is set.
func New(debug bool) http.Handler {
	api := http.NewServeMux()
	api.HandleFunc("GET /items/{id}", show)
	api.HandleFunc("HEAD /items/{id}", head)
	api.Handle("DELETE /items/{id}", admin(http.HandlerFunc(remove)))

	mux := http.NewServeMux()
	mux.Handle("/std/api/", http.StripPrefix("/std/api", auth(api)))
	mux.HandleFunc("GET /std/api/items/0", list)
	mux.HandleFunc("/std/", rest)
	mux.HandleFunc("GET /std/files/{path...}", files)
	mux.HandleFunc("GET /std/files/{$}", list)

	var handler http.Handler = mux
	if debug {
		handler = dump(handler)
	}
	server := &http.Server{Handler: logged(handler)}
	return server.Handler
}

func logged(next http.Handler) http.Handler { return traced("logged", next) }
func dump(next http.Handler) http.Handler   { return traced("dump", next) }
func auth(next http.Handler) http.Handler   { return traced("auth", next) }
func admin(next http.Handler) http.Handler  { return traced("admin", next) }

func show(http.ResponseWriter, *http.Request)   { trace.Ran("show") }
func head(http.ResponseWriter, *http.Request)   { trace.Ran("head") }
func remove(http.ResponseWriter, *http.Request) { trace.Ran("remove") }
func list(http.ResponseWriter, *http.Request)   { trace.Ran("list") }
func rest(http.ResponseWriter, *http.Request)   { trace.Ran("rest") }
func files(http.ResponseWriter, *http.Request)  { trace.Ran("files") }

func traced(name string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		trace.Ran(name)
		next.ServeHTTP(w, r)
	})
}
