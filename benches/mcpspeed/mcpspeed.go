// Package mcpspeed measures the latency and memory of gosight's MCP server beside gopls's.
//
// Both servers run at once and take turns to list the callers of sampled functions: first on an
// unchanged tree, then right after each kind of edit (edits.go). Every answer after an edit must show
// the new call.
package mcpspeed

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"gosight/benches/internal/cmdline"
	"gosight/benches/internal/corpus"
	"gosight/benches/internal/gosight"
	"gosight/benches/internal/mcpclient"
	"gosight/benches/internal/report"
	"gosight/benches/internal/stats"
)

// The targets for gosight. The first two are ratios of its median latency to gopls's.
const (
	warmTarget     = 1.0 / 20
	editTarget     = 0.5
	toolListTarget = 12000 // bytes
)

// A timedServer is one of the two servers, with its measurements.
type timedServer struct {
	*mcpclient.Server
	// ask makes the timed call, which lists a function's callers.
	ask func(context.Context, corpus.Function) (mcpclient.Reply, error)
	// fullText returns the text of every page of an answer, given the first page from ask.
	fullText func(context.Context, corpus.Function, mcpclient.Reply) (string, error)

	ready      time.Duration                  // from the server's start to its first full answer
	warm       []time.Duration                // calls on an unchanged tree
	edited     [editKindCount][]time.Duration // first calls after an edit
	warmMemory int64                          // bytes resident after the warm calls
	lastMemory int64                          // bytes resident after the edits
}

// Run runs the tool and prints its table. A missed target is shown in the table and is not an
// error.
func Run(ctx context.Context, flags *cmdline.Flags) error {
	n := flags.Count("n", 20, 1, "`number` of functions and methods, each edited in each way for each server")
	rounds := flags.Count("rounds", 5, 1, "`number` of warm calls for each function and server")
	seed := flags.Uint64("seed", 1, "`seed` of the sample")
	repo, err := flags.ParseRepository(ctx)
	if err != nil {
		return err
	}
	candidates, err := corpus.ShuffledFunctions(ctx, repo, *seed)
	if err != nil {
		return err
	}
	return gosight.WithRunner(flags.Gosight, repo.Root, func(g *gosight.Runner) error {
		server, err := mcpclient.StartGosight(ctx, g, candidates[0].ID)
		if err != nil {
			return err
		}
		defer server.Close()
		gosightSide := timedGosight(server)
		sample, err := calledFunctions(ctx, server, candidates, *n)
		if err != nil {
			return err
		}
		peer, err := mcpclient.StartGopls(ctx, g)
		if err != nil {
			return err
		}
		defer peer.Close()
		goplsSide := timedGopls(peer)
		if _, err := goplsSide.ask(ctx, sample[0].Function); err != nil {
			return err
		}
		goplsSide.ready = time.Since(peer.Started)

		pair := serverPair{gosightSide, goplsSide}
		if err := pair.timeWarm(ctx, sample, *rounds); err != nil {
			return err
		}
		for i, file := range sample {
			for kind := range editKindCount {
				if err := pair.turn(i).timeEdit(ctx, file, kind); err != nil {
					return err
				}
				report.Progress("%d/%d, %s: gosight %s, gopls %s, %s", i+1, len(sample), kind,
					report.FormatTime(gosightSide.edited[kind][i]), report.FormatTime(goplsSide.edited[kind][i]), file.ID)
			}
		}
		gosightSide.lastMemory, goplsSide.lastMemory = gosightSide.ResidentBytes(), goplsSide.ResidentBytes()

		fmt.Println(resultTable(gosightSide, goplsSide))
		fmt.Printf("`gosight_callers` beside `go_symbol_references`, for %d functions and methods that have callers (seed %d). The servers take turns.\n", len(sample), *seed)
		fmt.Println("Each edit also adds a call of the function to its own body, on a line with a random word. Every answer after an edit showed that line.")
		fmt.Print("Memory includes child processes. ")
		return errors.Join(report.PrintMachine(ctx, repo.Root), server.Close())
	})
}

