// This file type-checks Go that the user typed, such as a signature or a
// pattern, and turns it into code that is valid in any file.

package edit

import (
	"errors"
	"go/ast"
	"go/scanner"
	"go/types"
	"strings"
)

// CheckUserText is like [Unit.CheckSnippet], and finds the imports itself, as
// [Session.ResolvePackageName] does for near. The unit's own package may be
// named too, even before an unexported name.
//
// The error is a syntax error or an unknown package name; type errors are in the snippet.
func (u *Unit) CheckUserText(declarations string, near *File) (*Snippet, error) {
	const header = "package p\n"
	parsed := parseText([]byte(header + declarations))
	var syntaxErrors scanner.ErrorList
	if errors.As(parsed.err, &syntaxErrors) {
		return nil, errors.New(syntaxErrors[0].Msg)
	}
	imports := map[string]string{}
	var ownQualifiers []splice
	for _, selector := range parsed.qualified() {
		operand := selector.X.(*ast.Ident)
		if operand.Obj != nil || near != nil && u.Pkg.Scope().Lookup(operand.Name) != nil {
			continue
		}
		importPath, err := u.session.ResolvePackageName(operand.Name, selector.Sel.Name, near)
		if err != nil {
			return nil, err
		}
		if importPath == u.Pkg.Path() {
			start := parsed.offset(operand.Pos())
			ownQualifiers = append(ownQualifiers, splice{start, start + strings.IndexByte(string(parsed.text[start:]), '.') + 1, ""})
		} else {
			imports[operand.Name] = importPath
		}
	}
	return u.CheckSnippet(imports, string(applySplices(parsed.text, ownQualifiers)[len(header):]))
}

// Code returns the code of one of the snippet's nodes, with each package-level
// name qualified as the file that it ends up in requires.
//
// substitute may be nil. It is offered each identifier that is a use, and returns
// the code to put in its place, or "" to keep it.
func (s *Snippet) Code(node ast.Node, substitute func(*ast.Ident) Code) Code {
	session := s.unit.session
	var splices []splice
	replace := func(part ast.Node, code Code) {
		splices = append(splices, splice{int(part.Pos() - node.Pos()), int(part.End() - node.Pos()), code})
	}
	ast.Inspect(node, func(part ast.Node) bool {
		if selector, ok := part.(*ast.SelectorExpr); ok {
			operand, _ := selector.X.(*ast.Ident)
			if name, ok := s.Info.Uses[operand].(*types.PkgName); ok {
				replace(selector, session.Qualified(name.Imported().Path(), selector.Sel.Name))
				return false
			}
		}
		ident, _ := part.(*ast.Ident)
		object := s.Info.Uses[ident]
		if object != nil && object.Parent() == s.unit.Pkg.Scope() {
			replace(ident, session.Qualified(s.unit.Pkg.Path(), ident.Name))
		} else if object != nil && substitute != nil {
			if code := substitute(ident); code != "" {
				replace(ident, code)
			}
		}
		return true
	})
	return Code(applySplices([]byte(s.Text(node)), splices))
}
