// This file reads the expressions of --arg, whose names are resolved anew at each call.

package signature

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/types"
	"slices"
	"strings"

	"gosight/helper/edit"
)

// A flaggedArgument is the expression that --arg gives for a new parameter.
type flaggedArgument struct {
	flag   string
	text   string
	syntax ast.Expr // its positions are offsets in text, plus 1
	names  map[string]bool
	// problem says why it could not be used at some call, and isUsed that it could at some other.
	problem error
	isUsed  bool
}

// hasFlag reports whether --arg names a parameter.
func (c *change) hasFlag(param string) bool {
	return slices.ContainsFunc(c.Args, func(flag string) bool {
		name, _, _ := strings.Cut(flag, "=")
		return strings.TrimSpace(name) == param
	})
}

func (c *change) parseFlagged(sh *shape) error {
	for _, flag := range c.Args {
		name, text, hasValue := strings.Cut(flag, "=")
		name, text = strings.TrimSpace(name), strings.TrimSpace(text)
		if !hasValue {
			return fmt.Errorf("--arg `%s` is not NAME=EXPR", flag)
		}
		i := slices.IndexFunc(sh.params, func(s *slot) bool { return s.name == name && s.from == added })
		if i < 0 {
			return fmt.Errorf("--arg `%s`: --to has no new parameter named %s", flag, name)
		}
		if c.flagged[sh.params[i]] != nil {
			return fmt.Errorf("--arg is given twice for %s", name)
		}
		source := text
		if sh.params[i].isVariadic {
			source = strings.TrimSuffix(text, "...")
		}
		syntax, err := parser.ParseExpr(source)
		if err != nil {
			return fmt.Errorf("--arg `%s` is not a Go expression: %w", flag, err)
		}
		c.flagged[sh.params[i]] = &flaggedArgument{flag: flag, text: text, syntax: syntax, names: edit.Identifiers(syntax)}
	}
	return nil
}

// checkFlaggedAreUsable returns an error if an expression of --arg means nothing at any call.
func (c *change) checkFlaggedAreUsable() error {
	for _, param := range c.families[0].shape.params {
		if argument := c.flagged[param]; argument != nil && argument.problem != nil && !argument.isUsed {
			if c.Thread {
				return fmt.Errorf("--arg `%s` serves only where threading stops, so give --stop for the callers that can supply it: %w", argument.flag, argument.problem)
			}
			return fmt.Errorf("--arg `%s`: %w", argument.flag, argument.problem)
		}
	}
	return nil
}

// flaggedCode returns the code of an argument at a call. It fails if one of its names means nothing there.
func (c *change) flaggedCode(argument *flaggedArgument, at cursor) (edit.Code, bool) {
	var code strings.Builder
	copied := 0
	for _, name := range freeNames(argument.syntax) {
		replacement, end, err := c.resolveFlagged(name, at)
		if err != nil {
			argument.problem = err
			return "", false
		}
		code.WriteString(argument.text[copied:name.ident.Pos()-1] + replacement)
		copied = int(end.End() - 1)
	}
	argument.isUsed = true
	return code.String() + argument.text[copied:], true
}

// A freeName is an identifier that an expression does not declare itself.
type freeName struct {
	ident    *ast.Ident
	selected *ast.Ident // the name after its dot, or nil
}

// freeNames returns the free names of an expression in order. The key of a composite literal is taken as a field.
func freeNames(e ast.Expr) []freeName {
	var names []freeName
	declared, skipped := map[string]bool{"_": true}, map[ast.Node]bool{}
	selected := map[ast.Node]*ast.Ident{}
	for node := range ast.Preorder(e) {
		switch node := node.(type) {
		case *ast.SelectorExpr:
			skipped[node.Sel], selected[node.X] = true, node.Sel
		case *ast.KeyValueExpr:
			skipped[node.Key] = true
		case *ast.Field:
			for _, name := range node.Names {
				declared[name.Name] = true
			}
		case *ast.AssignStmt:
			for _, target := range node.Lhs {
				if name, ok := target.(*ast.Ident); ok {
					declared[name.Name] = true
				}
			}
		case *ast.Ident:
			if !skipped[node] && !declared[node.Name] {
				names = append(names, freeName{node, selected[node]})
			}
		}
	}
	return names
}

// resolveFlagged returns the code for a free name at a call, and the last identifier that this code stands for.
// The name is looked up in the scope of the call, then in the subject's package, and then among packages.
func (c *change) resolveFlagged(name freeName, at cursor) (edit.Code, *ast.Ident, error) {
	pos, text := at.Node().Pos(), name.ident.Name
	unit := c.unit(at.Node())
	_, object := unit.ScopeAt(pos).LookupParent(text, pos)
	if object != nil && name.selected != nil {
		if member, _, _ := types.LookupFieldOrMethod(object.Type(), true, unit.Pkg, name.selected.Name); member == nil {
			object = nil
		}
	}
	if object != nil && !is[*types.PkgName](object) {
		c.passed[object.Pos()] = true
		return c.nameOf(object), name.ident, nil
	}
	if own := c.subject.unit.Pkg.Scope().Lookup(text); own != nil && own.Exported() {
		return c.Qualified(c.subject.unit.Pkg.Path(), text), name.ident, nil
	}
	if name.selected == nil {
		return "", nil, fmt.Errorf("%s is not in scope at %s", text, c.Place(pos))
	}
	path, err := c.ResolvePackageName(text, name.selected.Name, c.FileAt(c.subject.at.Node().Pos()))
	if err != nil {
		if path, err = c.ResolvePackageName(text, name.selected.Name, c.FileAt(pos)); err != nil {
			return "", nil, fmt.Errorf("%s is no variable at %s, and %w", text, c.Place(pos), err)
		}
	}
	return c.Qualified(path, name.selected.Name), name.selected, nil
}
