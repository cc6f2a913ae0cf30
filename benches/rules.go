package main

import (
	"context"
	"fmt"
	"maps"
	"slices"
)

func runRules(ctx context.Context, args []string) error {
	flags := newCommandLine("rules")
	symbols := flags.count("symbols", 200, 1, "`number` of functions and methods to look for with rg")
	seed := flags.Uint64("seed", 1, "seed of that sample")
	repo, err := flags.parseRepository(ctx, args)
	if err != nil {
		return err
	}
	return withGosight(flags.gosight, repo.root, func(g *gosight) error {
		guesses, err := syntaxCalls(ctx, g)
		if err != nil {
			return err
		}
		progress("building the precise graph")
		if _, err := g.build(ctx); err != nil {
			return err
		}
		ids, err := g.packageIDs(ctx)
		if err != nil {
			return err
		}
		progress("asking for the precise callees of %d packages", len(ids))
		tally := newRuleTally(guesses)
		for _, id := range ids {
			rows, err := g.rows(ctx, "callees", id)
			if err != nil {
				return err
			}
			tally.check(rows)
		}
		fmt.Println(tally.table())
		return reportGrep(ctx, g, seededSample(tally.called, *symbols, *seed), *seed)
	})
}

// syntaxCalls builds a syntax-only graph and gives the rule behind each of its calls.
func syntaxCalls(ctx context.Context, g *gosight) (map[call]string, error) {
	progress("building the syntax graph")
	built, err := g.ask(ctx, false, "build", "--ast")
	if err != nil {
		return nil, err
	}
	if built.State.Precision != "ast" {
		return nil, fmt.Errorf("build --ast gave a graph of precision %q", built.State.Precision)
	}
	ids, err := g.packageIDs(ctx)
	if err != nil {
		return nil, err
	}
	progress("asking for the syntax callees of %d packages", len(ids))
	guesses := map[call]string{}
	for _, id := range ids {
		rows, err := g.rows(ctx, "callees", id, "--no-dispatch")
		if err != nil {
			return nil, err
		}
		for _, r := range rows {
			guesses[r.call()] = r.Rule
		}
	}
	return guesses, nil
}

// A ruleTally checks the syntax tier's calls against the precise ones, which
// arrive a package at a time because their dispatch rows are many.
type ruleTally struct {
	guesses   map[call]string
	confirmed set[call]   // guesses that the precise graph has, by any rule
	static    set[call]   // precise static calls of repository symbols
	called    set[string] // repository functions and methods with an exact caller
}

func newRuleTally(guesses map[call]string) *ruleTally {
	return &ruleTally{guesses, set[call]{}, set[call]{}, set[string]{}}
}

func (t *ruleTally) check(precise []row) {
	for _, r := range precise {
		if _, ok := t.guesses[r.call()]; ok {
			t.confirmed[r.call()] = true
		}
		if r.isStatic() && (!r.External || r.ThroughCopy) {
			t.static[r.call()] = true
		}
		if r.Resolution == "exact" && !r.External && (r.Kind == "function" || r.Kind == "method") {
			t.called[r.ID] = true
		}
	}
}

func (t *ruleTally) table() *table {
	rows, agreed, found := map[string]int{}, map[string]int{}, map[string]int{}
	allFound := 0
	for guess, rule := range t.guesses {
		rows[rule]++
		if t.confirmed[guess] {
			agreed[rule]++
		}
		if t.static[guess] {
			found[rule]++
			allFound++
		}
	}
	out := newTable("rule", "rows", "in the precise graph", "agreement",
		fmt.Sprintf("recall of %d static calls to repository symbols", len(t.static)))
	for _, rule := range slices.Sorted(maps.Keys(rows)) {
		out.add("`"+rule+"`", rows[rule], agreed[rule], formatShare(agreed[rule], rows[rule]), formatShare(found[rule], len(t.static)))
	}
	out.add("all", len(t.guesses), len(t.confirmed), formatShare(len(t.confirmed), len(t.guesses)), formatShare(allFound, len(t.static)))
	return out
}
