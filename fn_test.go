package main

import (
	"encoding/base64"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/cryptotest"

	"github.com/crossplane/crossplane-runtime/v2/pkg/logging"
	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"github.com/go-logr/logr/funcr"
	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/testing/protocmp"

	"github.com/acme/function-appenv/bench/function/workload"
	"github.com/acme/function-appenv/internal/cloud"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/function"
	"github.com/acme/function-appenv/internal/function/fastpath"
	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/internal/render"
	"github.com/acme/function-appenv/test/rigs/functiontest"
	"github.com/acme/function-appenv/test/rigs/sim"
	"github.com/acme/function-appenv/test/rigs/testplane"
)

var update = flag.Bool("update", false, "rewrite the responses in testdata; review the difference")

func request(tb testing.TB, name string) *fnv1.RunFunctionRequest {
	tb.Helper()
	req := &fnv1.RunFunctionRequest{}
	functiontest.Load(tb, filepath.Join("testdata", name+".request.yaml"), req)
	return req
}

// newFunction returns a function with metrics of its own, and its debug log.
func newFunction(clouds map[string]compose.Cloud) (*Function, *strings.Builder) {
	log := &strings.Builder{}
	sink := funcr.New(func(_, line string) { fmt.Fprintln(log, line) }, funcr.Options{Verbosity: 1})
	return loggingTo(logging.NewLogrLogger(sink), clouds), log
}

func loggingTo(log logging.Logger, clouds map[string]compose.Cloud) *Function {
	return &Function{log: log, recorder: function.NewRecorder(log, nil), clouds: clouds}
}

// run calls a new function, and returns its response and its debug log.
func run(t *testing.T, req *fnv1.RunFunctionRequest, clouds map[string]compose.Cloud) (*fnv1.RunFunctionResponse, string) {
	t.Helper()
	f, log := newFunction(clouds)
	return functiontest.Answer(t, f, req), log.String()
}

func TestRunFunction(t *testing.T) {
	for name, reason := range map[string]string{
		"new":      "The very first call composes the database and the cache, and asks for their namesakes.",
		"ready":    "Once both serve, it publishes the endpoints and the Secret, and switches the generators off.",
		"claim":    "A claim gets the cluster-scoped kinds, names of its own, and connection details.",
		"pipeline": "Earlier steps' resources, status, readiness and context pass through.",
		"invalid":  "Every problem is reported at once, and nothing is desired beyond what earlier steps want.",
		"foreign":  "The guard refuses to drop a database that another Composition made.",
		"namesake": "Nothing is composed while a predecessor's database is being deleted.",
	} {
		t.Run(name, func(t *testing.T) {
			req := request(t, name)
			got, _ := run(t, req, cloud.All())

			path, want := filepath.Join("testdata", name+".response.yaml"), &fnv1.RunFunctionResponse{}
			if *update {
				functiontest.Save(t, path, got)
			}
			functiontest.Load(t, path, want)
			if diff := cmp.Diff(want, got, protocmp.Transform()); diff != "" {
				t.Errorf("%s\nresponse (-want +got):\n%s", reason, diff)
			}
			if diff := cmp.Diff(request(t, name), req, protocmp.Transform()); diff != "" {
				t.Errorf("the request was changed:\n%s", diff)
			}
		})
	}
}

func TestTheXRIsNeverForcedReady(t *testing.T) {
	for _, earlier := range []fnv1.Ready{fnv1.Ready_READY_UNSPECIFIED, fnv1.Ready_READY_FALSE} {
		req := request(t, "ready")
		req.Desired = &fnv1.State{Composite: &fnv1.Resource{Ready: earlier}}
		if rsp, _ := run(t, req, cloud.All()); rsp.GetDesired().GetComposite().GetReady() != earlier {
			t.Errorf("readiness %s became %s", earlier, rsp.GetDesired().GetComposite().GetReady())
		}
	}
}

func TestTheStatusIsOnlyForTheVersionThatWasSeen(t *testing.T) {
	earlier := &fnv1.Resource{Resource: functiontest.NewStruct(t, map[string]any{"metadata": map[string]any{"labels": map[string]any{"a": "b"}}})}
	for name, tc := range map[string]struct {
		req  *fnv1.RunFunctionRequest
		want string
	}{"a new resource": {request(t, "new"), ""}, "no new resource": {steady(t), "7"}} {
		xr := object.Object(tc.req.GetObserved().GetComposite().GetResource().AsMap())
		xr.Set("metadata.resourceVersion", "7")
		tc.req.Observed.Composite.Resource, tc.req.Desired = functiontest.NewStruct(t, xr), &fnv1.State{Composite: earlier}
		rsp, _ := run(t, tc.req, cloud.All())
		got := object.Object(rsp.GetDesired().GetComposite().GetResource().AsMap())
		if got.Text("metadata.resourceVersion") != tc.want || got.Label("a") != "b" || got.Text("status.phase") == "" {
			t.Errorf("%s: got %v, want version %q beside the earlier step's label", name, got["metadata"], tc.want)
		}
	}
}

