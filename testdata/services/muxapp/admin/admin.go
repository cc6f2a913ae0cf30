// Package admin holds the operators' routes.
package admin

import (
	"net/http"

	"github.com/gorilla/mux"
)

// Register adds routes to r.
func Register(r *mux.Router) {
	r.Path("/").HandlerFunc(index).Methods("get") // handler: index

	route := r.HandleFunc("/stats", stats) // handler: stats
	route.Methods(http.MethodGet)
}

func index(http.ResponseWriter, *http.Request) {}
func stats(http.ResponseWriter, *http.Request) {}
