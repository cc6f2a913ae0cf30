// This file loads and saves export data, the serialized type information
// through which a package is imported. Each file of export data is named by its
// SHA-256 digest. A unit is a package, its test variant (the package plus its
// _test.go files) or its external tests. Jobs, the requests from gosight, refer
// to units by number.

package main

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"go/token"
	"go/types"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/tools/go/gcexportdata"
)

// An exportStore holds the packages that jobs import. Importers only ever see
// packages read back from export data, so a run from a warm cache gives the same
// facts as a cold run. It is safe for concurrent use.
type exportStore struct {
	objectsDir string // holds the export data
	scratchDir string // holds files while they are being written
	fset       *token.FileSet

	mu    sync.Mutex
	units map[int]*importedUnit // by unit number; guarded by mu
}

// An importedUnit is an importable unit, whose package is read on first use.
type importedUnit struct {
	knownUnit
	once sync.Once
	pkg  *types.Package
	err  error
}

// A damagedError holds the digest of export data that cannot be read.
type damagedError string

func (d damagedError) Error() string { return "damaged export data " + string(d) }

func newExportStore(objectsDir string) *exportStore {
	return &exportStore{objectsDir: objectsDir, fset: token.NewFileSet(), units: map[int]*importedUnit{}}
}

// register makes units available for import.
func (s *exportStore) register(known []knownUnit) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, k := range known {
		s.units[k.Unit] = &importedUnit{knownUnit: k}
	}
}

func (s *exportStore) unit(n int) *importedUnit {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.units[n]
}

// loadShared returns the package of unit n, which all jobs share. The first
// call reads the package and its transitive imports.
func (s *exportStore) loadShared(n int) (*types.Package, error) {
	u := s.unit(n)
	u.once.Do(func() {
		for _, imported := range u.Imports {
			if _, u.err = s.loadShared(imported); u.err != nil {
				return
			}
		}
		u.pkg, u.err = s.read(u, s.transitiveImports(u))
	})
	return u.pkg, u.err
}

// transitiveImports returns the packages that u imports directly or indirectly,
// by path. They must already be loaded.
func (s *exportStore) transitiveImports(u *importedUnit) map[string]*types.Package {
	s.mu.Lock()
	defer s.mu.Unlock()
	packages := map[string]*types.Package{}
	pending := slices.Clone(u.Imports)
	for len(pending) > 0 {
		next := s.units[pending[len(pending)-1]]
		pending = pending[:len(pending)-1]
		if packages[next.Path] == nil {
			packages[next.Path] = next.pkg
			pending = append(pending, next.Imports...)
		}
	}
	return packages
}

// read decodes the export data of u. Packages that the data refers to are
// looked up in imports, and added to it if missing. It returns a damagedError
// if the file is unreadable or does not match its digest.
func (s *exportStore) read(u *importedUnit, imports map[string]*types.Package) (*types.Package, error) {
	if u.Path == "unsafe" {
		return types.Unsafe, nil
	}
	data, err := os.ReadFile(s.path(u.Export))
	if err != nil || digest(data) != u.Export {
		return nil, damagedError(u.Export)
	}
	return gcexportdata.Read(bytes.NewBuffer(data), s.fset, imports, u.Path)
}

// loadImports returns the packages that a job imports, and job.UnderTest if it
// is set, by unit number.
//
// Export data is self-contained, so an isolated job reads only its direct
// imports, into packages that no other job sees. That is much less to read, but
// types are then shared differently, which changes the bytes of the job's own
// export data, though not their meaning. A job that writes export data is
// therefore isolated only if its importers are spared by a comparison of names.
func (s *exportStore) loadImports(j *job, isolated bool) (map[int]*types.Package, error) {
	units := slices.Collect(maps.Values(j.Imports))
	if j.UnderTest != nil {
		units = append(units, *j.UnderTest)
	}
	// Units are numbered in dependency order. A test variant must be read
	// before any package whose export data has copies of the non-test types.
	slices.Sort(units)
	loaded, private := map[int]*types.Package{}, map[string]*types.Package{}
	for _, n := range slices.Compact(units) {
		var err error
		if isolated {
			loaded[n], err = s.read(s.unit(n), private)
		} else {
			loaded[n], err = s.loadShared(n)
		}
		if err != nil {
			return nil, err
		}
	}
	return loaded, nil
}

// save writes export data atomically under its digest, and returns the digest.
func (s *exportStore) save(data []byte) (string, error) {
	name := digest(data)
	if err := s.writeAtomically(s.path(name), data); err != nil {
		return "", fmt.Errorf("cannot write to the cache: %w", err)
	}
	return name, nil
}

// writeAtomically writes data to a temporary file and renames it to path.
func (s *exportStore) writeAtomically(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	temp, err := os.CreateTemp(s.scratchDir, "export")
	if err != nil {
		return err
	}
	_, err = temp.Write(data)
	if closeErr := temp.Close(); err == nil {
		err = closeErr
	}
	if err == nil {
		err = os.Rename(temp.Name(), path)
	}
	if err != nil {
		os.Remove(temp.Name())
	}
	return err
}

// path returns the path of the export data whose digest is name.
func (s *exportStore) path(name string) string {
	return filepath.Join(s.objectsDir, name[:1], name)
}

// digest returns the SHA-256 of data in hexadecimal.
func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}
