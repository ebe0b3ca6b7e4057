package server

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"math"

	strictjson "sigs.k8s.io/json"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/environment"
	"github.com/acme/function-appenv/internal/kube"
	"github.com/acme/function-appenv/internal/schema"
)

// unmarshal refuses a repeated key, of which encoding/json would silently keep the last.
func unmarshal(data []byte, into any) error {
	data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\ufeff")))
	if !bytes.HasPrefix(data, []byte("{")) {
		return errors.New("it must be a JSON object")
	}
	repeated, err := strictjson.UnmarshalStrict(data, into, strictjson.DisallowDuplicateFields)
	if err == nil && len(repeated) > 0 {
		return repeated[0]
	}
	return err
}

// A flatBody holds the parameters beside the fields of a Request. The service
// checks it and not huma, so that a mistake reads the same here as everywhere else.
type flatBody[Request any] map[string]any

// A form is a flat body from which the fields that are not parameters are taken.
type form struct {
	fields   map[string]any
	problems schema.Problems
}

func newForm(body map[string]any) *form {
	f := &form{fields: map[string]any{}}
	maps.Copy(f.fields, body)
	return f
}

func (f *form) take(name string) any {
	value := f.fields[name]
	delete(f.fields, name)
	return value
}

func (f *form) takeText(name string) string {
	value := f.take(name)
	text, isText := value.(string)
	if value != nil && !isText {
		f.problems.Addf(name, "must be text, in quotes")
	}
	return text
}

func (f *form) takeFlag(name string) bool {
	value := f.take(name)
	flag, isFlag := value.(bool)
	if value != nil && !isFlag {
		f.problems.Addf(name, "must be true or false, without quotes")
	}
	return flag
}

func (f *form) takeCount(name string) int {
	value := f.take(name)
	count, _ := value.(int64)
	if value != nil && (count < 1 || count > math.MaxInt32) {
		f.problems.Addf(name, "must be a whole number, from 1")
		return 0
	}
	return int(count)
}

// takeKey returns the name and namespace, where they are given and legal.
func (f *form) takeKey() restapi.Key {
	key := restapi.Key{Namespace: f.takeText("namespace"), Name: f.takeText("name")}
	if key.Name != "" && !compose.LegalName(key.Name) {
		f.problems.Addf("name", "%.80q is not allowed; use 1 to 63 lower-case letters, digits and inner hyphens or dots", key.Name)
		key.Name = ""
	}
	if key.Namespace != "" && !environment.LegalNamespace(key.Namespace) {
		f.problems.Addf("namespace", "%.80q is not allowed; use 1 to 63 lower-case letters, digits and inner hyphens", key.Namespace)
		key.Namespace = ""
	}
	return key
}

func (f *form) createRequest(key restapi.Key) *environment.CreateRequest {
	provider := f.takeText("provider")
	return &environment.CreateRequest{Key: key, Provider: provider, Parameters: f.fields, Problems: f.problems}
}

// updateRequest reports the form's problems together with the parameters'.
func (f *form) updateRequest(ctx context.Context, service *environment.Service, env *kube.Environment) (environment.Edit, error) {
	r := restapi.UpdateRequest{Approve: f.takeText("approve"), Parameters: f.fields}
	_, err := service.Validate(ctx, env, r)
	return environment.Edit{UpdateRequest: r}, append(f.problems, schema.ProblemsIn(err)...).Err()
}
