package environment

import (
	"cmp"
	"context"
	"time"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/cloud"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/kube"
	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/internal/plan"
	"github.com/acme/function-appenv/internal/render"
	"github.com/acme/function-appenv/internal/schema"
)

// Whether a write is stored, or only put to admission.
const dryRun, persist = true, false

// A Preview is what can be known of a write before it is made. If Unplanned is
// set, admission accepts the write, and only the parameters are compared. Err is
// admission's *kube.Error or the function's *compose.Refusal, where one refuses.
type Preview struct {
	restapi.Preview
}

// AddNotes adds each as a consequence.
func (p *Preview) AddNotes(notes []string) {
	for _, note := range notes {
		plan.Add(&p.Plan, restapi.Consequence{Kind: restapi.Note, Message: note})
	}
}

// refusal turns admission's refusal into a plan, and passes other errors on.
func refusal(env object.Object, err error) (*restapi.Plan, error) {
	reason := kube.ReasonOf(err)
	if !reason.Refuses() {
		return nil, err
	}
	p := plan.Refused(env.Namespace(), env.Name(), string(reason), err.Error())
	p.Refusal.Cause = err
	return p, nil
}

func refusedByAdmission(env object.Object, err error) (*Preview, error) {
	return previewOf(refusal(env, err))
}

func previewOf(p *restapi.Plan, err error) (*Preview, error) {
	if err != nil {
		return nil, err
	}
	return &Preview{Preview: restapi.Preview{Plan: *p, Disruptive: p.Disruptive()}}, nil
}

func unplanned(env *kube.Environment, action restapi.Action, why error) *Preview {
	p := restapi.Plan{Namespace: env.Namespace, Name: env.Name, Action: action, Resources: []restapi.ResourceChange{}, Consequences: []restapi.Consequence{}}
	return &Preview{Preview: restapi.Preview{Plan: p, Unplanned: why.Error()}}
}

// planAdmitted plans what a dry run returned.
func (s *Service) planAdmitted(ctx context.Context, env *kube.Environment, action restapi.Action) (*Preview, error) {
	p, err := s.plan(ctx, env, nil)
	if kube.ReasonOf(err) == restapi.ReasonCannotPlan {
		if p = s.planFromClaim(ctx, env); p == nil {
			return unplanned(env, action, err), nil
		}
		err = nil
	}
	return previewOf(p, err)
}

// planFromClaim is for members, who can read a claim and the settings and no more.
// That is enough to refuse a parameter. For anything else it returns nil.
func (s *Service) planFromClaim(ctx context.Context, claim *kube.Environment) *restapi.Plan {
	if s.cluster.Scope() != kube.ScopeClaims {
		return nil
	}
	xr := render.CompositeFor(claim.Object)
	composition, err := s.cluster.CompositionFor(ctx, xr, nil)
	if err != nil {
		return nil
	}
	input, err := render.InputOf(composition)
	if err != nil {
		return nil
	}
	p, err := plan.Make(render.Inputs{Composite: xr, Input: input, Get: func(compose.Selector) object.Object { return nil }}, cloud.All(), time.Now())
	if err != nil || p.Refusal == nil || p.Refusal.Reason != v1alpha1.ReasonInvalidParameters {
		return nil
	}
	return p
}

func (s *Service) plan(ctx context.Context, env *kube.Environment, given []object.Object) (*restapi.Plan, error) {
	if env.DeletionTimestamp != nil {
		return plan.Refused(env.Namespace, env.Name, string(restapi.ReasonDeleting), "The environment is being deleted, so no edit reaches it."), nil
	}
	xr, err := s.reader().Composite(ctx, env)
	if err != nil {
		return nil, s.cannotPlan(err)
	}
	composition, err := s.reader().CompositionFor(ctx, xr, given)
	if err != nil {
		return nil, s.cannotPlan(err)
	}
	p, err := s.planComposite(ctx, env.Namespace, xr, composition)
	if err != nil {
		return nil, s.cannotPlan(err)
	}
	if steps := render.OtherSteps(composition); len(steps) > 0 && p.Refusal == nil {
		plan.Add(p, restapi.Consequence{Kind: restapi.Note, Message: "This plan leaves out what the Composition's other steps do: " + schema.Join(steps, "and") + "."})
	}
	s.warnOfBudget(ctx, p)
	return p, nil
}

