package main

import (
	"go/ast"
	"go/constant"
	"go/types"
	"slices"
	"strings"
)

// declaredTypes describes the types that a file declares. The first file of a
// test variant also gets the package's other types that its tests give methods.
func (c *checked) declaredTypes(s *source, first bool) *typeFacts {
	facts := new(typeFacts)
	var named ast.Expr
	ast.Inspect(s.syntax, func(node ast.Node) bool {
		if fields, ok := node.(*ast.StructType); ok && node != named {
			c.describeUnnamed(facts, fields)
		}
		if spec, ok := node.(*ast.TypeSpec); ok {
			if !spec.Assign.IsValid() {
				named = ast.Unparen(spec.Type)
			}
			if obj, ok := c.info.Defs[spec.Name].(*types.TypeName); ok && obj.Name() != "_" {
				if set := c.describe(facts, obj); set != nil && set.Open {
					c.unproved(s, spec.Pos(), obj.Name()+" embeds a type that is not known")
				}
			}
		}
		return true
	})
	if first && c.sources[0].Role == roleOutline {
		for _, name := range c.pkg.Scope().Names() {
			obj, ok := c.pkg.Scope().Lookup(name).(*types.TypeName)
			if ok && !obj.IsAlias() && !c.inFactsFile(obj) && c.gainsTestMethod(obj) {
				c.describe(facts, obj)
			}
		}
	}
	return facts
}

// describeUnnamed adds a struct that has no name if it has methods, which an interface call can reach through it.
func (c *checked) describeUnnamed(facts *typeFacts, fields *ast.StructType) {
	embeds := slices.ContainsFunc(fields.Fields.List, func(field *ast.Field) bool { return len(field.Names) == 0 })
	if typ := c.info.TypeOf(fields); embeds && typ != nil {
		if set := c.concreteSet(typ); len(set.Methods) > 0 {
			facts.Sets = append(facts.Sets, set)
		}
	}
}

func (c *checked) inFactsFile(obj types.Object) bool {
	s := c.sourceAt(obj.Pos())
	return s != nil && s.Role == roleFacts
}

func (c *checked) gainsTestMethod(obj *types.TypeName) bool {
	for selection := range types.NewMethodSet(types.NewPointer(obj.Type())).Methods() {
		if c.inFactsFile(selection.Obj()) {
			return true
		}
	}
	return false
}

// describe adds a type to facts, and returns its method set if it has its own.
func (c *checked) describe(facts *typeFacts, obj *types.TypeName) *methodSet {
	id := c.names.id(obj)
	if id == "" {
		return nil
	}
	typ := types.Unalias(obj.Type())
	if named := namedOf(typ); obj.IsAlias() && named != nil {
		if target := c.names.id(named.Obj()); target != "" {
			facts.Aliases = append(facts.Aliases, [2]string{id, target})
		}
		if named.TypeArgs().Len() > 0 {
			facts.AliasSets = append(facts.AliasSets, c.setOf(id, typ))
		}
		return nil
	}
	if obj.IsAlias() && !types.IsInterface(typ) {
		facts.AliasSets = append(facts.AliasSets, c.setOf(id, typ))
		return nil
	}
	generic := false
	if named, ok := typ.(*types.Named); ok && named.TypeParams().Len() > 0 {
		// Each method may rename the receiver's type parameters.
		var own []types.Type
		for param := range named.TypeParams().TypeParams() {
			own = append(own, param)
		}
		if instance, err := types.Instantiate(nil, named, own, false); err == nil {
			typ, generic = instance, true
		}
	}
	set := c.setOf(id, typ)
	set.Generic = generic
	facts.Sets = append(facts.Sets, set)
	return &set
}

func (c *checked) setOf(id string, typ types.Type) (set methodSet) {
	if pointer, ok := typ.(*types.Pointer); ok && !types.IsInterface(pointer.Elem()) {
		typ = pointer.Elem()
	}
	if types.IsInterface(typ) {
		set = c.interfaceSet(typ)
	} else {
		set = c.concreteSet(typ)
	}
	set.ID = id
	return set
}

func (c *checked) method(fn *types.Func) method {
	recv := fn.Signature().Recv()
	return method{
		Key:       memberKey(fn),
		Signature: c.trees.of(fn.Type()),
		Declared:  c.names.id(fn),
		Abstract:  recv != nil && types.IsInterface(recv.Type()),
	}
}

// interfaceSet describes an interface, or the constraint of a type parameter.
func (c *checked) interfaceSet(typ types.Type) methodSet {
	if param, ok := types.Unalias(typ).(*types.TypeParam); ok {
		typ = param.Constraint()
	}
	set := methodSet{Interface: true, Open: isOpen(typ, map[types.Type]bool{})}
	if named, ok := types.Unalias(typ).(*types.Named); ok {
		set.ID = c.names.id(named.Obj())
	}
	iface, ok := typ.Underlying().(*types.Interface)
	if !ok {
		return set
	}
	for fn := range iface.Methods() {
		set.Methods = append(set.Methods, c.method(fn))
	}
	for _, union := range unions(iface) {
		var terms []string
		for _, term := range union {
			if term.Tilde() {
				terms = append(terms, "~"+c.trees.of(term.Type()))
			} else {
				terms = append(terms, c.trees.of(term.Type()))
			}
		}
		set.Unions = append(set.Unions, terms)
	}
	set.Comparable = len(set.Unions) == 0 && iface.IsComparable()
	return set
}

