package main

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/tools/go/packages"
)

// A repository is the code that gosight is expected to index, found without asking gosight.
type repository struct {
	root    string
	units   []unit
	ignored map[string]bool // git-ignored files and folders, relative to the root
}

// A unit is what one run of the go command can load: a module or a workspace.
type unit struct {
	dir      string
	gowork   string
	patterns []string
}

func openRepository(ctx context.Context, dir string) (*repository, error) {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return nil, err
	}
	r := &repository{root: findRoot(dir)}
	if r.ignored, err = gitIgnored(ctx, r.root); err != nil {
		return nil, err
	}
	members, err := r.addWorkspace()
	if err != nil {
		return nil, err
	}
	modules, err := r.findModules()
	if err != nil {
		return nil, err
	}
	for _, module := range modules {
		if !slices.Contains(members, module) {
			r.units = append(r.units, unit{dir: module, gowork: "off", patterns: []string{"./..."}})
		}
	}
	if len(r.units) == 0 {
		return nil, fmt.Errorf("no Go module under %s", r.root)
	}
	return r, nil
}

func exists(name string) bool {
	_, err := os.Lstat(name)
	return err == nil
}

// findRoot gives the nearest folder with go.work, else go.mod, else .git, within a git worktree.
func findRoot(start string) string {
	for _, marker := range []string{"go.work", "go.mod", ".git"} {
		for dir := start; ; dir = filepath.Dir(dir) {
			if exists(filepath.Join(dir, marker)) {
				return dir
			}
			if exists(filepath.Join(dir, ".git")) || dir == filepath.Dir(dir) {
				break
			}
		}
	}
	return start
}

func gitIgnored(ctx context.Context, root string) (map[string]bool, error) {
	for dir := root; !exists(filepath.Join(dir, ".git")); dir = filepath.Dir(dir) {
		if dir == filepath.Dir(dir) {
			return nil, nil
		}
	}
	args := []string{"-c", "core.fsmonitor=false", "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"}
	list, _, err := command{program: "git", args: args, dir: root}.run(ctx)
	ignored := map[string]bool{}
	for name := range strings.SplitSeq(string(list), "\x00") {
		ignored[path.Clean(name)] = true
	}
	return ignored, err
}

// addWorkspace adds the root's go.work, if any, as a unit and returns its members' folders.
func (r *repository) addWorkspace() ([]string, error) {
	name := filepath.Join(r.root, "go.work")
	if !exists(name) {
		return nil, nil
	}
	text, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	work, err := modfile.ParseWork(name, text, nil)
	if err != nil {
		return nil, err
	}
	var members []string
	workspace := unit{dir: r.root, gowork: name}
	for _, use := range work.Use {
		dir := filepath.Clean(use.Path)
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(r.root, dir)
		}
		members = append(members, dir)
		workspace.patterns = append(workspace.patterns, filepath.Join(dir, "..."))
	}
	r.units = append(r.units, workspace)
	return members, nil
}

// findModules lists the folders with a go.mod, outside those that are never indexed.
func (r *repository) findModules() ([]string, error) {
	var modules []string
	ignores := map[string][]*modfile.Ignore{} // by module folder
	err := filepath.WalkDir(r.root, func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		if dir != r.root && (isSkippedName(entry.Name()) || r.ignored[r.relative(dir)] || ignoredByModule(ignores, dir)) {
			return fs.SkipDir
		}
		name := filepath.Join(dir, "go.mod")
		if !exists(name) {
			return nil
		}
		text, err := os.ReadFile(name)
		if err != nil {
			return err
		}
		module, err := modfile.ParseLax(name, text, nil)
		if err != nil {
			return err
		}
		modules, ignores[dir] = append(modules, dir), module.Ignore
		return nil
	})
	return modules, err
}

func isSkippedName(name string) bool {
	return name == "testdata" || name == "vendor" || name[0] == '_' || name[0] == '.'
}

// ignoredByModule applies ignore directives: "./a" is one folder, "a" is at any depth.
func ignoredByModule(ignores map[string][]*modfile.Ignore, dir string) bool {
	for module, directives := range ignores {
		inside, ok := strings.CutPrefix(filepath.ToSlash(dir), filepath.ToSlash(module)+"/")
		for _, directive := range directives {
			name, anywhere := path.Clean(directive.Path), !strings.HasPrefix(directive.Path, "./")
			if ok && (inside == name || anywhere && strings.HasSuffix(inside, "/"+name)) {
				return true
			}
		}
	}
	return false
}

func (r *repository) relative(name string) string {
	if rel, err := filepath.Rel(r.root, name); err == nil {
		name = rel
	}
	return filepath.ToSlash(name)
}

// indexes reports whether a file of one of the units' own packages is neither linked nor git-ignored.
func (r *repository) indexes(file string) bool {
	for name := r.relative(file); name != "." && name != path.Dir(name); name = path.Dir(name) {
		if r.ignored[name] {
			return false
		}
	}
	info, err := os.Lstat(file)
	return err == nil && info.Mode().IsRegular()
}

func (u unit) load(ctx context.Context, mode packages.LoadMode, tests bool) ([]*packages.Package, error) {
	return packages.Load(&packages.Config{
		Context: ctx,
		Mode:    mode,
		Tests:   tests,
		Dir:     u.dir,
		Env:     append(os.Environ(), "GOWORK="+u.gowork),
	}, u.patterns...)
}
