package sandbox

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// awaitAdmission returns once every policy written so far is in force. The API server takes
// them up in order, and seconds late on a busy machine, so this adds one more and waits for that.
func (s *Sandbox) awaitAdmission(ctx context.Context) error {
	named := metav1.ObjectMeta{Name: "probe-" + strings.ToLower(rand.Text())}
	policy := &admissionv1.ValidatingAdmissionPolicy{ObjectMeta: named, Spec: admissionv1.ValidatingAdmissionPolicySpec{
		MatchConstraints: &admissionv1.MatchResources{ResourceRules: []admissionv1.NamedRuleWithOperations{{
			ResourceNames: []string{named.Name},
			RuleWithOperations: admissionv1.RuleWithOperations{
				Operations: []admissionv1.OperationType{admissionv1.Create},
				Rule:       admissionv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"configmaps"}},
			},
		}}},
		Validations: []admissionv1.Validation{{Expression: "false"}},
	}}
	binding := &admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: named, Spec: admissionv1.ValidatingAdmissionPolicyBindingSpec{
		PolicyName: named.Name, ValidationActions: []admissionv1.ValidationAction{admissionv1.Deny},
	}}
	if err := s.create(ctx, policy, binding); err != nil {
		return err
	}
	err := s.await(ctx, APIServer, func(ctx context.Context) error {
		err := s.kube.Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: systemNamespace, Name: named.Name}}, client.DryRunAll)
		if err != nil && strings.Contains(err.Error(), "denied request") {
			return nil
		}
		return errors.Join(errors.New("the admission policies are not in force"), err)
	})
	return errors.Join(err, s.kube.Delete(ctx, binding), s.kube.Delete(ctx, policy))
}

// policiesChecked passes once the late controllers are at work.
func (s *Sandbox) policiesChecked(ctx context.Context) error {
	policies := &admissionv1.ValidatingAdmissionPolicyList{}
	if err := s.kube.List(ctx, policies); err != nil {
		return err
	}
	for _, p := range policies.Items {
		if p.Status.ObservedGeneration != p.Generation {
			return fmt.Errorf("admission policy %s has not been type-checked", p.Name)
		}
	}
	return nil
}