// reader reads for a plan. With claims that takes cluster-wide rights, which a server lends.
func (s *Service) reader() *kube.Client {
	if s.platform != nil && s.cluster.Scope() == kube.ScopeClaims {
		return s.platform.Cluster
	}
	return s.cluster
}

// lookUp never uses a server's rights for a Secret: the caller reads the one in
// the claim's namespace, and the providers' own only feed that one.
func (s *Service) lookUp(ctx context.Context, namespace string, l compose.Selector) (object.Object, error) {
	switch {
	case s.reader() == s.cluster || l.APIVersion != "v1" || l.Kind != "Secret":
		return s.reader().LookUp(ctx, l)
	case l.Namespace == namespace:
		return s.cluster.LookUp(ctx, l)
	}
	return nil, nil
}

// planComposite runs the function on xr and what the cluster has of it.
func (s *Service) planComposite(ctx context.Context, namespace string, xr, composition object.Object) (p *restapi.Plan, err error) {
	err = s.WithInputs(ctx, namespace, xr, composition, func(inputs render.Inputs) (err error) {
		p, err = plan.Make(inputs, cloud.All(), time.Now())
		return err
	})
	return p, err
}

// WithInputs gives use what Crossplane would know of xr. It fails if anything that use
// looks up cannot be read.
func (s *Service) WithInputs(ctx context.Context, namespace string, xr, composition object.Object, use func(render.Inputs) error) error {
	input, err := render.InputOf(composition)
	if err != nil {
		return err
	}
	otherSteps := render.OtherSteps(composition)
	observed, err := composed(xr, func(l compose.Selector) (object.Object, error) {
		o, err := s.lookUp(ctx, namespace, l)
		// Nobody is given rights to what other steps compose, and a plan can do without it.
		if len(otherSteps) > 0 && kube.ReasonOf(err) == restapi.ReasonForbidden && s.cluster.Foreign(ctx, l) {
			return nil, nil
		}
		return o, err
	})
	if err != nil {
		return err
	}

	// A failed read must not pass for an object that does not exist.
	var unread error
	found := map[compose.Selector]object.Object{}
	get := func(l compose.Selector) object.Object {
		if _, known := found[l]; !known && unread == nil {
			found[l], unread = s.lookUp(ctx, namespace, l)
			// Members may read only the Secrets that an environment shares with them.
			if l.Kind == "Secret" && kube.ReasonOf(unread) == restapi.ReasonForbidden && input.Text("membersFrom") != "" {
				unread = nil
			}
		}
		return found[l]
	}
	// What the caller may not see, the function still finds when Crossplane calls it.
	search := func(wanted compose.Search) []object.Object {
		all, err := s.cluster.Search(ctx, "", wanted)
		if kube.ReasonOf(err) == restapi.ReasonForbidden {
			all, err = s.cluster.Search(ctx, namespace, wanted)
		}
		// A pod only says why a Job has failed.
		if wanted.Kind != "Pod" {
			unread = cmp.Or(unread, err)
		}
		return all
	}
	err = use(render.Inputs{Composite: xr, Input: input, Observed: observed, Get: get, Search: search, OtherSteps: len(otherSteps) > 0})
	return cmp.Or(unread, err)
}

// cannotPlan marks a missing permission as one that only a plan needs.
func (s *Service) cannotPlan(err error) error {
	if kube.ReasonOf(err) != restapi.ReasonForbidden {
		return err
	}
	needs := "a plan reads the environment's resources and settings"
	if s.cluster.Scope() == kube.ScopeClaims {
		needs = "with claims a plan reads cluster-wide resources"
	}
	return kube.Errorf(restapi.ReasonCannotPlan, "%s, and %v", needs, err)
}

// composed returns those of an XR's composed resources that exist.
func composed(xr object.Object, lookUp func(compose.Selector) (object.Object, error)) ([]object.Object, error) {
	refs, _ := xr.CrossplaneField("resourceRefs").([]any)
	var found []object.Object
	for _, item := range refs {
		ref := object.From(item)
		if ref.Text("name") == "" {
			continue
		}
		o, err := lookUp(compose.Selector{
			APIVersion: ref.APIVersion(), Kind: ref.Kind(), Namespace: cmp.Or(xr.Namespace(), ref.Text("namespace")), Name: ref.Text("name"),
		})
		if err != nil {
			return nil, err
		}
		// Like Crossplane, ignore what another owner controls.
		if uid := xr.Text("metadata.uid"); o != nil && cmp.Or(o.ControllerUID(), uid) == uid {
			found = append(found, o)
		}
	}
	return found, nil
}
