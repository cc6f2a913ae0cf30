package scale

import (
	"math/rand/v2"
	"reflect"
	"testing"

	"golang.org/x/tools/go/packages"

	"gosight/benches/internal/corpus"
)

func TestGeneratedRepositoryTypeChecks(t *testing.T) {
	root := t.TempDir()
	const count = 2 * layers
	lines, err := generateRepository(root, count, 1)
	if err != nil || lines < 250*count || lines > 350*count {
		t.Fatalf("generated %d lines, error %v; want about 300 a package", lines, err)
	}
	roots, err := corpus.ModuleSet{Dir: root, GoWork: "off", Patterns: []string{"./..."}}.Load(t.Context(), packages.LoadAllSyntax, false)
	if err != nil || len(roots) != count || packages.PrintErrors(roots) > 0 {
		t.Errorf("loaded %d packages, error %v; want %d without errors", len(roots), err, count)
	}
}

func TestGeneratorFollowsItsSeed(t *testing.T) {
	plan := func(seed uint64) generatedPackage { return planPackage(101, 200, rand.New(rand.NewPCG(seed, 0))) }
	if !reflect.DeepEqual(plan(1), plan(1)) || reflect.DeepEqual(plan(1), plan(2)) {
		t.Errorf("seed 1 gives %v, seed 2 %v", plan(1), plan(2))
	}
}

func TestEveryShapeTypeChecks(t *testing.T) {
	for _, s := range shapes {
		root := t.TempDir()
		if err := writeModule(root, s.files(100)); err != nil {
			t.Fatal(err)
		}
		roots, err := corpus.ModuleSet{Dir: root, GoWork: "off", Patterns: []string{"./..."}}.Load(t.Context(), packages.LoadSyntax, true)
		if err != nil || len(roots) == 0 || packages.PrintErrors(roots) > 0 {
			t.Errorf("%s: loaded %d packages, error %v; want no errors", s.name, len(roots), err)
		}
	}
}
