// Package desk takes goods back, and tells the other services.
package desk

import (
	"net/http"

	"github.com/nats-io/nats.go"
)

const prefix = "returns."

type desk struct {
	bus    *nats.Conn
	region string
}

// New returns the service's routes.
func New(bus *nats.Conn) http.Handler {
	d := &desk{bus: bus, region: "eu"}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /returns/{item}", d.accept)
	mux.HandleFunc("DELETE /returns/{item}", d.refuse)
	return mux
}

func (d *desk) accept(w http.ResponseWriter, r *http.Request) {
	if d.announce(r.PathValue("item")) != nil {
		w.WriteHeader(http.StatusBadGateway)
	}
}

func (d *desk) refuse(w http.ResponseWriter, r *http.Request) {
	if d.bus.Publish(prefix+"refused."+d.region, []byte(r.PathValue("item"))) != nil {
		w.WriteHeader(http.StatusBadGateway)
	}
}

func (d *desk) announce(item string) error {
	return d.bus.Publish(prefix+"accepted."+d.region, []byte(item))
}
