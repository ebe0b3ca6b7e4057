// Package caller asks a running function, of any version, what it would do. It is wire's
// other side: it sends what Crossplane would, and reads the answer as the core's result.
package caller

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
)

const callTimeout = 30 * time.Second

// Dial returns a client whose connection lasts until ctx ends.
func Dial(ctx context.Context, address string, config *tls.Config) (fnv1.FunctionRunnerServiceClient, error) {
	conn, err := grpc.NewClient("passthrough:///"+address, grpc.WithTransportCredentials(credentials.NewTLS(config)))
	if err != nil {
		return nil, fmt.Errorf("cannot connect to the function: %w", err)
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	return fnv1.NewFunctionRunnerServiceClient(conn), nil
}

// Compose is compose.Compose by way of a function. A Fatal result is a *compose.Refusal.
func Compose(ctx context.Context, function fnv1.FunctionRunnerServiceClient, call *compose.Request) (*compose.Result, error) {
	req, err := encode(call)
	if err != nil {
		return nil, fmt.Errorf("cannot encode the request: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	rsp, err := function.RunFunction(ctx, req)
	if err != nil {
		return nil, fmt.Errorf("the function does not answer: %w", err)
	}
	return decode(call, rsp)
}

// encode goes by way of JSON, which takes every type that an object may hold.
func encode(call *compose.Request) (*fnv1.RunFunctionRequest, error) {
	type resource struct {
		Resource object.Object     `json:"resource"`
		Details  map[string][]byte `json:"connectionDetails,omitempty"`
	}
	observed := map[string]resource{}
	for key, r := range call.Observed {
		observed[key] = resource{r.Object, map[string][]byte{}}
		for name, value := range r.Details {
			observed[key].Details[name] = []byte(value)
		}
	}
	required := map[string]any{}
	answer := func(name string, found ...object.Object) {
		items := []resource{}
		for _, o := range found {
			if o != nil {
				items = append(items, resource{Resource: o})
			}
		}
		required[name] = map[string]any{"items": items}
	}
	for name, found := range call.Required {
		answer(name, found)
	}
	for name, found := range call.Found {
		answer(name, found...)
	}

	encoded, err := json.Marshal(map[string]any{
		"meta":              map[string]any{"capabilities": []fnv1.Capability{fnv1.Capability_CAPABILITY_REQUIRED_RESOURCES}},
		"input":             call.Input,
		"observed":          map[string]any{"composite": resource{Resource: call.Composite}, "resources": observed},
		"requiredResources": required,
	})
	if err != nil {
		return nil, err
	}
	req := &fnv1.RunFunctionRequest{}
	return req, protojson.Unmarshal(encoded, req)
}
