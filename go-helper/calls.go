package main

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Columns of a row of uses.Calls.
const (
	callKind     = 2
	callTarget   = 3
	callShape    = 4
	callConcrete = 5
	callUsage    = 6
	callFirstArg = 7
	callArgCount = 8
)

// maxText bounds the constants and printed types that are kept.
const maxText = 8 << 10

func (w *walker) call(call *ast.CallExpr, stack []ast.Node) {
	if tv := w.info.Types[call.Fun]; tv.IsType() || tv.IsBuiltin() {
		return
	}
	row, ok := w.callee(call.Fun, call.Lparen, call, stack)
	if !ok {
		return
	}
	w.callRows[call] = row
	fields := &w.out.Calls[row]
	fields[callUsage] = w.usage(call, stack)
	fields[callFirstArg], fields[callArgCount] = len(w.out.Args), len(call.Args)
	for i, arg := range call.Args {
		row := w.argument(arg)
		if _, several := w.typeOf(arg).(*types.Tuple); several {
			row[1] = argResults
		} else if i == 0 && w.isMethodExpr(call.Fun) {
			row[1] = argReceiver
		}
		w.out.Args = append(w.out.Args, row)
	}
}

func (w *walker) isMethodExpr(fun ast.Expr) bool {
	sel, ok := w.uninstantiated(fun).(*ast.SelectorExpr)
	return ok && w.info.Selections[sel] != nil && w.info.Selections[sel].Kind() == types.MethodExpr
}

// spell gives a constant as people write it, without quotes, and its kind as an argument.
func spell(value constant.Value, typ types.Type) (string, int) {
	if value.Kind() == constant.Complex && constant.Sign(constant.Imag(value)) == 0 {
		value = constant.ToFloat(constant.Real(value))
	}
	text, kind := value.ExactString(), argNumber
	switch value.Kind() {
	case constant.String:
		text, kind = constant.StringVal(value), argConstant
	case constant.Bool:
		kind = argConstant
	case constant.Float:
		number, _ := constant.Float64Val(value)
		bits := 64
		if basic, ok := coreOf(typ).(*types.Basic); ok && (basic.Kind() == types.Float32 || basic.Kind() == types.Complex64) {
			bits = 32
		}
		text = strconv.FormatFloat(number, 'g', -1, bits)
	}
	// JSON holds only UTF-8.
	for at, r := range text {
		if at >= maxText || r == utf8.RuneError && !strings.HasPrefix(text[at:], "\uFFFD") {
			return text[:at], argLongConstant
		}
	}
	return text, kind
}

func (w *walker) rangeOverFunc(loop *ast.RangeStmt, stack []ast.Node) {
	if _, ok := coreOf(w.typeOf(loop.X)).(*types.Signature); ok {
		w.callee(loop.X, loop.Range, nil, stack)
	}
}

// callee adds the row for a call of fun, placed at its name or else at unnamed.
func (w *walker) callee(fun ast.Expr, unnamed token.Pos, call *ast.CallExpr, stack []ast.Node) (int, bool) {
	name := w.uninstantiated(fun)
	if _, ok := name.(*ast.FuncLit); ok {
		return 0, false
	}
	var row [9]int
	row[0], row[1] = w.src.position(unnamed)
	if id := nameOf(name); id != nil {
		var ok bool
		if row[0], row[1], ok = w.src.locate(id); !ok || isCgoGlue(id.Name) {
			return 0, false
		}
	}
	if w.src.lines != nil && slices.ContainsFunc(w.out.Calls, func(other [9]int) bool { return [2]int(other[:2]) == [2]int(row[:2]) }) {
		return 0, false
	}
	index := len(w.out.Calls)
	obj := w.objectOf(name)
	if fn, ok := obj.(*types.Func); ok {
		if row[callTarget] = w.symbol(fn); row[callTarget] == 0 {
			return 0, false
		}
		if iface := w.dispatchedOn(name); iface != nil {
			row[callKind], row[callShape] = callInterface, w.shape(iface)
			sel := name.(*ast.SelectorExpr)
			w.originsOf(index, w.receiverValues(sel))
			if call != nil {
				w.consider(index, call, sel, stack)
			}
		}
	} else if signature, ok := coreOf(w.typeOf(fun)).(*types.Signature); ok {
		row[callKind], row[callTarget] = callValue, w.text(w.trees.of(signature))
		w.originsOf(index, w.values(fun))
		if obj != nil && isLocal(obj) {
			w.localCalls = append(w.localCalls, localCall{index, obj.(*types.Var)})
		}
	} else {
		return 0, false
	}
	w.out.Calls = append(w.out.Calls, row)
	return index, true
}

