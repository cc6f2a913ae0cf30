// Command list prints the routes that each router itself reports, as sorted, distinct lines of
// FRAMEWORK METHOD PATH. It opens no socket.
package main

import (
	"fmt"
	"log"
	"net/http"
	"slices"

	"github.com/gin-gonic/gin"
	"github.com/go-chi/chi/v5"
	"github.com/gorilla/mux"
	"github.com/labstack/echo/v4"

	"example.com/services/chiapp"
	"example.com/services/echoapp"
	"example.com/services/fiberapp"
	"example.com/services/ginapp"
	"example.com/services/grpcapp"
	"example.com/services/muxapp"
)

// table maps a path to its methods.
type table map[string][]string

func (t table) add(method, path string) { t[path] = append(t[path], method) }

// standard holds the methods that every framework's any-method route covers.
var standard = []string{"CONNECT", "DELETE", "GET", "HEAD", "OPTIONS", "PATCH", "POST", "PUT", "TRACE"}

func main() {
	var lines []string
	for framework, routes := range map[string]table{
		"chi":     chiRoutes(),
		"echo":    echoRoutes(),
		"fiber":   fiberRoutes(),
		"gin":     ginRoutes(),
		"gorilla": muxRoutes(),
		"grpc":    grpcRoutes(),
	} {
		for path, methods := range routes {
			if coversAll(methods) {
				methods = []string{"ANY"}
			}
			for _, method := range methods {
				// fiber adds a HEAD for each GET.
				if framework == "fiber" && method == http.MethodHead && slices.Contains(methods, http.MethodGet) {
					continue
				}
				lines = append(lines, framework+" "+method+" "+path)
			}
		}
	}
	slices.Sort(lines)
	for _, line := range slices.Compact(lines) {
		fmt.Println(line)
	}
}

func coversAll(methods []string) bool {
	return !slices.ContainsFunc(standard, func(m string) bool { return !slices.Contains(methods, m) })
}

func chiRoutes() table {
	t := table{}
	err := chi.Walk(chiapp.New(), func(method, path string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
		t.add(method, path)
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	return t
}

func ginRoutes() table {
	gin.SetMode(gin.ReleaseMode)
	t := table{}
	for _, r := range ginapp.New().Routes() {
		t.add(r.Method, r.Path)
	}
	return t
}

func echoRoutes() table {
	t := table{}
	for _, r := range echoapp.New().Routes() {
		if r.Method != echo.RouteNotFound {
			t.add(r.Method, r.Path)
		}
	}
	return t
}

func fiberRoutes() table {
	app := fiberapp.New()
	// Mounted applications join the route stack only once the handler is built.
	app.Handler()
	t := table{}
	for _, r := range app.GetRoutes(true) {
		t.add(r.Method, r.Path)
	}
	return t
}

func muxRoutes() table {
	t := table{}
	err := muxapp.New().Walk(func(r *mux.Route, _ *mux.Router, _ []*mux.Route) error {
		if r.GetHandler() == nil {
			return nil
		}
		path, err := r.GetPathTemplate()
		if err != nil {
			return err
		}
		methods, err := r.GetMethods()
		if err != nil {
			methods = []string{"ANY"}
		}
		for _, method := range methods {
			t.add(method, path)
		}
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	return t
}

func grpcRoutes() table {
	t := table{}
	for service, info := range grpcapp.New().GetServiceInfo() {
		for _, m := range info.Methods {
			t.add("GRPC", "/"+service+"/"+m.Name)
		}
	}
	return t
}
