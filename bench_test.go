package main

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/logging"
	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/proto"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/bench/function/workload"
	"github.com/acme/function-appenv/internal/cloud"
	"github.com/acme/function-appenv/internal/function/fastpath"
	"github.com/acme/function-appenv/test/rigs/functiontest"
	"github.com/acme/function-appenv/test/rigs/testplane"
)

// BenchmarkCall goes from bytes to bytes without gRPC, for profiling.
// `go run ./bench/function` compares whole servers.
func BenchmarkCall(b *testing.B) {
	large, err := workload.Grown(exampleComposition, 10)
	if err != nil {
		b.Fatal(err)
	}
	b.Run("fast", func(b *testing.B) { call(b, steady(b), fastpath.Unmarshal) })
	b.Run("plain", func(b *testing.B) { call(b, steady(b), plainUnmarshal) })
	b.Run("large", func(b *testing.B) { call(b, large, fastpath.Unmarshal) })
}

// BenchmarkAddons compares settled environments by how many add-ons are offered and chosen.
func BenchmarkAddons(b *testing.B) {
	const most = v1alpha1.MaxAddons
	for _, c := range []struct{ offered, chosen int }{{0, 0}, {most, 0}, {10, 10}, {50, 50}, {most, most}} {
		b.Run(fmt.Sprintf("%d of %d", c.chosen, c.offered), func(b *testing.B) {
			p := testplane.New(b, testplane.AWS())
			p.OfferAddons(c.offered)
			call(b, functiontest.Request(b, p.Running(testplane.WithAddons(c.chosen)).Inputs()), fastpath.Unmarshal)
		})
	}
}

func call(b *testing.B, req *fnv1.RunFunctionRequest, unmarshal func([]byte, *fnv1.RunFunctionRequest) error) {
	b.Helper()
	f := loggingTo(logging.NewNopLogger(), cloud.All())
	encodings, err := workload.Encodings(req)
	if err == nil {
		err = workload.Check(req, functiontest.Answer(b, f, req))
	}
	if err != nil {
		b.Fatal(err)
	}
	b.SetBytes(int64(len(encodings[0])))
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		req := &fnv1.RunFunctionRequest{}
		if err := unmarshal(bytes.Clone(encodings[i%len(encodings)]), req); err != nil {
			b.Fatal(err)
		}
		rsp, err := f.RunFunction(b.Context(), req)
		if err == nil {
			_, err = proto.Marshal(rsp)
		}
		if err != nil {
			b.Fatal(err)
		}
	}
}
