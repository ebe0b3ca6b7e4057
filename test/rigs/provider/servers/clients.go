package servers

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/acme/function-appenv/test/rigs/sim"
)

var _ sim.Runner = (*Pool)(nil)

// RunClient implements sim.Runner, with the programs that are beside the servers.
func (p *Pool) RunClient(id string, command []string, env map[string]string) sim.Job {
	return p.queue(id, func(ctx context.Context, s *server) error {
		host, port := cmp.Or(env["PGHOST"], env["REDIS_HOST"]), cmp.Or(env["PGPORT"], env["REDIS_PORT"])
		if host != s.host || port != strconv.Itoa(s.port) {
			return fmt.Errorf("cannot run %s against %s:%s, which is not this server", command[0], host, port)
		}
		path := "PATH="
		for _, name := range []string{"postgres", "valkey-server"} {
			program, err := filepath.EvalSymlinks(p.programs[name])
			if err != nil {
				return fmt.Errorf("cannot find the client of %s: %w", name, err)
			}
			path += filepath.Dir(program) + ":"
		}
		// env finds the program on that PATH; os/exec would search ours.
		cmd := exec.CommandContext(ctx, "/usr/bin/env", append([]string{"--"}, command...)...)
		cmd.Dir, cmd.Env = s.dir, []string{"LC_ALL=C", path + "/usr/bin:/bin"}
		for name, value := range env {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: p.account.credential()}
		if output, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%s ended with %w: %s", command[0], err, strings.TrimSpace(string(output)))
		}
		return nil
	})
}
