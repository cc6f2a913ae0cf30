package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gosight/helper/exportdata"
)

// checkSource runs j on one file with the given text.
func checkSource(t *testing.T, runner *jobRunner, j job, src string) *reply {
	t.Helper()
	path := filepath.Join(t.TempDir(), "p.go")
	if err := os.WriteFile(path, []byte(src), 0o666); err != nil {
		t.Fatal(err)
	}
	j.Arch, j.Files = "amd64", []jobFile{{Path: path, Role: roleFacts}}
	r, err := runner.checkUnit(&j)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// soleProblem checks a package with the given declarations, and returns its
// only problem. The package may import "lib".
func soleProblem(t *testing.T, declarations string) problem {
	t.Helper()
	runner := newJobRunner(exportdata.NewStore(t.TempDir(), t.TempDir()))
	// The variable puts the unexported type in the export data.
	lib := checkSource(t, runner, job{Path: "lib", Export: true}, "package lib; type hidden int; var V hidden")
	runner.store.Register([]exportdata.Unit{{Number: 0, Path: "lib", Export: lib.Export}})

	r := checkSource(t, runner, job{Unit: 1, Path: "p", Isolate: true, Imports: map[string]int{"lib": 0}}, "package p; "+declarations)
	if len(r.Problems) != 1 {
		t.Fatalf("got problems %+v, want exactly one", r.Problems)
	}
	return r.Problems[0]
}

// gosight classifies errors by these numbers, which go/types does not export.
// They are from GOROOT/src/internal/types/errors/codes.go.
func TestTypeErrorsKeepTheirCodes(t *testing.T) {
	tests := []struct {
		name         string
		code         int
		declarations string
	}{
		{"BrokenImport", 6, `import _ "missing"`},
		{"UnusedImport", 8, `import "lib"`},
		{"DuplicateDecl", 10, `var x int; var x int`},
		{"WrongAssignCount", 17, `func f() { _, _ = 1, 2, 3 }`},
		{"InvalidIfaceAssign", 21, `type T int; var _ interface{ M() } = T(0)`},
		{"IncompatibleAssign", 23, `var x int; var _ string = x`},
		{"DuplicateFieldAndMethod", 33, `type T struct{ M int }; func (T) M() {}`},
		{"DuplicateMethod", 34, `type T int; func (T) M() {}; func (T) M() {}`},
		{"CannotInferTypeArgs", 138, `func f[T any]() {}; func g() { f() }`},
		{"InvalidStructLit", 65, `var _ = struct{ a, b int }{1}`},
		{"MissingLitField", 66, `var _ = struct{ a int }{b: 1}`},
		{"AmbiguousSelector", 72, `type A struct{ x int }; type B struct{ x int }; var _ = struct{ A; B }{}.x`},
		{"UndeclaredImportedName", 73, `import "lib"; var _ = lib.Missing`},
		{"UnexportedName", 74, `import "lib"; var _ lib.hidden`},
		{"UndeclaredName", 75, `var _ = missing`},
		{"MissingFieldOrMethod", 76, `var _ = struct{}{}.missing`},
		{"ImpossibleAssert", 95, `var i interface{ M() }; var _ = i.(int)`},
		{"InvalidConversion", 96, `var s string; var _ = int(s)`},
		{"UnusedVar", 101, `func f() { x := 1 }`},
		{"WrongResultCount", 103, `func f() int { return 1, 2 }`},
		{"WrongArgCount", 126, `func f(int) { f() }`},
		{"InvalidTypeArg", 139, `type G[T ~int] struct{}; var _ G[string]`},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			if got := soleProblem(t, test.declarations); got.Code != test.code {
				t.Errorf("%q has code %d, want %d", got.Message, got.Code, test.code)
			}
		})
	}
}

func TestOnlyTypeErrorsSendACode(t *testing.T) {
	for declarations, wantSuffix := range map[string]string{
		"var _ = missing": `"message":"undefined: missing","code":75}`,
		"var _ = 1; }":    `"message":"syntax error: expected declaration, found '}'"}`,
	} {
		got, err := json.Marshal(soleProblem(t, declarations))
		if err != nil || !strings.HasSuffix(string(got), wantSuffix) {
			t.Errorf("got %s, %v; want it to end with %s", got, err, wantSuffix)
		}
	}
}
