// This file lists the declarations and the possible targets of a repository, from go/packages.

package flows

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/types/typeutil"

	"gosight/benches/internal/corpus"
	"gosight/benches/internal/sets"
)

// An edge is a dynamic call.
type edge struct {
	caller corpus.SourceLine // the first line of a top-level declaration, with a path from the root
	target string            // a function's symbol id, or a literal's file:line:column
}

func (e edge) String() string {
	return fmt.Sprintf("%s:%d → %s", e.caller.File, e.caller.Line, e.target)
}

func compareEdges(a, b edge) int {
	return cmp.Or(corpus.CompareSourceLines(a.caller, b.caller), strings.Compare(a.target, b.target))
}

// A source is the code of a repository's first module or workspace, tests included.
type source struct {
	repo      *corpus.Repository
	files     map[string]*sourceFile    // by path from the root
	targets   map[token.Position]string // by the position of the name, or of a literal's func keyword
	known     sets.Set[string]          // the values of targets
	static    sets.Set[edge]
	usedValue sets.Set[string] // the functions that are named without being called
}

type sourceFile struct {
	pkgPath, pkgName string
	declarations     []lineRange
	bodies           []body // in source order
}

type lineRange struct{ first, last int }

// A body is that of a function, a method or a literal.
type body struct {
	target string
	offset int  // just after the opening brace
	isFunc bool // a declared function, which can be a target only if it is used as a value
}

func indexSource(repo *corpus.Repository, roots []*packages.Package) (*source, error) {
	s := &source{repo, map[string]*sourceFile{}, map[token.Position]string{}, sets.Set[string]{}, sets.Set[edge]{}, sets.Set[string]{}}
	added := map[*ast.File]*packages.Package{}
	for _, pkg := range roots {
		if err := repo.LoadError(pkg); err != nil {
			return nil, err
		}
		for _, file := range pkg.Syntax {
			// The files that cgo translates are in Go's build cache, and are left out.
			name := pkg.Fset.File(file.Pos()).Name()
			if path := repo.Relative(name); s.files[path] == nil && !strings.HasPrefix(path, "..") && repo.Indexes(name) {
				s.files[path], added[file] = s.addFile(pkg, file), pkg
			}
		}
	}
	for file, pkg := range added {
		s.addUses(pkg, file)
	}
	return s, nil
}

func (s *source) addFile(pkg *packages.Package, file *ast.File) *sourceFile {
	f := &sourceFile{pkgPath: pkg.PkgPath, pkgName: pkg.Name}
	at := func(pos token.Pos) token.Position { return pkg.Fset.PositionFor(pos, false) }
	add := func(pos token.Pos, block *ast.BlockStmt, target string, isFunc bool) {
		s.targets[at(pos)], s.known[target] = target, true
		f.bodies = append(f.bodies, body{target, at(block.Lbrace).Offset + 1, isFunc})
	}
	for _, decl := range file.Decls {
		f.declarations = append(f.declarations, lineRange{at(decl.Pos()).Line, at(decl.End()).Line})
	}
	for node := range ast.Preorder(file) {
		switch node := node.(type) {
		case *ast.FuncDecl:
			if node.Body != nil {
				add(node.Name.Pos(), node.Body, pkg.PkgPath+"::"+corpus.DeclaredName(node), node.Recv == nil)
			}
		case *ast.FuncLit:
			p := at(node.Pos())
			add(node.Pos(), node.Body, fmt.Sprintf("%s:%d:%d", s.repo.Relative(p.Filename), p.Line, p.Column), false)
		}
	}
	return f
}

// addUses records a file's static calls, and the functions that it uses as values.
func (s *source) addUses(pkg *packages.Package, file *ast.File) {
	targetAt := func(pos token.Pos) string { return s.targets[pkg.Fset.PositionFor(pos, false)] }
	calledNames, literals := sets.Set[*ast.Ident]{}, literalsOfVariables(pkg.TypesInfo, file)
	for node := range ast.Preorder(file) {
		switch node := node.(type) {
		case *ast.CallExpr:
			calledNames[corpus.NameIn(node.Fun)] = true
			var callee token.Pos
			if fn := typeutil.StaticCallee(pkg.TypesInfo, node); fn != nil {
				callee = fn.Pos()
			} else if literal, ok := ast.Unparen(node.Fun).(*ast.FuncLit); ok {
				callee = literal.Pos()
			} else if name, ok := ast.Unparen(node.Fun).(*ast.Ident); ok {
				callee = literals[pkg.TypesInfo.Uses[name]]
			}
			site := pkg.Fset.PositionFor(node.Pos(), false)
			if e, ok := s.edgeAt(s.repo.Relative(site.Filename), site.Line, targetAt(callee)); ok {
				s.static[e] = true
			}
		case *ast.Ident:
			if fn, ok := pkg.TypesInfo.Uses[node].(*types.Func); ok && !calledNames[node] {
				s.usedValue[targetAt(fn.Pos())] = true
			}
		}
	}
}

// literalsOfVariables returns the position of the literal of each local variable that is assigned
// nothing else. A call of such a variable has no target to find.
func literalsOfVariables(info *types.Info, file *ast.File) map[types.Object]token.Pos {
	literals := map[types.Object]token.Pos{}
	assign := func(target ast.Expr, values []ast.Expr, i int) {
		name, _ := target.(*ast.Ident)
		variable, ok := info.ObjectOf(name).(*types.Var)
		if !ok || variable.Kind() != types.LocalVar || len(values) == 0 {
			return
		}
		_, wasAssigned := literals[variable]
		literals[variable] = token.NoPos
		if literal, ok := values[min(i, len(values)-1)].(*ast.FuncLit); ok && !wasAssigned {
			literals[variable] = literal.Pos()
		}
	}
	for node := range ast.Preorder(file) {
		switch node := node.(type) {
		case *ast.AssignStmt:
			for i, target := range node.Lhs {
				assign(target, node.Rhs, i)
			}
		case *ast.ValueSpec:
			for i, name := range node.Names {
				assign(name, node.Values, i)
			}
		}
	}
	return literals
}

// edgeAt returns the edge of a call on a line. It reports false if either end is not the repository's.
func (s *source) edgeAt(path string, line int, target string) (edge, bool) {
	f := s.files[path]
	if f == nil || !s.known[target] {
		return edge{}, false
	}
	i, _ := slices.BinarySearchFunc(f.declarations, line, func(r lineRange, line int) int { return r.last - line })
	if i == len(f.declarations) {
		return edge{}, false
	}
	return edge{corpus.SourceLine{File: path, Line: f.declarations[i].first}, target}, true
}

// addDynamic adds the edge of a call to edges, unless it is static or not within the repository.
func (s *source) addDynamic(edges sets.Set[edge], path string, line int, target string) {
	if e, ok := s.edgeAt(path, line, target); ok && !s.static[e] {
		edges[e] = true
	}
}

// packagePaths returns the sorted import paths of the packages, those of external tests included.
func (s *source) packagePaths() []string {
	paths := sets.Set[string]{}
	for _, f := range s.files {
		paths[f.pkgPath] = true
	}
	return slices.Sorted(maps.Keys(paths))
}
