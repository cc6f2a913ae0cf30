package main

import (
	"context"
	"fmt"
	"go/ast"
	"go/token"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

// A program is every unit of a repository, loaded whole by go/packages.
type program struct {
	repo     *repository
	packages []*packageCopy
}

// A packageCopy is one type-checked copy of a repository package. A package
// has one for each unit that loads it and each test binary that recompiles it.
type packageCopy struct {
	*packages.Package
	files []sourceFile
	// home is set for the plain package in its own unit and for the variants that hold its tests.
	home bool
	// worlds are the builds that contain this copy. Types are comparable only within one.
	worlds map[world]bool
}

// A world is one test binary of a unit or, with no binary, the unit without tests.
type world struct {
	unit   int
	binary string
}

// A sourceFile is an indexed file. For cgo, syntax is the translation of the file at path.
type sourceFile struct {
	path   string
	syntax *ast.File
	cgo    bool
}

func loadProgram(ctx context.Context, repo *repository) (*program, error) {
	var copies []*packageCopy
	indexed := map[string]bool{}
	for i, u := range repo.units {
		progress("loading %s with go/packages", u.dir)
		roots, err := u.load(ctx, packages.LoadAllSyntax, true)
		if err != nil {
			return nil, err
		}
		worlds := worldsOf(i, roots)
		for pkg := range packages.Postorder(roots) {
			if len(pkg.Errors) > 0 && repo.indexesAny(pkg) {
				return nil, fmt.Errorf("go/packages cannot load %s: %v", pkg.ID, pkg.Errors[0])
			}
			home := slices.Contains(roots, pkg) && !isTestMain(pkg)
			copies = append(copies, &packageCopy{Package: pkg, home: home, worlds: worlds[pkg]})
			for _, file := range pkg.GoFiles {
				indexed[file] = indexed[file] || home && repo.indexes(file)
			}
		}
	}
	p := &program{repo: repo}
	for _, pkg := range copies {
		for _, syntax := range pkg.Syntax {
			if file, ok := sourceOf(pkg.Package, syntax); ok && indexed[file.path] {
				pkg.files = append(pkg.files, file)
			}
		}
		if len(pkg.files) > 0 {
			p.packages = append(p.packages, pkg)
		}
	}
	return p, nil
}

// indexesAny is false for a package that is wholly ignored, whose errors do not matter.
func (r *repository) indexesAny(pkg *packages.Package) bool {
	return !isTestMain(pkg) && (len(pkg.GoFiles) == 0 || slices.ContainsFunc(pkg.GoFiles, r.indexes))
}

// isTestMain recognises the main package that the go command generates for a test binary.
func isTestMain(pkg *packages.Package) bool {
	return pkg.Name == "main" && strings.HasSuffix(pkg.ID, ".test") && pkg.Imports["testing/internal/testdeps"] != nil
}

func isTestVariant(pkg *packages.Package) bool { return strings.HasSuffix(pkg.ID, ".test]") }

func worldsOf(unit int, roots []*packages.Package) map[*packages.Package]map[world]bool {
	worlds := map[*packages.Package]map[world]bool{}
	for pkg := range packages.Postorder(roots) {
		worlds[pkg] = map[world]bool{}
		if !isTestVariant(pkg) {
			worlds[pkg][world{unit: unit}] = true
		}
	}
	for _, root := range roots {
		if isTestMain(root) {
			for pkg := range packages.Postorder([]*packages.Package{root}) {
				worlds[pkg][world{unit, root.ID}] = true
			}
		}
	}
	return worlds
}

func (p *packageCopy) sharesWorld(other *packageCopy) bool {
	for w := range p.worlds {
		if other.worlds[w] {
			return true
		}
	}
	return false
}

// sourceOf finds the file that a syntax tree was written in. cgo's glue has none.
func sourceOf(pkg *packages.Package, syntax *ast.File) (sourceFile, bool) {
	for _, cgo := range []bool{false, true} {
		file := sourceFile{syntax: syntax, cgo: cgo}
		file.path = file.position(pkg.Fset, syntax.Package).Filename
		if slices.Contains(pkg.GoFiles, file.path) {
			return file, true
		}
	}
	return sourceFile{}, false
}

// position follows line directives only where cgo wrote them.
func (f sourceFile) position(fset *token.FileSet, pos token.Pos) token.Position {
	return fset.PositionFor(pos, f.cgo)
}
