// This file maps between package names and import paths: what a name in the
// user's text means, and what a package is usually called in this repository.

package edit

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// maxSampledImporters bounds the files that are read to learn a package's usual name.
const maxSampledImporters = 20

var majorVersion = regexp.MustCompile(`[/.]v\d+$`)

// PackageName returns the name in a package's clause. For a package that is not
// known, it guesses from the path as goimports does.
func (s *Session) PackageName(importPath string) string {
	if name, ok := s.Tree.PackageNames[importPath]; ok {
		return name
	}
	if folder, ok := s.PackageFolder(importPath); ok {
		for _, f := range s.FilesIn(folder) {
			if f.IsBuilt() && !f.IsExternalTest() {
				return f.PackageName
			}
		}
	}
	for _, units := range s.units {
		for _, u := range units {
			if pkg := u.importer.Package(importPath); pkg != nil {
				return pkg.Name()
			}
		}
	}
	name := strings.TrimPrefix(path.Base(majorVersion.ReplaceAllString(importPath, "")), "go-")
	if end := strings.IndexAny(name, "-.~+"); end > 0 {
		return name[:end]
	}
	return name
}

// DeclarePackage gives the name of a package that the refactoring creates.
func (s *Session) DeclarePackage(importPath, name string) { s.Tree.PackageNames[importPath] = name }

// ImportedPath returns the path of an import.
func ImportedPath(spec *ast.ImportSpec) string {
	importPath, _ := strconv.Unquote(spec.Path.Value)
	return importPath
}

// ImportName returns the name that an import declares, which may be "_" or ".".
func (s *Session) ImportName(spec *ast.ImportSpec) string {
	if spec.Name != nil {
		return spec.Name.Name
	}
	return s.PackageName(ImportedPath(spec))
}

// importsOf returns a file's imports, without parsing the rest if it is not parsed yet.
func importsOf(f *File) []*ast.ImportSpec {
	if f.syntax != nil {
		return f.syntax.Imports
	}
	header, _ := parser.ParseFile(token.NewFileSet(), "", f.Text(), parser.ImportsOnly|parser.SkipObjectResolution)
	return header.Imports
}

// usualName returns the name under which most files of a folder, or else of the repository, import a package.
func (s *Session) usualName(importPath, folder string) string {
	best := s.PackageName(importPath)
	for _, files := range [][]*File{s.FilesIn(folder), s.Files} {
		counts, sampled := map[string]int{}, 0
		for _, f := range files {
			if sampled == maxSampledImporters || f.IsGenerated || !f.HasImport(importPath) {
				continue
			}
			sampled++
			for _, spec := range importsOf(f) {
				if name := s.ImportName(spec); ImportedPath(spec) == importPath && name != "_" && name != "." {
					counts[name]++
				}
			}
		}
		for _, name := range slices.Sorted(maps.Keys(counts)) {
			if counts[name] > counts[best] {
				best = name
			}
		}
		// One file's alias is more likely a way around a clash than a convention.
		if counts[best] > 1 {
			return best
		}
		best = s.PackageName(importPath)
	}
	return best
}

// ResolvePackageName returns the import path that a package name in the user's
// text means. The first of these that has the name decides: --import; the imports
// of near, and then of its folder, unless near is nil; the repository's packages
// and the standard library; the dependencies that the repository imports.
// member is the name that the text selects from the package.
func (s *Session) ResolvePackageName(name, member string, near *File) (string, error) {
	sources := []func() []string{func() []string { return s.flaggedPaths(name) }}
	if near != nil {
		sources = append(sources,
			func() []string { return s.pathsImportedAs(name, []*File{near}) },
			func() []string { return s.pathsImportedAs(name, s.FilesIn(near.Folder())) })
	}
	sources = append(sources,
		func() []string { return s.ownAndStandardPaths(name) },
		func() []string { return s.pathsImportedAs(name, s.Files) })
	for _, source := range sources {
		paths := slices.Compact(slices.Sorted(slices.Values(source())))
		likely := slices.DeleteFunc(slices.Clone(paths), func(importPath string) bool { return s.lacksMember(importPath, member) })
		if len(paths) > 1 && len(likely) > 0 {
			paths = likely
		}
		if len(paths) == 1 {
			return paths[0], nil
		} else if len(paths) > 1 {
			return "", fmt.Errorf("`%s` may be %s; choose with --import PATH", name, strings.Join(paths, " or "))
		}
	}
	return "", fmt.Errorf("no package is named `%s`; give its path with --import PATH", name)
}

// lacksMember reports whether a package is the repository's, and does not declare a name.
func (s *Session) lacksMember(importPath, member string) bool {
	folder, isOwn := s.PackageFolder(importPath)
	return isOwn && !slices.ContainsFunc(s.FilesIn(folder), func(f *File) bool { return f.DeclaredNames()[member] })
}

// flaggedPaths returns the paths of --import that have a name.
func (s *Session) flaggedPaths(name string) []string {
	var paths []string
	for _, flag := range s.Imports {
		alias, importPath, hasAlias := strings.Cut(strings.ReplaceAll(flag, `"`, ""), "=")
		if !hasAlias {
			alias, importPath = s.PackageName(alias), alias
		}
		if alias == name {
			paths = append(paths, importPath)
		}
	}
	return paths
}

// pathsImportedAs returns the paths that any of files imports under a name.
func (s *Session) pathsImportedAs(name string, files []*File) []string {
	var paths []string
	for _, f := range files {
		if !f.Contains(name + ".") {
			continue
		}
		for _, spec := range importsOf(f) {
			if s.ImportName(spec) == name {
				paths = append(paths, ImportedPath(spec))
			}
		}
	}
	return paths
}

// ownAndStandardPaths returns the packages of a name in the repository and the
// standard library. Of several, it keeps those that the repository imports, if any.
func (s *Session) ownAndStandardPaths(name string) []string {
	paths := slices.Clone(s.standardPaths()[name])
	for _, f := range s.Files {
		if f.PackageName == name && f.IsBuilt() && !f.IsExternalTest() {
			paths = append(paths, s.ImportPath(f.Folder()))
		}
	}
	paths = slices.Compact(paths)
	imported := slices.DeleteFunc(slices.Clone(paths), func(importPath string) bool {
		return !slices.ContainsFunc(s.Files, func(f *File) bool { return f.HasImport(importPath) })
	})
	if len(imported) > 0 {
		return imported
	}
	return paths
}

// standardPaths returns the importable packages of the standard library, by name.
func (s *Session) standardPaths() map[string][]string {
	if s.standard != nil {
		return s.standard
	}
	s.standard = map[string][]string{}
	// A folder that cannot be read only makes its packages unknown.
	_ = fs.WalkDir(os.DirFS(filepath.Join(s.Tree.GoRoot, "src")), ".", func(file string, entry fs.DirEntry, err error) error {
		if err != nil || slices.Contains([]string{"cmd", "internal", "vendor", "testdata"}, entry.Name()) || entry.Name()[0] == '_' {
			return fs.SkipDir
		}
		importPath := path.Dir(file)
		name := path.Base(majorVersion.ReplaceAllString(importPath, ""))
		if strings.HasSuffix(file, ".go") && !slices.Contains(s.standard[name], importPath) {
			s.standard[name] = append(s.standard[name], importPath)
		}
		return nil
	})
	return s.standard
}
