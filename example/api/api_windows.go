package api

import "example.com/shop/store"

func warm(s *store.Store) { s.Get("") }
