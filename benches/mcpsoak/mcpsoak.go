// Package mcpsoak stress-tests gosight's MCP server. It makes many calls in parallel while the
// repository is being edited, and checks that no call fails, that no answer marked current lacks an
// edit that finished before the call, that memory stops growing, and that the server exits cleanly.
package mcpsoak

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"gosight/benches/internal/cmdline"
	"gosight/benches/internal/corpus"
	"gosight/benches/internal/gosight"
	"gosight/benches/internal/mcpclient"
	"gosight/benches/internal/process"
	"gosight/benches/internal/report"
	"gosight/benches/internal/stats"
)

const (
	soakMemoryInterval = 50 * time.Millisecond
	soakFailuresShown  = 10
)

// A soakResult is the outcome of one call.
type soakResult struct {
	soakCall
	state    gosight.GraphState
	elapsed  time.Duration
	err      error // an error result or a protocol error
	outdated error // set if an answer marked current lacks an edit
}

// isCheckable reports whether the answer's freshness can be checked: it is marked current, and its
// call shows versions.
func (r soakResult) isCheckable() bool {
	return r.err == nil && r.checkFresh != nil && r.state.Freshness == "current"
}

// A soakRun holds the observations of a whole run.
type soakRun struct {
	results []soakResult
	memory  [4][]int64 // samples of resident bytes, for each quarter of the calls
	elapsed time.Duration
	exit    error // the result of closing the server
}

// Run runs the tool. It returns an error if any of the checks fails.
func Run(ctx context.Context, flags *cmdline.Flags) error {
	n := flags.Count("calls", 2000, 1, "`number` of calls")
	parallel := flags.Count("parallel", 8, 1, "`number` of calls at a time")
	overHTTP := flags.Bool("http", false, "serve over HTTP, with a client for each of the parallel calls")
	interval := flags.Duration("interval", 100*time.Millisecond, "`time` between edits")
	tolerance := flags.Count("tolerance", 10, 0, "`percent` by which the last quarter's memory may exceed the second's")
	seed := flags.Uint64("seed", 1, "`seed` of the symbols and of the order of the calls")
	repo, err := flags.ParseRepository(ctx)
	if err != nil {
		return err
	}
	if *interval <= 0 {
		return cmdline.UsageError("-interval must be above zero")
	}
	functions, err := corpus.ShuffledFunctions(ctx, repo, *seed)
	if err != nil {
		return err
	}
	editor, err := newSoakEditor(functions)
	if err != nil {
		return err
	}
	calls, err := soakCalls(editor, functions, corpus.GitTop(repo.Root), *n, *seed)
	if err != nil {
		return err
	}
	return gosight.WithRunner(flags.Gosight, repo.Root, func(g *gosight.Runner) (err error) {
		defer func() { err = errors.Join(err, editor.restore()) }()
		if err := editor.prepare(); err != nil {
			return err
		}
		clients, err := startClients(ctx, g, editor.anchor, *parallel, *overHTTP)
		if err != nil {
			return err
		}
		run, err := soak(ctx, clients, editor, calls, *interval)
		if run.exit = clients[0].Close(); err != nil {
			return err
		}
		fmt.Println(run.callTable())
		checks, err := run.judge(*tolerance)
		fmt.Println(checks)
		fmt.Printf("%d calls, %d at a time, in %s, during %d edits %s apart (seed %d).\n", *n, *parallel, report.FormatTime(run.elapsed), editor.edits, *interval, *seed)
		fmt.Print("Memory includes child processes. ")
		return errors.Join(report.PrintMachine(ctx, repo.Root), err)
	})
}

// startClients starts a server, and returns a client for each of n workers. Over stdio they are all
// the same.
func startClients(ctx context.Context, g *gosight.Runner, symbol string, n int, overHTTP bool) ([]mcpclient.Gosight, error) {
	if overHTTP {
		return mcpclient.StartGosightOverHTTP(ctx, g, symbol, n)
	}
	client, err := mcpclient.StartGosight(ctx, g, symbol)
	return slices.Repeat([]mcpclient.Gosight{client}, n), err
}

// soak makes the calls while the editor runs. Failed calls are recorded in the result; the error is
// set only if an edit fails or ctx ends.
func soak(ctx context.Context, clients []mcpclient.Gosight, editor *soakEditor, calls []soakCall, interval time.Duration) (soakRun, error) {
	run := soakRun{results: make([]soakResult, len(calls))}
	var next, answered atomic.Int64
	var workers, background sync.WaitGroup
	var editErr error
	running, stop := context.WithCancel(ctx)
	defer stop()
	start := time.Now()

	background.Go(func() {
		editErr = editor.run(running, interval)
		stop()
	})
	background.Go(func() {
		for process.Sleep(running, soakMemoryInterval) == nil {
			quarter := min(3, 4*int(answered.Load())/len(calls))
			run.memory[quarter] = append(run.memory[quarter], clients[0].ResidentBytes())
		}
	})
	for _, s := range clients {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < len(calls) && running.Err() == nil; i = int(next.Add(1)) - 1 {
				run.results[i] = calls[i].send(running, s, editor.finished())
				if done := answered.Add(1); done%100 == 0 {
					report.Progress("%d/%d calls, %s", done, len(calls), report.FormatMemory(s.ResidentBytes()))
				}
			}
		})
	}
	workers.Wait()
	run.elapsed = time.Since(start)
	stop()
	background.Wait()
	return run, errors.Join(editErr, context.Cause(ctx))
}

