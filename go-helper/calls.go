// This file records call sites with their arguments and the use of their
// results, and function literals. A dynamic call is recorded with its interface
// or signature only; gosight finds the possible targets at query time. A
// parameter named stack lists a node's ancestors, outermost first.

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

// maxTextBytes bounds the length of the constants and printed types that are
// recorded for call arguments, and of panic messages.
const maxTextBytes = 8 << 10

// recordCall records a call and its arguments. It skips conversions, calls of
// builtins, and the calls for which addCall adds no row.
func (w *walker) recordCall(call *ast.CallExpr, stack []ast.Node) {
	if tv := w.info.Types[call.Fun]; tv.IsType() || tv.IsBuiltin() {
		return
	}
	index, ok := w.addCall(call.Fun, call.Lparen, call, stack)
	if !ok {
		return
	}
	row := &w.out.Calls[index]
	row.Usage = w.usageOf(call, stack)
	row.FirstArg, row.ArgCount = len(w.out.Args), len(call.Args)
	for i, expr := range call.Args {
		arg := w.describeArg(expr)
		if _, isTuple := w.typeOf(expr).(*types.Tuple); isTuple {
			arg.Kind = argResults
		} else if i == 0 && w.isMethodExpr(call.Fun) {
			arg.Kind = argReceiver
		}
		w.out.Args = append(w.out.Args, arg)
	}
}

// isMethodExpr reports whether fun is a method expression, T.m.
func (w *walker) isMethodExpr(fun ast.Expr) bool {
	sel, ok := w.uninstantiated(fun).(*ast.SelectorExpr)
	return ok && w.info.Selections[sel] != nil && w.info.Selections[sel].Kind() == types.MethodExpr
}

// formatConstant returns a constant's value as readable text, without quotes,
// and its kind as an argument. Text that is too long or is not valid UTF-8 is
// truncated, and its kind is argLongConstant.
func formatConstant(value constant.Value, typ types.Type) (string, argKind) {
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
		if basic, ok := coreType(typ).(*types.Basic); ok && (basic.Kind() == types.Float32 || basic.Kind() == types.Complex64) {
			bits = 32
		}
		text = strconv.FormatFloat(number, 'g', -1, bits)
	}
	for at, r := range text {
		// A JSON string cannot hold invalid UTF-8.
		isInvalidByte := r == utf8.RuneError && !strings.HasPrefix(text[at:], "\uFFFD")
		if at >= maxTextBytes || isInvalidByte {
			return text[:at], argLongConstant
		}
	}
	return text, kind
}

// recordRangeOverFunc records "for range f" as a call of f, if f is a function.
func (w *walker) recordRangeOverFunc(loop *ast.RangeStmt, stack []ast.Node) {
	if _, ok := coreType(w.typeOf(loop.X)).(*types.Signature); ok {
		w.addCall(loop.X, loop.Range, loop, stack)
	}
}

// addCall adds a row for a call of fun and returns its index in out.Calls. The
// row is positioned at the callee's name, or at fallbackPos if there is no
// name. node is the call, or a range over a function.
//
// The second result is false if no row is added: for a function literal that is
// called in place, an unresolved callee, or a call that cgo generated or
// duplicated.
func (w *walker) addCall(fun ast.Expr, fallbackPos token.Pos, node ast.Node, stack []ast.Node) (int, bool) {
	name := w.uninstantiated(fun)
	if _, ok := name.(*ast.FuncLit); ok {
		return 0, false
	}
	var row callRow
	row.Line, row.Column = w.src.position(fallbackPos)
	if id := nameOf(name); id != nil {
		var ok bool
		if row.Line, row.Column, ok = w.src.locate(id); !ok || isCgoGlue(id.Name) {
			return 0, false
		}
	}
	// cgo repeats some arguments of C calls, which duplicates the calls in them.
	isDuplicate := func(other callRow) bool { return other.Line == row.Line && other.Column == row.Column }
	if w.src.preCgoLines != nil && slices.ContainsFunc(w.out.Calls, isDuplicate) {
		return 0, false
	}
	index := len(w.out.Calls)
	obj := w.objectOf(name)
	if fn, ok := obj.(*types.Func); ok {
		if row.Target = w.symbolIndex(fn); row.Target == 0 {
			return 0, false
		}
		if iface := w.dispatchInterface(name); iface != nil {
			row.Kind, row.Shape = callInterface, w.shapeNumber(iface)
			if call, ok := node.(*ast.CallExpr); ok {
				w.addDevirtCandidate(index, call, name.(*ast.SelectorExpr), stack)
			}
		}
	} else if signature, ok := coreType(w.typeOf(fun)).(*types.Signature); ok {
		row.Kind, row.Target = callValue, w.stringIndex(w.trees.of(signature))
		if obj != nil && isLocalVar(obj) {
			w.localCalls = append(w.localCalls, localCall{index, obj.(*types.Var)})
		}
	} else {
		return 0, false
	}
	w.out.Calls, w.callNodes = append(w.out.Calls, row), append(w.callNodes, node)
	return index, true
}

