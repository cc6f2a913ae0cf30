// This file describes the method sets of declared types and of interfaces.
// gosight matches them at query time to find implementations and the targets of
// interface calls. Signatures are type trees, the canonical text of
// typetree.go. A facts file is a file whose references and declared types the
// job asks for (roleFacts).

package main

import (
	"go/ast"

	"go/types"
	"slices"
)

// declaredTypes describes the types that the file s declares.
//
// In a test variant (a package plus its _test.go files), the non-test files
// come first and are read without function bodies. If a test file adds methods
// to one of their types, that type is described again with the first facts
// file.
func (c *checkedUnit) declaredTypes(s *sourceFile) *typeFacts {
	facts := new(typeFacts)
	var definedType ast.Expr // U in the most recent "type T U"
	ast.Inspect(s.syntax, func(node ast.Node) bool {
		if fields, ok := node.(*ast.StructType); ok && node != definedType {
			c.describeUnnamedStruct(facts, fields)
		}
		if spec, ok := node.(*ast.TypeSpec); ok {
			if !spec.Assign.IsValid() {
				definedType = ast.Unparen(spec.Type)
			}
			if obj, ok := c.info.Defs[spec.Name].(*types.TypeName); ok && obj.Name() != "_" {
				if set := c.describeType(facts, obj); set != nil && set.Open {
					c.reportUnresolved(s, spec.Pos(), obj.Name()+" embeds a type that is not known")
				}
			}
		}
		return true
	})
	if first := slices.IndexFunc(c.sources, (*sourceFile).hasFacts); first > 0 && c.sources[first] == s {
		for _, name := range c.pkg.Scope().Names() {
			obj, ok := c.pkg.Scope().Lookup(name).(*types.TypeName)
			if ok && !obj.IsAlias() && !c.isInFactsFile(obj) && c.gainsTestMethod(obj) {
				c.describeType(facts, obj)
			}
		}
	}
	return facts
}

// describeUnnamedStruct adds the method set of an unnamed struct that has
// promoted methods, since an interface call can reach those methods through it.
func (c *checkedUnit) describeUnnamedStruct(facts *typeFacts, fields *ast.StructType) {
	embeds := slices.ContainsFunc(fields.Fields.List, func(field *ast.Field) bool { return len(field.Names) == 0 })
	if typ := c.info.TypeOf(fields); embeds && typ != nil {
		if set := c.concreteSet(typ); len(set.Methods) > 0 {
			facts.Sets = append(facts.Sets, set)
		}
	}
}

// isInFactsFile reports whether obj is declared in a file whose facts the job asks for.
func (c *checkedUnit) isInFactsFile(obj types.Object) bool {
	s := c.sourceAt(obj.Pos())
	return s != nil && s.hasFacts()
}

// gainsTestMethod reports whether a method of the type obj, or of a pointer to
// it, is declared in a facts file. In a test variant, those are the test files.
func (c *checkedUnit) gainsTestMethod(obj *types.TypeName) bool {
	for selection := range types.NewMethodSet(types.NewPointer(obj.Type())).Methods() {
		if c.isInFactsFile(selection.Obj()) {
			return true
		}
	}
	return false
}

// describeType adds the type obj to facts, and returns the method set that it
// appended to facts.Sets. It returns nil if obj has no symbol id, or is an
// alias of anything but an unnamed interface.
func (c *checkedUnit) describeType(facts *typeFacts, obj *types.TypeName) *methodSet {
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
			facts.AliasSets = append(facts.AliasSets, c.methodSetOf(id, typ))
		}
		return nil
	}
	if obj.IsAlias() && !types.IsInterface(typ) {
		facts.AliasSets = append(facts.AliasSets, c.methodSetOf(id, typ))
		return nil
	}
	generic := false
	if named, ok := typ.(*types.Named); ok && named.TypeParams().Len() > 0 {
		// Each method may rename the receiver's type parameters. Instantiating
		// the type with its own parameters gives them the same names in all
		// signatures.
		var typeArgs []types.Type
		for param := range named.TypeParams().TypeParams() {
			typeArgs = append(typeArgs, param)
		}
		if instance, err := types.Instantiate(nil, named, typeArgs, false); err == nil {
			typ, generic = instance, true
		}
	}
	set := c.methodSetOf(id, typ)
	set.Generic = generic
	facts.Sets = append(facts.Sets, set)
	return &set
}