// dispatchedOn returns the static interface, or type parameter, whose method e
// selects, or nil if it selects none. Through an embedded field that is the
// field's type.
func (w *walker) dispatchedOn(e ast.Expr) types.Type {
	sel, ok := e.(*ast.SelectorExpr)
	if !ok || w.info.Selections[sel] == nil {
		return nil
	}
	typ, _ := embeddedReceiver(w.info.Selections[sel])
	if !types.IsInterface(typ) {
		return nil
	}
	return typ
}

// embeddedReceiver follows a selection's embedded fields to the one that has
// the member. The field is nil if there are none.
func embeddedReceiver(selection *types.Selection) (typ types.Type, field *types.Var) {
	typ = selection.Recv()
	path := selection.Index()
	for _, index := range path[:len(path)-1] {
		if pointer, ok := coreOf(typ).(*types.Pointer); ok {
			typ = pointer.Elem()
		}
		fields, ok := coreOf(typ).(*types.Struct)
		if !ok {
			break
		}
		field = fields.Field(index)
		typ = field.Type()
	}
	return typ, field
}

func (w *walker) receiverValues(sel *ast.SelectorExpr) []value {
	if _, field := embeddedReceiver(w.info.Selections[sel]); field != nil {
		return w.variableValues(field)
	}
	return w.values(sel.X)
}

func (w *walker) usage(call *ast.CallExpr, stack []ast.Node) int {
	switch parent, _ := parentOf(stack); parent := parent.(type) {
	case *ast.ExprStmt, *ast.GoStmt, *ast.DeferStmt:
		return usageDiscarded
	case *ast.ReturnStmt:
		return usageReturned
	case *ast.CallExpr:
		if among(parent.Args, call) && !w.info.Types[parent.Fun].IsType() {
			return usagePassed
		}
	case *ast.AssignStmt:
		if among(parent.Rhs, call) && (parent.Tok == token.ASSIGN || parent.Tok == token.DEFINE) {
			return assignedUsage(parent.Lhs, parent.Rhs, call)
		}
	case *ast.ValueSpec:
		return assignedUsage(asExprs(parent.Names), parent.Values, call)
	}
	return usageUsed
}

func asExprs(names []*ast.Ident) []ast.Expr {
	exprs := make([]ast.Expr, len(names))
	for i, name := range names {
		exprs[i] = name
	}
	return exprs
}

func assignedUsage(left, right []ast.Expr, call *ast.CallExpr) int {
	if at := slices.IndexFunc(right, func(e ast.Expr) bool { return is(e, call) }); len(left) == len(right) && at >= 0 {
		left = left[at : at+1]
	}
	blanks := 0
	for _, e := range left {
		if id, ok := ast.Unparen(e).(*ast.Ident); ok && id.Name == "_" {
			blanks++
		}
	}
	switch blanks {
	case 0:
		return usageAssigned
	case len(left):
		return usageDiscarded
	}
	return usagePartiallyIgnored
}

func (w *walker) argument(arg ast.Expr) [3]int {
	tv := w.info.Types[arg]
	row := [3]int{w.print(tv.Type), argOther, 0}
	if tv.Value != nil {
		text, kind := spell(tv.Value, tv.Type)
		row[1], row[2] = kind, w.text(text)
	} else if call, ok := ast.Unparen(arg).(*ast.CallExpr); ok {
		if fn, ok := w.objectOf(call.Fun).(*types.Func); ok {
			row[1], row[2] = argCall, w.symbol(fn)
		}
	} else {
		switch obj := w.objectOf(arg).(type) {
		case *types.Func:
			row[1], row[2] = argFunction, w.symbol(obj)
		case *types.Var:
			if obj.Kind() == types.ParamVar {
				row[1], row[2] = argParameter, w.text(obj.Name())
			}
		}
	}
	return row
}

// print spells a type for people.
func (w *walker) print(typ types.Type) int {
	if typ == nil {
		return 0
	}
	index, ok := w.printed[typ]
	if !ok {
		text := types.TypeString(typ, (*types.Package).Name)
		index = w.text(text[:min(len(text), maxText)])
		w.printed[typ] = index
	}
	return index
}

// closure returns the row of a function literal, adding it if new.
func (w *walker) closure(literal *ast.FuncLit) int {
	index, ok := w.closures[literal]
	if !ok {
		var row [5]int
		row[0], row[1] = w.src.position(literal.Pos())
		row[2], row[3] = w.src.position(literal.End())
		index = len(w.out.Closures)
		w.closures[literal] = index
		w.out.Closures = append(w.out.Closures, row)
	}
	return index
}

func (w *walker) funcLit(literal *ast.FuncLit, stack []ast.Node) {
	index := w.closure(literal)
	if !w.isCalled(literal, stack) {
		w.out.Closures[index][4] = w.text(w.trees.of(w.typeOf(literal)))
	}
}
