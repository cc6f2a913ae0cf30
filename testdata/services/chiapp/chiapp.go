// Package chiapp is a service built on chi.
package chiapp

import (
	"net/http"

	"github.com/go-chi/chi/v5"

	"example.com/services/chiapp/admin"
	"example.com/services/paths"
)

const usersPath = "/users"

type server struct {
	router *chi.Mux
	users  *users
}

type hooks struct{ chi.Router }

// New returns the service's router.
func New() *chi.Mux {
	s := &server{router: chi.NewRouter(), users: &users{}}
	s.router.Use(logged)
	s.routes()
	return s.router
}

func (s *server) routes() {
	s.router.Get(paths.Health, health)                                     // handler: health
	s.router.Get("/ping", func(w http.ResponseWriter, _ *http.Request) {}) // handler: server.routes
	s.router.Handle("/metrics", &metrics{})                                // handler: metrics.ServeHTTP
	s.router.Handle("/static/*", http.StripPrefix("/static/", http.FileServer(http.Dir("public"))))
	s.router.Route(paths.API, func(r chi.Router) {
		r.Route(paths.V1, func(r chi.Router) {
			r.Route(usersPath, func(r chi.Router) {
				r.Get("/", s.users.list)                       // handler: users.list
				r.With(logged).Delete("/{id}", s.users.remove) // handler: users.remove
				r.Group(func(r chi.Router) {
					r.Use(logged)
					r.Method(http.MethodPost, "/", logged(http.HandlerFunc(s.users.create))) // handler: users.create
				})
			})
			orders(r)
		})
		r.Route("/v2/", orders)
	})
	s.router.Mount("/admin", admin.Router())
	s.router.Route("/internal", func(r chi.Router) { admin.Register(r) })

	h := hooks{Router: chi.NewRouter()}
	h.Post("/github/", page("github")) // handler: page
	s.router.Mount("/hooks", h.Router)

	for _, rt := range []struct {
		method, path string
		handler      http.HandlerFunc
	}{
		{http.MethodGet, "/about", page("about")},
		{http.MethodPost, "/contact", page("contact")},
	} {
		s.router.MethodFunc(rt.method, rt.path, rt.handler)
	}
	for _, method := range []string{http.MethodPut, http.MethodPatch} {
		s.router.MethodFunc(method, "/profile", s.users.update)
	}

	cache{}.Get("/cached", health)
}

func orders(r chi.Router) {
	r.Get("/orders/{id:[0-9]+}", getOrder) // handler: getOrder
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
