// This file compares revisions in a temporary clone.

package replay

import (
	"context"
	"strings"

	"gosight/benches/internal/corpus"
)

type clone struct{ corpus.Clone }

func cloneInto(ctx context.Context, source, dir string) (clone, error) {
	c, err := corpus.CloneInto(ctx, source, dir)
	return clone{c}, err
}

// scoreWorkTree scores the work tree's changes against those of the commit, whose parent must be
// checked out.
func (c clone) scoreWorkTree(ctx context.Context, hash string) (score, error) {
	if _, err := c.Git(ctx, "add", "--all", "--force", "--", "*.go"); err != nil {
		return score{}, err
	}
	workTree, err := c.Git(ctx, "write-tree")
	if err != nil {
		return score{}, err
	}
	written, err := c.deltaTo(ctx, strings.TrimSpace(workTree), "--no-renames")
	if err != nil {
		return score{}, err
	}
	committed, err := c.deltaTo(ctx, hash, "--no-renames")
	if err != nil {
		return score{}, err
	}
	edited, err := c.deltaTo(ctx, hash, "--find-renames")
	if err != nil {
		return score{}, err
	}
	return scoreEdit(committed, edited, written), nil
}

// deltaTo returns the changes from HEAD to a tree, in the Go files outside vendor folders.
func (c clone) deltaTo(ctx context.Context, tree, renameFlag string) (delta, error) {
	patch, err := c.Git(ctx, "diff-tree", "-r", "--patch", "--unified=0", "--text", "-l0", renameFlag, "HEAD", tree,
		"--", "*.go", ":(exclude,glob)**/vendor/**")
	return parseDelta(patch), err
}
