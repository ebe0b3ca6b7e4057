// Package functiontest makes, encodes and damages the messages that Crossplane
// and a function exchange.
package functiontest

import (
	"os"
	"testing"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"
	"sigs.k8s.io/yaml"
)

// Load reads a message from a YAML file.
func Load(tb testing.TB, path string, into proto.Message) {
	tb.Helper()
	content, err := os.ReadFile(path)
	if err == nil {
		content, err = yaml.YAMLToJSONStrict(content)
	}
	if err == nil {
		err = protojson.Unmarshal(content, into)
	}
	if err != nil {
		tb.Fatalf("cannot load %s: %v", path, err)
	}
}

// Save writes a message as Load reads it.
func Save(t *testing.T, path string, message proto.Message) {
	t.Helper()
	content, err := protojson.Marshal(message)
	if err == nil {
		content, err = yaml.JSONToYAML(content)
	}
	if err == nil {
		err = os.WriteFile(path, content, 0o600)
	}
	if err != nil {
		t.Fatalf("cannot save %s: %v", path, err)
	}
}

// Marshal encodes a message, always in the same way.
func Marshal(tb testing.TB, message proto.Message) []byte {
	tb.Helper()
	encoded, err := proto.MarshalOptions{Deterministic: true}.Marshal(message)
	if err != nil {
		tb.Fatal(err)
	}
	return encoded
}

// Answer calls f, and returns its response as Crossplane would decode it.
func Answer(tb testing.TB, f fnv1.FunctionRunnerServiceServer, req *fnv1.RunFunctionRequest) *fnv1.RunFunctionResponse {
	tb.Helper()
	sent, err := f.RunFunction(tb.Context(), req)
	if err != nil {
		tb.Fatalf("a gRPC error hides the reason from the user: %v", err)
	}
	rsp := &fnv1.RunFunctionResponse{}
	if err := proto.Unmarshal(Marshal(tb, sent), rsp); err != nil {
		tb.Fatalf("cannot decode the response: %v", err)
	}
	return rsp
}

// NewStruct returns fields as a protobuf Struct.
func NewStruct(tb testing.TB, fields map[string]any) *structpb.Struct {
	tb.Helper()
	s, err := structpb.NewStruct(fields)
	if err != nil {
		tb.Fatal(err)
	}
	return s
}
