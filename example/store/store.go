// Package store keeps the items.
package store

import "errors"

var ErrMissing = errors.New("no such item")

var misses int

type Item struct {
	ID    string `json:"id"`
	price int
}

type Store struct {
	items map[string]Item
}

// New returns an empty store.
func New() *Store { return &Store{items: map[string]Item{}} }

// Get returns the item with an id.
func (s *Store) Get(id string) (Item, error) {
	item, ok := s.items[id]
	if !ok {
		misses++
		return Item{}, ErrMissing
	}
	return item, nil
}

func legacy() {}
