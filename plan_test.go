package main

import (
	"context"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/logging"
	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"github.com/google/go-cmp/cmp"
	"google.golang.org/grpc"

	"github.com/acme/function-appenv/internal/cloud"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/function/caller"
	"github.com/acme/function-appenv/internal/plan"
	"github.com/acme/function-appenv/test/rigs/functiontest"
	"github.com/acme/function-appenv/test/rigs/testplane"
)

type overTheWire struct{ t *testing.T }

func (w overTheWire) RunFunction(_ context.Context, req *fnv1.RunFunctionRequest, _ ...grpc.CallOption) (*fnv1.RunFunctionResponse, error) {
	return functiontest.Answer(w.t, loggingTo(logging.NewNopLogger(), cloud.All()), req), nil
}

func TestAPlanFromTheFunctionsAnswersIsTheCoresOwn(t *testing.T) {
	for name, c := range map[string]struct{ start, edit testplane.Parameters }{
		"settled":          {},
		"with add-ons":     {start: testplane.WithAddons(3)},
		"with a replica":   {start: testplane.Parameters{"dbSize": "large", "dbReplicas": 1, "dbExtensions": []any{"citext"}}},
		"a resize on prod": {start: testplane.Parameters{"tier": "prod", "dbSize": "large"}, edit: testplane.Parameters{"cacheSize": "medium", "dbStorageGiB": 512}},
		"a dropped cache":  {edit: testplane.Parameters{"services": []any{"database"}}},
		"a refusal":        {edit: testplane.Parameters{"dbVersion": "15"}},
	} {
		for _, on := range testplane.Clouds() {
			t.Run(name+"/"+on.Name, func(t *testing.T) {
				p := testplane.New(t, on)
				p.OfferAddons(3)
				env := p.Running(c.start)
				env.Edit(c.edit)
				summary := func(function func(*compose.Request) (*compose.Result, error)) []any {
					inputs := env.Inputs()
					inputs.Function = function
					made, err := plan.Make(inputs, cloud.All(), time.Now())
					if err != nil {
						t.Fatal(err)
					}
					if made.Refusal != nil {
						return []any{made.Refusal.Reason, made.Refusal.Message}
					}
					return []any{made.Action, made.Resources, made.Changes, made.Steps}
				}
				got := summary(func(req *compose.Request) (*compose.Result, error) {
					return caller.Compose(t.Context(), overTheWire{t}, req)
				})
				if diff := cmp.Diff(summary(nil), got); diff != "" {
					t.Errorf("-core +function:\n%s", diff)
				}
			})
		}
	}
}
