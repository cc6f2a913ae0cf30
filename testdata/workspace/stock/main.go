// Command stock counts the goods in stock.
package main

import (
	"database/sql"
	"log"
	"os"

	"example.com/stock/shelf"
	"github.com/nats-io/nats.go"
)

func main() {
	bus, err := nats.Connect(os.Getenv("NATS_URL"))
	if err != nil {
		log.Fatal(err)
	}
	db, err := sql.Open(os.Getenv("DB_DRIVER"), os.Getenv("DB_URL"))
	if err != nil {
		log.Fatal(err)
	}
	if err := shelf.Listen(bus, db); err != nil {
		log.Fatal(err)
	}
	select {}
}
