package main

import (
	"context"
	"fmt"
)

var flowTarget = target{time: 1}

func runServiceSpeed(ctx context.Context, args []string) error {
	flags := newCommandLine("service-speed")
	runs := flags.count("runs", 3, 1, "`number` of runs of each command and of the stock pipeline")
	repo, err := flags.parseRepository(ctx, args)
	if err != nil {
		return err
	}
	machine, err := describeMachine(ctx, repo.root)
	if err != nil {
		return err
	}
	return withGosight(flags.gosight, repo.root, func(g *gosight) error {
		progress("building the graph")
		if _, err := g.build(ctx); err != nil {
			return err
		}
		command := func(name string, limit target) *measure {
			return &measure{name: "gosight: `" + name + "`", target: limit, once: func(ctx context.Context) (cost, error) {
				a, err := g.ask(ctx, true, name)
				return a.cost, err
			}}
		}
		stock := &measure{name: "stock pipeline: go/packages, SSA, CHA", once: func(ctx context.Context) (cost, error) {
			return measureStock(ctx, repo.root)
		}}
		if _, err := stock.once(ctx); err != nil {
			return err
		}
		measures := []*measure{stock, command("flow", flowTarget)}
		first, err := measures[1].once(ctx)
		if err != nil {
			return err
		}
		for _, name := range []string{"routes", "sql", "envs", "httpcalls", "errors", "concurrency"} {
			measures = append(measures, command(name, target{}))
		}
		if err := interleave(ctx, measures, *runs); err != nil {
			return err
		}

		t := newSpeedTable(stock.runs.median())
		t.addMeasures(measures[:1])
		t.addCost("gosight: the first `flow` after a build", first, target{})
		t.addMeasures(measures[1:])
		fmt.Println(t)
		fmt.Printf("Whole processes, median of %d, interleaved. The first `flow` makes the summaries that the others use.\n", *runs)
		fmt.Printf("Machine: %s.\n", machine)
		return nil
	})
}
