// Package mcpclient starts gosight and gopls as Model Context Protocol (MCP) servers, and calls
// their tools over stdio or HTTP.
package mcpclient

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gosight/benches/internal/gosight"
	"gosight/benches/internal/process"
)

const (
	// mcpProtocol is the newest revision that gopls speaks, so both servers get one handshake.
	protocolVersion = "2025-11-25"
	callTimeout     = 15 * time.Minute
	exitTimeout     = 10 * time.Second
)

// A Server is a child process that speaks MCP, with one client's session.
type Server struct {
	Name    string
	cmd     *exec.Cmd
	stdin   io.Closer
	log     string // the path of the file that receives its stderr
	session *mcp.ClientSession
	// Close stops the server, and fails unless closing its stdin was enough. It may be called more than
	// once.
	Close func() error

	Started       time.Time
	HandshakeTime time.Duration // from Started to the end of the handshake
	ToolListTime  time.Duration // from Started to the end of the tool list
	Tools         []*mcp.Tool
	ToolListSize  int // bytes of the tools/list result, as sent
}

// Arguments are the named arguments of a tool call.
type Arguments = map[string]any

// A Reply is the result of one tool call.
type Reply struct {
	Text       string
	Structured any                // the structured content, as decoded by encoding/json
	State      gosight.GraphState // empty in a reply from gopls
	Elapsed    time.Duration
}

// ErrToolResult is wrapped by the error for a result that the server marked with isError.
var ErrToolResult = errors.New("error result")

// start starts a server, performs the handshake and lists its tools. The server's log goes in the
// folder scratch.
func start(ctx context.Context, name string, c process.Command, scratch string) (*Server, error) {
	s := &Server{Name: name, cmd: exec.Command(c.Program, c.Args...), log: filepath.Join(scratch, filepath.Base(c.Program)+".log")}
	log, err := os.Create(s.log)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	s.cmd.Dir, s.cmd.Stderr = c.Dir, log
	s.cmd.Env = append(s.cmd.Environ(), c.Env...)
	stdin, err := s.cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := s.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	s.stdin, s.Close, s.Started = stdin, sync.OnceValue(s.shutDown), time.Now()
	if err := s.cmd.Start(); err != nil {
		return nil, err
	}
	if err := s.connect(ctx, stdout, stdin); err != nil {
		return nil, errors.Join(fmt.Errorf("connecting to %s: %w", name, err), s.Close())
	}
	return s, nil
}

func (s *Server) connect(ctx context.Context, stdout io.Reader, stdin io.WriteCloser) error {
	wire := &recorder{}
	err := s.handshake(ctx, &mcp.IOTransport{Reader: io.NopCloser(io.TeeReader(stdout, wire)), Writer: stdin})
	s.ToolListSize = toolListSize(wire.stop())
	return err
}

// handshake opens the session and lists the tools.
func (s *Server) handshake(ctx context.Context, transport mcp.Transport) (err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	client := mcp.NewClient(&mcp.Implementation{Name: "gosight-benches", Version: "0"}, &mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}})
	if s.session, err = client.Connect(ctx, transport, &mcp.ClientSessionOptions{ProtocolVersion: protocolVersion}); err != nil {
		return err
	}
	s.HandshakeTime = time.Since(s.Started)
	for tool, err := range s.session.Tools(ctx, nil) {
		if err != nil {
			return err
		}
		s.Tools = append(s.Tools, tool)
	}
	s.ToolListTime = time.Since(s.Started)
	return nil
}

// A recorder is a writer that keeps what is written to it until it is stopped.
type recorder struct {
	mu       sync.Mutex
	recorded []byte
	stopped  bool
}

func (w *recorder) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.stopped {
		w.recorded = append(w.recorded, p...)
	}
	return len(p), nil
}

func (w *recorder) stop() []byte {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.stopped = true
	return w.recorded
}

// toolListSize returns the total bytes of the tools/list results among a server's JSON-RPC
// messages.
func toolListSize(messages []byte) (size int) {
	for line := range bytes.Lines(messages) {
		var message struct{ Result json.RawMessage }
		var result struct{ Tools []json.RawMessage }
		if json.Unmarshal(line, &message) == nil && json.Unmarshal(message.Result, &result) == nil && result.Tools != nil {
			size += len(message.Result)
		}
	}
	return size
}

// Call calls a tool. The error wraps ErrToolResult if the server returned an error result; any
// other error is a protocol failure.
func (s *Server) Call(ctx context.Context, tool string, arguments Arguments) (Reply, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	start := time.Now()
	result, err := s.session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: arguments})
	reply := Reply{Elapsed: time.Since(start)}
	if err != nil {
		return reply, fmt.Errorf("%s: %w", DescribeCall(tool, arguments), err)
	}
	for _, content := range result.Content {
		if text, ok := content.(*mcp.TextContent); ok {
			reply.Text += text.Text
		}
	}
	reply.Structured = result.StructuredContent
	if err := DecodeInto(result.Meta["graph_state"], &reply.State); err != nil {
		return reply, fmt.Errorf("%s: reading _meta.graph_state: %w", tool, err)
	}
	if result.IsError {
		return reply, fmt.Errorf("%s: %w: %s", DescribeCall(tool, arguments), ErrToolResult, strings.TrimSpace(reply.Text))
	}
	return reply, nil
}

// DescribeCall formats a call for an error message, truncating long arguments such as a patch.
func DescribeCall(tool string, arguments Arguments) string {
	text, _ := json.Marshal(arguments)
	return fmt.Sprintf("%s %.200s", tool, text)
}

// DecodeInto converts JSON that the SDK has decoded into maps to a typed value.
func DecodeInto(value, into any) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}

// shutDown closes the server's stdin and waits for it. It fails if the server exits with an error,
// has to be killed, or leaves child processes running.
func (s *Server) shutDown() error {
	children := process.Descendants(s.cmd.Process.Pid)
	s.stdin.Close()
	timer := time.AfterFunc(exitTimeout, func() { s.cmd.Process.Kill() })
	err := s.cmd.Wait()
	if !timer.Stop() {
		err = fmt.Errorf("still running after %s, and killed", exitTimeout)
	}
	if s.session != nil {
		s.session.Close()
	}
	if left := process.AwaitExit(children, 2*time.Second); len(left) > 0 {
		err = errors.Join(err, fmt.Errorf("its child processes %v are still running", left))
	}
	if err != nil {
		log, _ := os.ReadFile(s.log)
		return fmt.Errorf("%s, once its stdin was closed: %w%s", s.Name, err, process.LastLines(string(log)))
	}
	return nil
}

// ResidentBytes returns the memory of the server and its descendants, or 0 without /proc.
func (s *Server) ResidentBytes() int64 { return process.ResidentBytes(s.cmd.Process.Pid) }

// AwaitIdle waits until the servers use almost no CPU, since background work would slow a timed
// call.
func AwaitIdle(ctx context.Context, servers ...*Server) error {
	const window, idleTicks = 300 * time.Millisecond, 1
	ticks := func() (sum int) {
		for _, s := range servers {
			sum += process.CPUTicks(s.cmd.Process.Pid)
		}
		return sum
	}
	for deadline := time.Now().Add(callTimeout); time.Now().Before(deadline); {
		before := ticks()
		if err := process.Sleep(ctx, window); err != nil {
			return err
		}
		if ticks()-before <= idleTicks {
			return nil
		}
	}
	return fmt.Errorf("a server is still busy %s after the last call", callTimeout)
}
