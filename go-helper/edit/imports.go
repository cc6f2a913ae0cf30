// This file decides what each package is called in an edited file, and which
// imports the file gains and loses.
//
// The edited file is not type-checked here. As in goimports, a selector's operand
// is taken as a package name if the parser finds no declaration of it in the file.

package edit

import (
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"slices"
	"strings"
)

// A parsedText is Go source with its syntax tree, in which identifiers are resolved within the file.
type parsedText struct {
	text   []byte
	syntax *ast.File
	err    error // the syntax errors, or nil
}

func parseText(text []byte) parsedText {
	syntax, err := parser.ParseFile(token.NewFileSet(), "", text, parser.ParseComments)
	return parsedText{text: text, syntax: syntax, err: err}
}

func (p parsedText) offset(pos token.Pos) int { return int(pos - p.syntax.FileStart) }

// operands returns the identifiers that are followed by a dot and a name.
func (p parsedText) operands() []*ast.Ident {
	var found []*ast.Ident
	for _, selector := range p.qualified() {
		found = append(found, selector.X.(*ast.Ident))
	}
	return found
}

// qualified returns the selectors whose operand is an identifier, such as io.Writer.
func (p parsedText) qualified() []*ast.SelectorExpr {
	var found []*ast.SelectorExpr
	for node := range ast.Preorder(p.syntax) {
		if selector, ok := node.(*ast.SelectorExpr); ok {
			if _, ok := selector.X.(*ast.Ident); ok {
				found = append(found, selector)
			}
		}
	}
	return found
}

// An importNamer chooses the names of the packages that one file's placeholders refer to.
type importNamer struct {
	session *Session
	file    *File
	ownPath string            // the path that needs no qualifier
	old     map[string]string // the names that the file's imports declare, by path
	names   map[string]string // the names chosen so far, by path; "" for no qualifier
	// siblings holds the edited syntax of the folder's other files that have been parsed so far.
	siblings map[*File]*ast.File
}

// renderWithNames renders f with a name for each package that nothing hides.
func (s *Session) renderWithNames(f *File) (*rendering, parsedText, *importNamer) {
	n := &importNamer{session: s, file: f, old: map[string]string{}, names: map[string]string{}, siblings: map[*File]*ast.File{}}
	// The edits may have changed the package clause and the imports.
	header := parseText(s.render(f, func(placeholder) string { return "_" }).text).syntax
	n.ownPath = s.ImportPath(FolderOf(f.newPath))
	if strings.HasSuffix(f.newPath, "_test.go") && strings.HasSuffix(header.Name.Name, "_test") {
		n.ownPath += "_test"
	} else if header.Name.Name == "main" && !f.isCreated && !f.IsBuilt() && s.PackageName(n.ownPath) != "main" {
		n.ownPath = "" // an ignored program, such as a generator, imports the package of its folder
	}
	for _, spec := range header.Imports {
		if name := s.ImportName(spec); name != "_" {
			n.old[ImportedPath(spec)] = name
		}
	}
	r := s.render(f, n.nameOf)
	parsed := parseText(r.text)
	if n.renameHidden(r, parsed) {
		r = s.render(f, n.nameOf)
		parsed = parseText(r.text)
	}
	return r, parsed, n
}

func (n *importNamer) nameOf(p placeholder) string {
	name, isChosen := n.names[p.importPath]
	if !isChosen {
		switch old := n.old[p.importPath]; {
		case p.importPath == n.ownPath || old == ".":
		case old != "":
			name = old
		case p.preferredName != "":
			name = p.preferredName
		default:
			name = n.session.usualName(p.importPath, FolderOf(n.file.newPath))
		}
		n.names[p.importPath] = name
	}
	return name
}

// renameHidden chooses an alias for each package whose name means something else
// at one of its uses, and reports whether there was any.
func (n *importNamer) renameHidden(r *rendering, parsed parsedText) bool {
	hidden := map[string]bool{}
	owners := map[string]string{} // the import path that has each name
	for _, operand := range parsed.operands() {
		importPath, isPlaceholder := r.qualifiers[parsed.offset(operand.Pos())]
		if isPlaceholder && operand.Obj != nil {
			hidden[importPath] = true
		}
		for oldPath, oldName := range n.old {
			if operand.Obj == nil && operand.Name == oldName && (!isPlaceholder || importPath == oldPath) {
				owners[oldName] = oldPath
			}
		}
	}
	inFile := Identifiers(parsed.syntax)
	isRenamed := false
	for _, importPath := range slices.Sorted(maps.Keys(n.names)) {
		name := n.names[importPath]
		if name == "" {
			continue
		}
		isTaken := owners[name] != "" && owners[name] != importPath
		if hidden[importPath] || isTaken || n.isDeclaredInPackage(name) {
			name = FreshName(aliasFor(importPath, name), func(alias string) bool {
				return inFile[alias] || owners[alias] != "" || n.isDeclaredInPackage(alias)
			})
			n.names[importPath], isRenamed = name, true
		}
		owners[name] = importPath
	}
	return isRenamed
}

