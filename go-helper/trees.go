package main

import (
	"encoding/hex"
	"go/types"
	"strconv"
	"strings"
)

// trees spells types as head(child,child), so that equal text means identical
// types and Rust can unify type parameters ($T) and unknown types (?).
//
// A printed type will not do: it keeps aliases and parameter names, tells byte
// from uint8, and does not qualify unexported names. Constraints are dropped,
// so a match that needs a type argument outside its constraint is over-reported.
type trees struct {
	names *names
	memo  map[types.Type]string
}

func newTrees(n *names) *trees { return &trees{names: n, memo: map[types.Type]string{}} }

var headEscaper = strings.NewReplacer("(", "[", ")", "]", ",", ";")

func (t *trees) of(typ types.Type) string {
	tree, ok := t.memo[typ]
	if !ok {
		// An unnamed interface can contain itself through an embedded name.
		t.memo[typ] = "?"
		tree = t.spell(types.Unalias(typ))
		t.memo[typ] = tree
	}
	return tree
}

func node(head string, children ...string) string {
	if len(children) == 0 {
		return head
	}
	return head + "(" + strings.Join(children, ",") + ")"
}

func (t *trees) spell(typ types.Type) string {
	switch typ := typ.(type) {
	case *types.Basic:
		if typ.Kind() == types.Invalid {
			return "?"
		} else if typ.Kind() == types.UnsafePointer {
			return "unsafe::Pointer"
		}
		return types.Typ[typ.Kind()].Name()
	case *types.Named:
		id := t.names.id(typ.Obj())
		if id == "" {
			id = typ.Obj().Name()
		}
		var args []string
		for arg := range typ.TypeArgs().Types() {
			args = append(args, t.of(arg))
		}
		return node(headEscaper.Replace(id), args...)
	case *types.TypeParam:
		return "$" + typ.Obj().Name()
	case *types.Pointer:
		return node("*", t.of(typ.Elem()))
	case *types.Slice:
		return node("[]", t.of(typ.Elem()))
	case *types.Array:
		return node("array", strconv.FormatInt(typ.Len(), 10), t.of(typ.Elem()))
	case *types.Map:
		return node("map", t.of(typ.Key()), t.of(typ.Elem()))
	case *types.Chan:
		head := map[types.ChanDir]string{types.SendRecv: "chan", types.SendOnly: "chan<-", types.RecvOnly: "<-chan"}
		return node(head[typ.Dir()], t.of(typ.Elem()))
	case *types.Signature:
		in := "in"
		if typ.Variadic() {
			in = "in..."
		}
		return node("func", t.tuple(in, typ.Params()), t.tuple("out", typ.Results()))
	case *types.Struct:
		var fields []string
		for i := range typ.NumFields() {
			field := typ.Field(i)
			head := memberKey(field)
			if field.Embedded() {
				head = "+" + head
			}
			if tag := typ.Tag(i); tag != "" {
				head += "`" + hex.EncodeToString([]byte(tag))
			}
			fields = append(fields, node(head, t.of(field.Type())))
		}
		return node("struct", fields...)
	case *types.Interface:
		var methods []string
		for m := range typ.Methods() {
			methods = append(methods, node(memberKey(m), t.of(m.Type())))
		}
		return node("interface", methods...)
	}
	return "?"
}

func (t *trees) tuple(head string, tuple *types.Tuple) string {
	var children []string
	for v := range tuple.Variables() {
		children = append(children, t.of(v.Type()))
	}
	return node(head, children...)
}

// memberKey qualifies an unexported name by its package.
func memberKey(obj types.Object) string {
	if obj.Exported() || obj.Pkg() == nil {
		return obj.Name()
	}
	return headEscaper.Replace(obj.Pkg().Path()) + "." + obj.Name()
}

// components calls visit for the types that typ is written with. It does not
// look inside a named type, but does visit its type arguments.
func components(typ types.Type, visit func(types.Type)) {
	typ = types.Unalias(typ)
	visit(typ)
	switch typ := typ.(type) {
	case *types.Named:
		for arg := range typ.TypeArgs().Types() {
			components(arg, visit)
		}
	case *types.Map:
		components(typ.Key(), visit)
		components(typ.Elem(), visit)
	case interface{ Elem() types.Type }:
		components(typ.Elem(), visit)
	case *types.Struct:
		for field := range typ.Fields() {
			components(field.Type(), visit)
		}
	case *types.Signature:
		for v := range typ.Params().Variables() {
			components(v.Type(), visit)
		}
		for v := range typ.Results().Variables() {
			components(v.Type(), visit)
		}
	}
}

func isInvalid(typ types.Type) bool {
	basic, ok := typ.Underlying().(*types.Basic)
	return ok && basic.Kind() == types.Invalid
}

func mentionsInvalid(typ types.Type) (found bool) {
	components(typ, func(part types.Type) { found = found || part == types.Typ[types.Invalid] })
	return found || isInvalid(typ)
}

// namedOf returns T for T or *T, through aliases, or nil.
func namedOf(typ types.Type) *types.Named {
	if pointer, ok := types.Unalias(typ).(*types.Pointer); ok {
		typ = pointer.Elem()
	}
	named, _ := types.Unalias(typ).(*types.Named)
	return named
}

// coreOf is the underlying type, or for a type parameter that of the first
// term of its constraint: an operation on it is valid only if all agree.
func coreOf(typ types.Type) types.Type {
	if typ == nil {
		return types.Typ[types.Invalid]
	}
	if param, ok := types.Unalias(typ).(*types.TypeParam); ok {
		if iface, ok := param.Underlying().(*types.Interface); ok {
			if all := unions(iface); len(all) > 0 && len(all[0]) > 0 {
				return all[0][0].Type().Underlying()
			}
		}
	}
	return typ.Underlying()
}

// unions lists the unions that restrict an interface's type set.
func unions(iface *types.Interface) (all [][]*types.Term) {
	if iface.IsMethodSet() {
		return nil
	}
	for embedded := range iface.EmbeddedTypes() {
		switch under := embedded.Underlying().(type) {
		case *types.Interface:
			all = append(all, unions(under)...)
		case *types.Union:
			if terms := flatten(under); terms != nil {
				all = append(all, terms)
			}
		default:
			all = append(all, []*types.Term{types.NewTerm(false, embedded)})
		}
	}
	return all
}

// flatten expands the interfaces in a union. It returns nil for all types.
func flatten(union *types.Union) (terms []*types.Term) {
	for term := range union.Terms() {
		iface, ok := term.Type().Underlying().(*types.Interface)
		if !ok {
			terms = append(terms, term)
		} else if nested := unions(iface); len(nested) > 0 {
			terms = append(terms, nested[0]...)
		} else {
			return nil
		}
	}
	return terms
}
