// This file type-checks the repository's packages on demand, each against the
// export data of its imports.

package edit

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"

	"gosight/helper/exportdata"
)

// A Unit is a package with its in-package test files, or its external tests,
// type-checked for one target. References to package C have invalid types.
type Unit struct {
	Pkg       *types.Package
	Info      *types.Info
	Files     []*File
	Target    int
	GoVersion string // the module's language version, such as "go1.24"; "" outside a module
	// Errors are the type errors that the unit has before any edit.
	Errors []types.Error
	// ID returns the symbol id of an object, or "" if it has none, as a local variable.
	ID func(types.Object) string

	session  *Session
	spec     unitSpec
	importer *exportdata.Importer
}

// Unit returns the file's unit on the first target that compiles it, or nil if there is none.
func (f *File) Unit() *Unit {
	for _, target := range f.Targets {
		if u := f.UnitOn(target); u != nil {
			return u
		}
	}
	return nil
}

// UnitOn returns the file's unit on a target, or nil if that target does not compile it.
func (f *File) UnitOn(target int) *Unit {
	key := folderOn{f.Folder(), target}
	f.session.loadFolders([]folderOn{key})
	for _, u := range f.session.units[key] {
		if slices.Contains(u.Files, f) {
			return u
		}
	}
	return nil
}

// Load type-checks the units of files in parallel. It only saves time: [File.Unit] loads on demand too.
func (s *Session) Load(files []*File) {
	var keys []folderOn
	for _, f := range files {
		if f.IsBuilt() {
			keys = append(keys, folderOn{f.Folder(), f.Targets[0]})
		}
	}
	s.loadFolders(keys)
}

func (s *Session) loadFolders(keys []folderOn) {
	var missing []folderOn
	for _, key := range keys {
		if _, isLoaded := s.units[key]; !isLoaded {
			s.units[key] = nil
			missing = append(missing, key)
		}
	}
	if len(missing) == 0 {
		return
	}
	var specs [][]unitSpec
	s.ask(message{Units: missing}, &specs)
	var units []*Unit
	for i, key := range missing {
		for _, spec := range specs[i] {
			s.host.Exports.Register(spec.Known)
			u := &Unit{Target: key.Target, GoVersion: spec.GoVersion, session: s, spec: spec}
			for _, path := range spec.Files {
				if f := s.File(path); f != nil && f.Syntax().Name.Name != "" {
					u.Files = append(u.Files, f)
				}
			}
			s.units[key] = append(s.units[key], u)
			units = append(units, u)
		}
	}
	failures := make([]error, len(units))
	var group sync.WaitGroup
	running := make(chan struct{}, runtime.GOMAXPROCS(0))
	for i, u := range units {
		running <- struct{}{}
		group.Go(func() {
			failures[i] = u.check()
			<-running
		})
	}
	group.Wait()
	if err := errors.Join(failures...); err != nil {
		panic(abort{Failure: err.Error()})
	}
}

// An ImporterFunc adapts a function to types.Importer.
type ImporterFunc func(string) (*types.Package, error)

func (f ImporterFunc) Import(path string) (*types.Package, error) { return f(path) }

// check type-checks the unit. It fails only if export data cannot be read.
func (u *Unit) check() error {
	s := u.session
	u.importer = s.host.Exports.NewImporter(s.Fset)
	imports := map[string]*types.Package{}
	for _, spec := range u.spec.Imports {
		pkg, err := u.importer.Import(spec.Unit)
		if err != nil {
			return err
		}
		imports[spec.Written] = pkg
	}
	config := u.config(&u.Errors, func(path string) (*types.Package, error) {
		if pkg := imports[path]; pkg != nil {
			return pkg, nil
		}
		return nil, errors.New("not available")
	})
	var files []*ast.File
	for _, f := range u.Files {
		files = append(files, f.syntax)
	}
	u.Info = newInfo()
	u.Pkg, _ = config.Check(u.spec.Path, s.Fset, files, u.Info)
	u.importer.Add(u.Pkg)
	u.ID = s.host.NewNamer(s.Fset, files, u.Pkg, u.Info)
	return nil
}

