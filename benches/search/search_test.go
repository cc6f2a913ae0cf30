package search

import (
	"slices"
	"testing"
)

func TestChangedFunctionsAreThoseEditedOrDeleted(t *testing.T) {
	before := "package p\n// Old doc.\nfunc kept() {}\nfunc (t *T) edited() {}\nfunc deleted() {}\n"
	after := "package p\nfunc added() {}\n// New doc.\nfunc kept() {}\nfunc (t *T) edited() { kept() }\n"
	if got, want := changedFunctions(before, after), []string{"(*T).edited", "deleted"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestARareWordOutweighsACommonOne(t *testing.T) {
	x := fileIndex{documents: map[string]document{
		"a.go": newDocument("", "request request"),
		"b.go": newDocument("", "parseHTTPHeader"),
		"c.go": newDocument("", "request other words"),
		"d.go": newDocument("", "nothing"),
	}}
	if got, want := x.best("header of a request", 5), []string{"b.go", "a.go", "c.go"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
