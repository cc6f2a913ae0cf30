package main

import (
	"bytes"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

// dumpDeclarations returns a dump of a file's syntax tree without positions,
// function bodies, or the elements of literals whose types do not depend on them.
func dumpDeclarations(t *testing.T, name string, src []byte) string {
	t.Helper()
	file, err := parser.ParseFile(token.NewFileSet(), name, src, parser.SkipObjectResolution)
	if err != nil {
		t.Fatalf("%v\n%s", err, src)
	}
	for _, decl := range file.Decls {
		if fn, ok := decl.(*ast.FuncDecl); ok && fn.Body != nil {
			fn.Body.List = nil
		}
	}
	ast.Inspect(file, func(node ast.Node) bool {
		if literal, ok := node.(*ast.CompositeLit); ok && !strings.HasPrefix(types.ExprString(literal.Type), "[...]") {
			literal.Elts = nil
		}
		return true
	})
	var out bytes.Buffer
	noPositions := func(name string, v reflect.Value) bool {
		return v.Type() != reflect.TypeFor[token.Pos]() && ast.NotNilFilter(name, v)
	}
	if err := ast.Fprint(&out, nil, file, noPositions); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestOutlineKeepsWhatTheParserSeesOutsideBodies(t *testing.T) {
	files, _ := filepath.Glob(filepath.Join(build.Default.GOROOT, "src/go/[at]*/*.go"))
	if len(files) < 50 {
		t.Fatalf("only %d files in GOROOT", len(files))
	}
	for _, name := range files {
		src, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		if dumpDeclarations(t, name, outline(src)) != dumpDeclarations(t, name, src) {
			t.Errorf("%s: the outline differs in more than bodies", name)
		}
	}
}

func TestOutlineDistinguishesBodiesFromTypesAndLiterals(t *testing.T) {
	src := "package p\n" +
		"func a() struct{ x int } { return struct{ x int }{'}'} } // note\n" +
		"func b() interface{ M() } { _ = `}`; /* } */ return nil }\n" +
		"func c()\n" +
		"var d =\n\tfunc() { c() }\n" +
		"var (\n\te = [...]int{1, 2}\n\tf = []struct{ x int }{{1},\n{2}}\n\tg = func() int { return 1 }()\n)\n" +
		"var h, i = &T{x: 1}, f(map[int]int{1: 2})\n" +
		"var k = [...]T{{x: 1}, 5: {f: func() {}}, T{a: [...]int{1}}}\n" +
		"const j = len([2]int{1, 2})\n"
	want := "package p\n" +
		"func a() struct{ x int } {for{}}\n" +
		"func b() interface{ M() } {for{}}\n" +
		"func c()\n" +
		"var d =\n\tfunc() { c() }\n" +
		"var (\n\te = [...]int{1, 2}\n\tf = []struct{ x int }{}\n\tg = func() int { return 1 }()\n)\n" +
		"var h, i = &T{}, f(map[int]int{})\n" +
		"var k = [...]T{{}, 5: {}, T{a: [...]int{1}}}\n" +
		"const j = len([2]int{1, 2})\n"
	if got := string(outline([]byte(src))); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
