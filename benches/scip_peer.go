package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/scip-code/scip/bindings/go/scip"
	"google.golang.org/protobuf/proto"
)

func readIndex(path string) (*scip.Index, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	index := &scip.Index{}
	return index, proto.Unmarshal(data, index)
}

// compareSCIP compares the files that both indexes have.
func compareSCIP(ctx context.Context, g *gosight, shown int) error {
	ourFile, theirFile := filepath.Join(g.scratch, "gosight.scip"), filepath.Join(g.scratch, "scip-go.scip")
	if _, err := g.ask(ctx, false, "export", "--format", "scip", "--module-version", "v0", "-o", ourFile); err != nil {
		return err
	}
	if _, err := scipGo.output(ctx, g.root, "index", "--output", theirFile, "--repository-remote", "local", "--module-version", "v0"); err != nil {
		return err
	}
	ours, err := readIndex(ourFile)
	if err != nil {
		return err
	}
	theirs, err := readIndex(theirFile)
	if err != nil {
		return err
	}
	faults := indexFaults(ours)
	fmt.Printf("\nSCIP: %d faults in gosight's index %q\n", len(faults), faults[:min(shown, len(faults))])
	ourClaims, theirClaims := indexClaims(ours, theirs), indexClaims(theirs, ours)
	for i, kind := range []string{"definitions", "references", "implementations"} {
		printAgreement("SCIP "+kind+" and scip-go's", ourClaims[i], theirClaims[i], shown)
	}
	return nil
}

// indexClaims leaves out local symbols and packages, which gosight does not export.
func indexClaims(index, other *scip.Index) [3]claims {
	all, shared := [3]claims{{}, {}, {}}, set[string]{}
	for _, document := range other.Documents {
		shared[document.RelativePath] = true
	}
	for _, document := range index.Documents {
		if !shared[document.RelativePath] {
			continue
		}
		for _, o := range document.Occurrences {
			if scip.IsLocalSymbol(o.Symbol) || strings.HasSuffix(o.Symbol, "/") {
				continue
			}
			kind := 1
			if o.SymbolRoles&int32(scip.SymbolRole_Definition) != 0 {
				kind = 0
			}
			r, _ := o.SourceRange()
			all[kind][fmt.Sprintf("%s:%d:%d-%d", document.RelativePath, r.Start.Line+1, r.Start.Character+1, r.End.Character+1)] = o.Symbol
		}
		for _, s := range document.Symbols {
			for _, r := range s.Relationships {
				if r.IsImplementation {
					all[2][s.Symbol+" → "+r.Symbol] = ""
				}
			}
		}
	}
	return all
}

// indexFaults finds the symbols that are not canonical, not described or described twice, and what is repeated.
func indexFaults(index *scip.Index) (faults []string) {
	seen := set[string]{}
	once := func(what string) {
		if seen[what] {
			faults = append(faults, "twice: "+what)
		}
		seen[what] = true
	}
	described := index.ExternalSymbols
	for _, document := range index.Documents {
		described = append(described, document.Symbols...)
	}
	for _, s := range described {
		once(s.Symbol)
		if formatted, err := scip.VerboseSymbolFormatter.Format(s.Symbol); err != nil || formatted != s.Symbol {
			faults = append(faults, "not canonical: "+s.Symbol)
		}
	}
	named := func(symbol, place string) {
		once(place + " " + symbol)
		if !seen[symbol] {
			faults = append(faults, "not described: "+symbol)
		}
	}
	for _, s := range described {
		for _, r := range s.Relationships {
			named(r.Symbol, s.Symbol)
		}
	}
	for _, document := range index.Documents {
		once(document.RelativePath)
		for _, o := range document.Occurrences {
			r, _ := o.SourceRange()
			named(o.Symbol, fmt.Sprint(document.RelativePath, r))
		}
	}
	return faults
}
