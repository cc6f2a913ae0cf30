// This file runs the trials. A trial edits one function and compares the tests that gosight selects
// with the tests that execute the function.

package selection

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"gosight/benches/internal/corpus"
	"gosight/benches/internal/gosight"
	"gosight/benches/internal/report"
	"gosight/benches/internal/sets"
)

// selectionTrials runs trials and keeps their results.
type selectionTrials struct {
	runner      *gosight.Runner
	inventory   *inventory
	coverage    *coverage
	runnable    sets.Set[string]          // the tests that go test runs
	notRunnable sets.Set[string]          // ids that gosight selected and go test does not run
	done        map[string]selectionTrial // by function id
}

// A selectionTrial holds the numbers of tests for an edit of one function.
type selectionTrial struct {
	selected  int      // selected by gosight
	inProcess int      // selected for what their own process runs, and not only for a program that they start
	byImports int      // in a binary that links the function's package
	executing int      // executing the function, according to the coverage
	missed    []string // ids of the executing tests that were not selected
}

// startSelectionTrials prepares the trials, and fails if gosight selects tests before any edit.
func startSelectionTrials(ctx context.Context, g *gosight.Runner, inv *inventory, covered *coverage) (*selectionTrials, error) {
	t := &selectionTrials{
		runner:      g,
		inventory:   inv,
		coverage:    covered,
		runnable:    sets.Set[string]{},
		notRunnable: sets.Set[string]{},
		done:        map[string]selectionTrial{},
	}
	for _, binary := range inv.binaries {
		for _, id := range binary.tests {
			t.runnable[id] = true
		}
	}
	// A test that is selected without any edit could hide a miss.
	selected, _, err := t.affected(ctx)
	if err == nil && len(selected) > 0 {
		err = fmt.Errorf("affected selects %d tests before any edit; does %s have untracked files?", len(selected), g.Root)
	}
	return t, err
}

// affected returns the runnable tests that gosight selects for the uncommitted changes. inProcess
// is the subset outside the tier "program".
func (t *selectionTrials) affected(ctx context.Context) (selected, inProcess sets.Set[string], err error) {
	a, err := t.runner.Ask(ctx, false, "affected", "--uncommitted", "--limit", "0")
	if err != nil {
		return nil, nil, err
	}
	if a.Truncated {
		return nil, nil, errors.New("affected: truncated despite --limit 0")
	}
	if a.State.Precision != "precise" || a.State.Freshness != "current" {
		return nil, nil, fmt.Errorf("affected is %s and %s; want precise and current", a.State.Precision, a.State.Freshness)
	}
	var rows []struct {
		ID   string `json:"stable_id"`
		Tier string `json:"tier"`
	}
	if err := json.Unmarshal(a.Results, &rows); err != nil {
		return nil, nil, fmt.Errorf("reading the rows of affected: %w", err)
	}
	selected, inProcess = sets.Set[string]{}, sets.Set[string]{}
	for _, r := range rows {
		switch {
		case !t.runnable[r.ID]:
			t.notRunnable[r.ID] = true
		case r.Tier == "direct" || r.Tier == "transitive" || r.Tier == "setup" || r.Tier == "package":
			selected[r.ID], inProcess[r.ID] = true, true
		case r.Tier == "program":
			selected[r.ID] = true
		default:
			return nil, nil, fmt.Errorf("affected gives %s the unknown tier %q", r.ID, r.Tier)
		}
	}
	return selected, inProcess, nil
}

// run returns a trial for each function, reusing the trials that have already run.
func (t *selectionTrials) run(ctx context.Context, ids []string) ([]selectionTrial, error) {
	var trials []selectionTrial
	for i, id := range ids {
		if _, ok := t.done[id]; !ok {
			trial, err := t.runOne(ctx, id)
			if err != nil {
				return nil, fmt.Errorf("editing %s: %w", id, err)
			}
			t.done[id] = trial
			report.Progress("edit %d/%d: %d selected, %d in process, %d missed, %s", i+1, len(ids), trial.selected, trial.inProcess, len(trial.missed), id)
		}
		trials = append(trials, t.done[id])
	}
	return trials, nil
}

func (t *selectionTrials) runOne(ctx context.Context, id string) (selectionTrial, error) {
	fn, ok := t.inventory.functions[id]
	if !ok {
		return selectionTrial{}, errors.New("the coverage has it and this build does not; was it collected for another platform?")
	}
	var selected, inProcess sets.Set[string]
	err := corpus.WithBodyEdit(fn.Function, func() (err error) {
		selected, inProcess, err = t.affected(ctx)
		return err
	})
	executing := t.coverage.testsExecuting(id)
	return selectionTrial{
		selected:  len(selected),
		inProcess: len(inProcess),
		byImports: t.inventory.selectedByImports(fn.Function),
		executing: len(executing),
		missed:    executing.Without(selected),
	}, err
}
