package exportdata

import (
	"errors"
	"fmt"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// A world checks packages from source, each against the export data of its imports.
type world struct {
	*testing.T
	fset    *token.FileSet
	store   *Store
	units   map[string]Unit
	checked map[string]*types.Package
	sources map[string]string // by package path; any other package is the standard library's
}

func newWorld(t *testing.T, sources map[string]string) *world {
	return &world{t, token.NewFileSet(), NewStore(t.TempDir(), t.TempDir()), map[string]Unit{}, map[string]*types.Package{}, sources}
}

type importerFunc func(string) (*types.Package, error)

func (f importerFunc) Import(path string) (*types.Package, error) { return f(path) }

func (w *world) parse(path string) (files []*ast.File) {
	add := func(name string, src any) {
		file, err := parser.ParseFile(w.fset, name, src, parser.SkipObjectResolution)
		if err != nil {
			w.Fatal(err)
		}
		files = append(files, file)
	}
	if src, ok := w.sources[path]; ok {
		add(path+".go", src)
		return files
	}
	context := build.Default
	context.CgoEnabled = false
	pkg, err := context.Import(path, filepath.Join(context.GOROOT, "src", "net"), 0)
	if err != nil {
		w.Fatal(err)
	}
	for _, name := range pkg.GoFiles {
		add(filepath.Join(pkg.Dir, name), nil)
	}
	return files
}

func (w *world) unit(path string) Unit {
	if unit, ok := w.units[path]; ok {
		return unit
	}
	unit, importer, files := Unit{Path: path}, w.store.NewImporter(w.fset), w.parse(path)
	for _, file := range files {
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			unit.Imports = append(unit.Imports, w.unit(imported).Number)
		}
	}
	config := types.Config{
		IgnoreFuncBodies: true,
		Error:            func(error) {},
		Importer:         importerFunc(func(path string) (*types.Package, error) { return importer.Import(w.unit(path).Number) }),
	}
	pkg, _ := config.Check(path, w.fset, files, nil)
	digest, err := w.store.Save(importer.Encode(pkg, func(member types.Object) string { return "owner of " + member.Name() }))
	if err != nil {
		w.Fatal(err)
	}
	unit.Number, unit.Export = len(w.units), digest
	w.units[path], w.checked[path] = unit, pkg
	w.store.Register([]Unit{unit})
	return unit
}

// describe returns all that go/types says of a package-level object.
func describe(obj types.Object) string {
	text := strings.ReplaceAll(types.ObjectString(obj, nil), "interface{}", "any")
	switch obj := obj.(type) {
	case *types.Const:
		text += fmt.Sprint(" = ", obj.Val().Kind(), obj.Val().ExactString())
	case *types.TypeName:
		text += fmt.Sprint(types.NewMethodSet(obj.Type()), types.NewMethodSet(types.NewPointer(obj.Type())), types.Comparable(obj.Type()))
	}
	return text
}

const unusualDeclarations = `package p

import ("io"; "iter"; "unsafe")

const Big, Ratio, Huge, Complex, Rune, Text = 1 << 200, 1.0 / 3, 0x1p5000, -2 + 0.5i, 'x', "a\x00"

type Node = struct{ next *link }
type link struct{ Node }
type Set[K comparable] = map[K]struct{}
type Tree[T interface{ Less(T) bool }, U ~int | ~[]T] struct{ kids []Tree[T, U] ` + "`json:\"k\"`" + ` }

func (t *Tree[A, _]) All(yield ...func(A)) iter.Seq2[A, Set[byte]]

type Copied io.LimitedReader
type Failure error
type Nested interface{ io.Reader; Again() interface{ Nested } }

var Channels, Raw = make(chan<- <-chan [3]rune), unsafe.Pointer(nil)
`

