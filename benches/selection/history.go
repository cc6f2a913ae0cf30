// This file measures the share of tests that real commits select.

package selection

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"gosight/benches/internal/cmdline"
	"gosight/benches/internal/corpus"
	"gosight/benches/internal/gosight"
	"gosight/benches/internal/report"
	"gosight/benches/internal/sets"
	"gosight/benches/internal/stats"
)

// A commitTrial is the selection for one commit, against its first parent.
type commitTrial struct {
	selected sets.Set[string]
	total    int // of the tests that go test runs
	bump     bumpCheck
}

// A history replays the commits of a repository in a temporary clone.
type history struct {
	clone     corpus.Clone
	runner    *gosight.Runner
	onlyBumps bool
}

// RunHistory runs the tool that asks affected about each of a repository's last commits. With
// -bumps it returns an error if a test that executes changed code of a dependency is not selected.
func RunHistory(ctx context.Context, flags *cmdline.Flags) error {
	var h history
	n := flags.Count("n", 50, 1, "`number` of commits, on the line of first parents")
	flags.BoolVar(&h.onlyBumps, "bumps", false, "take the commits that change only the versions in go.mod, and run the tests that are not selected")
	repo, err := flags.ParseRepository(ctx)
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "gosight-history-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	if scratch, err = filepath.EvalSymlinks(scratch); err != nil {
		return err
	}
	if h.clone, err = corpus.CloneInto(ctx, corpus.GitTop(repo.Root), scratch); err != nil {
		return err
	}
	commits, err := h.lastCommits(ctx, *n)
	if err != nil {
		return err
	}
	return gosight.WithRunner(flags.Gosight, scratch, func(g *gosight.Runner) error {
		h.runner = g
		return h.report(ctx, commits)
	})
}

// lastCommits returns up to n commits, the newest first.
func (h history) lastCommits(ctx context.Context, n int) ([]string, error) {
	log, err := h.clone.Git(ctx, "rev-list", "--first-parent", "--min-parents=1", "HEAD")
	var commits []string
	for _, commit := range strings.Fields(log) {
		if len(commits) == n || err != nil {
			break
		}
		isWanted := true
		if h.onlyBumps {
			isWanted, err = h.isBump(ctx, commit)
		}
		if isWanted {
			commits = append(commits, commit)
		}
	}
	return commits, err
}

// isBump reports whether a commit changes the root's go.mod, but neither its go line nor any Go file
// outside a vendor folder.
func (h history) isBump(ctx context.Context, commit string) (bool, error) {
	names, err := h.clone.Git(ctx, "diff", "--name-only", commit+"^", commit)
	paths := strings.Fields(names)
	isOwnCode := func(name string) bool { return path.Ext(name) == ".go" && !strings.HasPrefix(name, "vendor/") }
	if err != nil || !slices.Contains(paths, "go.mod") || slices.ContainsFunc(paths, isOwnCode) {
		return false, err
	}
	withGoLine, err := h.clone.Git(ctx, "diff", "--name-only", "-G^(go|toolchain) ", commit+"^", commit, "--", "go.mod")
	return withGoLine == "", err
}

func (h history) report(ctx context.Context, commits []string) error {
	t := report.NewTable("commit", "selected", "tests")
	if h.onlyBumps {
		t = report.NewTable("commit", "selected", "tests", "changed functions", "unselected tests run", "of their packages, that execute one")
	}
	var shares []float64
	var sum float64
	var failure error
	for i, commit := range commits {
		trial, err := h.try(ctx, commit)
		if err != nil {
			report.Progress("%.10s is left out: %v", commit, err)
			if ctx.Err() != nil {
				return err
			}
			continue
		}
		report.Progress("commit %d/%d: %.10s selects %d of %d", i+1, len(commits), commit, len(trial.selected), trial.total)
		cells := []any{commit[:10], len(trial.selected), trial.total}
		if h.onlyBumps {
			cells = append(cells, trial.bump.changedFunctions, trial.bump.testsRun, len(trial.bump.misses))
		}
		t.Add(cells...)
		for _, miss := range trial.bump.misses {
			failure = errors.Join(failure, fmt.Errorf("%.10s: %s", commit, miss))
		}
		share := float64(len(trial.selected)) / float64(max(trial.total, 1))
		shares, sum = append(shares, share), sum+share
	}
	if len(shares) == 0 {
		return errors.New("no commit could be measured")
	}
	fmt.Println(t)
	fmt.Printf("Share of tests selected, over %d of %d commits: mean %.3f, median %.3f.\n",
		len(shares), len(commits), sum/float64(len(shares)), stats.Quantile(shares, 0.5))
	return failure
}

func (h history) try(ctx context.Context, commit string) (trial commitTrial, err error) {
	var before dependencyFunctions
	if h.onlyBumps {
		if before, err = h.dependenciesAt(ctx, commit+"^"); err != nil {
			return trial, err
		}
	}
	if err := h.clone.CheckOut(ctx, commit); err != nil {
		return trial, err
	}
	repo, err := corpus.Open(ctx, h.clone.Dir)
	if err != nil {
		return trial, err
	}
	inv, err := takeInventory(ctx, repo)
	if err != nil {
		return trial, err
	}
	rows, err := h.runner.Rows(ctx, "affected", "--since", commit+"^")
	if err != nil {
		return trial, err
	}
	listed := sets.Set[string]{}
	for _, row := range rows {
		listed[row.ID] = true
	}
	trial.selected = sets.Set[string]{}
	for _, binary := range inv.binaries {
		trial.total += len(binary.tests)
		for _, id := range binary.tests {
			if listed[id] {
				trial.selected[id] = true
			}
		}
	}
	if h.onlyBumps {
		trial.bump, err = checkBump(ctx, repo, inv, before, trial.selected)
	}
	return trial, err
}

func (h history) dependenciesAt(ctx context.Context, revision string) (dependencyFunctions, error) {
	if err := h.clone.CheckOut(ctx, revision); err != nil {
		return nil, err
	}
	repo, err := corpus.Open(ctx, h.clone.Dir)
	if err != nil {
		return nil, err
	}
	return listDependencyFunctions(ctx, repo)
}
