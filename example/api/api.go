package api

import "example.com/shop/store"

type Reader interface {
	Get(id string) (store.Item, error)
}

// Show describes one item.
func Show(s *store.Store, id string) string {
	item, err := s.Get(id)
	if err != nil {
		return err.Error()
	}
	return item.ID
}

func List(r Reader, ids []string) (found int) {
	for _, id := range ids {
		if item, err := r.Get(id); err == nil && item.ID != "" {
			found++
		}
	}
	return found
}
