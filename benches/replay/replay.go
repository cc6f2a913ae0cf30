// Package replay measures how much of a real refactoring commit gosight refactor writes.
//
// The commits, and the calls that a user would type for each, come from a file (see commit for its
// format). The calls run with --apply on the commit's parent, in a temporary clone. A call that
// fails is reported, and the later calls still run.
//
// Each folder's Go lines are compared as a multiset, so a moved declaration may land in a file of
// any name and in any order. The score is the share of the commit's added and removed lines that
// gosight added and removed too; see scoreEdit for renamed files.
package replay

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gosight/benches/internal/cmdline"
	"gosight/benches/internal/gosight"
	"gosight/benches/internal/report"
)

// A result is the replay of one commit.
type result struct {
	*commit
	score
	outcomes []string // of each call
}

// Run runs the tool and prints its report.
func Run(ctx context.Context, flags *cmdline.Flags) error {
	file := flags.String("commits", "", "absolute `path` of the commits; testdata/containerd.commits is an example")
	only := flags.String("only", "", "replay only the commits with these comma-separated `kinds or hash prefixes`")
	showLines := flags.Bool("lines", false, "also print the missed and the extra lines")
	repo, err := flags.ParseRepository(ctx)
	if err != nil {
		return err
	}
	if !filepath.IsAbs(*file) {
		return cmdline.UsageError("give -commits an absolute path")
	}
	text, err := os.ReadFile(*file)
	if err != nil {
		return err
	}
	commits, err := parseCommits(string(text))
	if err == nil && *only != "" {
		commits, err = selectCommits(commits, strings.Split(*only, ","))
	}
	if err != nil {
		return cmdline.UsageError(fmt.Sprintf("%s: %v", *file, err))
	}

	results, err := replayAll(ctx, flags.Gosight, repo.Root, commits)
	if err != nil {
		return err
	}
	printScores(results)
	if *showLines {
		for _, r := range results {
			printLines(r.commit, "missed", r.missed)
			printLines(r.commit, "extra", r.extra)
		}
	}
	return nil
}

// selectCommits returns the commits that a selector names by their kind or a prefix of their hash.
func selectCommits(commits []*commit, selectors []string) ([]*commit, error) {
	var selected []*commit
	for _, selector := range selectors {
		found := false
		for _, c := range commits {
			if c.kind != selector && (selector == "" || !strings.HasPrefix(c.hash, selector)) {
				continue
			}
			found = true
			if !slices.Contains(selected, c) {
				selected = append(selected, c)
			}
		}
		if !found {
			return nil, fmt.Errorf("no commit has the kind or hash %q", selector)
		}
	}
	return selected, nil
}

// replayAll replays the commits in one temporary clone of the repository at root.
func replayAll(ctx context.Context, binary, root string, commits []*commit) ([]result, error) {
	dir, err := os.MkdirTemp("", "gosight-replay-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	tree, err := cloneInto(ctx, root, dir)
	if err != nil {
		return nil, err
	}
	var results []result
	err = gosight.WithRunner(binary, dir, func(g *gosight.Runner) error {
		for _, c := range commits {
			report.Progress("%s: %s", c.shortHash(), c.about)
			r, err := replayCommit(ctx, g, tree, c)
			if err != nil {
				return fmt.Errorf("commit %s: %w", c.shortHash(), err)
			}
			results = append(results, r)
		}
		return nil
	})
	return results, err
}

func replayCommit(ctx context.Context, g *gosight.Runner, tree clone, c *commit) (r result, err error) {
	r.commit = c
	if err := tree.CheckOut(ctx, c.hash+"^"); err != nil {
		return r, err
	}
	if err := tree.DownloadModules(ctx); err != nil {
		return r, err
	}
	for _, call := range c.calls {
		r.outcomes = append(r.outcomes, apply(ctx, g, call))
		if ctx.Err() != nil {
			return r, context.Cause(ctx)
		}
	}
	if r.score, err = tree.scoreWorkTree(ctx, c.hash); err != nil {
		return r, err
	}
	if r.changed() == 0 {
		return r, errors.New("it changes no Go line")
	}
	return r, nil
}

// apply runs one call with --apply. It returns the edit's outcome or, if gosight got to no edit, the
// answer's status. What gosight says about a failure goes to stderr.
func apply(ctx context.Context, g *gosight.Runner, call []string) string {
	answer, err := g.Ask(ctx, false, slices.Concat(call, []string{"--apply"})...)
	if err != nil {
		report.Progress("  %v\n  results: %.2000s", err, string(answer.Results))
	}
	var edit struct {
		Outcome string `json:"outcome"`
	}
	if json.Unmarshal(answer.Results, &edit) == nil && edit.Outcome != "" {
		return edit.Outcome
	}
	return cmp.Or(answer.Status, "failed")
}
