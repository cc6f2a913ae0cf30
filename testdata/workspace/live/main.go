// Command live is no member of the workspace. It starts a NATS server on the loopback address, and prints as JSON what
// really happens there, for gosight's tests to compare with gosight's answers.
//
//	live chain METHOD PATH          sends a request to returns, and follows it to a statement of stock
//	live match SUBJECTS PATTERNS    lists the subjects that each subscription gets; both lists are separated by spaces
package main

import (
	"encoding/json"
	"log"
	"os"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

const patience = time.Minute

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	if len(os.Args) != 4 {
		log.Fatal("usage: live chain METHOD PATH, or live match SUBJECTS PATTERNS")
	}
	broker := must(server.NewServer(&server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, NoSigs: true}))
	broker.Start()
	defer broker.Shutdown()
	if !broker.ReadyForConnections(patience) {
		log.Fatal("the server did not start")
	}
	var result any
	if os.Args[1] == "chain" {
		result = follow(broker.ClientURL(), os.Args[2], os.Args[3])
	} else {
		result = deliveries(broker.ClientURL(), strings.Fields(os.Args[2]), strings.Fields(os.Args[3]))
	}
	check(json.NewEncoder(os.Stdout).Encode(result))
}