// aliasFor returns the usual kind of alias for a package whose name is taken.
func aliasFor(importPath, name string) string {
	if isStandard(importPath) {
		return "std" + name
	}
	return name + "pkg"
}

// isStandard reports whether an import path looks like the standard library's, whose first element has no dot.
func isStandard(importPath string) bool {
	first, _, _ := strings.Cut(importPath, "/")
	return !strings.Contains(first, ".")
}

// isDeclaredInPackage reports whether another file of the package declares a name, after the edits.
func (n *importNamer) isDeclaredInPackage(name string) bool {
	s := n.session
	for _, other := range slices.Concat(s.Files, s.created) {
		isInFolder := other.newPath != "" && FolderOf(other.newPath) == FolderOf(n.file.newPath)
		if other == n.file || !isInFolder || !other.isEdited() && !other.Contains(name) {
			continue
		}
		if n.siblings[other] == nil {
			n.siblings[other] = parseText(s.render(other, func(placeholder) string { return "_" }).text).syntax
		}
		syntax := n.siblings[other]
		isSamePackage := strings.HasSuffix(syntax.Name.Name, "_test") == strings.HasSuffix(n.ownPath, "_test")
		if isSamePackage && syntax.Scope != nil && syntax.Scope.Lookup(name) != nil {
			return true
		}
	}
	return false
}

// mendImports returns the rendered text with the imports that its code needs.
// An import that was unused before the edits stays.
func (n *importNamer) mendImports(r *rendering, parsed parsedText) []byte {
	usedByName, usedPaths := map[string]bool{}, map[string]bool{}
	var splices []splice
	for _, operand := range parsed.operands() {
		offset := parsed.offset(operand.Pos())
		if importPath, isPlaceholder := r.qualifiers[offset]; isPlaceholder {
			usedPaths[importPath] = true
		} else if alias := n.aliasOfOldName(operand.Name); operand.Obj == nil && alias != "" {
			splices = append(splices, splice{offset, offset + len(operand.Name), alias})
		} else if operand.Obj == nil {
			usedByName[operand.Name] = true
		}
	}
	var removed []int
	for i, spec := range parsed.syntax.Imports {
		importPath, name := ImportedPath(spec), n.session.ImportName(spec)
		switch {
		case usedPaths[importPath] && name != "_" && name != "." && !usedByName[name]:
			if alias := n.names[importPath]; alias != name {
				splices = append(splices, splice{parsed.offset(spec.Pos()), parsed.offset(spec.Path.Pos()), alias + " "})
			}
		case importPath == n.ownPath || !usedByName[name] && n.hasBecomeUnused(importPath, name, parsed):
			removed = append(removed, i)
		}
	}
	text := applySplices(parsed.text, splices)
	for _, i := range slices.Backward(removed) {
		text = removeImport(text, i)
	}
	for _, importPath := range slices.Sorted(maps.Keys(usedPaths)) {
		if name := n.names[importPath]; n.old[importPath] == "" && name == n.session.PackageName(importPath) {
			text = n.addImport(text, "", importPath)
		} else if n.old[importPath] == "" {
			text = n.addImport(text, name, importPath)
		}
	}
	for _, importPath := range n.file.blankImports {
		if !slices.ContainsFunc(parseImports(text).syntax.Imports, func(spec *ast.ImportSpec) bool { return ImportedPath(spec) == importPath }) {
			text = n.addImport(text, "_", importPath)
		}
	}
	return text
}

// aliasOfOldName returns the new name of an import that had to be renamed, or "".
func (n *importNamer) aliasOfOldName(oldName string) string {
	for importPath, name := range n.old {
		if alias := n.names[importPath]; name == oldName && alias != "" && alias != oldName {
			return alias
		}
	}
	return ""
}

// hasBecomeUnused reports whether the edits removed the last use of an import
// whose name no selector in the new text has.
func (n *importNamer) hasBecomeUnused(importPath, name string, parsed parsedText) bool {
	f := n.file
	if f.isCreated || n.session.KeepsImports || name == "_" || importPath == "C" {
		return false
	}
	if name != "." {
		usedBefore := func(operand *ast.Ident) bool { return operand.Obj == nil && operand.Name == name }
		return !f.HasImport(importPath) || slices.ContainsFunc(parseText(f.text).operands(), usedBefore)
	}
	if _, hasPlaceholder := n.names[importPath]; hasPlaceholder || f.Unit() == nil {
		return false
	}
	pkg := f.Unit().importer.Package(importPath)
	if pkg == nil {
		return false
	}
	for identifier := range Identifiers(parsed.syntax) {
		// A name that the file's own package now declares has moved there.
		object := pkg.Scope().Lookup(identifier)
		if object != nil && object.Exported() && parsed.syntax.Scope.Lookup(identifier) == nil && !n.isDeclaredInPackage(identifier) {
			return false
		}
	}
	return true
}
