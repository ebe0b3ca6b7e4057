package v1beta1

import (
	"slices"
	"strings"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/schema"
)

// The kinds of add-on.
const (
	AddonJob       = "job"
	AddonHelm      = "helm"
	AddonKustomize = "kustomize"
	AddonTerraform = "terraform"
)

// What follows an add-on's failure.
const (
	OnFailureStop     = "stop"
	OnFailureContinue = "continue"
	OnFailureRollback = "rollback"
)

// An Addon is one entry of the catalogue. It has exactly one of job, helm, kustomize
// and terraform.
type Addon struct {
	// One line for the people who choose it.
	//
	// +kubebuilder:validation:MaxLength=200
	Description string `json:"description,omitempty"`

	// Runs once for each set of values, with the connection Secret as its environment.
	Job *JobAddon `json:"job,omitempty"`

	// A chart, which provider-helm installs.
	Helm *HelmAddon `json:"helm,omitempty"`

	// Manifests, which Flux applies.
	Kustomize *KustomizeAddon `json:"kustomize,omitempty"`

	// A module, which provider-opentofu applies.
	Terraform *TerraformAddon `json:"terraform,omitempty"`

	// A JSON Schema for an environment's values. Without one, any are taken.
	//
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	Schema v1alpha1.Values `json:"schema,omitempty"`

	// The tiers that get it. It is skipped on the others. Unset, all do. Use the names of tiers.
	Tiers []string `json:"tiers,omitempty"`

	// The tiers on which each run waits for approval. Use the names of tiers.
	Approval []string `json:"approval,omitempty"`

	// How long a try may take; for a job, all its tries together. The default is 10m,
	// and for terraform its provider's. Use seconds, minutes or hours, such as 90s or 10m.
	//
	// +kubebuilder:validation:Pattern=`^[1-9][0-9]{0,4}[smh]$`
	Timeout string `json:"timeout,omitempty"`

	// How often a run is tried again before it counts as failed.
	//
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=10
	Retries int `json:"retries,omitempty"`

	// Take a snapshot of the database before each run.
	SnapshotBefore bool `json:"snapshotBefore,omitempty"`

	// How many of those snapshots are kept. The default is 3.
	//
	// +kubebuilder:validation:Minimum=2
	// +kubebuilder:validation:Maximum=20
	KeepSnapshots int `json:"keepSnapshots,omitempty"`

	// With stop, the default, what depends on a failed add-on keeps its last values. With
	// continue it goes ahead. rollback is stop, and returns to the last values that worked.
	//
	// +kubebuilder:validation:Enum=stop;continue;rollback
	OnFailure string `json:"onFailure,omitempty"`

	// Removing it waits for approval.
	HoldsData bool `json:"holdsData,omitempty"`
}

// A JobAddon is one container. Each of its texts may be a reference, such as ${values.image}.
type JobAddon struct {
	// The container's image.
	Image string `json:"image"`

	// Replaces the image's entry point.
	Command []string `json:"command,omitempty"`

	// Replaces the image's arguments.
	Args []string `json:"args,omitempty"`

	// More variables. One that refers to a value which is not given is left out.
	Env map[string]string `json:"env,omitempty"`

	// The default is 65534.
	//
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=2147483647
	RunAsUser int `json:"runAsUser,omitempty"`

	// The processor time that it requests. The default is 100.
	//
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=64000
	MilliCPU int `json:"milliCpu,omitempty"`

	// The memory that it requests, and is limited to. The default is 512.
	//
	// +kubebuilder:validation:Minimum=16
	// +kubebuilder:validation:Maximum=262144
	MemoryMiB int `json:"memoryMiB,omitempty"`
}

// A HelmAddon is a chart, which gets the environment's values.
type HelmAddon struct {
	// Where the chart is.
	Chart Chart `json:"chart"`

	// Values that are laid over the environment's.
	//
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	Values v1alpha1.Values `json:"values,omitempty"`
}