// config returns a configuration that appends each type error to found.
func (u *Unit) config(found *[]types.Error, importer ImporterFunc) *types.Config {
	return &types.Config{
		GoVersion:   u.GoVersion,
		Sizes:       types.SizesFor("gc", u.spec.Arch),
		FakeImportC: true,
		Importer:    importer,
		Error:       func(err error) { *found = append(*found, err.(types.Error)) },
	}
}

func newInfo() *types.Info {
	return &types.Info{
		Types:        map[ast.Expr]types.TypeAndValue{},
		Uses:         map[*ast.Ident]types.Object{},
		Defs:         map[*ast.Ident]types.Object{},
		Selections:   map[*ast.SelectorExpr]*types.Selection{},
		Implicits:    map[ast.Node]types.Object{},
		Instances:    map[*ast.Ident]types.Instance{},
		Scopes:       map[ast.Node]*types.Scope{},
		FileVersions: map[*ast.File]string{},
	}
}

// Import returns a package as the unit sees it, or would if it imported it. The unit's own path gives u.Pkg.
func (u *Unit) Import(path string) (*types.Package, error) {
	if pkg := u.importer.WholePackage(path); pkg != nil {
		return pkg, nil
	}
	s := u.session
	key := importedFrom{folderOn{s.ModuleOf(u.Files[0].Folder()).Folder, u.Target}, path}
	unit, isKnown := s.exports[key]
	if !isKnown {
		var answer exportSpec
		s.ask(message{Export: &key}, &answer)
		s.host.Exports.Register(answer.Known)
		unit, s.exports[key] = answer.Unit, answer.Unit
	}
	if unit == nil {
		return nil, fmt.Errorf("go cannot find or compile package %s", path)
	}
	return u.importer.Import(*unit)
}

// A Snippet is code that was type-checked as if it were one more file of a unit.
type Snippet struct {
	Source string // the whole file
	Syntax *ast.File
	Info   *types.Info
	// Errors leaves out soft errors, such as unused variables and imports.
	Errors []types.Error

	unit *Unit
}

// Text returns the source of one of the snippet's nodes.
func (s *Snippet) Text(node ast.Node) string { return s.Between(node.Pos(), node.End()) }

// Between returns the snippet's source between two positions.
func (s *Snippet) Between(start, end token.Pos) string {
	return s.Source[start-s.Syntax.FileStart : end-s.Syntax.FileStart]
}

// CheckSnippet type-checks declarations inside the unit's package, with imports
// given as paths by name. To leave the package as it is, each declaration must be
// named _. The error is a syntax error.
func (u *Unit) CheckSnippet(imports map[string]string, declarations string) (*Snippet, error) {
	var source strings.Builder
	fmt.Fprintf(&source, "package %s\n", u.Pkg.Name())
	for _, name := range slices.Sorted(maps.Keys(imports)) {
		fmt.Fprintf(&source, "import %s %q\n", name, imports[name])
	}
	snippet := &Snippet{Source: source.String() + declarations + "\n", Info: newInfo(), unit: u}
	var err error
	snippet.Syntax, err = parser.ParseFile(u.session.Fset, "", snippet.Source, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	checker := types.NewChecker(u.config(&snippet.Errors, u.Import), u.session.Fset, u.Pkg, snippet.Info)
	_ = checker.Files([]*ast.File{snippet.Syntax}) // the errors are collected
	snippet.Errors = slices.DeleteFunc(snippet.Errors, func(e types.Error) bool { return e.Soft })
	return snippet, nil
}

// ScopeAt returns the innermost scope around a position in one of the unit's files.
func (u *Unit) ScopeAt(pos token.Pos) *types.Scope {
	fileScope := u.Info.Scopes[u.session.FileAt(pos).syntax]
	if scope := fileScope.Innermost(pos); scope != nil {
		return scope
	}
	return fileScope
}
