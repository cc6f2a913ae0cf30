// This file turns export data into packages that share their types.

package exportdata

import (
	"go/token"
	"go/types"
	"strings"
	"sync"
)

// An Importer makes packages from the units of a [Store]. A type that two of them mention is one
// object. After an error it must not be used again, unless it is shared.
type Importer struct {
	store *Store
	fset  *token.FileSet
	// isShared is set if type checkers use the packages while others are imported. Each package is
	// then decoded whole, so that it never changes afterwards.
	isShared bool

	mu sync.Mutex
	// A shared importer finds its packages by unit, since a package and its test variant have one path.
	byUnit  map[*Unit]*importedPackage
	byPath  map[string]*importedPackage
	byTypes map[*types.Package]*importedPackage
}

type importedPackage struct {
	types      *types.Package
	unit       *Unit // nil for a package that was checked from source
	file       *File
	referenced map[string]*importedPackage // by path
	isWhole    bool
}

// NewImporter returns an importer for one goroutine, which decodes no more than is asked for. The
// first unit with a path stands for all that have it.
func (s *Store) NewImporter(fset *token.FileSet) *Importer {
	return &Importer{
		store:   s,
		fset:    fset,
		byUnit:  map[*Unit]*importedPackage{},
		byPath:  map[string]*importedPackage{},
		byTypes: map[*types.Package]*importedPackage{},
	}
}

// NewSharedImporter returns an importer that is safe for concurrent use.
func (s *Store) NewSharedImporter(fset *token.FileSet) *Importer {
	imp := s.NewImporter(fset)
	imp.isShared = true
	return imp
}

// Import returns the package of a unit with all its declarations.
func (imp *Importer) Import(unit int) (*types.Package, error) {
	return imp.run(unit, (*load).declareAll)
}

// ImportNames returns the package of a unit with at least the given names, and with those that
// differ from a missing name in case, which go/types suggests in its error.
func (imp *Importer) ImportNames(unit int, names []string) (*types.Package, error) {
	return imp.run(unit, func(l *load, pkg *importedPackage) {
		for _, name := range names {
			if l.lookup(pkg, name) != nil && token.IsExported(name) {
				continue
			}
			for _, d := range pkg.file.declarations {
				if strings.EqualFold(d.name, name) {
					l.lookup(pkg, d.name)
				}
			}
		}
	})
}

// Add makes the packages that are imported later refer to pkg, which was checked from source.
func (imp *Importer) Add(pkg *types.Package) {
	imp.byPath[pkg.Path()] = &importedPackage{types: pkg, file: new(File), isWhole: true}
}

// Package returns the package with a path if it was imported or is referred to, and otherwise nil.
func (imp *Importer) Package(path string) *types.Package {
	if pkg := imp.byPath[path]; pkg != nil {
		return pkg.types
	}
	return nil
}

// WholePackage returns the package with a path if it has all its declarations, and otherwise nil.
func (imp *Importer) WholePackage(path string) *types.Package {
	if pkg := imp.byPath[path]; pkg != nil && pkg.isWhole {
		return pkg.types
	}
	return nil
}

// Packages returns the packages that were imported or that they refer to, by path.
func (imp *Importer) Packages() map[string]*types.Package {
	packages := map[string]*types.Package{}
	for path, pkg := range imp.byPath {
		packages[path] = pkg.types
	}
	return packages
}

// hashOf returns the hash of an imported declaration.
func (imp *Importer) hashOf(obj types.Object) string {
	imp.mu.Lock()
	pkg := imp.byTypes[obj.Pkg()]
	imp.mu.Unlock()
	d, _ := pkg.file.find(obj.Name())
	return d.hash
}

// run lets declare decode declarations of a unit's package, and completes their types.
func (imp *Importer) run(number int, declare func(*load, *importedPackage)) (*types.Package, error) {
	unit := imp.store.unit(number)
	if unit.Path == "unsafe" {
		return types.Unsafe, nil
	}
	imp.mu.Lock()
	defer imp.mu.Unlock()
	l := &load{Importer: imp}
	defer func() {
		// After an error or a panic, other jobs must not get the unfinished packages.
		for _, unit := range l.unfinished {
			delete(imp.byUnit, unit)
		}
	}()
	pkg := l.packageOf(unit)
	declare(l, pkg)
	if l.complete(); l.err != nil {
		return nil, l.err
	}
	l.unfinished = nil
	return pkg.types, nil
}

