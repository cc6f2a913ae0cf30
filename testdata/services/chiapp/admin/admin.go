// Package admin holds the operators' routes.
package admin

import (
	"net/http"

	"github.com/go-chi/chi/v5"
)

// Router returns a router to be mounted.
func Router() http.Handler {
	r := chi.NewRouter()
	r.Get("/", index)            // handler: index
	r.HandleFunc("/echo", reply) // handler: reply
	return r
}

// Register adds routes to r.
func Register(r chi.Router) {
	r.Get("/stats", stats) // handler: stats
}

func index(http.ResponseWriter, *http.Request) {}
func reply(http.ResponseWriter, *http.Request) {}
func stats(http.ResponseWriter, *http.Request) {}
