// Package shelf counts the goods in stock.
package shelf

import (
	"database/sql"
	"log"

	"github.com/nats-io/nats.go"
)

type shelf struct{ db *sql.DB }

// Listen keeps the database up to date with the returns of every region.
func Listen(bus *nats.Conn, db *sql.DB) error {
	s := &shelf{db: db}
	if _, err := bus.QueueSubscribe("returns.accepted.*", "stock", s.onAccepted); err != nil {
		return err
	}
	_, err := bus.Subscribe("returns.refused.>", s.onRefused)
	return err
}

func (s *shelf) onAccepted(m *nats.Msg) {
	if err := s.restock(string(m.Data)); err != nil {
		log.Print(err)
	}
}

func (s *shelf) restock(item string) error {
	_, err := s.db.Exec("UPDATE stock SET count = count + 1 WHERE item = $1", item)
	return err
}

func (s *shelf) onRefused(m *nats.Msg) {
	if _, err := s.db.Exec("INSERT INTO refusals (item) VALUES ($1)", string(m.Data)); err != nil {
		log.Print(err)
	}
}
