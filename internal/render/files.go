package render

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/input/v1beta1"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/manifest"
	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/internal/schema"
)

// Files holds the documents of the files that a user gave. Each purpose takes
// what suits it, so a file may hold anything else, and serve several.
type Files struct {
	Environments, Compositions, Observed, Secrets []*manifest.Document
	// Namespace is the one that -n gives, which no environment may contradict.
	// Either is for environments that name none.
	Namespace, DefaultNamespace string
}

// Loaded is what the files hold for the function.
type Loaded struct {
	// Manifests and Compositions are the environments and their settings, as written.
	Manifests, Compositions []object.Object
	// Inputs has an entry for each environment. Check may leave it empty.
	Inputs []Located

	files        Files
	environments []environment
	compositions []*composition
	others       map[compose.Selector]*manifest.Document
	used         map[*manifest.Document]bool
	report       report
	warnings     report
}

// A Located is an environment's inputs, tied to the files that it came from.
type Located struct {
	Inputs
	// Locate ties each problem of a refusal to its place in those files.
	Locate func(error) []error
}

// Load returns the inputs of each environment. Its error lists what is wrong,
// each line starting with the place.
func (f Files) Load() (*Loaded, error) {
	l := f.read()
	if l.report.err() == nil {
		l.match()
	}
	return l, l.report.err()
}

// Check finds the mistakes that need no cluster to find: those in the
// documents, and a single Composition that an environment would not choose.
func (f Files) Check() (*Loaded, error) {
	l := f.read()
	if l.report.err() == nil && len(l.compositions) == 1 {
		l.match()
	}
	return l, l.report.err()
}

func (f Files) read() *Loaded {
	l := &Loaded{files: f, used: map[*manifest.Document]bool{}}
	given := map[string]bool{}
	once := func(doc *manifest.Document, what string) {
		if given[what] {
			l.report.add(doc.Errorf("metadata.name", "%s is given twice; rename or remove one", what))
		}
		given[what] = true
	}
	for _, doc := range withoutClaimed(l.pick(f.Environments, isEnvironment, "ApplicationEnvironment or AppEnv")) {
		env, err := f.readEnvironment(doc)
		if l.report.add(err); err == nil {
			once(doc, fmt.Sprintf("environment %q", strings.TrimPrefix(env.identity(), "/")))
			l.environments, l.Manifests = append(l.environments, env), append(l.Manifests, doc.Object)
		}
	}
	for _, doc := range l.pick(f.Compositions, isOurComposition, "Composition of "+v1alpha1.Kind+" that calls function-appenv or has an input of apiVersion "+v1beta1.APIVersion) {
		c, err := readComposition(doc)
		l.report.add(err)
		once(doc, fmt.Sprintf("Composition %q", doc.Name()))
		l.compositions, l.Compositions = append(l.compositions, c), append(l.Compositions, doc.Object)
		for _, step := range c.skipped {
			l.warnf("step %q of Composition %.80q was not run; `crossplane render` runs whole pipelines", step, doc.Name())
		}
	}
	l.readOthers()
	return l
}

// pick returns the documents that are wanted. A file must have one.
func (l *Loaded) pick(documents []*manifest.Document, wanted func(*manifest.Document) bool, what string) (picked []*manifest.Document) {
	for _, doc := range documents {
		if wanted(doc) {
			picked, l.used[doc] = append(picked, doc), true
		}
	}
	if len(picked) == 0 && len(documents) > 0 {
		l.report.add(documents[0].Errorf("kind", "the file holds no %s, only %s", what, few(documents, "and", describe)))
	}
	return picked
}

// match gives each environment its Composition and its observed resources.
func (l *Loaded) match() {
	var xrd object.Object
	if i := slices.IndexFunc(l.files.Compositions, func(doc *manifest.Document) bool {
		return doc.Kind() == "CompositeResourceDefinition" && doc.Text("spec.names.kind") == v1alpha1.Kind
	}); i >= 0 {
		xrd, l.used[l.files.Compositions[i]] = l.files.Compositions[i].Object, true
	}
	observed := l.assignObserved()
	for _, env := range l.environments {
		c, err := chooseComposition(env, l.compositions, xrd)
		if l.report.add(err); err != nil {
			continue
		}
		if name, _ := env.xr.CrossplaneField("compositionRef.name").(string); name != "" && c.source != nil && name != c.source.Name() {
			l.warnf("Composition %q stands in for %q, which is not among those given", c.source.Name(), name)
		}
		if strings.HasPrefix(env.identity(), "/") {
			l.warnf("%s: an environment with no namespace is taken as cluster-scoped, which changes its names; give one with -n", env.source.File)
		}
		l.Inputs = append(l.Inputs, Located{
			Inputs: Inputs{Composite: env.xr, Input: c.input, Observed: observed[env.identity()], Get: l.get, Partial: true, OtherSteps: len(c.skipped) > 0},
			Locate: func(err error) []error { return locate(err, env, c) },
		})
	}
}

// Render returns each XR, followed by its composed resources.
func (l *Loaded) Render(clouds map[string]compose.Cloud) ([]object.Object, error) {
	var all []object.Object
	for _, inputs := range l.Inputs {
		result, err := Reconcile(inputs.Inputs, clouds)
		if err == nil {
			var objects []object.Object
			objects, err = Objects(inputs.Composite, result)
			all = append(all, objects...)
		}
		if err != nil {
			l.report.add(inputs.Locate(err)...)
		}
		if l.report.cut {
			break
		}
	}
	return all, l.report.err()
}

// Locate ties problems with the i-th manifest to their places in its file.
func (l *Loaded) Locate(i int, problems schema.Problems) error {
	return errors.Join(locate(&compose.Refusal{Problems: problems}, l.environments[i], &composition{})...)
}

// locate ties each of a refusal's problems to its place in the user's files.
func locate(err error, env environment, c *composition) (errs []error) {
	refusal, _ := errors.AsType[*compose.Refusal](err)
	if refusal == nil || len(refusal.Problems) == 0 {
		return []error{env.source.Errorf("", "%v", err)}
	}
	for _, p := range refusal.Problems.Brief() {
		switch isSetting := strings.HasPrefix(p.Path, "input"); {
		case isSetting && c.source != nil:
			errs = append(errs, c.source.Errorf(c.stepPath+"."+p.Path, "%s", p))
		case isSetting:
			errs = append(errs, env.source.Errorf("spec", "%s; settings come from --composition", p))
		default:
			errs = append(errs, env.source.Errorf(p.Path, "%s", p))
		}
	}
	return errs
}