func (c *checked) concreteSet(typ types.Type) methodSet {
	set := methodSet{Open: isOpen(typ, map[types.Type]bool{}), Comparable: types.Comparable(typ), Underlying: "struct"}
	if _, ok := typ.Underlying().(*types.Struct); !ok {
		set.Underlying = c.trees.of(typ.Underlying())
	}
	byValue := types.NewMethodSet(typ)
	for selection := range types.NewMethodSet(types.NewPointer(typ)).Methods() {
		fn := selection.Obj().(*types.Func)
		// A method with type parameters of its own satisfies no interface.
		if m := c.method(fn); m.Declared != "" && fn.Signature().TypeParams().Len() == 0 {
			m.PointerOnly = byValue.Lookup(fn.Pkg(), fn.Name()) == nil
			set.Methods = append(set.Methods, m)
		}
	}
	return set
}

// namedIn lists the concrete named types that a value of typ is, holds or passes.
func (c *checked) namedIn(typ types.Type) (ids []string) {
	components(typ, func(part types.Type) {
		if named, ok := part.(*types.Named); ok && !types.IsInterface(named) {
			if id := c.names.id(named.Obj()); id != "" && !slices.Contains(ids, id) {
				ids = append(ids, id)
			}
		}
	})
	return ids
}

// isOpen reports whether an unresolved type may give typ more methods.
func isOpen(typ types.Type, seen map[types.Type]bool) bool {
	if named := namedOf(typ); named != nil {
		typ = named.Origin()
	} else if pointer, ok := types.Unalias(typ).(*types.Pointer); ok {
		typ = pointer.Elem()
	}
	if seen[typ] {
		return false
	}
	seen[typ] = true
	switch under := typ.Underlying().(type) {
	case *types.Struct:
		for field := range under.Fields() {
			if field.Embedded() && isOpen(field.Type(), seen) {
				return true
			}
		}
	case *types.Interface:
		for embedded := range under.EmbeddedTypes() {
			if isOpen(embedded, seen) {
				return true
			}
		}
	}
	return isInvalid(typ)
}

// maxShownConstant bounds the strings whose values a dependency's declarations give.
const maxShownConstant = 200

// api describes a dependency: its exported declarations, and the method sets
// of all its types, since an unexported one may be returned.
func (c *checked) api() *api {
	out := new(api)
	qualifier := func(p *types.Package) string {
		if p == c.pkg {
			return ""
		}
		return p.Name()
	}
	add := func(obj types.Object, kind string, typ types.Type) {
		name, own := strings.CutPrefix(c.names.id(obj), c.pkg.Path()+"::")
		if own && obj.Exported() {
			signature := ""
			if typ != nil {
				signature = types.TypeString(typ, qualifier)
				out.Tainted = out.Tainted || mentionsInvalid(typ)
			}
			out.Decls = append(out.Decls, [3]string{name, kind, signature})
		}
	}
	for _, name := range c.pkg.Scope().Names() {
		switch obj := c.pkg.Scope().Lookup(name).(type) {
		case *types.Func:
			add(obj, "function", obj.Type())
		case *types.Builtin:
			add(obj, "function", nil)
		case *types.Var:
			add(obj, "variable", obj.Type())
		case *types.Const:
			add(obj, "constant", obj.Type())
			if value := obj.Val(); obj.Exported() && value.Kind() == constant.String && len(constant.StringVal(value)) <= maxShownConstant {
				out.Decls[len(out.Decls)-1][2] += " = " + value.ExactString()
			}
		case *types.TypeName:
			c.addType(out, obj, add)
		}
	}
	return out
}

func (c *checked) addType(out *api, obj *types.TypeName, add func(types.Object, string, types.Type)) {
	if set := c.describe(&out.Types, obj); set != nil && len(set.Methods) == 0 && !set.Interface {
		out.Types.Sets = out.Types.Sets[:len(out.Types.Sets)-1]
	}
	if obj.IsAlias() && namedOf(obj.Type()) != nil {
		add(obj, "alias", types.Unalias(obj.Type()))
		return
	}
	// A type defined from another shares its members, which are listed there.
	declares := func(member types.Object, owner string) bool {
		return c.names.owners[member.Pos()] == c.pkg.Path()+"::"+owner
	}
	switch under := obj.Type().Underlying().(type) {
	case *types.Struct:
		add(obj, "struct", nil)
		for field := range under.Fields() {
			if declares(field, obj.Name()) {
				add(field, "field", field.Type())
			}
		}
	case *types.Interface:
		add(obj, "interface", nil)
		for fn := range under.ExplicitMethods() {
			if declares(fn, "("+obj.Name()+")") {
				add(fn, "interface_method", fn.Type())
			}
		}
	default:
		add(obj, "type", under)
	}
	if named, ok := obj.Type().(*types.Named); ok {
		for fn := range named.Methods() {
			add(fn, "method", fn.Type())
		}
	}
}
