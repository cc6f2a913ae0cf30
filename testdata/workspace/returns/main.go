// Command returns takes goods back.
package main

import (
	"log"
	"net/http"
	"os"

	"example.com/returns/desk"
	"github.com/nats-io/nats.go"
)

func main() {
	bus, err := nats.Connect(os.Getenv("NATS_URL"))
	if err != nil {
		log.Fatal(err)
	}
	log.Fatal(http.ListenAndServe(":8081", desk.New(bus)))
}
