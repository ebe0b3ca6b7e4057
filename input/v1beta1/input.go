// Package v1beta1 defines the function's input: the platform team's settings,
// inline in a Composition.
//
// +kubebuilder:object:generate=true
// +groupName=appenv.fn.acme.io
package v1beta1

import (
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The input's API version and kind.
const (
	APIVersion = "appenv.fn.acme.io/v1beta1"
	Kind       = "Input"
)

// Input holds the platform team's settings. Every field is optional, and a
// partial block overrides the defaults key by key. A change never moves an
// existing environment's account, region, network, Secrets, names or version.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=crossplane
type Input struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// The cloud that this Composition builds on: aws, gcp, azure or onprem. The
	// default is aws.
	Provider string `json:"provider,omitempty"`

	// Starts every cloud name, for control planes that share a cloud account.
	// Use up to 12 lower-case letters, digits and single hyphens, starting with
	// a letter.
	//
	// +kubebuilder:validation:MaxLength=12
	// +kubebuilder:validation:Pattern=`^([a-z](-?[a-z0-9])*-?)?$`
	NamePrefix string `json:"namePrefix,omitempty"`

	// The provider configuration, and so the cloud account, of new environments.
	ProviderConfigRef ProviderConfigRef `json:"providerConfigRef,omitempty"`

	// Where a cluster-scoped environment keeps its own Secrets. The default is
	// crossplane-system. Use the name of a namespace.
	//
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([a-z0-9-]*[a-z0-9])?$`
	SecretNamespace string `json:"secretNamespace,omitempty"`

	// A RoleBinding in each environment's namespace. Its subjects get a Role of
	// their own for reading that environment's Secrets. The chart sets this. Use
	// the name of a Kubernetes object.
	//
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$`
	MembersFrom string `json:"membersFrom,omitempty"`

	// Tags for every cloud resource, beside team.
	Tags map[string]string `json:"tags,omitempty"`

	// The PostgreSQL versions on offer; the first is for new environments. The
	// default is 17, 16 and 15. Use major versions alone, such as "17".
	//
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:items:Pattern=`^[1-9][0-9]$`
	DBVersions []string `json:"dbVersions,omitempty"`

	// The extensions that an environment's dbExtensions may name. The default is
	// citext, hstore, pg_trgm, pgcrypto and uuid-ossp. Use names such as pg_trgm.
	//
	// +kubebuilder:validation:items:MaxLength=63
	// +kubebuilder:validation:items:Pattern=`^[a-z][a-z0-9_-]*$`
	DBExtensions []string `json:"dbExtensions,omitempty"`

	// PostgreSQL parameters for every database. A tier's own come first.
	DBParameters DBParameters `json:"dbParameters,omitempty"`

	// Send the database's logs to the cloud's log service.
	LogExports bool `json:"logExports,omitempty"`

	// The image of the Jobs that run SQL in a cloud, with sh and psql. The default is
	// postgres:{version}-alpine, where {version} is the database's major version.
	// Use an image with a tag.
	//
	// +kubebuilder:validation:Pattern=`^[a-z0-9][\w./:-]*:[\w{][\w.{}-]*(@sha256:[0-9a-f]{64})?$`
	SQLImage string `json:"sqlImage,omitempty"`

	// The image of the Jobs that try a cloud cache's password, with sh, grep and
	// valkey-cli. The default is valkey/valkey:9.0. Use an image with a tag.
	//
	// +kubebuilder:validation:Pattern=`^[a-z0-9][\w./:-]*:[\w][\w.-]*(@sha256:[0-9a-f]{64})?$`
	CacheClientImage string `json:"cacheClientImage,omitempty"`

	// What each tier means. Other names add tiers, which need backupDays.
	Tiers Tiers `json:"tiers,omitempty"`

	// The sizes, smallest first. The default is small, medium and large. Those that
	// are left out come last, by name. Use the names of sizes.
	//
	// +listType=set
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:Pattern=`^[a-z0-9]([a-z0-9-]*[a-z0-9])?$`
	SizeOrder []string `json:"sizeOrder,omitempty"`

	// Accounts and regions that environments can live in, by name.
	Targets map[string]Target `json:"targets,omitempty"`

	// Settings for single teams, by name. Case does not matter.
	Teams map[string]Team `json:"teams,omitempty"`

	// JSON merge patches on the composed resources, by key, for fields that have no
	// setting. One that would rename, replace, expose or unprotect data is refused.
	Overrides map[string]Override `json:"overrides,omitempty"`

	// The add-ons that environments can choose, by name.
	Addons map[string]Addon `json:"addons,omitempty"`

	// Settings for provider aws.
	AWS AWS `json:"aws,omitempty"`

	// Settings for provider gcp.
	GCP GCP `json:"gcp,omitempty"`

	// Settings for provider azure.
	Azure Azure `json:"azure,omitempty"`

	// Settings for provider onprem.
	OnPrem OnPrem `json:"onprem,omitempty"`

	// Prices for the cost estimate. Without them there is none.
	Prices *Prices `json:"prices,omitempty"`
}