// dispatchInterface returns the static interface or type parameter whose method
// e selects, or nil if e is not such a selection. For a method promoted from an
// embedded interface, the result is the embedded field's type.
func (w *walker) dispatchInterface(e ast.Expr) types.Type {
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

// embeddedReceiver follows a selection's implicit embedded fields, and returns
// the last one and its type. If the member is not promoted, it returns the
// operand's type and a nil field.
func embeddedReceiver(selection *types.Selection) (typ types.Type, field *types.Var) {
	typ = selection.Recv()
	path := selection.Index()
	for _, index := range path[:len(path)-1] {
		if pointer, ok := coreType(typ).(*types.Pointer); ok {
			typ = pointer.Elem()
		}
		fields, ok := coreType(typ).(*types.Struct)
		if !ok {
			break
		}
		field = fields.Field(index)
		typ = field.Type()
	}
	return typ, field
}

// usageOf returns what the surrounding code does with the results of call.
func (w *walker) usageOf(call *ast.CallExpr, stack []ast.Node) resultUsage {
	switch parent, _ := parentOf(stack); parent := parent.(type) {
	case *ast.ExprStmt, *ast.GoStmt, *ast.DeferStmt:
		return usageDiscarded
	case *ast.ReturnStmt:
		return usageReturned
	case *ast.CallExpr:
		if containsExpr(parent.Args, call) && !w.info.Types[parent.Fun].IsType() {
			return usagePassed
		}
	case *ast.AssignStmt:
		if containsExpr(parent.Rhs, call) && (parent.Tok == token.ASSIGN || parent.Tok == token.DEFINE) {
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

// assignedUsage classifies a call on the right of the assignment left = right,
// by how many of its results go to the blank identifier.
func assignedUsage(left, right []ast.Expr, call *ast.CallExpr) resultUsage {
	if at := slices.IndexFunc(right, func(e ast.Expr) bool { return isExpr(e, call) }); len(left) == len(right) && at >= 0 {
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

// describeArg returns the row for one argument of a call.
func (w *walker) describeArg(arg ast.Expr) argRow {
	tv := w.info.Types[arg]
	row := argRow{Type: w.typeStringIndex(tv.Type), Kind: argOther}
	if tv.Value != nil {
		text, kind := formatConstant(tv.Value, tv.Type)
		row.Kind, row.Value = kind, w.stringIndex(text)
	} else if call, ok := ast.Unparen(arg).(*ast.CallExpr); ok {
		if fn, ok := w.objectOf(call.Fun).(*types.Func); ok {
			row.Kind, row.Value = argCall, w.symbolIndex(fn)
		}
	} else {
		switch obj := w.objectOf(arg).(type) {
		case *types.Func:
			row.Kind, row.Value = argFunction, w.symbolIndex(obj)
		case *types.Var:
			if obj.Kind() == types.ParamVar {
				row.Kind, row.Value = argParameter, w.stringIndex(obj.Name())
			}
		}
	}
	return row
}

// typeStringIndex returns the string index of typ as printed for display, or 0
// if typ is nil.
func (w *walker) typeStringIndex(typ types.Type) int {
	if typ == nil {
		return 0
	}
	index, ok := w.typeStringIndexes[typ]
	if !ok {
		text := types.TypeString(typ, (*types.Package).Name)
		index = w.stringIndex(text[:min(len(text), maxTextBytes)])
		w.typeStringIndexes[typ] = index
	}
	return index
}

// closureIndex returns the index of a function literal in out.Closures, adding a
// row if needed.
func (w *walker) closureIndex(literal *ast.FuncLit) int {
	index, ok := w.closureRows[literal]
	if !ok {
		var row closureRow
		row.Line, row.Column = w.src.position(literal.Pos())
		row.EndLine, row.EndColumn = w.src.position(literal.End())
		index = len(w.out.Closures)
		w.closureRows[literal] = index
		w.out.Closures = append(w.out.Closures, row)
	}
	return index
}

// recordFuncLit records a function literal. Unless the literal is called in
// place, it gets a signature, which makes it a possible target of dynamic
// calls.
func (w *walker) recordFuncLit(literal *ast.FuncLit, stack []ast.Node) {
	index := w.closureIndex(literal)
	if !w.isCalled(literal, stack) {
		w.out.Closures[index].Signature = w.stringIndex(w.trees.of(w.typeOf(literal)))
	}
	parent, _ := parentOf(stack)
	if call, ok := parent.(*ast.CallExpr); ok && containsExpr(call.Args, literal) && !w.info.Types[call.Fun].IsType() {
		w.out.Closures[index].Passed = 1
	}
}
