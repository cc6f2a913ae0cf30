package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"
)

// timeCallers times one whole callers process. The answer must be precise and
// current, with the given refresh outcome.
func timeCallers(ctx context.Context, g *gosight, fn function, refresh string) (cost, error) {
	a, err := g.ask(ctx, false, "callers", fn.id)
	if err != nil {
		return cost{}, err
	}
	if state := a.State; state.Precision != "precise" || state.Freshness != "current" || state.Refresh.Outcome != refresh {
		return cost{}, fmt.Errorf("callers %s is %s and %s with refresh %s; want precise and current with refresh %s",
			fn.id, state.Precision, state.Freshness, state.Refresh.Outcome, refresh)
	}
	return a.cost, nil
}

// mostCalled asks about each function once, untimed, and returns the one with the most callers.
func mostCalled(ctx context.Context, g *gosight, functions []function) (function, error) {
	var best function
	most := -1
	for _, fn := range functions {
		a, err := g.ask(ctx, false, "callers", fn.id)
		if err != nil {
			return best, err
		}
		if a.Total > most {
			best, most = fn, a.Total
		}
	}
	return best, nil
}

// measureUnchanged times callers on an unchanged tree, taking the functions in turn.
func measureUnchanged(ctx context.Context, g *gosight, functions []function) (costs, error) {
	const leastRuns = 100
	progress("timing callers on the unchanged tree")
	var runs costs
	for len(runs) < leastRuns {
		for _, fn := range functions {
			spent, err := timeCallers(ctx, g, fn, "not_needed")
			if err != nil {
				return nil, err
			}
			runs = append(runs, spent)
		}
	}
	return runs, nil
}

// measureEdits times callers of each function right after an edit of its body.
func measureEdits(ctx context.Context, g *gosight, functions []function) (costs, error) {
	var runs costs
	for i, fn := range functions {
		var spent cost
		err := withBodyEdit(fn, func() (err error) {
			spent, err = timeCallers(ctx, g, fn, "succeeded")
			return err
		})
		if err != nil {
			return nil, err
		}
		// Without this refresh the next run would pay for two edits.
		if _, err := g.ask(ctx, false, "callers", fn.id); err != nil {
			return nil, err
		}
		runs = append(runs, spent)
		progress("edit %d/%d: %s, %s", i+1, len(functions), formatTime(spent.elapsed), fn.id)
	}
	return runs, nil
}

// withBodyEdit calls use while the function starts with a statement that no
// cache has seen, and then restores the file's contents and time.
func withBodyEdit(fn function, use func() error) (err error) {
	path := fn.name.Filename
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	original, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if fn.body > len(original) || original[fn.body-1] != '{' {
		return fmt.Errorf("%s changed during the run", path)
	}
	defer func() {
		err = errors.Join(err, os.WriteFile(path, original, info.Mode()), os.Chtimes(path, time.Time{}, info.ModTime()))
	}()
	statement := fmt.Appendf(nil, "\n\t_ = %q;", rand.Text())
	if err := os.WriteFile(path, slices.Concat(original[:fn.body], statement, original[fn.body:]), info.Mode()); err != nil {
		return err
	}
	return use()
}
