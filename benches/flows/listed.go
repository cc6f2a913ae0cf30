// This file gets gosight's edges.

package flows

import (
	"cmp"
	"context"

	"gosight/benches/internal/gosight"
	"gosight/benches/internal/sets"
)

// flowingEdges returns the edges that callees lists as flowing, or as proved. traced has those
// that need no assumption about reflection, unread code or clients.
func (s *source) flowingEdges(ctx context.Context, g *gosight.Runner, m mode) (edges, traced sets.Set[edge], err error) {
	if _, err := g.Build(ctx, m.build...); err != nil {
		return nil, nil, err
	}
	edges, traced = sets.Set[edge]{}, sets.Set[edge]{}
	for _, path := range s.packagePaths() {
		rows, err := g.Rows(ctx, append([]string{"callees", path, "--literals"}, m.query...)...)
		if err != nil {
			return nil, nil, err
		}
		for _, row := range rows {
			if row.Evidence == "flows" || row.Resolution == "exact" {
				s.addDynamic(edges, row.File, row.Line, cmp.Or(row.Literal, row.ID))
			}
			if row.FlowBasis == "traced" || row.Resolution == "exact" {
				s.addDynamic(traced, row.File, row.Line, cmp.Or(row.Literal, row.ID))
			}
		}
	}
	return edges, traced, nil
}
