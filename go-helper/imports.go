// This file loads the packages that a job imports. Importers only ever see
// packages read back from export data, so a run from a warm cache gives the same
// facts as a cold run.

package main

import (
	"go/ast"
	"go/types"
	"maps"
	"slices"
	"strconv"

	"gosight/helper/exportdata"
)

// loadImports returns the packages that a job imports, by unit number, and their importer. An
// isolated job gets packages of its own, with only the names that its files select from them.
func (runner *jobRunner) loadImports(j *job, sources []*sourceFile) (map[int]*types.Package, *exportdata.Importer, error) {
	importer := runner.importer
	var uses importUses
	if j.Isolate {
		importer, uses = runner.store.NewImporter(runner.fset), findImportUses(j, sources)
	}
	// Units are numbered in dependency order, so a test variant is met before any package that refers to it.
	units := slices.Collect(maps.Values(j.Imports))
	if j.UnderTest != nil {
		units = append(units, *j.UnderTest)
	}
	slices.Sort(units)
	loaded := map[int]*types.Package{}
	for _, unit := range slices.Compact(units) {
		name, err := runner.store.PackageName(unit)
		if err != nil {
			return nil, nil, err
		}
		if !j.Isolate || slices.Contains(uses.localNames[unit], ".") {
			loaded[unit], err = importer.Import(unit)
		} else {
			loaded[unit], err = importer.ImportNames(unit, uses.selectedFrom(unit, name))
		}
		if err != nil {
			return nil, nil, err
		}
	}
	return loaded, importer, nil
}

// importUses says, from syntax alone, which names the files of a job may use of their imports.
type importUses struct {
	localNames map[int][]string           // the names that import declarations give to each unit
	selected   map[string]map[string]bool // has [x][y] for each selector x.y
}

func findImportUses(j *job, sources []*sourceFile) importUses {
	uses := importUses{localNames: map[int][]string{}, selected: map[string]map[string]bool{}}
	for _, s := range sources {
		for _, spec := range s.syntax.Imports {
			path, _ := strconv.Unquote(spec.Path.Value)
			if unit, ok := j.Imports[path]; ok && spec.Name != nil {
				uses.localNames[unit] = append(uses.localNames[unit], spec.Name.Name)
			}
		}
		ast.Inspect(s.syntax, func(node ast.Node) bool {
			if selector, ok := node.(*ast.SelectorExpr); ok {
				uses.add(selector)
			}
			return true
		})
	}
	return uses
}

func (u importUses) add(selector *ast.SelectorExpr) {
	if operand, ok := selector.X.(*ast.Ident); ok {
		if u.selected[operand.Name] == nil {
			u.selected[operand.Name] = map[string]bool{}
		}
		u.selected[operand.Name][selector.Sel.Name] = true
	}
}

// selectedFrom returns the sorted names that are selected from any name of a unit's package.
func (u importUses) selectedFrom(unit int, packageName string) []string {
	names := slices.Collect(maps.Keys(u.selected[packageName]))
	for _, localName := range u.localNames[unit] {
		names = slices.AppendSeq(names, maps.Keys(u.selected[localName]))
	}
	slices.Sort(names)
	return slices.Compact(names)
}
