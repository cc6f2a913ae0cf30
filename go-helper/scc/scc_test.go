package scc

import (
	"slices"
	"testing"
)

func TestComponentsComeAfterThoseThatTheyReach(t *testing.T) {
	edges := map[rune]string{'a': "bd", 'b': "c", 'c': "bce", 'd': "af", 'f': "e"}
	var got []string
	Visit([]rune("ag"), func(n rune) []rune { return []rune(edges[n]) }, func(component []rune) {
		slices.Sort(component)
		got = append(got, string(component))
	})
	if want := []string{"e", "bc", "f", "ad", "g"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
