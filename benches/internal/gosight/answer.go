// This file declares the parts of gosight's JSON output that the tools read.

package gosight

import (
	"encoding/json"
	"fmt"

	"gosight/benches/internal/process"
)

// An Answer is the JSON document that one command printed, with the cost of its process.
type Answer struct {
	Status    string          `json:"status"`
	Total     int             `json:"total"`
	Truncated bool            `json:"truncated"`
	Results   json.RawMessage `json:"results"`
	Error     struct {
		Code    string `json:"code"`
		Message string `json:"message"`
	} `json:"error"`
	State GraphState   `json:"graph_state"`
	Cost  process.Cost `json:"-"`
}

// GraphState describes the graph that an answer came from.
type GraphState struct {
	Precision   string `json:"precision"`
	Freshness   string `json:"freshness"`
	Fingerprint string `json:"graph_fingerprint"`
	Refresh     struct {
		Outcome string `json:"outcome"`
	} `json:"refresh"`
	Degraded []struct {
		Package string `json:"package"`
		Reason  string `json:"reason"`
	} `json:"degraded"`
}

// A Row is one result of a list command, such as callers, callees, implementers or plan.
type Row struct {
	ID          string `json:"stable_id"`
	Kind        string `json:"kind"`
	File        string `json:"file"`
	Line        int    `json:"line"`
	Column      int    `json:"column"`
	Resolution  string `json:"resolution_status"`
	Rule        string `json:"rule"`
	Evidence    string `json:"evidence"`
	FlowBasis   string `json:"flow_basis"`
	Literal     string `json:"literal_at"`
	External    bool   `json:"external"`
	ThroughCopy bool   `json:"through_copy"`
	PointerOnly bool   `json:"pointer_only"`
	Group       string `json:"group"`
	Reason      string `json:"reason"`
}

// IsStatic reports whether the row's target is the function or method that the call names in the
// source, as opposed to a possible target of a dynamic call.
func (r Row) IsStatic() bool {
	return r.Rule == "static" || r.ThroughCopy && r.Rule == "reference"
}

// A Call is one target of one call site. Its position is that of the called name.
type Call struct {
	File         string
	Line, Column int
	Callee       string // the target's symbol id
}

func (c Call) String() string { return fmt.Sprintf("%s:%d:%d %s", c.File, c.Line, c.Column, c.Callee) }

// Call returns the call that a row of callees describes.
func (r Row) Call() Call { return Call{r.File, r.Line, r.Column, r.ID} }
