// Package mcpquestions measures how many tool calls and bytes of output it takes to answer typical
// questions about code: with gosight's MCP server, with rg and file reads, and with gopls's MCP
// server.
//
// The questions and the rg patterns come from a file (see agentQuestion for its format). No model
// is involved: each kind of question has a fixed recipe for each tool.
package mcpquestions

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"gosight/benches/internal/cmdline"
	"gosight/benches/internal/gosight"
	"gosight/benches/internal/mcpclient"
	"gosight/benches/internal/peers"
	"gosight/benches/internal/report"
	"gosight/benches/internal/stats"
)

// A questionKind is the recipe by which each tool answers one kind of question. In title and
// arguments, $symbol, $to and $words are replaced by the question's values.
type questionKind struct {
	title          string
	command        string // the gosight command
	arguments      map[string]string
	grepShortfall  string // why rg's answer is always incomplete, or ""
	goplsTool      string // empty if gopls has no tool for the question
	goplsShortfall string // why gopls's answer is always incomplete, or ""
}

var aboutSymbol = map[string]string{"symbol": "$symbol"}

var questionKinds = map[string]questionKind{
	"callers": {title: "Who calls `$symbol`?", command: "callers", arguments: aboutSymbol, goplsTool: "go_symbol_references"},
	"usages":  {title: "Where is `$symbol` used?", command: "usages", arguments: aboutSymbol, goplsTool: "go_symbol_references"},
	"implementers": {title: "Who implements `$symbol`?", command: "implementers", arguments: aboutSymbol,
		grepShortfall: "misses types that embed an implementer"},
	"source": {title: "Show `$symbol`", command: "source", arguments: aboutSymbol},
	"callees": {title: "What does `$symbol` call?", command: "callees", arguments: aboutSymbol,
		grepShortfall: "the calls' text, without their targets"},
	"path": {title: "How does `$symbol` reach `$to`?", command: "path", arguments: map[string]string{"from": "$symbol", "to": "$to"}},
	"tests": {title: "Which tests to run for `$symbol`?", command: "affected", arguments: aboutSymbol,
		grepShortfall: "only tests that name it", goplsTool: "go_symbol_references", goplsShortfall: "only tests that name it"},
	"signature": {title: "What does a new signature of `$symbol` take?", command: "plan",
		arguments: map[string]string{"symbol": "$symbol", "change": "signature"}, goplsTool: "go_symbol_references"},
	"rename": {title: "What does renaming `$symbol` take?", command: "plan",
		arguments: map[string]string{"symbol": "$symbol", "change": "rename", "to": "$to"}, goplsTool: "go_rename_symbol"},
	"where": {title: `Where is "$words"?`, command: "explore", arguments: map[string]string{"symbol": "$words"}, goplsTool: "go_search"},
}

// expand replaces $symbol, $to and $words in text with the question's values.
func (q *agentQuestion) expand(text string) string {
	return strings.NewReplacer("$symbol", q.symbol, "$to", q.to, "$words", q.words).Replace(text)
}

// An effort is what one tool took to answer one question.
type effort struct {
	calls     int
	bytes     int    // returned by all the calls
	locating  int    // how many of the bytes served only to find the symbol's file
	shortfall string // why the answer is incomplete, or "" if it is complete
}

// effortOf returns the effort of the calls that returned texts. The answer is incomplete if
// shortfall is set or the expected text is missing.
func (q *agentQuestion) effortOf(texts []string, shortfall string) effort {
	all := strings.Join(texts, "")
	if shortfall == "" && !strings.Contains(all, q.expect) {
		shortfall = fmt.Sprintf("does not show `%s`", q.expect)
	}
	return effort{calls: len(texts), bytes: len(all), shortfall: shortfall}
}

func (e effort) plus(other effort) effort {
	return effort{calls: e.calls + other.calls, bytes: e.bytes + other.bytes, locating: e.locating + other.locating}
}

