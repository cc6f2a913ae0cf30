// This file parses what the user typed, and finds the packages that its names belong to.

package rewrite

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"gosight/helper/edit"
)

// A pattern is the syntax of a rewrite. It is the same for all units.
type pattern struct {
	from      *template
	to        *template // nil for a search
	variables []*variable
	// packages holds the import path of each package name.
	packages map[string]string
	// members holds the import path of each package-level name that has no qualifier.
	members map[string]string
	// userText is all that the user typed of the pattern.
	userText string
}

// namesakeSuffix is appended to a package's name if the pattern also names a member of that name, as in parser.parser.
const namesakeSuffix = "_pkg"

// A variable is declared by --var, and matches any value that is assignable to its type.
type variable struct {
	name string
	typ  *template
	// isRest says that it matches all remaining arguments of a call. It is type-checked as one of them.
	isRest bool
}

// A template is an expression or a type that the user typed.
type template struct {
	source string
	start  token.Pos // of source
	root   inspector.Cursor
}

func (t *template) expr() ast.Expr { return t.root.Node().(ast.Expr) }

func (t *template) between(start, end token.Pos) string { return t.source[start-t.start : end-t.start] }

func parsePattern(s *edit.Session) (*pattern, error) {
	p := &pattern{packages: map[string]string{}, members: map[string]string{}}
	p.userText = strings.Join(append([]string{s.From, s.To}, s.Vars...), " ")
	for _, flag := range s.Vars {
		if err := p.declare(s, flag); err != nil {
			return nil, fmt.Errorf("--var `%s`: %w", flag, err)
		}
	}
	var err error
	if p.from, err = p.parse(s, s.From); err != nil {
		return nil, fmt.Errorf("--from `%s`: %w", s.From, err)
	}
	if s.To == "" {
		return p, nil
	}
	if p.to, err = p.parse(s, s.To); err != nil {
		return nil, fmt.Errorf("--to `%s`: %w", s.To, err)
	}
	for _, v := range p.variables {
		if len(p.uses(p.to, v)) > 0 && len(p.uses(p.from, v)) == 0 {
			return nil, fmt.Errorf("--to uses the variable `%s`, which is not in --from", v.name)
		}
	}
	return p, nil
}

// declare adds the variables of one --var, such as "x, y int; args ...any".
func (p *pattern) declare(s *edit.Session, flag string) error {
	// As the fields of a struct the declarations may be separated by semicolons, and as parameters by commas.
	var fields []*ast.Field
	var source string
	for _, form := range []string{"struct{%s}", "func(%s)"} {
		source = fmt.Sprintf(form, strings.ReplaceAll(flag, "...", "[_]")) // "[_]T" parses where "...T" does not
		parsed, err := parser.ParseExpr(source)
		if err != nil {
			continue
		}
		if list, ok := parsed.(*ast.StructType); ok {
			fields = list.Fields.List
		} else if list, ok := parsed.(*ast.FuncType); ok {
			fields = list.Params.List
		}
		break
	}
	if len(fields) == 0 || slices.ContainsFunc(fields, func(f *ast.Field) bool { return len(f.Names) == 0 }) {
		return errors.New("it must be names and a type, such as `x, y int`")
	}
	for _, field := range fields {
		typeText, isRest := strings.CutPrefix(strings.ReplaceAll(source[field.Type.Pos()-1:field.Type.End()-1], "[_]", "..."), "...")
		typ, err := (&pattern{packages: p.packages, members: p.members, userText: p.userText}).parse(s, typeText)
		if err != nil {
			return err
		}
		for _, name := range field.Names {
			if p.variableOf(ast.NewIdent(name.Name)) != nil {
				return fmt.Errorf("`%s` is declared twice", name.Name)
			}
			p.variables = append(p.variables, &variable{name: name.Name, typ: typ, isRest: isRest})
		}
	}
	return nil
}

// parse parses an expression and resolves its names. It removes the qualifier of
// an unexported name, which the type checker would reject, and the dots after a rest variable.
func (p *pattern) parse(s *edit.Session, source string) (*template, error) {
	t, err := parseTemplate(s.Fset, source)
	if err != nil {
		return nil, err
	}
	if renamed := p.withoutNamesakes(t); renamed != source {
		return p.parse(s, renamed)
	}
	text := []byte(source)
	blank := func(start, end token.Pos) { copy(text[start-t.start:], strings.Repeat(" ", int(end-start))) }
	for c := range t.root.Preorder((*ast.Ident)(nil)) {
		ident := c.Node().(*ast.Ident)
		if v := p.variableOf(ident); v != nil && isFreeName(c) && v.isRest {
			call, _ := c.Parent().Node().(*ast.CallExpr)
			if c.ParentEdgeKind() != edge.CallExpr_Args || call.Args[len(call.Args)-1] != ident {
				return nil, fmt.Errorf("`%s` stands for the remaining arguments, so it must be the last of a call", v.name)
			}
			if call.Ellipsis.IsValid() {
				blank(call.Ellipsis, call.Ellipsis+3)
			}
		} else if v == nil && isFreeName(c) {
			if err := p.resolve(s, c, blank); err != nil {
				return nil, err
			}
		}
	}
	return parseTemplate(s.Fset, string(text))
}

