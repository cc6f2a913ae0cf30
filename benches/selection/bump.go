// This file checks the selection for a commit that changes dependencies. It finds the changed
// functions by comparing their code, and runs the tests that were not selected with coverage of them.

package selection

import (
	"context"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/tools/go/packages"

	"gosight/benches/internal/corpus"
	"gosight/benches/internal/process"
	"gosight/benches/internal/sets"
)

// dependencyFunctions has the third-party packages of a build, by import path.
type dependencyFunctions map[string]dependencyPackage

type dependencyPackage struct {
	dir   string
	files []string
	code  sets.Set[string] // the tokens of each function
}

// A bumpCheck is the result of running the tests that a bump does not select.
type bumpCheck struct {
	changedFunctions, testsRun int
	misses                     []string
}

func listDependencyFunctions(ctx context.Context, repo *corpus.Repository) (dependencyFunctions, error) {
	const mode = packages.NeedName | packages.NeedFiles | packages.NeedImports | packages.NeedDeps | packages.NeedModule
	roots, err := repo.ModuleSets[0].Load(ctx, mode, true)
	if err != nil {
		return nil, err
	}
	found := dependencyFunctions{}
	for pkg := range packages.Postorder(roots) {
		if err := repo.LoadError(pkg); err != nil {
			return nil, err
		}
		if pkg.Module == nil || pkg.Module.Main {
			continue
		}
		p := dependencyPackage{pkg.Dir, pkg.GoFiles, sets.Set[string]{}}
		for _, file := range pkg.GoFiles {
			if err := forEachFunction(file, func(_ int, code string) { p.code[code] = true }); err != nil {
				return nil, err
			}
		}
		found[pkg.PkgPath] = p
	}
	return found, nil
}

// forEachFunction calls use with the offset of the name, and the tokens, of each function in a file.
func forEachFunction(path string, use func(nameOffset int, code string)) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, path, text, parser.SkipObjectResolution)
	if err != nil {
		return err
	}
	offset := fset.File(file.Pos()).Offset
	for _, decl := range file.Decls {
		if decl, ok := decl.(*ast.FuncDecl); ok {
			use(offset(decl.Name.Pos()), tokensOf(text[offset(decl.Pos()):offset(decl.End())]))
		}
	}
	return nil
}

// tokensOf returns code without its comments, layout, commas and semicolons.
func tokensOf(code []byte) string {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(code)), code, nil, 0)
	var tokens strings.Builder
	for _, kind, text := s.Scan(); kind != token.EOF; _, kind, text = s.Scan() {
		if kind != token.SEMICOLON && kind != token.COMMA {
			tokens.WriteString(kind.String() + text + " ")
		}
	}
	return tokens.String()
}

// changedSince returns an inventory of the functions whose code is not in before, and the import
// paths of their packages by folder.
func (after dependencyFunctions) changedSince(before dependencyFunctions) (*inventory, map[string]string, error) {
	changed := &inventory{functions: map[string]declaredFunction{}, files: map[string][]declaredFunction{}}
	pathByDir := map[string]string{}
	for pkgPath, pkg := range after {
		for _, file := range pkg.files {
			isChanged := sets.Set[int]{}
			if err := forEachFunction(file, func(offset int, code string) { isChanged[offset] = !before[pkgPath].code[code] }); err != nil {
				return nil, nil, err
			}
			all := &inventory{functions: map[string]declaredFunction{}, files: map[string][]declaredFunction{}}
			if err := all.addFile(pkgPath, file); err != nil {
				return nil, nil, err
			}
			key := pkgPath + "/" + filepath.Base(file)
			for _, fn := range all.files[key] {
				if isChanged[fn.NamePos.Offset] {
					changed.functions[fn.ID], changed.files[key], pathByDir[pkg.dir] = fn, append(changed.files[key], fn), pkgPath
				}
			}
		}
	}
	return changed, pathByDir, nil
}

// checkBump runs the unselected tests of each binary that links a changed function, all at once.
func checkBump(ctx context.Context, repo *corpus.Repository, inv *inventory, before dependencyFunctions, selected sets.Set[string]) (bumpCheck, error) {
	after, err := listDependencyFunctions(ctx, repo)
	if err != nil {
		return bumpCheck{}, err
	}
	changed, pathByDir, err := after.changedSince(before)
	if err != nil {
		return bumpCheck{}, err
	}
	check := bumpCheck{changedFunctions: len(changed.functions)}
	for _, binary := range inv.binaries {
		var covered, names []string
		for dir, pkgPath := range pathByDir {
			if binary.linkedDirs[dir] {
				covered = append(covered, pkgPath)
			}
		}
		for _, id := range binary.tests {
			if !selected[id] {
				names = append(names, corpus.ShortName(id))
			}
		}
		if len(covered) == 0 || len(names) == 0 {
			continue
		}
		executed, err := executedBy(ctx, binary, names, covered, changed)
		if errors.Is(err, errNoTestRan) {
			continue
		} else if err != nil {
			return check, err
		}
		check.testsRun += len(names)
		if len(executed) > 0 {
			check.misses = append(check.misses, fmt.Sprintf("unselected tests of %s execute %v", binary.pkg, executed.Without(nil)))
		}
	}
	return check, nil
}

// errNoTestRan means that a TestMain has left early, as one that needs privileges does.
var errNoTestRan = errors.New("no test ran")

// executedBy returns those of the changed functions that some tests of a binary execute.
func executedBy(ctx context.Context, binary testBinary, tests, covered []string, changed *inventory) (sets.Set[string], error) {
	scratch, err := os.MkdirTemp("", "gosight-coverage-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	profile := filepath.Join(scratch, "profile")
	args := []string{"test", "-vet=off", "-short", "-timeout=2m", "-covermode=set", "-coverprofile=" + profile,
		"-coverpkg=" + strings.Join(covered, ","), "-run=^(" + strings.Join(tests, "|") + ")$", binary.pkg}
	// A test that fails still writes its coverage.
	stdout, _, runErr := process.Command{Program: "go", Args: args, Dir: binary.modules.Dir, Env: []string{"GOWORK=" + binary.modules.GoWork}}.Run(ctx)
	if hasCoverage := strings.Contains(string(stdout), "coverage:"); !hasCoverage && runErr == nil {
		return nil, errNoTestRan
	} else if !hasCoverage {
		return nil, fmt.Errorf("the tests of %s gave no coverage: %w", binary.pkg, runErr)
	}
	text, err := os.ReadFile(profile)
	if err != nil {
		return nil, err
	}
	return changed.executedIn(string(text))
}
