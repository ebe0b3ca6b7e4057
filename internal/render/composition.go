package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/input/v1beta1"
	"github.com/acme/function-appenv/internal/manifest"
	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/internal/schema"
)

// A composition is the function's step in a Composition.
type composition struct {
	source *manifest.Document
	// stepPath is where the step is in source.
	stepPath string
	input    object.Object
	// skipped names the other steps, whose functions cannot run here.
	skipped []string
}

// isOurComposition reports whether doc builds environments with the function.
func isOurComposition(doc *manifest.Document) bool {
	return doc.Kind() == "Composition" && cmp.Or(doc.Text("spec.compositeTypeRef.kind"), v1alpha1.Kind) == v1alpha1.Kind && ourStep(doc.Object) >= 0
}

func readComposition(doc *manifest.Document) (*composition, error) {
	ours := ourStep(doc.Object)
	step := object.From(doc.List("spec.pipeline")[ours])
	c := &composition{source: doc, stepPath: fmt.Sprintf("spec.pipeline[%d]", ours), input: step.Child("input"), skipped: OtherSteps(doc.Object)}
	return c, c.checkStep(step)
}

// OtherSteps names the steps before and after the function's, which cannot run here.
func OtherSteps(composition object.Object) (names []string) {
	ours := ourStep(composition)
	for i, step := range composition.List("spec.pipeline") {
		if i != ours {
			names = append(names, object.From(step).Text("step"))
		}
	}
	return names
}

// ourStep returns the index of the function's step in a pipeline, or -1. Its
// input tells, since a Function may be installed under any name. Failing that,
// the name is the package's, with the prefix that Crossplane gives a dependency.
func ourStep(composition object.Object) int {
	steps := composition.List("spec.pipeline")
	if i := slices.IndexFunc(steps, func(step any) bool {
		return groupOf(object.From(step).Text("input.apiVersion")) == groupOf(v1beta1.APIVersion)
	}); i >= 0 {
		return i
	}
	return slices.IndexFunc(steps, func(step any) bool {
		name := object.From(step).Text("functionRef.name")
		return name == "appenv" || strings.HasSuffix("-"+name, "-function-appenv")
	})
}

func groupOf(apiVersion string) string {
	group, _, _ := strings.Cut(apiVersion, "/")
	return group
}

// InputOf returns the function's input in a Composition or one of its revisions.
func InputOf(composition object.Object) (object.Object, error) {
	if i := ourStep(composition); i >= 0 {
		return object.From(composition.List("spec.pipeline")[i]).Child("input"), nil
	}
	return nil, fmt.Errorf("no step of %s %q calls function-appenv", composition.Kind(), composition.Name())
}

// FunctionOf returns the name of the Function that takes that input, or "".
func FunctionOf(composition object.Object) string {
	if i := ourStep(composition); i >= 0 {
		return object.From(composition.List("spec.pipeline")[i]).Text("functionRef.name")
	}
	return ""
}

// checkStep catches settings that would otherwise be taken for no settings.
func (c *composition) checkStep(step object.Object) error {
	for _, name := range slices.Sorted(maps.Keys(step)) {
		if known := []string{"step", "functionRef", "input", "credentials", "requirements"}; !slices.Contains(known, name) {
			return c.source.Errorf(c.stepPath+"."+name, "%s.%s: %s", c.stepPath, name, schema.UnknownField(name, known))
		}
	}
	if step["input"] != nil && c.input == nil {
		return c.source.Errorf(c.stepPath+".input", "%s.input: must be a block of fields", c.stepPath)
	}
	return nil
}

// chooseComposition picks as Crossplane does: by name, by labels, or else the
// default, which an XRD may name. With none given, it stands in for the chosen
// cloud's defaults.
func chooseComposition(env environment, compositions []*composition, xrd object.Object) (*composition, error) {
	name, _ := env.xr.CrossplaneField("compositionRef.name").(string)
	labels := object.From(env.xr.CrossplaneField("compositionSelector.matchLabels"))

	if len(compositions) == 0 {
		provider, channel := v1alpha1.ChannelOf(name)
		if channel == "" {
			provider = labels.Text("provider")
		}
		if provider == "" && (len(labels) > 0 || name != "") {
			return nil, env.source.Errorf("spec", "%q chooses a Composition other than by the label provider; give it with --composition", env.source.Name())
		}
		if provider == "" {
			return &composition{}, nil
		}
		return &composition{input: object.Object{"provider": provider}}, nil
	}

	matches := slices.DeleteFunc(slices.Clone(compositions), func(c *composition) bool { return !c.has(labels) })
	if len(matches) > 1 && name == "" && labels == nil {
		name = cmp.Or(xrd.Text("spec.defaultCompositionRef.name"), v1alpha1.ChannelStable.Composition(v1beta1.Default().Provider))
	}
	if i := slices.IndexFunc(compositions, func(c *composition) bool { return c.source.Name() == name }); i >= 0 && name != "" {
		return compositions[i], nil
	}
	// Another name may be a Composition on trial, but not another cloud's.
	if provider, channel := v1alpha1.ChannelOf(name); channel != "" {
		matches = slices.DeleteFunc(matches, func(c *composition) bool {
			return cmp.Or(c.input.Text("provider"), v1beta1.Default().Provider) != provider
		})
	}
	if len(matches) != 1 {
		names := few(compositions, "or", func(c *composition) string { return fmt.Sprintf("%.80q", c.source.Name()) })
		return nil, env.source.Errorf("spec", "%d of the given Compositions match %q; choose %s with compositionRef.name or compositionSelector.matchLabels", len(matches), env.source.Name(), names)
	}
	return matches[0], nil
}

func (c *composition) has(labels object.Object) bool {
	for key, value := range labels {
		if c.source.Label(key) != value {
			return false
		}
	}
	return true
}
