// This file starts gosight's MCP server on HTTP, and connects several clients to it.

package mcpclient

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gosight/benches/internal/gosight"
	"gosight/benches/internal/process"
	"gosight/benches/internal/report"
)

var endpointPattern = regexp.MustCompile(`http://[^ ,]+`)

// A bearer is a transport that sends a token with each request.
type bearer struct {
	token string
	base  http.RoundTripper
}

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+b.token)
	return b.base.RoundTrip(r)
}

// StartGosightOverHTTP starts one server on a free port of loopback, connects n clients, and waits
// for a precise answer about the symbol. Closing any client stops the server.
func StartGosightOverHTTP(ctx context.Context, g *gosight.Runner, symbol string, n int) ([]Gosight, error) {
	report.Progress("starting gosight mcp --http")
	token := rand.Text()
	cmd := exec.Command(g.Binary, "mcp", "--http", "0", g.Root)
	cmd.Env = append(cmd.Environ(), "GOSIGHT_CACHE="+g.CacheDir(), "GOSIGHT_TOKEN="+token)
	stderr, err := cmd.StderrPipe()
	if err != nil {
		return nil, err
	}
	started := time.Now()
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	stop := sync.OnceValue(func() error { return kill(cmd) })
	log := bufio.NewReader(stderr)
	firstLine, _ := log.ReadString('\n')
	go io.Copy(os.Stderr, log)
	endpoint := endpointPattern.FindString(firstLine)
	if endpoint == "" {
		return nil, errors.Join(fmt.Errorf("gosight names no address: %s", firstLine), stop())
	}
	var clients []Gosight
	for range n {
		s := &Server{Name: "gosight", cmd: cmd, Close: stop, Started: started}
		// Each client has connections of its own, as separate agents would.
		httpClient := &http.Client{Transport: bearer{token, &http.Transport{}}}
		if err := s.handshake(ctx, &mcp.StreamableClientTransport{Endpoint: endpoint, HTTPClient: httpClient}); err != nil {
			return nil, errors.Join(err, stop())
		}
		clients = append(clients, Gosight{s})
	}
	if err := clients[0].awaitPrecise(ctx, symbol); err != nil {
		return nil, errors.Join(err, stop())
	}
	return clients, nil
}

// kill ends a server, and fails if it leaves child processes running.
func kill(cmd *exec.Cmd) error {
	children := process.Descendants(cmd.Process.Pid)
	cmd.Process.Kill()
	cmd.Wait()
	if left := process.AwaitExit(children, 2*time.Second); len(left) > 0 {
		return fmt.Errorf("gosight's child processes %v are still running", left)
	}
	return nil
}
