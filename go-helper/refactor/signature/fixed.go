// This file finds the signatures that something outside the repository's Go code fixes.

package signature

import (
	"go/ast"
	"regexp"
	"strings"

	"gosight/helper/edit"
)

var testName = regexp.MustCompile(`^(Test|Benchmark|Fuzz|Example)(\P{Ll}|$)`)

// isEntryPoint reports whether the runtime or go test calls a function.
func (c *change) isEntryPoint(decl *ast.FuncDecl) bool {
	file, name := c.FileAt(decl.Pos()), decl.Name.Name
	if file.IsTest() && testName.MatchString(name) {
		// A method of a test suite is called by reflection, and has no parameters.
		return decl.Recv == nil || decl.Type.Params.NumFields() == 0
	}
	return decl.Recv == nil && (name == "init" || name == "main" && file.PackageName == "main")
}

// obstaclesOf returns the reasons, in a holder's own declarations, why its type cannot change.
func (c *change) obstaclesOf(h holder) []obstacle {
	var found []obstacle
	name := edit.ShortName(h.id)
	for _, at := range c.declarationsOf(h) {
		add := func(cause, next string) { found = append(found, obstacle{at.Node().Pos(), name + cause, next}) }
		syntax, isWritten := declaredFuncType(at)
		if !isWritten {
			continue
		}
		const splitIt = "move its body into a new function, and change that one"
		switch decl := syntax.Parent().Node().(type) {
		case *ast.FuncDecl:
			if c.isEntryPoint(decl) {
				add(" is called by Go itself, which fixes its signature", splitIt)
			} else if decl.Body == nil {
				add(" has no body in Go", "gosight edits no assembly; make this change by hand")
			} else if optional, _ := edit.FindOptionalMethod(decl.Name.Name, c.function(syntax).signature); optional.IsReserved && decl.Recv != nil {
				add(" is looked up at run time by "+optional.Library+", which fixes its signature", splitIt)
			}
		case *ast.Field:
			if len(decl.Names) > 1 {
				add(" shares its type with another field", "declare it on a line of its own, and try again")
			}
		case *ast.ValueSpec:
			if len(decl.Names) > 1 {
				add(" shares its type with another variable", "declare it on a line of its own, and try again")
			}
		}
	}
	return found
}

// fixedBy returns the dependencies' members that a method or field must match.
func (c *change) fixedBy(h holder) []obstacle {
	var found []obstacle
	isReported := map[string]bool{}
	for _, fixed := range c.coupling(h).Fixed {
		if isReported[fixed.ID] {
			continue
		}
		isReported[fixed.ID] = true
		pos := fixed.Pos
		if !pos.IsValid() {
			pos = c.subject.at.Node().Pos()
		}
		other := strings.TrimPrefix(c.PackageName(edit.PackageOf(fixed.ID))+"."+edit.ShortName(fixed.ID), "builtin.")
		found = append(found, obstacle{pos, edit.ShortName(h.id) + " must match " + other + " here, which is declared outside the repository",
			"add a method with the new signature under another name, or use an adapter type here"})
	}
	return found
}