func TestLaterStepsGetAReportBesideEarlierStepsContext(t *testing.T) {
	const key = "appenv.fn.acme.io/environment"
	for name, earlier := range map[string]map[string]any{
		"no context":      nil,
		"another step's":  {"from": "an-earlier-step", "nested": map[string]any{"list": []any{1.0, nil}}},
		"our last answer": {"from": "an-earlier-step", key: map[string]any{"phase": "Failed", "stale": true}},
	} {
		t.Run(name, func(t *testing.T) {
			req := request(t, "ready")
			if earlier != nil {
				req.Context = functiontest.NewStruct(t, earlier)
			}
			rsp, wasFast := agree(t, functiontest.Marshal(t, req))
			status := object.Object(rsp.GetDesired().GetComposite().GetResource().AsMap()).Child("status")
			want := map[string]any{}
			maps.Copy(want, earlier)
			want[key] = map[string]any{
				"provider": "aws", "phase": "Ready", "ready": true, "connectionSecret": status.Text("connectionSecret"),
				"database": map[string]any{"ready": true, "host": status.Text("database.host"), "port": 5432.0},
				"cache":    map[string]any{"ready": true, "host": status.Text("cache.host"), "port": 6379.0},
			}
			if diff := cmp.Diff(want, rsp.GetContext().AsMap()); diff != "" || !wasFast {
				t.Errorf("the fast path was taken: %t; context (-want +got):\n%s", wasFast, diff)
			}
		})
	}
}

func TestAnEmptyRequestIsFatal(t *testing.T) {
	rsp, _ := run(t, &fnv1.RunFunctionRequest{}, cloud.All())
	if results := rsp.GetResults(); len(results) != 1 || results[0].GetSeverity() != fnv1.Severity_SEVERITY_FATAL ||
		!strings.Contains(results[0].GetMessage(), "spec.parameters.team: is required") {
		t.Errorf("got %v", results)
	}
}

func TestAFatalMessageStaysShort(t *testing.T) {
	parameters := map[string]any{strings.Repeat("a", 100_000): 1}
	for i := range 5000 {
		parameters[fmt.Sprint("field", i)] = 1
	}
	xr := object.Object{"metadata": map[string]any{"name": strings.Repeat("x", 100_000)}, "spec": map[string]any{"parameters": parameters}}
	rsp, _ := run(t, functiontest.Request(t, render.Inputs{Composite: xr}), cloud.All())
	if message := rsp.GetResults()[0].GetMessage(); len(message) > 5000 || !strings.HasPrefix(message, "metadata.name: ") || !strings.HasSuffix(message, " more problems.") {
		t.Errorf("got %d bytes: %.5000s", len(message), message)
	}
}

type panickingCloud struct{ compose.Cloud }

func (panickingCloud) Components(b *compose.Builder) []compose.Component {
	panic(b.Observed["rds-database"].Details["password"])
}

