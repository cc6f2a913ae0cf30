package store

import "testing"

func TestGet(t *testing.T) {
	if _, err := New().Get("a"); err == nil {
		t.Fail()
	}
}