// methodSetOf returns the method set of typ under the symbol id given. It
// treats *T as T.
func (c *checkedUnit) methodSetOf(id string, typ types.Type) (set methodSet) {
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

// describeMethod returns the entry for fn in a method set, without PointerOnly.
func (c *checkedUnit) describeMethod(fn *types.Func) method {
	recv := fn.Signature().Recv()
	return method{
		Key:       memberKey(fn),
		Signature: c.trees.of(fn.Type()),
		Declared:  c.names.id(fn),
		Abstract:  recv != nil && types.IsInterface(recv.Type()),
	}
}

// interfaceSet returns the method set of an interface, or of the constraint of
// a type parameter.
func (c *checkedUnit) interfaceSet(typ types.Type) methodSet {
	if param, ok := types.Unalias(typ).(*types.TypeParam); ok {
		typ = param.Constraint()
	}
	set := methodSet{Interface: true, Open: embedsInvalid(typ, map[types.Type]bool{})}
	if named, ok := types.Unalias(typ).(*types.Named); ok {
		set.ID = c.names.id(named.Obj())
	}
	iface, ok := typ.Underlying().(*types.Interface)
	if !ok {
		return set
	}
	for fn := range iface.Methods() {
		set.Methods = append(set.Methods, c.describeMethod(fn))
	}
	for _, union := range unionsOf(iface) {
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

// concreteSet returns the method set of *typ, marking the methods that typ
// itself lacks. It omits generic methods, and methods without a symbol id.
func (c *checkedUnit) concreteSet(typ types.Type) methodSet {
	set := methodSet{Open: embedsInvalid(typ, map[types.Type]bool{}), Comparable: types.Comparable(typ), Underlying: "struct"}
	if _, ok := typ.Underlying().(*types.Struct); !ok {
		set.Underlying = c.trees.of(typ.Underlying())
	}
	byValue := types.NewMethodSet(typ)
	for selection := range types.NewMethodSet(types.NewPointer(typ)).Methods() {
		fn := selection.Obj().(*types.Func)
		// A method with type parameters of its own satisfies no interface.
		if m := c.describeMethod(fn); m.Declared != "" && fn.Signature().TypeParams().Len() == 0 {
			m.PointerOnly = byValue.Lookup(fn.Pkg(), fn.Name()) == nil
			if embedded, _ := embeddedReceiver(selection); m.Abstract && namedOf(embedded) != nil {
				m.Embedded = c.names.id(namedOf(embedded).Obj())
			}
			set.Methods = append(set.Methods, m)
		}
	}
	return set
}

// concreteTypeIDs returns the symbol ids of the concrete named types that
// appear in typ, outermost first and without duplicates.
func (c *checkedUnit) concreteTypeIDs(typ types.Type) (ids []string) {
	visitComponents(typ, func(part types.Type) {
		if named, ok := part.(*types.Named); ok && !types.IsInterface(named) {
			if id := c.names.id(named.Obj()); id != "" && !slices.Contains(ids, id) {
				ids = append(ids, id)
			}
		}
	})
	return ids
}

// embedsInvalid reports whether typ is or embeds an invalid type, and so may
// have methods that are not known.
func embedsInvalid(typ types.Type, seen map[types.Type]bool) bool {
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
			if field.Embedded() && embedsInvalid(field.Type(), seen) {
				return true
			}
		}
	case *types.Interface:
		for embedded := range under.EmbeddedTypes() {
			if embedsInvalid(embedded, seen) {
				return true
			}
		}
	}
	return isInvalid(typ)
}