func TestAPanicIsFatalAndLeaksNothing(t *testing.T) {
	const message = "function-appenv hit a bug and changed nothing; its log has the stack trace"
	got, log := run(t, request(t, "ready"), map[string]compose.Cloud{"aws": panickingCloud{}})
	want := &fnv1.RunFunctionResponse{
		Meta: &fnv1.ResponseMeta{Tag: "ready"},
		Results: []*fnv1.Result{{
			Severity: fnv1.Severity_SEVERITY_FATAL, Reason: new("InternalError"), Message: message, Target: fnv1.Target_TARGET_COMPOSITE.Enum(),
		}},
		Conditions: []*fnv1.Condition{{
			Type: "Valid", Status: fnv1.Status_STATUS_CONDITION_FALSE, Reason: "InternalError", Message: new(message),
			Target: fnv1.Target_TARGET_COMPOSITE_AND_CLAIM.Enum(),
		}},
	}
	if diff := cmp.Diff(want, got, protocmp.Transform()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if !strings.Contains(log, "panickingCloud.Components") || strings.Contains(log, "db-secret") {
		t.Errorf("the log should have the stack and not the password:\n%s", log)
	}
}

func TestPasswordsReachOnlyTheSecret(t *testing.T) {
	rsp, log := run(t, request(t, "ready"), cloud.All())
	delete(rsp.GetDesired().GetResources(), compose.KeyConnectionSecret)
	rest := protojson.Format(rsp) + log
	for _, password := range []string{"db-secret", "cache-secret"} {
		if strings.Contains(rest, password) || strings.Contains(rest, base64.StdEncoding.EncodeToString([]byte(password))) {
			t.Errorf("%s is in:\n%s", password, rest)
		}
	}
}

// This is also what puts the core and every cloud before the race detector.
func TestCallsAtOnceDoNotAffectEachOther(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 7))
	var requests [][]byte
	for _, c := range testplane.Clouds() {
		for _, size := range []string{"small", "large"} {
			inputs := testplane.New(t, c).Running(testplane.Parameters{"dbSize": size}).Inputs()
			// Settings that no call has seen yet, and has therefore not remembered.
			inputs.Input.Set("tags.size", size)
			requests = append(requests, functiontest.Marshal(t, requestFor(t, r, inputs)))
		}
	}
	f := loggingTo(logging.NewNopLogger(), cloud.All())
	call := func(encoded []byte) *fnv1.RunFunctionResponse {
		req := &fnv1.RunFunctionRequest{}
		if err := fastpath.Unmarshal(encoded, req); err != nil {
			t.Error(err)
		}
		rsp, err := f.RunFunction(t.Context(), req)
		if err != nil {
			t.Error(err)
		}
		return rsp
	}

	const callersOfEach = 4
	responses := make([]*fnv1.RunFunctionResponse, callersOfEach*len(requests))
	var callers sync.WaitGroup
	for i := range responses {
		callers.Go(func() { responses[i] = call(requests[i%len(requests)]) })
	}
	callers.Wait()

	for i, sent := range responses {
		req, got := &fnv1.RunFunctionRequest{}, &fnv1.RunFunctionResponse{}
		if err := errors.Join(proto.Unmarshal(requests[i%len(requests)], req), proto.Unmarshal(functiontest.Marshal(t, sent), got)); err != nil {
			t.Fatal(err)
		}
		if got.GetDesired().GetResources()[compose.KeyConnectionSecret] == nil {
			t.Fatalf("call %d composed nothing: %v", i, got.GetResults())
		}
		if want := functiontest.Answer(t, f, req); !proto.Equal(want, got) {
			t.Fatalf("call %d (-alone +among others):\n%s", i, cmp.Diff(want, got, protocmp.Transform()))
		}
	}
}

// agree fails the test unless the fast path and plain decoding lead to the same
// response, which it returns, or both to an error.
func agree(t *testing.T, encoded []byte) (rsp *fnv1.RunFunctionResponse, wasFast bool) {
	t.Helper()
	plain, fast := &fnv1.RunFunctionRequest{}, &fnv1.RunFunctionRequest{}
	plainErr, fastErr := proto.Unmarshal(encoded, plain), fastpath.Unmarshal(encoded, fast)
	if (plainErr == nil) != (fastErr == nil) {
		t.Fatalf("the fast path's error is %v, and plain decoding's is %v", fastErr, plainErr)
	}
	if plainErr != nil {
		return nil, false
	}
	f, log := newFunction(cloud.All())
	cryptotest.SetGlobalRandom(t, 1) // For the same first passwords.
	want := functiontest.Answer(t, f, plain)
	cryptotest.SetGlobalRandom(t, 1)
	if got := functiontest.Answer(t, f, fast); !proto.Equal(want, got) {
		t.Fatalf("response (-plain +fast):\n%s", cmp.Diff(want, got, protocmp.Transform()))
	}
	if strings.Contains(log.String(), "Recovered from a panic") {
		t.Fatalf("both agree, on a bug:\n%s", log)
	}
	return want, len(fast.GetObserved().GetComposite().GetResource().GetFields()) == 0
}

// agreeHoweverEncoded tries req as usually encoded, oddly encoded, and damaged.
func agreeHoweverEncoded(t *testing.T, r *rand.Rand, req *fnv1.RunFunctionRequest) *fnv1.RunFunctionResponse {
	t.Helper()
	sorted, descriptor := functiontest.Marshal(t, req), req.ProtoReflect().Descriptor()
	usual := functiontest.Scrambler{Rand: r}.Message(sorted, descriptor)
	rsp, wasFast := agree(t, usual)
	if !wasFast {
		t.Fatal("a usual request did not take the fast path")
	}
	if odd, _ := agree(t, functiontest.Scrambler{Rand: r, Oddness: 0.002}.Message(sorted, descriptor)); odd == nil {
		t.Fatal("a legal request was refused")
	}
	agree(t, functiontest.Scrambler{Rand: r}.Damage(usual))
	return rsp
}