// withoutNamesakes returns a template's source with [namesakeSuffix] on the
// qualifiers that would clash with an unexported name once that has lost its own.
func (p *pattern) withoutNamesakes(t *template) string {
	source := t.source
	for _, c := range slices.Backward(slices.Collect(t.root.Preorder((*ast.SelectorExpr)(nil)))) {
		selector := c.Node().(*ast.SelectorExpr)
		x, ok := selector.X.(*ast.Ident)
		if ok && selector.Sel.IsExported() && p.variableOf(x) == nil && strings.Contains(p.userText, x.Name+"."+x.Name) {
			source = source[:x.End()-t.start] + namesakeSuffix + source[x.End()-t.start:]
		}
	}
	return source
}

// parseTemplate parses an expression. An identifier has an Obj if a function literal in it declares the name.
func parseTemplate(fset *token.FileSet, source string) (*template, error) {
	const header = "package p; var _ = "
	file, err := parser.ParseFile(fset, "", header+source, 0)
	var syntaxErrors scanner.ErrorList
	if errors.As(err, &syntaxErrors) {
		return nil, errors.New("it is not a Go expression or type: " + syntaxErrors[0].Msg)
	}
	values := file.Decls[0].(*ast.GenDecl).Specs[0].(*ast.ValueSpec).Values
	if len(file.Decls) > 1 || len(values) > 1 {
		return nil, errors.New("it must be one expression or type")
	}
	root, _ := inspector.New([]*ast.File{file}).Root().FindNode(ast.Unparen(values[0]))
	return &template{source: source, start: file.FileStart + token.Pos(len(header)), root: root}, nil
}

// isFreeName reports whether an identifier of a template must be declared outside it.
func isFreeName(c inspector.Cursor) bool {
	ident := c.Node().(*ast.Ident)
	switch c.ParentEdgeKind() {
	case edge.SelectorExpr_Sel, edge.Field_Names:
		return false
	case edge.KeyValueExpr_Key:
		_, isMap := c.Parent().Parent().Node().(*ast.CompositeLit).Type.(*ast.MapType)
		return isMap && ident.Obj == nil
	}
	return ident.Obj == nil && ident.Name != "_"
}

// resolve records the package that a free name is, or belongs to. blank erases a range of the source.
func (p *pattern) resolve(s *edit.Session, c inspector.Cursor, blank func(start, end token.Pos)) error {
	name := c.Node().(*ast.Ident).Name
	selector, isOperand := c.Parent().Node().(*ast.SelectorExpr)
	isOwnQualifier := isOperand && selector.Sel.Name == name
	if p.members[name] != "" && !isOwnQualifier || types.Universe.Lookup(name) != nil {
		return nil
	}
	problem := fmt.Errorf("`%s` is not declared; declare it with --var '%[1]s TYPE', or put its package's name before it", name)
	if isOperand {
		importPath, err := s.ResolvePackageName(strings.TrimSuffix(name, namesakeSuffix), selector.Sel.Name, nil)
		switch member := selector.Sel.Name; {
		case err != nil:
			problem = fmt.Errorf("%w, or declare a variable with --var '%s TYPE'", err, name)
		case ast.IsExported(member):
			p.packages[name] = importPath
			return nil
		case p.variableOf(selector.Sel) != nil:
			return fmt.Errorf("`%s` is both a variable and a name of package %s; rename the variable", member, name)
		default:
			p.members[member] = importPath
			blank(selector.Pos(), selector.Sel.Pos())
			return nil
		}
	}
	paths := declaringPackages(s, name)
	if len(paths) != 1 {
		return problem
	}
	p.members[name] = paths[0]
	s.Note("`" + name + "` means the one in " + paths[0])
	return nil
}

// declaringPackages returns the repository's packages that declare a name at package level.
func declaringPackages(s *edit.Session, name string) []string {
	var paths []string
	for _, f := range s.Files {
		if f.IsBuilt() && !f.IsExternalTest() && f.Contains(name) && f.DeclaredNames()[name] {
			paths = append(paths, s.ImportPath(f.Folder()))
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// variableOf returns the variable that a node of a template names, or nil.
func (p *pattern) variableOf(node ast.Node) *variable {
	if ident, ok := node.(*ast.Ident); ok && ident.Obj == nil {
		for _, v := range p.variables {
			if v.name == ident.Name {
				return v
			}
		}
	}
	return nil
}

// uses returns the uses of a variable in a template, or those of all variables if v is nil.
func (p *pattern) uses(t *template, v *variable) []inspector.Cursor {
	var found []inspector.Cursor
	for c := range t.root.Preorder((*ast.Ident)(nil)) {
		if used := p.variableOf(c.Node()); used != nil && isFreeName(c) && (v == nil || used == v) {
			found = append(found, c)
		}
	}
	return found
}

// memberAt returns the import path and the name of the package-level name at a node of a template, or "" and "".
func (p *pattern) memberAt(c inspector.Cursor) (importPath, name string) {
	switch node := c.Node().(type) {
	case *ast.Ident:
		if isFreeName(c) && p.variableOf(node) == nil && p.members[node.Name] != "" {
			return p.members[node.Name], node.Name
		}
	case *ast.SelectorExpr:
		if x, ok := node.X.(*ast.Ident); ok && x.Obj == nil && p.variableOf(x) == nil && p.packages[x.Name] != "" {
			return p.packages[x.Name], node.Sel.Name
		}
	}
	return "", ""
}
