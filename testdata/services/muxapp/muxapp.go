// Package muxapp is a service built on gorilla/mux.
package muxapp

import (
	"net/http"

	"github.com/gorilla/mux"

	"example.com/services/muxapp/admin"
	"example.com/services/paths"
)

const usersPath = "/users"

type server struct {
	router *mux.Router
	users  *users
}

type hooks struct{ *mux.Router }

var pages = []struct {
	method, path string
	handler      http.HandlerFunc
}{
	{http.MethodGet, "/about", page("about")},
	{http.MethodPost, "/contact", page("contact")},
}

// New returns the service's router.
func New() *mux.Router {
	s := &server{router: mux.NewRouter().StrictSlash(true), users: &users{}}
	s.router.Use(logged)
	s.routes()
	return s.router
}

func (s *server) routes() {
	s.router.HandleFunc(paths.Health, health).Methods(http.MethodGet)             // handler: health
	s.router.HandleFunc("/ping", func(w http.ResponseWriter, _ *http.Request) {}) // handler: server.routes
	s.router.Handle("/metrics", &metrics{})                                       // handler: metrics.ServeHTTP
	s.router.PathPrefix("/static/").Handler(http.StripPrefix("/static/", http.FileServer(http.Dir("public"))))

	api := s.router.PathPrefix(paths.API).Subrouter()
	v1 := api.PathPrefix(paths.V1).Subrouter()
	u := v1.PathPrefix(usersPath).Subrouter()
	u.HandleFunc("", s.users.list).Methods("GET").Name("users")                     // handler: users.list
	u.Handle("/", logged(http.HandlerFunc(s.users.create))).Methods("POST")         // handler: users.create
	u.Methods(http.MethodDelete).Path("/{id}").HandlerFunc(s.users.remove)          // handler: users.remove
	u.HandleFunc("/{id}", s.users.update).Methods(http.MethodPut, http.MethodPatch) // handler: users.update
	orders(v1)
	orders(api.PathPrefix("/v2/").Subrouter())
	admin.Register(s.router.PathPrefix("/admin").Subrouter())

	h := hooks{s.router.PathPrefix("/hooks").Methods(http.MethodPost).Subrouter()}
	h.Handle("/github/", page("github")) // handler: page

	for _, p := range pages {
		s.router.Methods(p.method).Path(p.path).Handler(p.handler)
	}

	cache{}.Get("/cached", health)
}

func orders(r *mux.Router) {
	r.HandleFunc("/orders/{id:[0-9]+}", getOrder).Methods("GET") // handler: getOrder
}

type users struct{}

func (*users) list(http.ResponseWriter, *http.Request)   {}
func (*users) create(http.ResponseWriter, *http.Request) {}
func (*users) update(http.ResponseWriter, *http.Request) {}
func (*users) remove(http.ResponseWriter, *http.Request) {}

type metrics struct{}

func (*metrics) ServeHTTP(http.ResponseWriter, *http.Request) {}

func health(http.ResponseWriter, *http.Request)   {}
func getOrder(http.ResponseWriter, *http.Request) {}

func page(name string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.Write([]byte(name)) }
}

func logged(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { next.ServeHTTP(w, r) })
}

// cache is no router, though its Get has the shape of one.
type cache map[string]http.HandlerFunc

func (c cache) Get(key string, fill http.HandlerFunc) { c[key] = fill }