func timedGosight(s mcpclient.Gosight) *timedServer {
	return &timedServer{
		Server: s.Server,
		ready:  time.Since(s.Started),
		ask: func(ctx context.Context, fn corpus.Function) (mcpclient.Reply, error) {
			reply, err := s.Ask(ctx, "callers", mcpclient.Arguments{"symbol": fn.ID})
			if err != nil {
				return reply, err
			}
			return reply, mcpclient.RequirePrecise(reply.State)
		},
		fullText: func(ctx context.Context, fn corpus.Function, first mcpclient.Reply) (string, error) {
			cursor, err := mcpclient.NextCursor(first.Text)
			if cursor == "" {
				return first.Text, err
			}
			// A cursor is refused once the graph changes, so the later pages come from the same graph as the timed call.
			rest, err := s.Pages(ctx, "callers", mcpclient.Arguments{"symbol": fn.ID, "cursor": cursor})
			return first.Text + strings.Join(rest, ""), err
		},
	}
}

func timedGopls(s mcpclient.Gopls) *timedServer {
	return &timedServer{
		Server: s.Server,
		ask: func(ctx context.Context, fn corpus.Function) (mcpclient.Reply, error) {
			_, name, _ := strings.Cut(fn.ID, "::")
			return s.References(ctx, fn.NamePos.Filename, corpus.PlainID(name))
		},
		fullText: func(_ context.Context, _ corpus.Function, first mcpclient.Reply) (string, error) {
			return first.Text, nil
		},
	}
}

// calledFunctions returns the first n candidates that have an exact caller and for which selfCall
// can write a call.
func calledFunctions(ctx context.Context, s mcpclient.Gosight, candidates []corpus.Function, n int) ([]corpus.EditableFile, error) {
	var sample []corpus.EditableFile
	for _, fn := range candidates {
		file, err := corpus.ReadEditable(fn)
		if err != nil {
			return nil, err
		}
		if _, ok := selfCall(file); !ok {
			continue
		}
		reply, err := s.Ask(ctx, "callers", mcpclient.Arguments{"symbol": fn.ID, "exact_only": true, "format": "json"})
		var a gosight.Answer
		if err := errors.Join(err, mcpclient.DecodeInto(reply.Structured, &a)); err != nil {
			return nil, err
		}
		if a.Total > 0 {
			sample = append(sample, file)
		}
		if len(sample) == n {
			break
		}
	}
	if len(sample) == 0 {
		return nil, errors.New("no function of the repository has a caller")
	}
	return sample, nil
}

// A serverPair is the two servers, in the order in which they are asked.
type serverPair [2]*timedServer

// turn returns the order for turn i. The servers alternate in going first.
func (p serverPair) turn(i int) serverPair {
	if i%2 == 0 {
		return p
	}
	return serverPair{p[1], p[0]}
}

func (p serverPair) awaitIdle(ctx context.Context) error {
	return mcpclient.AwaitIdle(ctx, p[0].Server, p[1].Server)
}

func (p serverPair) askUntimed(ctx context.Context, fn corpus.Function) error {
	for _, c := range p {
		if _, err := c.ask(ctx, fn); err != nil {
			return err
		}
	}
	return nil
}

// timeWarm asks both servers about each function once untimed, then once a round.
func (p serverPair) timeWarm(ctx context.Context, sample []corpus.EditableFile, rounds int) error {
	report.Progress("warming both servers")
	for _, file := range sample {
		if err := p.askUntimed(ctx, file.Function); err != nil {
			return err
		}
	}
	for round := range rounds {
		if err := p.awaitIdle(ctx); err != nil {
			return err
		}
		report.Progress("warm round %d/%d", round+1, rounds)
		for i, file := range sample {
			for _, c := range p.turn(round + i) {
				reply, err := c.ask(ctx, file.Function)
				if err != nil {
					return err
				}
				c.warm = append(c.warm, reply.Elapsed)
			}
		}
	}
	for _, c := range p {
		c.warmMemory = c.ResidentBytes()
	}
	return nil
}

