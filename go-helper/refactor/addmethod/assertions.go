// This file finds the code that may call a stub although nobody has written a call:
// a type assertion, here or in the standard library, that the new method satisfies.

package addmethod

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"gosight/helper/edit"
)

// implicitCaller returns the part of the standard library that calls m on any value that has it, or "".
func implicitCaller(m *method) string {
	signature, ok := m.snippet.Info.TypeOf(m.syntax).(*types.Signature)
	if !ok {
		return ""
	}
	optional, _ := edit.FindOptionalMethod(m.name, signature)
	return optional.Library
}

// reportNewAssertions adds a todo at each type assertion and type switch case that a type passes because of its stub.
func reportNewAssertions(s *edit.Session, m *method) {
	if len(m.stubs) == 0 {
		return
	}
	names := interfacesWith(s, m.name)
	// Interfaces of dependencies are not searched. One such as Flusher is recognised by its name.
	mayHaveMethod := func(ident *ast.Ident) bool { return names[ident.Name] || strings.Contains(ident.Name, m.name) }
	var files []*edit.File
	for _, f := range s.Files {
		if f.IsBuilt() && f.Contains(".(") && slices.ContainsFunc(assertionsIn(f), func(a assertion) bool { return hasIdent(a.target, mayHaveMethod) }) {
			files = append(files, f)
		}
	}
	s.Load(files)
	for _, f := range files {
		if f.Unit() == nil {
			continue
		}
		for _, a := range assertionsIn(f) {
			if passing := newlyPassing(f.Unit().Info, a, m); len(passing) > 0 {
				s.Todo(a.target.Pos(), edit.Behaviour, "this test now holds for "+strings.Join(passing, ", ")+", whose "+m.name+" is a stub that panics")
			}
		}
	}
}

// An assertion is operand.(target), or one type in a case of a type switch.
type assertion struct{ operand, target ast.Expr }

func assertionsIn(f *edit.File) []assertion {
	var found []assertion
	for c := range f.Root().Preorder((*ast.TypeAssertExpr)(nil)) {
		e := c.Node().(*ast.TypeAssertExpr)
		if e.Type != nil {
			found = append(found, assertion{e.X, e.Type})
		} else if stmt, ok := c.Parent().Parent().Node().(*ast.TypeSwitchStmt); ok {
			for _, clause := range stmt.Body.List {
				for _, target := range clause.(*ast.CaseClause).List {
					found = append(found, assertion{e.X, target})
				}
			}
		}
	}
	return found
}

// interfacesWith returns the names of the repository's interfaces that declare a method, or embed one that may.
func interfacesWith(s *edit.Session, method string) map[string]bool {
	names := map[string]bool{}
	for pending := []string{method}; len(pending) > 0; pending = pending[1:] {
		for _, f := range s.Files {
			if !f.Contains(pending[0]) || !f.Contains("interface") {
				continue
			}
			for c := range f.Root().Preorder((*ast.InterfaceType)(nil)) {
				spec, isNamed := c.Parent().Node().(*ast.TypeSpec)
				isMember := func(field *ast.Field) bool {
					if len(field.Names) > 0 {
						return field.Names[0].Name == pending[0]
					}
					return hasIdent(field.Type, func(ident *ast.Ident) bool { return strings.Contains(ident.Name, pending[0]) })
				}
				if isNamed && !names[spec.Name.Name] && slices.ContainsFunc(c.Node().(*ast.InterfaceType).Methods.List, isMember) {
					names[spec.Name.Name], pending = true, append(pending, spec.Name.Name)
				}
			}
		}
	}
	return names
}

func hasIdent(node ast.Node, test func(*ast.Ident) bool) bool {
	for part := range ast.Preorder(node) {
		if ident, ok := part.(*ast.Ident); ok && test(ident) {
			return true
		}
	}
	return false
}

// newlyPassing returns the names of the stubbed types that may be the operand of an assertion, and lacked only m to pass it.
func newlyPassing(info *types.Info, a assertion, m *method) []string {
	required, operand := methodsOf(info.TypeOf(a.target)), methodsOf(info.TypeOf(a.operand))
	index := slices.IndexFunc(required, func(fn *types.Func) bool { return fn.Name() == m.name })
	if index < 0 || m.iface.TypeParams() == nil && !isSameSignature(required[index].Type(), m.snippet.Info.TypeOf(m.syntax)) {
		return nil
	}
	var names []string
	for _, stubbed := range m.stubs {
		// The types are of different units, so the other methods are compared by name.
		isMissing := func(fn *types.Func) bool {
			found, _, _ := types.LookupFieldOrMethod(stubbed, true, fn.Pkg(), fn.Name())
			return found == nil && fn.Name() != m.name
		}
		if !slices.ContainsFunc(required, isMissing) && !slices.ContainsFunc(operand, isMissing) {
			names = append(names, stubbed.Obj().Name())
		}
	}
	return slices.Compact(names)
}

// methodsOf returns the methods of an interface. It returns none for any other type, or for nil.
func methodsOf(t types.Type) []*types.Func {
	if t == nil || !types.IsInterface(t) {
		return nil
	}
	return slices.Collect(t.Underlying().(*types.Interface).Methods())
}
