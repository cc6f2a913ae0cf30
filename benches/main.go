// Benches measures gosight's answers and speed on any Go repository.
//
// Usage, from the top of the gosight checkout:
//
//	go run -C benches . SUBCOMMAND [flags] [REPO]
//
// Without arguments it lists the subcommands. Each is a package in a folder of
// its own, whose comment says what it measures and how.
//
// Paths must be absolute, because -C changes the working directory. Every
// subcommand takes -gosight PATH, and -h lists its other flags. Results are
// Markdown on stdout; progress goes to stderr. Memory is measured on Linux only.
//
// A run uses a temporary GOSIGHT_CACHE and a graph of its own. The repository's
// sources and its .gosight folder are put back afterwards, also on an interrupt.
//
// The exit code is 1 if a run fails, compare finds a difference, or mutate,
// edits, selection, history, flows or mcp-soak misses a target, and 2 for wrong usage. A missed
// speed target is reported and is no failure.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"gosight/benches/changespeed"
	"gosight/benches/compare"
	"gosight/benches/edits"
	"gosight/benches/flows"
	"gosight/benches/flowspeed"
	"gosight/benches/internal/cmdline"
	"gosight/benches/internal/stock"
	"gosight/benches/mcpquestions"
	"gosight/benches/mcpsoak"
	"gosight/benches/mcpspeed"
	"gosight/benches/mutate"
	"gosight/benches/replay"
	"gosight/benches/rules"
	"gosight/benches/scale"
	"gosight/benches/search"
	"gosight/benches/selection"
	"gosight/benches/servicespeed"
	"gosight/benches/speed"
	"gosight/benches/surveypeers"
	"gosight/benches/surveyspeed"
	"gosight/benches/workspacescale"
)

// A tool is one subcommand.
type tool struct {
	name     string
	operands string // as the usage shows them
	run      func(context.Context, *cmdline.Flags) error
	summary  string
}

var tools = []tool{
	{"compare", "REPO", compare.Run, "static calls and implementers against a go/packages load"},
	{"speed", "REPO", speed.Run, "time and memory beside the stock pipeline, gopls, scip-go and rg"},
	{"scale", "", scale.Run, "time and memory at ten times the packages, on generated repositories"},
	{"workspace-scale", "", workspacescale.Run, "time of workspace status and impact at ten times the members, on generated services"},
	{"rules", "REPO", rules.Run, "agreement of the syntax rules, and of rg -w, with the oracle"},
	{"mutate", "REPO", mutate.Run, "recall and precision of plan --change, against the compiler on changed trees"},
	{"replay", "-commits FILE REPO", replay.Run, "the share of real commits' changed lines that refactor writes the same"},
	{"edits", "REPO", edits.Run, "whether the edits of refactor compile and keep the tests' results, its refusals and its time"},
	{"selection", "REPO", selection.Run, "the tests that affected selects, against those that execute the edited function"},
	{"history", "REPO", selection.RunHistory, "the share of tests that real commits select, and whether bumps of dependencies miss one"},
	{"search", "REPO", search.Run, "how often explore finds the functions that a commit changed, from its subject, beside BM25 over files"},
	{"flows", "REPO", flows.Run, "the targets that flow to dynamic calls, against the calls that tests make and x/tools' VTA"},
	{"flow-speed", "REPO", flowspeed.Run, "time and memory of type flow, first and after an edit, beside x/tools' VTA"},
	{"change-speed", "REPO", changespeed.Run, "time of plan --change and rehearse beside the stock pipeline"},
	{"service-speed", "REPO", servicespeed.Run, "time of flow and the other service commands beside the stock pipeline"},
	{"survey-speed", "REPO", surveyspeed.Run, "time of the whole-graph measures and exports beside the stock pipeline"},
	{"survey-peers", "REPO", surveypeers.Run, "complexity, orphans and the SCIP index against gocyclo, deadcode and scip-go"},
	{"mcp-speed", "REPO", mcpspeed.Run, "the MCP server's latency, warm and after an edit, beside gopls's"},
	{"mcp-questions", "-questions FILE REPO", mcpquestions.Run, "the calls and bytes that questions take with gosight, rg and gopls"},
	{"mcp-soak", "REPO", mcpsoak.Run, "the MCP server's errors, freshness and memory under parallel calls and edits"},
}

var errUnknownTool = errors.New("unknown subcommand")

func main() {
	// A signal only cancels the context, so that deferred restores still run.
	ctx, stop := signal.NotifyContext(context.Background(),
		os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	defer stop()

	switch err := dispatch(ctx, os.Args[1:]); {
	case err == nil:
	case errors.Is(err, errUnknownTool):
		exit(2, usage())
	case errors.Is(err, cmdline.ErrOperands):
		exit(2, "benches:", usage())
	case errors.As(err, new(cmdline.UsageError)):
		exit(2, "benches:", err)
	default:
		exit(1, "benches:", err)
	}
}

// dispatch runs the subcommand that args[0] names.
func dispatch(ctx context.Context, args []string) error {
	if len(args) == 0 {
		return errUnknownTool
	}
	name, args := args[0], args[1:]
	if name == stock.Subcommand {
		return stock.Run(ctx, args)
	}
	for _, t := range tools {
		if t.name == name {
			return t.run(ctx, cmdline.New(name, args))
		}
	}
	return errUnknownTool
}

func exit(code int, message ...any) {
	fmt.Fprintln(os.Stderr, message...)
	os.Exit(code)
}

// usage returns the help text that lists the tools.
func usage() string {
	const width = 14 // of the first column; a longer synopsis gets a line of its own
	var text strings.Builder
	text.WriteString("usage: go run -C benches . SUBCOMMAND [flags] [REPO]\n\n")
	for _, t := range tools {
		synopsis := strings.TrimSpace(t.name + " " + t.operands)
		if len(synopsis) > width {
			fmt.Fprintf(&text, "  %s\n", synopsis)
			synopsis = ""
		}
		fmt.Fprintf(&text, "  %-*s %s\n", width, synopsis, t.summary)
	}
	text.WriteString("\nPaths must be absolute. SUBCOMMAND -h lists the flags.")
	return text.String()
}
