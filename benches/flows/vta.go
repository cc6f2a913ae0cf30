// This file gets the reference edges from x/tools.

package flows

import (
	"go/ast"

	"golang.org/x/tools/go/callgraph"
	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/ssa"

	"gosight/benches/internal/sets"
	"gosight/benches/internal/stock"
)

// vtaEdges returns the edges of VTA over the whole program.
func (s *source) vtaEdges(roots []*packages.Package) sets.Set[edge] {
	edges := sets.Set[edge]{}
	for fn, node := range stock.VTA(roots).Nodes {
		if fn == nil || fn.Syntax() == nil && fn.Name() != "init" {
			continue
		}
		for _, call := range node.Out {
			site := fn.Prog.Fset.PositionFor(call.Pos(), false)
			if path := s.repo.Relative(site.Filename); s.files[path] != nil {
				for _, callee := range throughWrappers(call.Callee, sets.Set[*callgraph.Node]{}) {
					s.addDynamic(edges, path, site.Line, s.targetOf(callee))
				}
			}
		}
	}
	return edges
}

// throughWrappers returns the functions with source that a call of node runs first.
func throughWrappers(node *callgraph.Node, seen sets.Set[*callgraph.Node]) []*ssa.Function {
	if node.Func.Syntax() != nil {
		return []*ssa.Function{node.Func}
	}
	var functions []*ssa.Function
	seen[node] = true
	for _, call := range node.Out {
		if !seen[call.Callee] {
			functions = append(functions, throughWrappers(call.Callee, seen)...)
		}
	}
	return functions
}

// targetOf returns the name of a function as an edge's target, or "" if it is not the repository's.
func (s *source) targetOf(fn *ssa.Function) string {
	switch syntax := fn.Syntax().(type) {
	case *ast.FuncDecl:
		return s.targets[fn.Prog.Fset.PositionFor(syntax.Name.Pos(), false)]
	case *ast.FuncLit:
		return s.targets[fn.Prog.Fset.PositionFor(syntax.Pos(), false)]
	}
	return ""
}
