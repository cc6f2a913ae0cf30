// This file looks after what packages do when they are initialised. It keeps
// those effects where a blank import can, and otherwise adds a todo.

package move

import (
	"go/ast"
	"maps"
	"slices"

	"gosight/helper/edit"
	"gosight/helper/refactor/decls"
)

// checkInitialisation adds todos for the code that runs at start-up, if the move changes its order or the programs that run it.
func (m *mover) checkInitialisation() {
	code := decls.Filter(m.sourceDecls(), func(d *decls.Decl) bool { return !d.File.IsTest() })
	othersHaveEffects := slices.ContainsFunc(code, func(d *decls.Decl) bool { return !m.moved[d] && m.index.HasEffects(d) })
	effectful := decls.Filter(code, func(d *decls.Decl) bool {
		return m.moved[d] && (m.index.HasOutsideEffects(d) || othersHaveEffects && d.Kind == decls.Var && m.index.HasEffects(d))
	})
	if len(effectful) > 0 {
		m.s.Todo(effectful[0].Name.Pos(), edit.Behaviour, "what "+decls.Names(effectful)+" did at start-up now happens when "+m.destPath+
			" is initialised, which may be in another order or in other programs")
	}
	for _, d := range decls.Filter(code, (*decls.Decl).IsInit) {
		m.checkFilled(d, code)
	}
}

// keepMovedEffects makes the programs that had a source package import the destination,
// if the moved code has effects at start-up. The source imports it, unless that is a cycle.
func (m *mover) keepMovedEffects(folder string, imports decls.Imports) {
	effectful := decls.Filter(m.index.InFolder(folder), func(d *decls.Decl) bool {
		return m.moved[d] && !d.File.IsTest() && m.index.HasOutsideEffects(d)
	})
	if len(effectful) == 0 || m.destName == "main" {
		return
	}
	source, belowDest := m.s.ImportPath(folder), imports.Reachable(m.destPath)
	isBlankSource := func(spec *ast.ImportSpec) bool { return edit.ImportedPath(spec) == source }
	// The source's own files come first, since an import there serves all the others.
	for _, f := range slices.Concat(m.s.FilesIn(folder), m.s.Files) {
		from := m.s.ImportPath(f.Folder())
		isHost := f.Folder() == folder || f.PackageName == "main" || f.HasImport(source) && slices.ContainsFunc(decls.BlankImports(f), isBlankSource)
		if !isHost || !f.IsBuilt() || f.IsTest() || f.IsGenerated || m.whole[f] || belowDest[from] || !canImport(from, m.destPath) || constraintOf(f) != "" {
			continue
		}
		if reached := imports.Reachable(from); reached[source] && !reached[m.destPath] {
			f.AddBlankImport(m.destPath)
			imports[from] = append(imports[from], m.destPath)
			m.s.Note(f.Path + " gains a blank import of " + m.destPath + ", to keep the effects of " + decls.Names(effectful))
		}
	}
}

// checkFilled adds todos for the variables that the move parts from an init function, if it sets them or what they depend on.
func (m *mover) checkFilled(init *decls.Decl, code []*decls.Decl) {
	filled := m.index.Fills(init)
	for _, v := range code {
		if v.Kind != decls.Var || m.moved[v] == m.moved[init] || len(filled) == 0 {
			continue
		}
		if filled[v.ID] {
			m.s.Todo(init.Name.Pos(), edit.Behaviour, "this init sets "+m.nameOf(v)+
				", which is now in another package; a program that imports only that package does not run it")
			continue
		}
		for _, read := range decls.Closure(decls.Set{v: true}, m.needs).Sorted() {
			if filled[read.ID] {
				m.s.Todo(v.Name.Pos(), edit.Behaviour, m.nameOf(v)+" depends on "+m.nameOf(read)+", and may now be initialised after the init at "+
					m.s.Place(init.Name.Pos())+" has set that")
				break
			}
		}
	}
}

// keepImportedEffects adds a blank import where a package would lose an import whose initialisation has effects.
func (m *mover) keepImportedEffects(g graph) {
	imports := g.outsideTests()
	for _, f := range slices.Clone(m.index.Files) {
		from := m.s.ImportPath(f.Folder())
		isSource := slices.Contains(m.sources, f.Folder())
		if isSource && (f.IsTest() || m.vanishes(f.Folder())) {
			continue
		}
		start := []string{from}
		for _, e := range slices.Concat(g[from], g[from+"_test"]) {
			if f.IsTest() {
				start = append(start, e.to)
			}
		}
		kept := imports.Reachable(start...)
		for _, dropped := range f.Imports {
			isBlank := slices.ContainsFunc(decls.BlankImports(f), func(spec *ast.ImportSpec) bool { return edit.ImportedPath(spec) == dropped })
			if folder, isOwn := m.s.PackageFolder(dropped); kept[dropped] || isOwn && m.vanishes(folder) {
				continue
			}
			if !isBlank && !m.index.LosesEffects(dropped, imports, kept, m.moved) {
				continue
			}
			// An external test may import a package that imports the one under test.
			if m.whole[f] || !f.IsExternalTest() && imports.Reachable(dropped)[from] {
				m.s.Todo(f.Syntax().Package, edit.Behaviour, from+" no longer imports "+dropped+", whose initialisation has effects")
			} else {
				f.AddBlankImport(dropped)
				m.s.Note(f.Path + " keeps a blank import of " + dropped + ", whose initialisation has effects")
			}
			if !f.IsTest() {
				imports[from] = append(imports[from], dropped)
			}
			maps.Copy(kept, imports.Reachable(dropped))
		}
	}
	for _, folder := range m.sources {
		m.keepMovedEffects(folder, imports)
	}
	m.checkLeftBehind(g.outsideTests().Reachable(m.destPath))
}

// checkLeftBehind adds a todo if moved functions leave a blank import of their file, which they may rely on.
func (m *mover) checkLeftBehind(imported map[string]bool) {
	for _, f := range m.index.Files {
		moved := decls.Filter(m.index.In(f), func(d *decls.Decl) bool { return m.moved[d] && d.Kind != decls.Type && d.Kind != decls.Const })
		for _, spec := range decls.BlankImports(f) {
			if len(moved) > 0 && !m.whole[f] && !imported[edit.ImportedPath(spec)] {
				m.s.Todo(moved[0].Name.Pos(), edit.Behaviour, f.Path+" imports "+edit.ImportedPath(spec)+" for its effects; import it here too if this code relies on them")
			}
		}
	}
}