func (e effort) String() string {
	if e.calls == 0 {
		return e.shortfall
	}
	text := fmt.Sprintf("%d / %d", e.calls, e.bytes)
	if e.locating > 0 {
		text += fmt.Sprintf(" (%d to find the file)", e.locating)
	}
	if e.shortfall != "" {
		text += "; not whole: " + e.shortfall
	}
	return text
}

// Run runs the tool and prints its report.
func Run(ctx context.Context, flags *cmdline.Flags) error {
	file := flags.String("questions", "", "absolute `path` of the questions; testdata/containerd.questions is an example")
	repo, err := flags.ParseRepository(ctx)
	if err != nil {
		return err
	}
	if !filepath.IsAbs(*file) {
		return cmdline.UsageError("give -questions an absolute path")
	}
	text, err := os.ReadFile(*file)
	if err != nil {
		return err
	}
	questions, err := parseQuestions(string(text))
	if err != nil {
		return cmdline.UsageError(fmt.Sprintf("%s: %v", *file, err))
	}
	rg, err := peers.FindRipgrep()
	if err != nil {
		return err
	}
	return gosight.WithRunner(flags.Gosight, repo.Root, func(g *gosight.Runner) error {
		server, err := mcpclient.StartGosight(ctx, g, questions[0].symbol)
		if err != nil {
			return err
		}
		defer server.Close()
		peer, err := mcpclient.StartGopls(ctx, g)
		if err != nil {
			return err
		}
		defer peer.Close()

		efforts := make([][3]effort, len(questions))
		for i, q := range questions {
			kind := questionKinds[q.kind]
			report.Progress("%s", q.expand(kind.title))
			gosightEffort, err := askGosight(ctx, server, q)
			if err != nil {
				return err
			}
			found, err := askGrep(ctx, rg, repo.Root, q)
			if err != nil {
				return err
			}
			goplsEffort, err := askGopls(ctx, peer, repo.Root, q)
			if err != nil {
				return err
			}
			efforts[i] = [3]effort{gosightEffort, q.effortOf(found, kind.grepShortfall), goplsEffort}
		}
		printEfforts(questions, efforts, [3]string{"gosight", "rg and reads", peer.Name})
		printRecipes(questions)
		return server.Close()
	})
}

// maxWholeRows is the most rows of an answer that must be read whole. A longer one may be a summary.
const maxWholeRows = 30

var shownOfTotal = regexp.MustCompile(`(?m)^more: (\d+) of (\d+) shown`)

// askGosight answers a question with gosight's first page if that summarizes more than maxWholeRows
// rows, and otherwise with all its pages.
func askGosight(ctx context.Context, server mcpclient.Gosight, q *agentQuestion) (effort, error) {
	pages, err := server.Pages(ctx, questionKinds[q.kind].command, q.gosightArguments())
	if err != nil {
		return effort{}, err
	}
	if match := shownOfTotal.FindStringSubmatch(pages[0]); match != nil {
		if total, _ := strconv.Atoi(match[2]); total > maxWholeRows {
			all := q.effortOf(pages, "")
			return q.effortOf(pages[:1], fmt.Sprintf("%s of %d rows, and the rest counted; all take %v", match[1], total, all)), nil
		}
	}
	return q.effortOf(pages, ""), nil
}

func (q *agentQuestion) gosightArguments() mcpclient.Arguments {
	arguments := mcpclient.Arguments{}
	for name, value := range questionKinds[q.kind].arguments {
		arguments[name] = q.expand(value)
	}
	return arguments
}

