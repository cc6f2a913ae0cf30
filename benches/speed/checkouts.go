// This file times the first answer in a new checkout of the repository, and after a switch of branch.

package speed

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"gosight/benches/internal/corpus"
	"gosight/benches/internal/gosight"
	"gosight/benches/internal/report"
	"gosight/benches/internal/timing"
)

// branchDistance is how many commits the other branch is behind.
const branchDistance = 10

// measureCheckouts returns the finished measures. They have an error if the repository has too little history.
func measureCheckouts(ctx context.Context, g *gosight.Runner, fn corpus.Function) []*timing.Measure {
	report.Progress("timing a new worktree and a switch of branch")
	measures := []*timing.Measure{
		{Name: "gosight: new worktree, then `callers`", Target: worktreeTarget},
		{Name: fmt.Sprintf("gosight: switch to a branch %d commits behind, then `callers`", branchDistance)},
		{Name: "gosight: switch back, then `callers`"},
	}
	top, dir := corpus.GitTop(g.Root), filepath.Join(g.Scratch, "worktree")
	err := os.Mkdir(dir, 0o755)
	clone, cloneErr := corpus.CloneInto(ctx, top, dir)
	inside, relErr := filepath.Rel(top, g.Root)
	head, headErr := corpus.Clone{Dir: top}.Git(ctx, "log", "-1", "--format=format:%H")
	err = errors.Join(err, cloneErr, relErr, headErr)
	// The second runner shares the first one's cache.
	there := &gosight.Runner{Binary: g.Binary, Root: filepath.Join(dir, inside), Scratch: g.Scratch}
	for i, revision := range []string{head, fmt.Sprintf("%s~%d", head, branchDistance), head} {
		if err == nil {
			err = clone.CheckOut(ctx, revision)
		}
		if err == nil {
			var a gosight.Answer
			a, err = there.Ask(ctx, false, "callers", fn.ID)
			measures[i].Runs = timing.Costs{a.Cost}
		}
		measures[i].Err = err
	}
	return measures
}
