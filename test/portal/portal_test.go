//go:build e2e

// Package portal_test drives the portal in Chromium, against the sandbox. The
// browser's part is in web/story.
package portal_test

import (
	"errors"
	"flag"
	"io/fs"
	"net"
	"net/http/httptest"
	"net/netip"
	"os"
	"os/exec"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/acme/function-appenv/test/rigs/idp"
	"github.com/acme/function-appenv/test/rigs/sandbox"
	"github.com/acme/function-appenv/test/rigs/sandbox/sandboxtest"
)

const web = "../../web"

func TestPortal(t *testing.T) {
	const getNode = "install Node.js 20.19 or later, with npm"
	node, npm := find(t, getNode, "node"), find(t, getNode, "npm")
	chromium := find(t, "install Chromium, such as Debian's package chromium", "chromium", "chromium-browser", "google-chrome")
	if _, err := os.Stat(web + "/node_modules"); errors.Is(err, fs.ErrNotExist) {
		run(t, nil, npm, "ci", "--no-audit", "--no-fund")
	}

	// What follows -args goes to Playwright, such as the name of one story.
	args := append([]string{"node_modules/@playwright/test/cli.js", "test"}, flag.Args()...)
	run(t, append(setStage(t), "APPENV_CHROMIUM="+chromium), node, args...)
}

// setStage starts all that the stories need, and returns where it is, as NAME=value.
func setStage(t *testing.T) []string {
	t.Helper()
	// The identity provider must know the portal's address before it starts.
	free, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	provider := idp.Start(t, "http://"+free.Addr().String())
	must(t, free.Close())

	values := map[string]any{"settings": settings(t), "teams": []any{
		teamWith("payments", map[string]any{}),
		teamWith("search", map[string]any{"addons": []string{"migrate", "seed", "report"}}),
		teamWith("analytics", map[string]any{"maxMonthlyCost": 10}),
		teamWith("research", map[string]any{"maxEnvironments": 1, "maxSize": "medium", "clouds": []string{"aws"}}),
	}}
	s := sandboxtest.Start(t, sandboxtest.Hurried(sandbox.Options{
		Servers: true, Replicas: 1, ServerPort: int(netip.MustParseAddrPort(free.Addr().String()).Port()),
		ServerFlags: provider.ServerFlags, APIServerFlags: provider.ClusterFlags, Values: values,
	}))
	handler, err := newBackstage(s, provider, values)
	must(t, err)
	stage := httptest.NewServer(handler)
	t.Cleanup(stage.Close)

	return []string{
		"APPENV_URL=" + s.ServerURL(0),
		"APPENV_BACKSTAGE=" + stage.URL,
		"APPENV_ISSUER=" + provider.Issuer(),
		"APPENV_TOKEN_PAYMENTS=" + s.Members["payments"].Config.BearerToken,
		"APPENV_TOKEN_ADMIN=" + s.Admin.Config.BearerToken,
		"APPENV_TOKEN_SEARCH=" + s.Members["search"].Config.BearerToken,
	}
}

// settings adds a catalogue, a size, a tier and two targets on AWS. The usual tiers have no
// default target, and no price is set for the added size.
func settings(t *testing.T) map[string]any {
	t.Helper()
	var values map[string]any
	must(t, yaml.Unmarshal([]byte(`
sizeOrder: [small, medium, large, xlarge]
addons:
  migrate:
    description: Brings the schema up to date.
    job: {image: "${values.image}"}
    snapshotBefore: true
    schema:
      required: [image]
      properties:
        image: {type: string, description: The application's image.}
        batch: {type: integer, title: Batch size, minimum: 1, default: 500}
        verbose: {type: boolean}
  seed: {job: {image: "${values.image}"}, approval: [dev]}
  report: {job: {image: "report:1"}, tiers: [prod]}
  secret: {job: {image: "secret:1"}}
tiers:
  critical: {highAvailability: true, backupDays: 35, deletionProtection: true}
aws:
  dbSizes:
    xlarge: {instanceClass: db.r6g.4xlarge, storageGiB: 400}
targets:
  dev-eu:
    tiers: [dev, staging]
    aws:
      region: eu-west-1
      network: {vpcId: vpc-0d, subnetIds: [subnet-0d1, subnet-0d2], allowedCidrs: [10.1.0.0/16]}
  prod-eu:
    tiers: [prod, critical]
    defaultFor: [critical]
    aws:
      region: eu-central-1
      network: {vpcId: vpc-0e, subnetIds: [subnet-0e1, subnet-0e2], allowedCidrs: [10.2.0.0/16]}
`), &values))
	return values
}

func teamWith(name string, guardrails map[string]any) map[string]any {
	return map[string]any{"name": name, "guardrails": guardrails, "members": []any{map[string]any{"kind": "Group", "name": name + "-developers"}}}
}

// find returns the first of the programs that is on PATH.
func find(t *testing.T, advice string, names ...string) string {
	t.Helper()
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	t.Fatalf("cannot test the portal without %s on PATH: %s", names[0], advice)
	return ""
}

func run(t *testing.T, env []string, program string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Env = web, append(os.Environ(), env...)
	cmd.Stdout, cmd.Stderr = t.Output(), t.Output()
	if err := cmd.Run(); err != nil {
		t.Fatalf("%s: %v", cmd, err)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
