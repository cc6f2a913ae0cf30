package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"iter"
	"strings"

	"golang.org/x/tools/go/types/typeutil"
)

// A call is one target of one call site, at the called name.
type call struct {
	file         string
	line, column int
	callee       string
}

func (c call) String() string { return fmt.Sprintf("%s:%d:%d %s", c.file, c.line, c.column, c.callee) }

func (r row) call() call { return call{r.File, r.Line, r.Column, r.ID} }

// namedCalls are the calls whose source names a function or a method.
type namedCalls struct {
	static, viaInterface set[call]
}

func newNamedCalls() namedCalls { return namedCalls{set[call]{}, set[call]{}} }

func (n namedCalls) add(c call, viaInterface bool) {
	if viaInterface {
		n.viaInterface[c] = true
	} else {
		n.static[c] = true
	}
}

// calls reads production files in the plain package and test files in its variants.
func (p *program) calls(ids typeIDs) (namedCalls, error) {
	calls := newNamedCalls()
	for _, pkg := range p.packages {
		for _, file := range pkg.files {
			if !pkg.home || isTestVariant(pkg.Package) != strings.HasSuffix(file.path, "_test.go") {
				continue
			}
			if err := p.addCalls(calls, ids, pkg, file); err != nil {
				return calls, err
			}
		}
	}
	return calls, nil
}

func (p *program) addCalls(calls namedCalls, ids typeIDs, pkg *packageCopy, file sourceFile) (err error) {
	var written map[string][]token.Position
	if file.cgo {
		if written, err = calledNames(file.path); err != nil {
			return err
		}
	}
	for site := range callSites(file.syntax) {
		fn, ok := typeutil.Callee(pkg.TypesInfo, site).(*types.Func)
		if !ok {
			continue
		}
		name := nameIn(site.Fun)
		at := file.position(pkg.Fset, name.Pos())
		if file.cgo {
			// A name that the real file never calls is cgo's glue.
			if at, ok = nearest(written[name.Name], at); !ok {
				continue
			}
		}
		receiver := fn.Signature().Recv()
		calls.add(call{p.repo.relative(file.path), at.Line, at.Column, ids.funcID(fn)},
			receiver != nil && types.IsInterface(receiver.Type()))
	}
	return nil
}

// callSites yields a file's call expressions, and each range operand as if it were called.
func callSites(file *ast.File) iter.Seq[*ast.CallExpr] {
	return func(yield func(*ast.CallExpr) bool) {
		for node := range ast.Preorder(file) {
			site, _ := node.(*ast.CallExpr)
			if loop, ok := node.(*ast.RangeStmt); ok {
				site = &ast.CallExpr{Fun: loop.X}
			}
			if site != nil && !yield(site) {
				return
			}
		}
	}
}

// calledNames gives the physical positions at which a file calls each name.
func calledNames(path string) (map[string][]token.Position, error) {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, path, nil, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	names := map[string][]token.Position{}
	for site := range callSites(file) {
		if name := nameIn(site.Fun); name != nil {
			names[name.Name] = append(names[name.Name], fset.PositionFor(name.Pos(), false))
		}
	}
	return names, nil
}

// nearest corrects a position in an argument of a C call, which cgo reformats.
func nearest(written []token.Position, at token.Position) (best token.Position, ok bool) {
	distance := func(p token.Position) int {
		return max(p.Line-at.Line, at.Line-p.Line)<<16 + max(p.Column-at.Column, at.Column-p.Column)
	}
	for _, candidate := range written {
		if !ok || distance(candidate) < distance(best) {
			best, ok = candidate, true
		}
	}
	return best, ok
}