// ProviderConfigRef names a provider configuration.
type ProviderConfigRef struct {
	// The default is ClusterProviderConfig. Cluster-scoped environments have
	// only one kind, and ignore this.
	//
	// +kubebuilder:validation:Enum=ClusterProviderConfig;ProviderConfig
	Kind string `json:"kind,omitempty"`

	// The default is default. Use the name of a Kubernetes object.
	//
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$`
	Name string `json:"name,omitempty"`
}

// A Team holds what differs for one team.
type Team struct {
	// Tags for the team's cloud resources, such as its cost centre. They come before
	// the top-level tags.
	Tags map[string]string `json:"tags,omitempty"`
}

// An Override is a JSON merge patch (RFC 7386) on a composed resource.
//
// +kubebuilder:validation:Type=object
// +kubebuilder:pruning:PreserveUnknownFields
type Override struct {
	// Raw is the patch.
	Raw json.RawMessage `json:"-"`
}

// MarshalJSON writes the patch.
func (o Override) MarshalJSON() ([]byte, error) { return o.Raw.MarshalJSON() }

// UnmarshalJSON keeps the patch as it is, with its nulls.
func (o *Override) UnmarshalJSON(data []byte) error { return o.Raw.UnmarshalJSON(data) }

// Tiers holds the settings of each tier.
//
// +kubebuilder:pruning:PreserveUnknownFields
type Tiers struct {
	// By default: one day of backups, and changes apply at once.
	Dev Tier `json:"dev,omitempty"`

	// By default: seven days of backups, and changes apply at once.
	Staging Tier `json:"staging,omitempty"`

	// By default: highly available and protected, with 14 days of backups;
	// changes wait for the maintenance window.
	Prod Tier `json:"prod,omitempty"`

	// Added holds the other tiers, which stand beside these in JSON.
	Added *map[string]Tier `json:"-"` // Pointers keep these types comparable.
}

// A Tier sets how carefully an environment is run.
type Tier struct {
	// Keep a standby database in another zone.
	//
	// +optional
	HighAvailability bool `json:"highAvailability"`

	// Days of automatic backups, and so of point-in-time restore.
	//
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=35
	BackupDays int `json:"backupDays,omitempty"`

	// Protect environments that do not set deletionProtection themselves.
	//
	// +optional
	DeletionProtection bool `json:"deletionProtection"`

	// Apply disruptive changes at once, not in the maintenance window.
	//
	// +optional
	ApplyImmediately bool `json:"applyImmediately"`

	// An environment that leaves this tier must set deletionProtection in the same
	// edit. That is always so for prod.
	LeavingNeedsExplicitProtection bool `json:"leavingNeedsExplicitProtection,omitempty"`

	// How often passwords are replaced, in environments that do not say. The server
	// starts each rotation. Use never, or minutes, hours or days, such as 30d.
	//
	// +kubebuilder:validation:MaxLength=6
	// +kubebuilder:validation:Pattern=`^(never|[1-9][0-9]{0,4}[mhd])$`
	RotateEvery string `json:"rotateEvery,omitempty"`

	// PostgreSQL parameters for this tier's databases.
	DBParameters *DBParameters `json:"dbParameters,omitempty"`
}
