package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// A command is a child process to run and measure.
type command struct {
	program     string
	args        []string
	dir         string
	env         []string // added to this process's environment
	watchMemory bool     // sampling takes CPU, so short runs leave it off
}

// A cost is what one run took.
type cost struct {
	elapsed time.Duration
	peak    int64 // bytes resident over the process tree; 0 if not measured
}

// run returns the command's stdout, also when the command fails.
func (c command) run(ctx context.Context) ([]byte, cost, error) {
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, c.program, c.args...)
	cmd.Dir = c.dir
	cmd.Env = append(cmd.Environ(), c.env...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = 3 * time.Second

	var spent cost
	start := time.Now()
	err := cmd.Start()
	if err == nil {
		peak := func() int64 { return 0 }
		if c.watchMemory {
			peak = watchMemory(cmd.Process.Pid)
		}
		err = cmd.Wait()
		spent = cost{elapsed: time.Since(start)}
		spent.peak = peak()
	}
	if ctx.Err() != nil {
		return nil, spent, context.Cause(ctx)
	}
	if err != nil {
		err = fmt.Errorf("%s %s: %w%s", filepath.Base(c.program), strings.Join(c.args, " "), err, lastLines(stderr.String()))
	}
	return stdout.Bytes(), spent, err
}

// lastLines gives the end of a failed program's stderr as a suffix for its error.
func lastLines(text string) string {
	lines := strings.FieldsFunc(text, func(r rune) bool { return r == '\n' })
	if len(lines) == 0 {
		return ""
	}
	return ": " + strings.Join(lines[max(0, len(lines)-5):], "; ")
}
