// This file connects the refactorings to the helper's export data and symbol ids.

package main

import (
	"encoding/json"
	"go/ast"
	"go/token"
	"go/types"
	"io"
	"path"

	"gosight/helper/edit"
	"gosight/helper/exportdata"
	"gosight/helper/refactor/addmethod"
	"gosight/helper/refactor/move"
	"gosight/helper/refactor/remove"
	"gosight/helper/refactor/rename"
	"gosight/helper/refactor/rewrite"
	"gosight/helper/refactor/signature"
)

// refactorings holds each refactoring under the kind that a request names.
var refactorings = map[string]edit.Refactoring{
	"rename":         rename.Symbol,
	"rename_package": rename.Package,
	"signature":      signature.Run,
	"move":           move.Run,
	"remove":         remove.Run,
	"add_method":     addmethod.Run,
	"rewrite":        rewrite.Run,
}

// serveRefactoring greets gosight, and then makes the one refactoring that it asks for.
func serveRefactoring(in io.Reader, out io.Writer, store *exportdata.Store) error {
	if err := json.NewEncoder(out).Encode(greeting{Protocol: protocolVersion}); err != nil {
		return err
	}
	return edit.Serve(in, out, edit.Host{Exports: store, NewNamer: newNamerOf}, refactorings)
}

// newNamerOf returns the function that gives the objects of a checked package their symbol ids.
func newNamerOf(fset *token.FileSet, files []*ast.File, pkg *types.Package, info *types.Info) func(types.Object) string {
	c := &checkedUnit{fset: fset, pkg: pkg, info: info}
	for _, syntax := range files {
		file := fset.File(syntax.FileStart)
		c.sources = append(c.sources, &sourceFile{name: path.Base(file.Name()), syntax: syntax, file: file})
	}
	namer := newSymbolNamer(c)
	return func(obj types.Object) string {
		if obj == nil {
			return ""
		}
		return namer.id(obj)
	}
}
