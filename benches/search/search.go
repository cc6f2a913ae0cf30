// Package search measures how often explore finds the code that a question is about.
//
// A commit's subject is the question, asked on the commit's parent. The right answers are the
// functions outside tests that the commit changed or deleted, and their files. A question scores
// for a file if one of the first five matches is in a right file, and for a function if one of them
// is a right function. The peer is plain BM25 over whole files, which names five different files.
//
// The graphs are built from syntax alone, since an old commit's dependencies may be gone.
package search

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gosight/benches/internal/cmdline"
	"gosight/benches/internal/corpus"
	"gosight/benches/internal/gosight"
	"gosight/benches/internal/report"
)

// shown is how many matches count.
const shown = 5

// hits counts the questions that had a right answer among the first matches.
type hits struct{ files, functions, peerFiles int }

// Run runs the tool and prints its table.
func Run(ctx context.Context, flags *cmdline.Flags) error {
	n := flags.Count("n", 100, 1, "`number` of commits")
	skip := flags.Count("skip", 0, 0, "`number` of newer commits to leave out")
	repo, err := flags.ParseRepository(ctx)
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "gosight-search-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	clone, err := corpus.CloneInto(ctx, corpus.GitTop(repo.Root), scratch)
	if err != nil {
		return err
	}
	questions, err := lastQuestions(ctx, clone, *skip+*n)
	if err != nil {
		return err
	}
	if len(questions) <= *skip {
		return errors.New("too few commits change a function")
	}
	questions = questions[*skip:]

	var found hits
	err = gosight.WithRunner(flags.Gosight, scratch, func(g *gosight.Runner) error {
		peer := newFileIndex()
		for i, q := range questions {
			if err := clone.CheckOut(ctx, q.commit+"^"); err != nil {
				return err
			}
			if i == 0 {
				if _, err := g.Ask(ctx, false, "build", "--ast"); err != nil {
					return err
				}
			}
			if err := errors.Join(found.askGosight(ctx, g, q), found.askPeer(ctx, clone, peer, q)); err != nil {
				return fmt.Errorf("commit %s: %w", q.commit, err)
			}
			report.Progress("%d/%d %+v: %s", i+1, len(questions), found, q.subject)
		}
		return nil
	})
	if err != nil {
		return err
	}
	t := report.NewTable(fmt.Sprintf("%s, %d commits", filepath.Base(repo.Root), len(questions)), "a right file", "a right function")
	t.Add("`explore`", report.FormatShare(found.files, len(questions)), report.FormatShare(found.functions, len(questions)))
	t.Add("BM25 over files", report.FormatShare(found.peerFiles, len(questions)), "")
	fmt.Println(t)
	return nil
}

func (h *hits) askGosight(ctx context.Context, g *gosight.Runner, q question) error {
	// The space keeps a subject that starts with a dash from being read as a flag.
	a, err := g.Ask(ctx, false, "explore", " "+q.subject)
	if errors.Is(err, gosight.ErrUnknownSymbol) {
		return nil
	} else if err != nil {
		return err
	}
	var results struct{ Matches struct{ Rows []gosight.Row } }
	if err := json.Unmarshal(a.Results, &results); err != nil {
		return err
	}
	first := results.Matches.Rows[:min(shown, len(results.Matches.Rows))]
	if slices.ContainsFunc(first, func(row gosight.Row) bool { return len(q.changed[row.File]) > 0 }) {
		h.files++
	}
	isChanged := func(row gosight.Row) bool {
		_, name, _ := strings.Cut(row.ID, "::")
		name, _, _ = strings.Cut(name, "@") // an init function's id has its file
		return slices.Contains(q.changed[row.File], name)
	}
	if slices.ContainsFunc(first, isChanged) {
		h.functions++
	}
	return nil
}

func (h *hits) askPeer(ctx context.Context, clone corpus.Clone, peer *fileIndex, q question) error {
	if err := peer.update(ctx, clone); err != nil {
		return err
	}
	if slices.ContainsFunc(peer.best(q.subject, shown), func(file string) bool { return len(q.changed[file]) > 0 }) {
		h.peerFiles++
	}
	return nil
}
