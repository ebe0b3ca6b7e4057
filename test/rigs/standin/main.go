// Command standin stands in for provider-helm or provider-opentofu, whose modules the tests
// do not build. It reconciles their real CRDs with Crossplane's own managed reconciler, and
// calls the real helm and tofu.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/logging"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2/textlogger"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// A provider is what differs between the two. Its settings are the real one's defaults.
type provider struct {
	kind    schema.GroupVersionKind
	timeout time.Duration
	// knowsNames is true if it would find again what it was creating when it was killed.
	knowsNames bool
	connect    func(context.Context, client.Reader, *managedResource) (managed.TypedExternalClient[*managedResource], error)
}

var providers = map[string]provider{
	"helm": {schema.GroupVersionKind{Group: "helm.m.crossplane.io", Version: "v1beta1", Kind: "Release"}, 10 * time.Minute, true, connectHelm},
	"tofu": {schema.GroupVersionKind{Group: "opentofu.m.upbound.io", Version: "v1beta1", Kind: "Workspace"}, 20 * time.Minute, false, connectTofu},
}

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "standin:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) != 1 || providers[args[0]].connect == nil {
		return errors.New("name helm or tofu")
	}
	p, logger := providers[args[0]], textlogger.NewLogger(textlogger.NewConfig(textlogger.Verbosity(1)))
	log.SetLogger(logger)
	scheme.Scheme.AddKnownTypeWithName(p.kind, &managedResource{})
	scheme.Scheme.AddKnownTypeWithName(p.kind.GroupVersion().WithKind(p.kind.Kind+"List"), &managedList{})
	metav1.AddToGroupVersion(scheme.Scheme, p.kind.GroupVersion())

	cluster, err := config.GetConfig()
	if err != nil {
		return err
	}
	m, err := manager.New(cluster, manager.Options{Metrics: server.Options{BindAddress: "0"}})
	if err != nil {
		return err
	}
	connector := managed.TypedExternalConnectorFn[*managedResource](func(ctx context.Context, r *managedResource) (managed.TypedExternalClient[*managedResource], error) {
		return p.connect(ctx, m.GetAPIReader(), r)
	})
	reconciler := managed.NewReconciler(m, resource.ManagedKind(p.kind),
		managed.WithTypedExternalConnector(connector), managed.WithTimeout(p.timeout), managed.WithPollInterval(10*time.Minute),
		managed.WithManagementPolicies(), managed.WithDeterministicExternalName(p.knowsNames), managed.WithLogger(logging.NewLogrLogger(logger)))
	err = builder.ControllerManagedBy(m).For(&managedResource{}).WithEventFilter(resource.DesiredStateChanged()).WithOptions(controller.Options{
		MaxConcurrentReconciles: 4, RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](time.Second, time.Minute),
	}).Complete(reconciler)
	if err != nil {
		return err
	}
	return m.Start(signals.SetupSignalHandler())
}