// A Chart is one version of a Helm chart.
type Chart struct {
	// Use a URL that starts with oci://, https:// or http://.
	//
	// +kubebuilder:validation:Pattern=`^(oci|https?)://\S+$`
	Repository string `json:"repository"`

	// The chart's name in the repository.
	Name string `json:"name"`

	// An exact version, or a reference to one.
	Version string `json:"version"`

	// A Secret in each team's namespace, with the repository's username and password.
	PullSecret string `json:"pullSecret,omitempty"`

	// Reach an OCI registry without TLS.
	PlainHTTP bool `json:"plainHttp,omitempty"`
}

// A KustomizeAddon is a folder of a Flux source. The environment's values replace its ${name} variables.
type KustomizeAddon struct {
	// The Flux source that holds the folder.
	Source FluxSource `json:"source"`

	// The folder. The default is the source's root.
	Path string `json:"path,omitempty"`

	// Values that are laid over the environment's.
	//
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	Values v1alpha1.Values `json:"values,omitempty"`
}

// A FluxSource names one that exists.
type FluxSource struct {
	// GitRepository, OCIRepository or Bucket.
	//
	// +kubebuilder:validation:Enum=GitRepository;OCIRepository;Bucket
	Kind string `json:"kind"`

	// The source's name.
	Name string `json:"name"`

	// The default is flux-system.
	Namespace string `json:"namespace,omitempty"`
}

// A TerraformAddon is a root module, which gets the environment's values as its variables.
type TerraformAddon struct {
	// The module's address, such as git::https://git.example.com/modules//bucket?ref=v3.
	Module string `json:"module"`

	// Values that are laid over the environment's.
	//
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	Values v1alpha1.Values `json:"values,omitempty"`
}

func (a *Addon) kinds() (kinds []string) {
	for kind, set := range map[string]bool{AddonJob: a.Job != nil, AddonHelm: a.Helm != nil, AddonKustomize: a.Kustomize != nil, AddonTerraform: a.Terraform != nil} {
		if set {
			kinds = append(kinds, kind)
		}
	}
	slices.Sort(kinds)
	return kinds
}

// Kind returns job, helm, kustomize or terraform, for a valid entry.
func (a *Addon) Kind() string { return strings.Join(a.kinds(), ",") }

// Serves reports whether environments of a tier get the add-on.
func (a *Addon) Serves(tier v1alpha1.Tier) bool {
	return len(a.Tiers) == 0 || slices.Contains(a.Tiers, string(tier))
}

// ParseAddon validates one entry of the catalogue against the settings' tiers. The function
// reads only those that an environment has chosen, so a faulty one holds up no other.
func (in *Input) ParseAddon(name string, raw any) (*Addon, error) {
	entry, path := &Addon{}, "input.addons."+name
	problems := inputSchema.Properties["addons"].AdditionalProperties.Decode(path, raw, entry)
	if problems == nil {
		entry.check(path, in.Tiers.Names(), &problems)
	}
	return entry, problems.Err()
}

func (a *Addon) check(path string, tiers []string, problems *schema.Problems) {
	switch kinds := a.kinds(); {
	case len(kinds) == 0:
		problems.Addf(path, "has no kind; give it one of job, helm, kustomize or terraform")
	case len(kinds) > 1:
		problems.Addf(path, "has %s; keep one, and make entries of the others", schema.Join(kinds, "and"))
	case a.Job != nil && a.HoldsData:
		problems.Addf(path+".holdsData", "does not apply to a job, whose removal undoes nothing; remove it")
	}
	for i, named := range [][]string{a.Tiers, a.Approval} {
		for _, tier := range named {
			if !slices.Contains(tiers, tier) {
				problems.Addf(path+[]string{".tiers", ".approval"}[i], "%s", schema.NotOneOf(tier, tiers))
			}
		}
	}
}
