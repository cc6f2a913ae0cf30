// This file finds the type assertions that ask for a method at run time. They
// still compile when its signature changes, and may then stop matching.

package signature

import (
	"go/ast"
	"go/types"
	"slices"

	"gosight/helper/edit"
)

// An assertion is an interface in a type assertion, or in a case of a type switch.
type assertion struct {
	syntax ast.Expr
	iface  *types.Interface
	method holder // the method that was searched for
}

// assertionsOf returns the assertions to interfaces with a method, in the files that mention its name.
func (c *change) assertionsOf(name string) []assertion {
	if found, isKnown := c.assertions[name]; isKnown {
		return found
	}
	files := slices.DeleteFunc(slices.Clone(c.Files), func(f *edit.File) bool {
		return !f.IsBuilt() || !f.Contains(".(") || !f.Contains("."+name)
	})
	var found []assertion
	for _, f := range files {
		for _, syntax := range assertedTypes(f) {
			if f.Unit() == nil {
				break
			}
			iface, ok := c.typeOf(syntax).Underlying().(*types.Interface)
			if !ok {
				continue
			}
			for method := range iface.Methods() {
				if method.Name() == name {
					found = append(found, assertion{syntax, iface, holder{id: f.Unit().ID(method)}})
				}
			}
		}
	}
	c.assertions[name] = found
	return found
}

// assertedTypes returns the types in a file's type assertions and type switches that may be interfaces.
func assertedTypes(f *edit.File) []ast.Expr {
	var list []ast.Expr
	for node := range ast.Preorder(f.Syntax()) {
		switch node := node.(type) {
		case *ast.TypeAssertExpr:
			list = append(list, node.Type)
		case *ast.TypeSwitchStmt:
			for _, clause := range node.Body.List {
				list = append(list, clause.(*ast.CaseClause).List...)
			}
		}
	}
	return slices.DeleteFunc(list, func(e ast.Expr) bool { return lastName(e) == nil && !is[*ast.InterfaceType](e) })
}

// isAssertedElsewhere reports whether a method makes its type match an asserted interface that is not in its family.
func (c *change) isAssertedElsewhere(f *family, fn *function) bool {
	decl, isDeclaration := fn.at.Node().(*ast.FuncDecl)
	owner := namedOf(fn.receiverType())
	if !isDeclaration || owner == nil {
		return false
	}
	return slices.ContainsFunc(c.assertionsOf(decl.Name.Name), func(a assertion) bool { return !f.has[a.method] && hasMethods(owner, a.iface) })
}

// hasMethods reports whether a type, or a pointer to it, has the methods of an interface from any unit.
func hasMethods(t *types.Named, iface *types.Interface) bool {
	for wanted := range iface.Methods() {
		found, _, _ := types.LookupFieldOrMethod(t, true, t.Obj().Pkg(), wanted.Name())
		method, ok := found.(*types.Func)
		if !ok || edit.MethodKey("", method.Signature()) != edit.MethodKey("", wanted.Signature()) {
			return false
		}
	}
	return true
}

// noteAssertions leaves a todo at each assertion to an unexported or unnamed interface
// that changes. Such an interface is often there to detect a method of a dependency's type.
func (c *change) noteAssertions(f *family) {
	isAbstract := func(fn *function) bool { return fn.body == nil }
	if f.shape.keepsType() || !isMemberID(f.holders[0].id) || !slices.ContainsFunc(f.functions, isAbstract) {
		return
	}
	name := edit.Identifier(f.holders[0].id)
	for _, a := range c.assertionsOf(name) {
		if ifaceName := lastName(a.syntax); f.has[a.method] && (ifaceName == nil || !ifaceName.IsExported()) {
			c.Todo(a.syntax.Pos(), edit.Behaviour, "a dependency's type that has the old "+name+" no longer matches this assertion")
		}
	}
}
