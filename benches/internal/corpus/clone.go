// This file checks out revisions in a temporary clone.

package corpus

import (
	"context"
	"path/filepath"

	"gosight/benches/internal/process"
)

// A Clone is a repository that borrows another's objects and has a work tree of its own.
type Clone struct{ Dir string }

// CloneInto clones the repository at source into the empty folder dir, and checks nothing out.
func CloneInto(ctx context.Context, source, dir string) (Clone, error) {
	c := Clone{dir}
	_, err := c.Git(ctx, "clone", "--quiet", "--shared", "--no-checkout", source, ".")
	return c, err
}

// Git runs git in the clone, and returns its output.
func (c Clone) Git(ctx context.Context, args ...string) (string, error) {
	stdout, _, err := process.Command{Program: "git", Args: args, Dir: c.Dir}.Run(ctx)
	return string(stdout), err
}

// CheckOut makes the work tree exactly that of a revision, apart from gosight's graph.
func (c Clone) CheckOut(ctx context.Context, revision string) error {
	if _, err := c.Git(ctx, "checkout", "--quiet", "--force", "--detach", revision); err != nil {
		return err
	}
	_, err := c.Git(ctx, "clean", "--quiet", "-ffdx", "--exclude=.gosight")
	return err
}

// DownloadModules downloads the root module's dependencies, unless they are vendored.
func (c Clone) DownloadModules(ctx context.Context) error {
	if Exists(filepath.Join(c.Dir, "vendor")) || !Exists(filepath.Join(c.Dir, "go.mod")) {
		return nil
	}
	_, _, err := process.Command{Program: "go", Args: []string{"mod", "download"}, Dir: c.Dir}.Run(ctx)
	return err
}
