package flows

import (
	"maps"
	"slices"
	"testing"
	"time"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/txtar"

	"gosight/benches/internal/corpus/corpustest"
	"gosight/benches/internal/sets"
)

const shapes = `
-- go.mod --
module example.com/m

go 1.25
-- m.go --
package m

type Shape interface{ Area() int }

type Square struct{}

func (Square) Area() int { return 1 }

type Disc struct{}

func (Disc) Area() int { return 3 }

func Measure(s Shape) int { return s.Area() }

func Apply(f func() int) int { return f() }

func Untested() int { return Measure(Disc{}) + Square{}.Area() }
-- m_test.go --
package m

import "testing"

func TestMeasure(t *testing.T) { Apply(func() int { return Measure(Square{}) }) }
`

func TestRecordingHasWhatRanAndVTAHasWhatCould(t *testing.T) {
	repo := corpustest.Extract(t, txtar.Parse([]byte(shapes)))
	roots, err := repo.ModuleSets[0].Load(t.Context(), packages.LoadAllSyntax, true)
	if err != nil {
		t.Fatal(err)
	}
	code, err := indexSource(repo, roots)
	if err != nil {
		t.Fatal(err)
	}
	recorded, err := recorder{timeout: time.Minute}.edges(t.Context(), code)
	if err != nil {
		t.Fatal(err)
	}
	check := func(name string, edges sets.Set[edge], want ...string) {
		var got []string
		for _, e := range slices.SortedFunc(maps.Keys(edges), compareEdges) {
			got = append(got, e.String())
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
	const square, literal = "m.go:13 → example.com/m::(Square).Area", "m.go:15 → m_test.go:5:40"
	check("recorded", recorded, square, literal)
	check("VTA", code.vtaEdges(roots), "m.go:13 → example.com/m::(Disc).Area", square, literal)
}
