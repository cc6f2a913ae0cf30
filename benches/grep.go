package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

type sourceLine struct {
	file string
	line int
}

func seededSample(ids set[string], n int, seed uint64) []string {
	sample := slices.Sorted(maps.Keys(ids))
	rand.New(rand.NewPCG(seed, 0)).Shuffle(len(sample), func(i, j int) { sample[i], sample[j] = sample[j], sample[i] })
	return sample[:min(n, len(sample))]
}

// reportGrep scores rg -w NAME as an answer to "who calls X" for each symbol.
func reportGrep(ctx context.Context, g *gosight, symbols []string, seed uint64) error {
	rg, err := findRipgrep()
	if err != nil {
		fmt.Printf("`rg -w` was not measured: %v.\n", err)
		return nil
	}
	progress("comparing rg with callers for %d symbols", len(symbols))
	var score grepScore
	for _, id := range symbols {
		callers, err := g.rows(ctx, "callers", id)
		if err != nil {
			return err
		}
		matches, err := grepWord(ctx, rg, g.root, shortName(id))
		if err != nil {
			return err
		}
		score.add(matches, callingLines(callers))
	}
	t := newTable("`rg -w NAME --type go` for \"who calls X\"", "precision", "recall")
	t.add("pooled", formatShare(score.both, score.matched), formatShare(score.both, score.calling))
	t.add("median per symbol", fmt.Sprintf("%.4f", quantile(score.precisions, 0.5)), fmt.Sprintf("%.4f", quantile(score.recalls, 0.5)))
	fmt.Println(t)
	fmt.Printf("%d functions and methods (seed %d): rg matched %d lines, of which %d are among the %d that call them directly or through an interface.\n",
		len(symbols), seed, score.matched, score.both, score.calling)
	return nil
}

func callingLines(callers []row) set[sourceLine] {
	lines := set[sourceLine]{}
	for _, r := range callers {
		if r.Resolution == "exact" || r.isStatic() || r.Rule == "interface" {
			lines[sourceLine{r.File, r.Line}] = true
		}
	}
	return lines
}

func grepWord(ctx context.Context, rg, root, word string) (set[sourceLine], error) {
	output, _, err := command{program: rg, dir: root, args: []string{
		"--no-config", "-w", word, "--type", "go", "--glob", "!vendor/", "--glob", "!testdata/",
		"--line-number", "--only-matching", "--no-heading", "--null", ".",
	}}.run(ctx)
	const noMatch = 1
	if exit := new(exec.ExitError); err != nil && !(errors.As(err, &exit) && exit.ExitCode() == noMatch) {
		return nil, err
	}
	return parseMatches(string(output))
}

// parseMatches reads lines of the form "file NUL line:text".
func parseMatches(output string) (set[sourceLine], error) {
	lines := set[sourceLine]{}
	for match := range strings.Lines(output) {
		file, rest, _ := strings.Cut(match, "\x00")
		at := sourceLine{file: filepath.ToSlash(filepath.Clean(file))}
		if _, err := fmt.Sscanf(rest, "%d:", &at.line); err != nil {
			return nil, fmt.Errorf("unexpected output from rg: %q", match)
		}
		lines[at] = true
	}
	return lines, nil
}

// A grepScore counts lines over all symbols, and keeps each symbol's own shares.
type grepScore struct {
	matched, calling, both int
	precisions, recalls    []float64
}

func (s *grepScore) add(matched, calling set[sourceLine]) {
	both := len(calling) - len(calling.without(matched))
	s.matched, s.calling, s.both = s.matched+len(matched), s.calling+len(calling), s.both+both
	s.precisions = append(s.precisions, float64(both)/float64(max(1, len(matched))))
	s.recalls = append(s.recalls, float64(both)/float64(max(1, len(calling))))
}