// timeEdit times each server's first call after an edit of the function. Each server gets an edit
// of its own, so that neither has a head start.
func (p serverPair) timeEdit(ctx context.Context, file corpus.EditableFile, kind editKind) (err error) {
	defer func() { err = errors.Join(err, file.Restore(), os.RemoveAll(addedPath(file))) }()
	for _, c := range p {
		if err := p.awaitIdle(ctx); err != nil {
			return err
		}
		word := rand.Text()[:10]
		if err := kind.apply(file, word); err != nil {
			return err
		}
		reply, err := c.ask(ctx, file.Function)
		if err != nil {
			return err
		}
		text, err := c.fullText(ctx, file.Function, reply)
		if err != nil {
			return err
		}
		if !strings.Contains(text, word) {
			return fmt.Errorf("%s does not show the call that was added to %s", c.Name, file.ID)
		}
		c.edited[kind] = append(c.edited[kind], reply.Elapsed)
		// Both servers must see the edit undone, or the next timed call would pay for the undo too. They
		// are asked before the modification time is restored, because gopls only notices a later time.
		if err := errors.Join(file.Write(file.Original), os.RemoveAll(addedPath(file))); err != nil {
			return err
		}
		if err := p.askUntimed(ctx, file.Function); err != nil {
			return err
		}
	}
	return nil
}

func resultTable(gosightSide, goplsSide *timedServer) *report.Table {
	t := report.NewTable("measure", gosightSide.Name, goplsSide.Name, "ratio", "target")
	times := func(name string, a, b time.Duration, target string) {
		t.Add(name, report.FormatTime(a), report.FormatTime(b), report.FormatRatio(stats.Ratio(a, b)), target)
	}
	calls := func(name string, a, b []time.Duration, limit float64) {
		gosightMedian, goplsMedian := stats.Quantile(a, 0.5), stats.Quantile(b, 0.5)
		times(fmt.Sprintf("%s, median of %d", name, len(a)), gosightMedian, goplsMedian,
			fmt.Sprintf("at most %s: %s", report.FormatRatio(limit), report.Verdict(stats.Ratio(gosightMedian, goplsMedian), limit)))
		times(name+", 90th percentile", stats.Quantile(a, 0.9), stats.Quantile(b, 0.9), "")
	}
	memory := func(name string, a, b int64) {
		t.Add(name, report.FormatMemory(a), report.FormatMemory(b), report.FormatRatio(stats.Ratio(a, b)), "")
	}
	calls("warm call", gosightSide.warm, goplsSide.warm, warmTarget)
	for kind := range editKindCount {
		calls(fmt.Sprint("first call after ", kind), gosightSide.edited[kind], goplsSide.edited[kind], editTarget)
	}
	times("start to handshake", gosightSide.HandshakeTime, goplsSide.HandshakeTime, "")
	times("start to tool list", gosightSide.ToolListTime, goplsSide.ToolListTime, "")
	times("start to first full answer", gosightSide.ready, goplsSide.ready, "")
	size := func(c *timedServer) string { return fmt.Sprintf("%d bytes, %d tools", c.ToolListSize, len(c.Tools)) }
	t.Add("`tools/list` result", size(gosightSide), size(goplsSide), "",
		fmt.Sprintf("under %d bytes: %s", toolListTarget, report.Verdict(stats.Ratio(int64(gosightSide.ToolListSize), toolListTarget-1), 1)))
	memory("resident memory, warm", gosightSide.warmMemory, goplsSide.warmMemory)
	memory("resident memory, after the edits", gosightSide.lastMemory, goplsSide.lastMemory)
	return t
}
