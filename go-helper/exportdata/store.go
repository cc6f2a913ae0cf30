// This file keeps export data in gosight's cache, each file under its SHA-256 digest.

package exportdata

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"
)

// A Unit says where to find the export data of a package or of its test variant. gosight numbers the units.
type Unit struct {
	Number  int    `json:"unit"`
	Path    string `json:"path"`
	Export  string `json:"export"`  // the digest of the export data
	Imports []int  `json:"imports"` // the numbers of the direct imports that have export data
}

// A Store holds export data, and the units that it belongs to. It is safe for concurrent use.
type Store struct {
	objectsDir string // holds the export data
	scratchDir string // holds files while they are being written

	mu    sync.Mutex
	units map[int]*Unit
	files map[string]*File // those read or saved so far, by digest
}

// A DamagedError holds the digest of export data that is missing or corrupt.
type DamagedError string

func (d DamagedError) Error() string { return "damaged export data " + string(d) }

// NewStore returns the store in objectsDir. scratchDir must be on the same file system.
func NewStore(objectsDir, scratchDir string) *Store {
	return &Store{objectsDir: objectsDir, scratchDir: scratchDir, units: map[int]*Unit{}, files: map[string]*File{}}
}

// Register makes units available for import. All that they import must be registered too.
func (s *Store) Register(units []Unit) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, unit := range units {
		s.units[unit.Number] = &unit
	}
}

func (s *Store) unit(number int) *Unit {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.units[number]
}

// findImport returns the unit with a path that from imports, directly or not, or nil.
func (s *Store) findImport(from *Unit, path string) *Unit {
	s.mu.Lock()
	defer s.mu.Unlock()
	queue, seen := slices.Clone(from.Imports), map[int]bool{}
	for i := 0; i < len(queue); i++ {
		if seen[queue[i]] {
			continue
		}
		seen[queue[i]] = true
		unit := s.units[queue[i]]
		if unit.Path == path {
			return unit
		}
		queue = append(queue, unit.Imports...)
	}
	return nil
}

// PackageName returns the name in the package clause of a unit.
func (s *Store) PackageName(number int) (string, error) {
	file, err := s.Open(s.unit(number).Export)
	if err != nil {
		return "", err
	}
	return file.packageName, nil
}

// Open returns the export data with a digest. Any error is a [DamagedError].
func (s *Store) Open(digest string) (*File, error) {
	s.mu.Lock()
	file := s.files[digest]
	s.mu.Unlock()
	if file != nil {
		return file, nil
	}
	data, err := os.ReadFile(s.path(digest))
	if err != nil || Digest(data) != digest {
		return nil, DamagedError(digest)
	}
	return s.remember(digest, data), nil
}

// Save writes export data under its digest, and returns the digest.
func (s *Store) Save(data []byte) (string, error) {
	digest := Digest(data)
	if err := s.writeUnlessStored(s.path(digest), data); err != nil {
		return "", fmt.Errorf("cannot write to the cache: %w", err)
	}
	s.remember(digest, data)
	return digest, nil
}

func (s *Store) remember(digest string, data []byte) *File {
	file := parseFile(string(data))
	s.mu.Lock()
	defer s.mu.Unlock()
	s.files[digest] = file
	return file
}

// writeUnlessStored writes data to path, or marks the file as used if it already holds data.
//
// Two packages can have the same export data, and Windows refuses to replace a file that another writer or a reader has
// open. There a failed rename is tried again for two seconds, as the go command does.
func (s *Store) writeUnlessStored(path string, data []byte) error {
	const retryPause, retryTime = 20 * time.Millisecond, 2 * time.Second
	for start := time.Now(); ; time.Sleep(retryPause) {
		stored, err := os.ReadFile(path)
		if err == nil && bytes.Equal(stored, data) && os.Chtimes(path, start, start) == nil {
			return nil
		}
		err = s.writeAtomically(path, data)
		var renameErr *os.LinkError
		if runtime.GOOS != "windows" || !errors.As(err, &renameErr) || time.Since(start) > retryTime {
			return err
		}
	}
}

// writeAtomically writes data to a temporary file and renames it to path.
func (s *Store) writeAtomically(path string, data []byte) error {
	temp, err := os.CreateTemp(s.scratchDir, "export")
	if err != nil {
		return err
	}
	_, err = temp.Write(data)
	if err = errors.Join(err, temp.Close()); err == nil {
		err = os.Rename(temp.Name(), path)
	}
	if errors.Is(err, fs.ErrNotExist) {
		if err = os.MkdirAll(filepath.Dir(path), 0o777); err == nil {
			err = os.Rename(temp.Name(), path)
		}
	}
	if err != nil {
		os.Remove(temp.Name())
	}
	return err
}

func (s *Store) path(digest string) string {
	return filepath.Join(s.objectsDir, digest[:1], digest)
}

// Digest returns the SHA-256 of data in hexadecimal.
func Digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}
