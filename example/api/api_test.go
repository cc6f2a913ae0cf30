package api

import (
	"testing"

	"example.com/shop/store"
)

type fakeReader struct{}

func (fakeReader) Get(string) (store.Item, error) { return store.Item{}, nil }

func TestList(t *testing.T) { List(fakeReader{}, nil) }