// askGopls answers a question with gopls. Its tools for one symbol need the declaring file, so a
// go_search call comes first.
func askGopls(ctx context.Context, s mcpclient.Gopls, root string, q *agentQuestion) (effort, error) {
	kind := questionKinds[q.kind]
	// gopls prints absolute paths, whose length says nothing about gopls.
	relative := strings.NewReplacer(filepath.ToSlash(root)+"/", "").Replace
	switch kind.goplsTool {
	case "":
		return effort{shortfall: "no tool for it"}, nil
	case "go_search":
		var texts []string
		for _, guess := range q.guesses {
			reply, err := s.Call(ctx, kind.goplsTool, mcpclient.Arguments{"query": guess})
			if err != nil {
				return effort{}, err
			}
			texts = append(texts, relative(reply.Text))
		}
		return q.effortOf(texts, kind.goplsShortfall), nil
	}
	matches, err := s.Call(ctx, "go_search", mcpclient.Arguments{"query": q.symbol})
	if err != nil {
		return effort{}, err
	}
	file, err := mcpclient.DeclaringFile(matches.Text, q.symbol, root)
	if err != nil {
		return effort{}, err
	}
	_, name, _ := strings.Cut(q.symbol, ".")
	arguments := mcpclient.Arguments{"file": file, "symbol": name}
	if q.kind == "rename" {
		arguments["new_name"] = q.to
	}
	reply, err := s.Call(ctx, kind.goplsTool, arguments)
	e := q.effortOf([]string{relative(matches.Text), relative(reply.Text)}, kind.goplsShortfall)
	e.locating = len(relative(matches.Text))
	return e, err
}

// printEfforts prints each question's efforts, and the totals over the questions that both gosight
// and a peer answer completely. In efforts and tools, gosight comes first.
func printEfforts(questions []*agentQuestion, efforts [][3]effort, tools [3]string) {
	t := report.NewTable("calls / bytes returned", tools[0], tools[1], tools[2])
	for i, q := range questions {
		t.Add(q.expand(questionKinds[q.kind].title), efforts[i][0], efforts[i][1], efforts[i][2])
	}
	fmt.Println(t)

	t = report.NewTable("peer", "questions that it and gosight answer whole", "gosight", "the peer", "ratio of bytes")
	for peer := 1; peer < len(tools); peer++ {
		var gosightTotal, peerTotal effort
		both := 0
		for _, row := range efforts {
			if row[0].shortfall == "" && row[peer].shortfall == "" {
				both, gosightTotal, peerTotal = both+1, gosightTotal.plus(row[0]), peerTotal.plus(row[peer])
			}
		}
		t.Add(tools[peer], both, gosightTotal, peerTotal, report.FormatRatio(stats.Ratio(int64(gosightTotal.bytes), int64(peerTotal.bytes))))
	}
	fmt.Println(t)
}

// printRecipes prints the calls that each tool made for each question.
func printRecipes(questions []*agentQuestion) {
	t := report.NewTable("recipe", "gosight", "rg and reads", "gopls")
	for _, q := range questions {
		kind := questionKinds[q.kind]
		var steps []string
		for _, pattern := range q.shows {
			steps = append(steps, "`"+pattern+"`, read the declaration")
		}
		for _, pattern := range q.searches {
			steps = append(steps, "`"+pattern+"`")
		}
		if q.unclear != nil {
			steps = append(steps, "read before each hit that matches `"+q.unclear.String()+"`")
		}
		goplsSteps := ""
		if kind.goplsTool == "go_search" {
			goplsSteps = "`go_search` for `" + strings.Join(q.guesses, "`, `") + "`"
		} else if kind.goplsTool != "" {
			goplsSteps = "`go_search`, `" + kind.goplsTool + "`"
		}
		t.Add(q.kind, strings.TrimSpace("`"+kind.command+"` "+kind.arguments["change"]), strings.Join(steps, "; "), goplsSteps)
	}
	fmt.Println(t)
	fmt.Println("gosight's cursors are followed to the end, unless the answer has more than", maxWholeRows, "rows. gopls's paths are counted as if relative to the root.")
	fmt.Println("rg searches Go files outside vendor and testdata (for tests, only test files), with `--line-number --heading`; its patterns were chosen knowing the answers.")
	fmt.Printf("A read is one call and has no line numbers. It takes exactly a declaration, or a hit and up to %d lines of its function before it; reads that overlap are one.\n", unclearWindow)
}
