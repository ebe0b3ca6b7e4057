// Package fastpath moves Kubernetes objects between protobuf's bytes and plain
// maps, without the tree of structpb values in between.
//
// It does so with sealed Structs, which hold their encoded fields as protobuf's
// "unknown" bytes. A sealed Struct marshals to what it stands for, but looks
// empty to its own methods: read it with Map or Object.
//
// Only the usual encoding is recognised. Anything else, malformed or just odd,
// goes to the protobuf library, which alone decides what is an error.
package fastpath

import (
	"bytes"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/grpc/encoding"
	grpcproto "google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/proto"
)

// Register makes gRPC read every RunFunctionRequest in this process with
// Unmarshal. Call it before any server or client starts.
func Register() {
	encoding.RegisterCodecV2(codec{encoding.GetCodecV2(grpcproto.Name)})
}

type codec struct{ encoding.CodecV2 }

func (c codec) Unmarshal(data mem.BufferSlice, into any) error {
	if req, ok := into.(*fnv1.RunFunctionRequest); ok {
		pieces := make([][]byte, len(data))
		for i, piece := range data {
			pieces[i] = piece.ReadOnlyData()
		}
		// Unlike Materialize, Join does not first clear what it is about to fill.
		return Unmarshal(bytes.Join(pieces, nil), req)
	}
	return c.CodecV2.Unmarshal(data, into)
}

// Unmarshal is proto.Unmarshal, but leaves the Structs sealed once it has
// checked them. They share encoded, which must never change again.
func Unmarshal(encoded []byte, into *fnv1.RunFunctionRequest) error {
	into.Reset()
	if readRequest(encoded, into) {
		return nil
	}
	return proto.Unmarshal(encoded, into)
}
