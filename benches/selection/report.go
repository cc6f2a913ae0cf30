// This file samples the functions to edit, and prints the results of their trials.

package selection

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"gosight/benches/internal/report"
	"gosight/benches/internal/sets"
	"gosight/benches/internal/stats"
)

// selectionTarget is the most that gosight's median selection may be, as a share of the median
// selection by package imports. It was chosen for containerd.
const selectionTarget = 0.40

// reportSamples runs trials on two samples, of the functions that some test executes and of all
// functions that are not generated, and prints their medians. A size of 0 takes every function.
func (t *selectionTrials) reportSamples(ctx context.Context, size int, seed uint64) error {
	executed, notGenerated := sets.Set[string]{}, sets.Set[string]{}
	for id := range t.coverage.ExecutedBy {
		executed[id] = true
	}
	if len(executed) == 0 {
		return errors.New("no test executed a function, so there is nothing to compare")
	}
	for id, fn := range t.inventory.functions {
		if !fn.generated {
			notGenerated[id] = true
		}
	}
	if size == 0 {
		size = math.MaxInt
	}
	out := report.NewTable("functions", "sampled", "selected", "without the tier program", "by package imports", "executing",
		"ratio of medians", fmt.Sprintf("containerd's target, ≤ %.2f", selectionTarget), "median of ratios", "missed")
	for _, population := range []struct {
		name string
		ids  sets.Set[string]
	}{{"executed by a test", executed}, {"all but generated", notGenerated}} {
		report.Progress("sampling functions: %s", population.name)
		trials, err := t.run(ctx, stats.SeededSample(population.ids, size, seed))
		if err != nil {
			return err
		}
		sampled := fmt.Sprintf("%d of %d", len(trials), len(population.ids))
		out.Add(append([]any{population.name, sampled}, selectionMedians(trials)...)...)
	}
	fmt.Println(out)
	fmt.Printf("Seed %d. Numbers of tests are medians, and missed is a total. Ratios are selected to by package imports; "+
		"the median of ratios leaves out functions that no test binary links.\n", seed)
	return nil
}

// selectionMedians returns a sample's table cells, from the column "selected" onwards.
func selectionMedians(trials []selectionTrial) []any {
	var selected, inProcess, byImports, executing, ratios []float64
	missed := 0
	for _, trial := range trials {
		selected = append(selected, float64(trial.selected))
		inProcess = append(inProcess, float64(trial.inProcess))
		byImports = append(byImports, float64(trial.byImports))
		executing = append(executing, float64(trial.executing))
		if trial.byImports > 0 {
			ratios = append(ratios, float64(trial.selected)/float64(trial.byImports))
		}
		missed += len(trial.missed)
	}
	median := func(values []float64) float64 { return stats.Quantile(values, 0.5) }
	ofMedians, target, ofRatios := "", report.Verdict(math.NaN(), selectionTarget), ""
	if median(byImports) > 0 {
		r := median(selected) / median(byImports)
		ofMedians, target = fmt.Sprintf("%.3f", r), report.Verdict(r, selectionTarget)
	}
	if len(ratios) > 0 {
		ofRatios = fmt.Sprintf("%.3f", median(ratios))
	}
	return []any{median(selected), median(inProcess), median(byImports), median(executing), ofMedians, target, ofRatios, missed}
}

// reportFunctions runs a trial on each of the functions and prints a row for it.
func (t *selectionTrials) reportFunctions(ctx context.Context, ids []string) error {
	trials, err := t.run(ctx, ids)
	if err != nil {
		return err
	}
	out := report.NewTable("function", "selected", "without the tier program", "by package imports", "executing", "ratio", "missed")
	for i, trial := range trials {
		out.Add("`"+ids[i]+"`", trial.selected, trial.inProcess, trial.byImports, trial.executing,
			report.FormatShare(trial.selected, trial.byImports), len(trial.missed))
	}
	fmt.Println(out)
	return nil
}

// reportMisses prints the misses of all trials, and returns an error if there are any.
func (t *selectionTrials) reportMisses() error {
	pairs, missed := 0, 0
	for _, id := range slices.Sorted(maps.Keys(t.done)) {
		pairs += t.done[id].executing
		for _, test := range t.done[id].missed {
			report.Progress("missed: %s executes %s", test, id)
			missed++
		}
	}
	if notRunnable := t.notRunnable.Without(nil); len(notRunnable) > 0 {
		fmt.Printf("Not counted: %d selected ids that go test does not run, such as `%s`.\n", len(notRunnable), notRunnable[0])
	}
	fmt.Printf("Missed %d of %d pairs of a function and a test that executes it, over %d functions.\n", missed, pairs, len(t.done))
	if missed > 0 {
		return fmt.Errorf("tests that execute an edited function and were not selected: %d", missed)
	}
	return nil
}