// A load is one call of an importer, with the work that must wait until all its types are declared.
type load struct {
	*Importer
	unfinished []*Unit // the units whose packages it made
	err        error   // why a file could not be read

	pendingMethods     []func()
	constraints        []constraint
	possibleInterfaces []types.Type

	namedCount int // the defined types declared so far
	// open has the namedCount at which the decoding of each unfinished declaration began.
	open map[qualifiedName]int
}

type constraint struct {
	param *types.TypeParam
	bound types.Type
}

type qualifiedName struct {
	pkg  *importedPackage
	name string
}

func (l *load) packageOf(unit *Unit) *importedPackage {
	pkg := l.byPath[unit.Path]
	if l.isShared {
		pkg = l.byUnit[unit]
	}
	if pkg != nil {
		return pkg
	}
	file, err := l.store.Open(unit.Export)
	if err != nil {
		file, l.err = new(File), err
	}
	pkg = &importedPackage{types: types.NewPackage(unit.Path, file.packageName), unit: unit, file: file}
	pkg.referenced = map[string]*importedPackage{}
	pkg.types.MarkComplete()
	l.byUnit[unit], l.byPath[unit.Path], l.byTypes[pkg.types] = pkg, pkg, pkg
	l.unfinished = append(l.unfinished, unit)
	if l.isShared {
		l.declareAll(pkg)
	}
	return pkg
}

// referencedPackage returns the package that the export data of from means by a path, and lists
// it in from's Imports. It is empty if that package has no export data.
func (l *load) referencedPackage(from *importedPackage, path string) *importedPackage {
	pkg := from.referenced[path]
	if pkg != nil {
		return pkg
	}
	if known := l.byPath[path]; known != nil && !l.isShared {
		pkg = known
	} else if unit := l.store.findImport(from.unit, path); unit != nil {
		pkg = l.packageOf(unit)
	} else {
		pkg = &importedPackage{types: types.NewPackage(path, ""), file: new(File)}
	}
	from.referenced[path] = pkg
	from.types.SetImports(append(from.types.Imports(), pkg.types))
	return pkg
}

func (l *load) declareAll(pkg *importedPackage) {
	if pkg.isWhole {
		return
	}
	pkg.isWhole = true
	for _, d := range pkg.file.declarations {
		if pkg.types.Scope().Lookup(d.name) == nil {
			l.declare(pkg, d)
		}
	}
}

// lookup returns a package-level object, which it decodes on first use, or nil if there is none.
func (l *load) lookup(pkg *importedPackage, name string) types.Object {
	if obj := pkg.types.Scope().Lookup(name); obj != nil {
		return obj
	}
	d, found := pkg.file.find(name)
	// An alias may lead back to itself only through a defined type, whose declaration ends the cycle.
	key := qualifiedName{pkg, name}
	if count, isOpen := l.open[key]; !found || isOpen && count == l.namedCount {
		return nil
	}
	if l.open == nil {
		l.open = map[qualifiedName]int{}
	}
	l.open[key] = l.namedCount
	l.declare(pkg, d)
	delete(l.open, key)
	return pkg.types.Scope().Lookup(name)
}

func (l *load) declare(pkg *importedPackage, d declaration) {
	r := declarationReader{decoder: decoder{data: d.data}, load: l, pkg: pkg}
	r.declare(d.name)
}

// complete adds the methods and the constraints. It also computes the type sets of interfaces,
// which go/types would otherwise do on first use and without a lock.
func (l *load) complete() {
	for i := 0; i < len(l.pendingMethods); i++ {
		l.pendingMethods[i]()
	}
	for _, c := range l.constraints {
		c.param.SetConstraint(c.bound)
	}
	for _, t := range l.possibleInterfaces {
		if iface, ok := t.Underlying().(*types.Interface); ok {
			iface.Complete()
		}
	}
}