func TestImportedPackagesEqualThoseCheckedFromSource(t *testing.T) {
	w := newWorld(t, map[string]string{"p": unusualDeclarations})
	for _, path := range []string{"p", "net/http", "go/types", "slices", "unique"} {
		w.unit(path)
	}
	shared := w.store.NewSharedImporter(w.fset)
	for path, checked := range w.checked {
		whole, err := shared.Import(w.units[path].Number)
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range checked.Scope().Names() {
			if !token.IsExported(name) || path == "unsafe" {
				continue
			}
			want := describe(checked.Scope().Lookup(name))
			if got := describe(whole.Scope().Lookup(name)); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
			if path == "p" || path == "net/http" {
				alone, err := w.store.NewImporter(w.fset).ImportNames(w.units[path].Number, []string{name})
				if err != nil || describe(alone.Scope().Lookup(name)) != want {
					t.Errorf("%s.%s differs when it is imported alone: %v", path, name, err)
				}
			}
		}
	}
}

func TestOnlyWhatIsAskedForIsDecoded(t *testing.T) {
	w := newWorld(t, map[string]string{"p": "package p; type A struct{ F b }; type b int; type C int; func Url()"})
	pkg, err := w.store.NewImporter(w.fset).ImportNames(w.unit("p").Number, []string{"A", "URL"})
	if err != nil || !slices.Equal(pkg.Scope().Names(), []string{"A", "Url", "b"}) {
		t.Fatalf("got %v, %v", pkg.Scope().Names(), err)
	}
	if owner := OwnerOf(w.fset, pkg.Scope().Lookup("A").Type().Underlying().(*types.Struct).Field(0)); owner != "owner of F" {
		t.Errorf("the field's owner is %q", owner)
	}
}

func TestANameChangesWithAllThatItReaches(t *testing.T) {
	sources := map[string]string{
		"far":  "package far; type T struct{ n int }; func Unused()",
		"near": `package near; import "far"; type Box[V any] struct{ v V }; var V Box[far.T]`,
		"p": `package p; import "near"; var V = near.V; const C = 1
			type A struct{ b *b }; type b struct{ a *A }; func (b) m(int); func F(A); func G()`,
	}
	export := func(old, new string) *File {
		edited := map[string]string{}
		for path, src := range sources {
			edited[path] = strings.Replace(src, old, new, 1)
		}
		w := newWorld(t, edited)
		file, _ := w.store.Open(w.unit("p").Export)
		return file
	}
	for _, test := range []struct{ old, new, want string }{
		{"n int", "n uint", "V"},
		{"Unused()", "Unused(int)", ""},
		{"C = 1", "C = 2", "C"},
		{"m(int)", "m(uint)", "A F"},
		{"func G()", "func Added(b)", "G"},
	} {
		if got := ChangedNames(export("", ""), export(test.old, test.new)); strings.Join(got, " ") != test.want || got == nil {
			t.Errorf("after %q became %q: got %q, want %q", test.old, test.new, got, test.want)
		}
	}
}

func TestSharedAndCyclicTypesStaySmall(t *testing.T) {
	nested := strings.Repeat("struct{ a, b ", 40) + "int" + strings.Repeat("}", 40)
	w := newWorld(t, map[string]string{"p": "package p; var V " + nested + "; type A = []A; type I = interface{ M(I) }"})
	info, err := os.Stat(w.store.path(w.unit("p").Export))
	if err != nil || info.Size() > 2000 {
		t.Fatalf("got %v, %v", info, err)
	}
	if pkg, err := w.store.NewImporter(w.fset).Import(w.unit("p").Number); err != nil || pkg.Scope().Len() != 3 {
		t.Errorf("got %v, %v", pkg, err)
	}
}

func TestTheLossOfAnIndirectImportIsAnError(t *testing.T) {
	w := newWorld(t, map[string]string{"far": "package far; type T int", "p": `package p; import "far"; var V far.T`})
	p, far := w.unit("p"), w.unit("far")
	if err := os.WriteFile(w.store.path(far.Export), []byte("other"), 0o666); err != nil {
		t.Fatal(err)
	}
	reopened := NewStore(w.store.objectsDir, "")
	reopened.Register([]Unit{p, far})
	importer := reopened.NewSharedImporter(w.fset)
	for range 2 {
		if _, err := importer.Import(p.Number); !errors.Is(err, DamagedError(far.Export)) {
			t.Errorf("got %v", err)
		}
	}
}
