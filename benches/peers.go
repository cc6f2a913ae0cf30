package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
)

// A goTool is a peer that go install can provide.
type goTool struct{ pkg, version string }

var (
	gopls  = goTool{"golang.org/x/tools/gopls", "v0.23.0"}
	scipGo = goTool{"github.com/scip-code/scip-go/cmd/scip-go", "v0.2.9"}
)

// find looks on PATH, then in the user's cache folder, and installs the tool there if need be.
func (t goTool) find(ctx context.Context) (program, label string, err error) {
	name := path.Base(t.pkg)
	if program, err := exec.LookPath(name); err == nil {
		return program, name + " (from PATH)", nil
	}
	label = name + " " + t.version
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", label, err
	}
	bin := filepath.Join(cache, "gosight-benches", name+"@"+t.version)
	program = filepath.Join(bin, name)
	if _, err = exec.LookPath(program); err != nil {
		progress("installing %s into %s", label, bin)
		_, _, err = command{program: "go", args: []string{"install", t.pkg + "@" + t.version}, env: []string{"GOBIN=" + bin}}.run(ctx)
	}
	return program, label, err
}

func findRipgrep() (string, error) {
	program, err := exec.LookPath("rg")
	if err != nil {
		return "", errors.New("rg is not on PATH; install ripgrep from the system's packages")
	}
	return program, nil
}

// peerMeasures has gopls and rg look for fn, and scip-go index the repository.
func peerMeasures(ctx context.Context, g *gosight, fn function) []*measure {
	peer := func(name string, missing error, c command) *measure {
		c.dir = g.root
		return &measure{name: name, optional: true, err: missing, once: func(ctx context.Context) (cost, error) {
			_, spent, err := c.run(ctx)
			return spent, err
		}}
	}

	program, label, err := gopls.find(ctx)
	goplsCache := filepath.Join(g.scratch, "gopls")
	references := command{
		program:     program,
		args:        []string{"references", fmt.Sprintf("%s:%d:%d", fn.name.Filename, fn.name.Line, fn.name.Column)},
		env:         []string{"GOPLSCACHE=" + goplsCache},
		watchMemory: true,
	}
	cold := peer(label+" `references`, empty cache", err, references)
	warm := peer(label+" `references`, warm cache", err, references)
	cold.once = func(ctx context.Context) (cost, error) {
		if err := os.RemoveAll(goplsCache); err != nil {
			return cost{}, err
		}
		return warm.once(ctx)
	}

	program, label, err = scipGo.find(ctx)
	index := peer(label+" `index`", err, command{
		program: program,
		// The remote and the version only label the index; giving them lets it run outside git.
		args:        []string{"index", "--output", filepath.Join(g.scratch, "index.scip"), "--repository-remote", "local", "--module-version", "0"},
		watchMemory: true,
	})

	program, err = findRipgrep()
	name := shortName(fn.id)
	grep := peer("`rg -w "+name+"`", err, command{program: program, args: []string{"--no-config", "-w", name, "."}})
	return []*measure{cold, warm, index, grep}
}
