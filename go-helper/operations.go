package main

import (
	"go/ast"
	"go/token"
	"go/types"
)

// operation records what the language itself does with goroutines, channels and panics.
func (w *walker) operation(node ast.Node) {
	add := func(pos token.Pos, kind int) {
		line, column := w.src.position(pos)
		w.out.Operations = append(w.out.Operations, [4]int{line, column, kind})
	}
	switch node := node.(type) {
	case *ast.GoStmt:
		add(node.Go, doesGo)
	case *ast.SelectStmt:
		add(node.Select, doesSelect)
	case *ast.SendStmt:
		add(node.Pos(), doesSend)
	case *ast.UnaryExpr:
		if node.Op == token.ARROW {
			add(node.OpPos, doesReceive)
		}
	case *ast.RangeStmt:
		if isChannel(w.typeOf(node.X)) {
			add(node.X.Pos(), doesReceive)
		}
	case *ast.CallExpr:
		builtin, ok := w.objectOf(node.Fun).(*types.Builtin)
		switch {
		case !ok:
		case builtin.Name() == "close":
			add(node.Pos(), doesClose)
		case builtin.Name() == "panic":
			add(node.Pos(), doesPanic)
			w.out.Operations[len(w.out.Operations)-1][3] = w.message(node)
		case builtin.Name() == "make" && isChannel(w.typeOf(node)):
			add(node.Pos(), doesMakeChannel)
		}
	}
}

// message finds the constant in panic("a") or panic(f("a", b)).
func (w *walker) message(call *ast.CallExpr) int {
	if len(call.Args) == 0 {
		return 0
	} else if tv := w.info.Types[call.Args[0]]; tv.Value != nil {
		text, _ := spell(tv.Value, tv.Type)
		return w.text(text)
	} else if inner, ok := ast.Unparen(call.Args[0]).(*ast.CallExpr); ok {
		return w.message(inner)
	}
	return 0
}

func isChannel(typ types.Type) bool {
	_, ok := coreOf(typ).(*types.Chan)
	return ok
}