// send makes the call, and checks its answer against the edits that had finished before it.
func (c soakCall) send(ctx context.Context, s mcpclient.Gosight, before finishedEdits) soakResult {
	reply, err := s.Ask(ctx, c.command, c.arguments)
	r := soakResult{soakCall: c, state: reply.State, elapsed: reply.Elapsed, err: err}
	if freshness := r.state.Freshness; err == nil && freshness != "current" && freshness != "stale" {
		r.err = fmt.Errorf("%s: _meta.graph_state has the freshness %q", mcpclient.DescribeCall(c.command, c.arguments), freshness)
	}
	if r.isCheckable() {
		if err := c.checkFresh(reply.Text, before); err != nil {
			r.outdated = fmt.Errorf("%s is marked current and %w", mcpclient.DescribeCall(c.command, c.arguments), err)
		}
	}
	return r
}

// A soakTally sums up a list of results.
type soakTally struct {
	times                     []time.Duration
	errs, outdated            []error
	stale, imprecise, checked int
}

func tallySoak(results []soakResult) (t soakTally) {
	for _, r := range results {
		t.times = append(t.times, r.elapsed)
		if r.err != nil {
			t.errs = append(t.errs, r.err)
			continue
		}
		if r.outdated != nil {
			t.outdated = append(t.outdated, r.outdated)
		}
		if r.state.Freshness == "stale" {
			t.stale++
		}
		if r.state.Precision != "precise" {
			t.imprecise++
		}
		if r.isCheckable() {
			t.checked++
		}
	}
	return t
}

func (run soakRun) callTable() *report.Table {
	t := report.NewTable("command", "calls", "errors", "stale", "not precise", "checked for freshness", "median", "90th percentile")
	add := func(name string, results []soakResult) {
		c := tallySoak(results)
		t.Add(name, len(results), len(c.errs), c.stale, c.imprecise, c.checked, report.FormatTime(stats.Quantile(c.times, 0.5)), report.FormatTime(stats.Quantile(c.times, 0.9)))
	}
	byCommand := map[string][]soakResult{}
	for _, r := range run.results {
		byCommand[r.command] = append(byCommand[r.command], r)
	}
	for _, name := range slices.Sorted(maps.Keys(byCommand)) {
		add("`"+name+"`", byCommand[name])
	}
	add("all", run.results)
	return t
}

// judge returns the table of checks, and an error with the first failures of each check. tolerance
// is the growth of memory that is allowed, in percent.
func (run soakRun) judge(tolerance int) (*report.Table, error) {
	t := report.NewTable("check", "found", "target")
	var failures []error
	check := func(name string, found any, target string, errs ...error) {
		outcome := "met"
		if errors.Join(errs...) != nil {
			outcome, failures = "missed", append(failures, errs[:min(len(errs), soakFailuresShown)]...)
		}
		t.Add(name, found, target+": "+outcome)
	}
	all := tallySoak(run.results)
	check("error results and protocol errors", len(all.errs), "none", all.errs...)
	found := fmt.Sprintf("%d of %d checked", len(all.outdated), all.checked)
	if all.checked == 0 {
		all.outdated = append(all.outdated, errors.New("no answer that shows a version was marked current"))
	}
	check("answers marked `current` that lack a finished edit", found, "none", all.outdated...)
	t.Add("answers marked `stale`", all.stale, "")

	var medians [4]int64
	for i, samples := range run.memory {
		medians[i] = stats.Quantile(samples, 0.5)
		t.Add(fmt.Sprintf("resident memory, quarter %d, median of %d", i+1, len(samples)), report.FormatMemory(medians[i]), "")
	}
	const growthName = "growth from the second quarter to the last"
	if second, last := medians[1], medians[3]; second == 0 || last == 0 {
		t.Add(growthName, "", "not measured")
	} else {
		var err error
		if last*100 > second*int64(100+tolerance) {
			err = fmt.Errorf("memory grew from %s to %s", report.FormatMemory(second), report.FormatMemory(last))
		}
		check(growthName, fmt.Sprintf("%+.1f%%", 100*(stats.Ratio(last, second)-1)), fmt.Sprintf("at most %d%%", tolerance), err)
	}
	check("when the server is stopped", "", "it ends, and so do its children", run.exit)
	return t, errors.Join(failures...)
}
