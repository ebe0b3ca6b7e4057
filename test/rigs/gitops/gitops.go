// Package gitops runs the shipped health checks in the interpreters that Argo CD and Flux use.
package gitops

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/cel-go/cel"
	lua "github.com/yuin/gopher-lua"
	"sigs.k8s.io/yaml"

	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/tools/toolchain"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Patch reads argocd.yaml or flux.yaml.
func Patch(t *testing.T, name string) (patch object.Object) {
	t.Helper()
	root, err := toolchain.Root()
	must(t, err)
	content, err := os.ReadFile(filepath.Join(root, "deploy", "gitops", name))
	must(t, err)
	must(t, yaml.Unmarshal(content, &patch))
	return patch
}

// ArgoCD returns the status and message for an environment.
func ArgoCD(t *testing.T, env object.Object) (status, message string) {
	t.Helper()
	script, _ := Patch(t, "argocd.yaml").Child("data")["resource.customizations.health."+env.Group()+"_"+env.Kind()].(string)
	state := lua.NewState(lua.Options{SkipOpenLibs: true})
	defer state.Close()
	lua.OpenBase(state)
	state.SetGlobal("obj", toLua(state, map[string]any(env)))
	must(t, state.DoString(script))
	health := state.Get(-1)
	return lua.LVAsString(state.GetField(health, "status")), lua.LVAsString(state.GetField(health, "message"))
}

func toLua(state *lua.LState, value any) lua.LValue {
	table := state.NewTable()
	switch v := value.(type) {
	case map[string]any:
		for name, field := range v {
			table.RawSetString(name, toLua(state, field))
		}
	case []any:
		for _, item := range v {
			table.Append(toLua(state, item))
		}
	case string:
		return lua.LString(v)
	case float64:
		return lua.LNumber(v)
	case bool:
		return lua.LBool(v)
	default:
		return lua.LNil
	}
	return table
}

// Flux returns the first expression that holds, in Flux's order: inProgress, failed or current.
func Flux(t *testing.T, env object.Object) string {
	t.Helper()
	if env["status"] == nil { // Flux goes on waiting while an expression cannot be evaluated.
		return "inProgress"
	}
	interpreter, err := cel.NewEnv(cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true))
	must(t, err)
	for _, item := range Patch(t, "flux.yaml").List("spec.healthCheckExprs") {
		for _, verdict := range []string{"inProgress", "failed", "current"} {
			if check := object.From(item); check.Kind() == env.Kind() {
				parsed, issues := interpreter.Parse(check.Text(verdict))
				must(t, issues.Err())
				program, err := interpreter.Program(parsed)
				must(t, err)
				holds, _, err := program.Eval(map[string]any(env))
				if must(t, err); holds.Value() == true {
					return verdict
				}
			}
		}
	}
	return "inProgress"
}
