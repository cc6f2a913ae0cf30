package main

import (
	"fmt"
	"go/types"
	"strings"
)

// A speller writes types without their aliases, so that those of two versions
// of a package can be compared, which go/types cannot do.
type speller struct {
	home string
	// later holds the newer packages, in which a type's name may have become an alias.
	later map[string]*types.Package
	// readable keeps the names that a client cannot depend on.
	readable bool
	// instance is told of each generic type that has arguments.
	instance func(*types.Named)
	// mention is told of each named type, in the order in which they are written.
	mention func(*types.Named)
}

func (s speller) shown(t types.Type) string {
	s.readable, s.later = true, nil
	return s.spell(t)
}

// instances spells the generic types from outside pkg that t is written with.
func (s speller) instances(t types.Type, pkg *types.Package) (found []string) {
	watching := s
	watching.instance = func(named *types.Named) {
		if named.Obj().Pkg().Path() != pkg.Path() {
			found = append(found, s.spell(named))
		}
	}
	watching.spell(t)
	return found
}

// namedIn lists the named types that t is written with.
func namedIn(t types.Type) (found []*types.Named) {
	speller{mention: func(named *types.Named) { found = append(found, named.Origin()) }}.spell(t)
	return found
}

func (s speller) spell(t types.Type) string {
	var parts []string
	switch t := types.Unalias(t).(type) {
	case *types.Basic:
		return types.Typ[t.Kind()].String()
	case *types.Named:
		return s.named(t)
	case *types.TypeParam:
		if s.readable {
			return t.Obj().Name()
		}
		return fmt.Sprint("$", t.Index())
	case *types.Pointer:
		return "*" + s.spell(t.Elem())
	case *types.Slice:
		return "[]" + s.spell(t.Elem())
	case *types.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), s.spell(t.Elem()))
	case *types.Map:
		return fmt.Sprintf("map[%s]%s", s.spell(t.Key()), s.spell(t.Elem()))
	case *types.Chan:
		return [...]string{types.SendRecv: "chan ", types.SendOnly: "chan<- ", types.RecvOnly: "<-chan "}[t.Dir()] + s.spell(t.Elem())
	case *types.Signature:
		return "func" + s.signature(t)
	case *types.Struct:
		for i := range t.NumFields() {
			parts = append(parts, strings.TrimSpace(t.Field(i).Name()+" "+s.spell(t.Field(i).Type())+" "+t.Tag(i)))
		}
		return "struct{" + strings.Join(parts, "; ") + "}"
	case *types.Interface:
		for method := range t.Methods() {
			parts = append(parts, method.Name()+s.signature(method.Signature()))
		}
		if len(parts) == 0 {
			return "any"
		}
		return "interface{" + strings.Join(parts, "; ") + "}"
	default:
		return t.String()
	}
}

func (s speller) named(t *types.Named) string {
	name, pkg := t.Obj().Name(), t.Obj().Pkg()
	if pkg == nil {
		return name
	}
	if s.mention != nil {
		s.mention(t)
	}
	if later := s.later[pkg.Path()]; later != nil && t.TypeParams().Len() == 0 {
		if alias, ok := later.Scope().Lookup(name).(*types.TypeName); ok && alias.IsAlias() {
			s.later = nil
			return s.spell(alias.Type())
		}
	}
	switch {
	case !s.readable && !t.Obj().Exported():
		name = pkg.Path() + "._"
	case !s.readable || pkg.Path() != s.home:
		name = pkg.Path() + "." + name
	}
	if t.TypeArgs().Len() == 0 {
		return name
	}
	if s.instance != nil {
		s.instance(t)
	}
	var arguments []string
	for argument := range t.TypeArgs().Types() {
		arguments = append(arguments, s.spell(argument))
	}
	return name + "[" + strings.Join(arguments, ", ") + "]"
}

func (s speller) signature(t *types.Signature) string {
	list := func(tuple *types.Tuple) (parts []string) {
		for v := range tuple.Variables() {
			parts = append(parts, s.spell(v.Type()))
		}
		return parts
	}
	parameters, results := list(t.Params()), list(t.Results())
	if t.Variadic() {
		last := &parameters[len(parameters)-1]
		*last = "..." + strings.TrimPrefix(*last, "[]")
	}
	text := "(" + strings.Join(parameters, ", ") + ")"
	if s.readable && t.TypeParams().Len() > 0 {
		text = s.parameters(t.TypeParams()) + text
	}
	if len(results) > 1 {
		return text + " (" + strings.Join(results, ", ") + ")"
	}
	return strings.Join(append([]string{text}, results...), " ")
}

// parameters shows a list of type parameters by what their constraints admit.
func (s speller) parameters(list *types.TypeParamList) string {
	var parts []string
	for parameter := range list.TypeParams() {
		parts = append(parts, parameter.Obj().Name()+" "+s.shownSet(parameter.Constraint()))
	}
	return "[" + strings.Join(parts, ", ") + "]"
}
