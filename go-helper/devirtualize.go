package main

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// Devirtualisation proves the concrete method behind an interface call whose
// receiver is a local variable assigned once from a concrete type, or such a
// conversion itself. It over-reports nothing: SSA must show that the receiver
// is that very value, which it cannot for a captured or addressed variable. It
// misses values that pass through calls, fields or several assignments.
//
// SSA costs as much as type checking, so it is built only for the declarations
// that hold a candidate.

type candidate struct {
	row  int
	call *ast.CallExpr
	sel  *ast.SelectorExpr
	decl ast.Node
}

func (w *walker) consider(row int, call *ast.CallExpr, sel *ast.SelectorExpr, stack []ast.Node) {
	switch ast.Unparen(sel.X).(type) {
	case *ast.Ident, *ast.CallExpr:
		w.candidates = append(w.candidates, candidate{row, call, sel, stack[0]})
	}
}

// isConcrete reports whether e looks as if it can hold one concrete type only.
func (w *walker) isConcrete(e ast.Expr, depth int) bool {
	if e == nil || depth > 8 {
		return false
	}
	if !types.IsInterface(w.typeOf(e)) {
		return namedOf(w.typeOf(e)) != nil
	}
	switch e := ast.Unparen(e).(type) {
	case *ast.CallExpr:
		return w.info.Types[e.Fun].IsType() && len(e.Args) == 1 && w.isConcrete(e.Args[0], depth+1)
	case *ast.Ident:
		v, ok := w.info.Uses[e].(*types.Var)
		return ok && w.isConcrete(w.onlySource(v), depth+1)
	}
	return false
}

func devirtualize(c *checked, walkers []*walker) {
	wanted := map[ast.Node]bool{}
	for _, w := range walkers {
		w.candidates = slices.DeleteFunc(w.candidates, func(site candidate) bool {
			return !types.IsInterface(w.typeOf(site.sel.X)) || !w.isConcrete(site.sel.X, 0)
		})
		for _, site := range w.candidates {
			wanted[site.decl] = true
		}
	}
	if len(wanted) == 0 {
		return
	}
	receivers := concreteReceivers(c, wanted)
	for _, w := range walkers {
		for _, site := range w.candidates {
			if typ := receivers[site.call.Lparen]; typ != nil {
				abstract := w.info.Uses[site.sel.Sel]
				obj, _, _ := types.LookupFieldOrMethod(typ, false, abstract.Pkg(), abstract.Name())
				if fn, ok := obj.(*types.Func); ok && !c.method(fn).Abstract {
					w.out.Calls[site.row][callConcrete] = w.symbol(fn)
				}
			}
		}
	}
}

// concreteReceivers maps the opening parenthesis of each proved call in the
// wanted declarations to the type of its receiver.
func concreteReceivers(c *checked, wanted map[ast.Node]bool) map[token.Pos]types.Type {
	info := *c.info
	info.InitOrder = nil
	var files []*ast.File
	var funcs []*types.Func
	for _, s := range c.sources {
		file := *s.syntax
		file.Decls = slices.Clone(file.Decls)
		for i, decl := range file.Decls {
			if fn, ok := decl.(*ast.FuncDecl); ok && !wanted[decl] {
				bodiless := *fn
				bodiless.Body = nil
				file.Decls[i] = &bodiless
			} else if ok {
				funcs = append(funcs, info.Defs[fn.Name].(*types.Func))
			} else if wanted[decl] {
				info.InitOrder = c.info.InitOrder
			}
		}
		info.FileVersions[&file] = info.FileVersions[s.syntax]
		files = append(files, &file)
	}
	pkg := newProgram(c, files, &info)

	receivers := map[token.Pos]types.Type{}
	var search func(*ssa.Function)
	search = func(fn *ssa.Function) {
		if fn == nil {
			return
		}
		for _, block := range fn.Blocks {
			for _, instruction := range block.Instrs {
				if call, ok := instruction.(ssa.CallInstruction); ok && call.Common().IsInvoke() {
					receivers[call.Common().Pos()] = dynamicType(call.Common().Value, map[ssa.Value]bool{})
				}
			}
		}
		for _, nested := range fn.AnonFuncs {
			search(nested)
		}
	}
	search(pkg.Func("init"))
	for _, fn := range funcs {
		search(pkg.Prog.FuncValue(fn))
	}
	return receivers
}

// dynamicType returns the one type that v holds whenever it is not nil, or nil.
func dynamicType(v ssa.Value, seen map[ssa.Value]bool) types.Type {
	seen[v] = true
	switch v := v.(type) {
	case *ssa.MakeInterface:
		if !types.IsInterface(v.X.Type()) {
			return v.X.Type()
		}
	case *ssa.ChangeInterface:
		return dynamicType(v.X, seen)
	case *ssa.ChangeType:
		return dynamicType(v.X, seen)
	case *ssa.Phi:
		var only types.Type
		for _, edge := range v.Edges {
			if constant, ok := edge.(*ssa.Const); ok && constant.IsNil() || seen[edge] {
				continue
			}
			typ := dynamicType(edge, seen)
			if typ == nil || only != nil && !types.Identical(only, typ) {
				return nil
			}
			only = typ
		}
		return only
	}
	return nil
}
