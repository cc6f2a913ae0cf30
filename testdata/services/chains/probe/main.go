// Command probe sends requests to the routers of the neighbouring packages, in process, and prints what ran for each.
//
// A line has three fields, with tabs between them: the request, and then the functions that ran without and with the
// routers' debug option. The functions are left out if no handler answered.
package main

import (
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/gin-gonic/gin"
	"github.com/gofiber/fiber/v3"

	"example.com/services/chains/chichain"
	"example.com/services/chains/echo4chain"
	"example.com/services/chains/echo5chain"
	"example.com/services/chains/fiber2chain"
	"example.com/services/chains/fiber3chain"
	"example.com/services/chains/ginchain"
	"example.com/services/chains/muxchain"
	"example.com/services/chains/stdchain"
	"example.com/services/chains/trace"
)

// A sender makes a router and returns its response to a request.
type sender func(debug bool, r *http.Request) (*http.Response, error)

func recorded(newRouter func(debug bool) http.Handler) sender {
	return func(debug bool, r *http.Request) (*http.Response, error) {
		recorder := httptest.NewRecorder()
		newRouter(debug).ServeHTTP(recorder, r)
		return recorder.Result(), nil
	}
}

func main() {
	gin.SetMode(gin.ReleaseMode)
	probe(stdchain.Requests, recorded(stdchain.New))
	probe(chichain.Requests, recorded(chichain.New))
	probe(muxchain.Requests, recorded(muxchain.New))
	probe(ginchain.Requests, recorded(ginchain.New))
	probe(echo4chain.Requests, recorded(echo4chain.New))
	probe(echo5chain.Requests, recorded(echo5chain.New))
	probe(fiber2chain.Requests, func(debug bool, r *http.Request) (*http.Response, error) {
		return fiber2chain.New(debug).Test(r, -1)
	})
	probe(fiber3chain.Requests, func(debug bool, r *http.Request) (*http.Response, error) {
		return fiber3chain.New(debug).Test(r, fiber.TestConfig{})
	})
}

func probe(requests []string, send sender) {
	for _, request := range requests {
		method, path, _ := strings.Cut(request, " ")
		fmt.Printf("%s\t%s\t%s\n", request, ran(send, false, method, path), ran(send, true, method, path))
	}
}

// ran returns the names of the functions that run for a request, after any redirect.
func ran(send sender, debug bool, method, path string) string {
	response, err := send(debug, httptest.NewRequest(method, path, nil))
	if err != nil {
		log.Fatal(err)
	}
	defer response.Body.Close()
	names := trace.Take()
	if target := response.Header.Get("Location"); target != "" {
		return ran(send, debug, method, target)
	}
	if response.StatusCode != http.StatusOK {
		return ""
	}
	return strings.Join(names, " ")
}
