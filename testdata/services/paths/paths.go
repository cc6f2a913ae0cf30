// Package paths holds the URL paths that every service shares.
package paths

const (
	API    = "/api"
	V1     = "/v1"
	Health = "/healthz"
)