// requestFor returns what Crossplane would send first, at times after other steps.
func requestFor(t *testing.T, r *rand.Rand, inputs render.Inputs) *fnv1.RunFunctionRequest {
	t.Helper()
	req := functiontest.Request(t, inputs)
	if r.IntN(2) == 0 {
		earlier := request(t, "pipeline")
		req.Desired, req.Context = earlier.GetDesired(), earlier.GetContext()
		req.Credentials = map[string]*fnv1.Credentials{"step": {Source: &fnv1.Credentials_CredentialData{}}}
	}
	return req
}

// reconcile makes Crossplane's calls, and returns the phase or the refusal's reason.
func reconcile(t *testing.T, r *rand.Rand, inputs render.Inputs) string {
	t.Helper()
	req := requestFor(t, r, inputs)
	rsp, _ := agree(t, functiontest.Marshal(t, req))
	functiontest.Supply(t, req, rsp, inputs)
	rsp = agreeHoweverEncoded(t, r, req)
	if phase := object.Object(rsp.GetDesired().GetComposite().GetResource().AsMap()).Text("status.phase"); phase != "" {
		return phase
	}
	return rsp.GetConditions()[0].GetReason()
}

func TestTheFastPathAgreesOverAnEnvironmentsLife(t *testing.T) {
	for _, c := range testplane.Clouds() {
		t.Run(c.Name, func(t *testing.T) { agreeOverALife(t, c, (*testplane.Plane).Create) })
		if c.Claims {
			t.Run(c.Name+" with claims", func(t *testing.T) { agreeOverALife(t, c, (*testplane.Plane).Claim) })
		}
	}
}

func agreeOverALife(t *testing.T, c *testplane.Cloud, create func(*testplane.Plane, string, string, testplane.Parameters) *testplane.Environment) {
	t.Helper()
	r, p := rand.New(rand.NewPCG(7, 7)), testplane.New(t, c)
	env := create(p, "payments", "shop", testplane.Parameters{"tier": "prod", "dbSize": "large", "cacheNodes": 2, "dbVersion": "16"})
	var met []string
	for _, happen := range []func(){
		func() {},
		func() { env.Edit(testplane.Parameters{"cacheSize": "large", "dbStorageGiB": 500, "dbVersion": "17"}) },
		p.LetChangesThrough,
		func() { env.Edit(testplane.Parameters{"dbSize": "huge", "typo": []any{1}}) },
		func() {
			env.Edit(testplane.Parameters{"dbSize": "large", "typo": nil})
			env.Refs = nil // As after a restore, so that it must adopt its resources.
		},
		func() { p.OfferAddons(4); env.Edit(testplane.WithAddons(4)) },
		p.Settle,
		func() { env.Edit(testplane.Parameters{"addons": nil}) },
		func() { p.Sim.Inject(sim.Target{}, sim.FailObserve, "the cloud is down") },
		func() { p.Sim.LiftAll(); p.Sim.Inject(sim.Target{}, sim.BlankStatus, "") },
		func() { p.Sim.LiftAll(); c.Move(p.Settings) },
		func() { env.Trigger(c.Database.Key, sim.Destroy, "") },
		func() {
			env = create(p, "payments", "copy", testplane.Parameters{"ttl": "2h", "restoreFrom": map[string]any{"environment": "shop"}})
		},
	} {
		happen()
		const mostRounds = 12
		for round, changed := 0, true; changed && round < mostRounds; round++ {
			met = append(met, reconcile(t, r, env.Inputs()))
			changed = p.Round()
		}
	}
	for _, want := range []string{"Provisioning", "Ready", "Updating", "Degraded", "InvalidParameters"} {
		if !slices.Contains(met, want) {
			t.Errorf("%s was never compared, only %v", want, slices.Compact(met))
		}
	}
	t.Logf("compared %d states", len(met))
}

func TestTheFastPathAgreesOnTheBenchmarksRequest(t *testing.T) {
	req, r := steady(t), rand.New(rand.NewPCG(7, 7))
	for range 10 {
		if err := workload.Check(req, agreeHoweverEncoded(t, r, req)); err != nil {
			t.Fatal(err)
		}
	}
}

func FuzzRunFunction(f *testing.F) {
	for _, name := range []string{"new", "ready", "claim", "pipeline", "foreign", "namesake"} {
		f.Add(functiontest.Marshal(f, request(f, name)))
	}
	f.Fuzz(func(t *testing.T, encoded []byte) { agree(t, encoded) })
}

const exampleComposition = "example/composition.yaml"

func steady(tb testing.TB) *fnv1.RunFunctionRequest {
	tb.Helper()
	req, err := workload.Ours(exampleComposition)
	if err != nil {
		tb.Fatal(err)
	}
	return req
}

func plainUnmarshal(encoded []byte, into *fnv1.RunFunctionRequest) error {
	return proto.Unmarshal(encoded, into)
}
