package addons

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/input/v1beta1"
	"github.com/acme/function-appenv/internal/component/job"
	"github.com/acme/function-appenv/internal/component/snapshots"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
)

// A record is all that is remembered of one add-on. Its JSON is stored in users' clusters.
type record struct {
	Kind      string `json:"kind,omitempty"`
	HoldsData bool   `json:"holdsData,omitempty"`
	// After are the add-ons that it may be using, which therefore outlast it.
	After []string `json:"after,omitempty"`
	// Approved is the last of its approval codes that was seen.
	Approved string `json:"approved,omitempty"`

	run
	// Worked is the digest that the last successful run was asked with, and Good its spec.
	// Good is kept only for a rollback.
	Worked string         `json:"worked,omitempty"`
	Good   map[string]any `json:"good,omitempty"`

	backups
	Leaving departure `json:"leaving,omitempty"`
}

// A run is the latest that has begun.
type run struct {
	Number int `json:"run,omitempty"`
	// Given, Asked and Revision are the digests of its choice and its rendering.
	Given    string         `json:"given,omitempty"`
	Asked    string         `json:"asked,omitempty"`
	Revision string         `json:"revision,omitempty"`
	Spec     map[string]any `json:"spec,omitempty"`
	Stage    stage          `json:"stage,omitempty"`
	// Retries counts this run's. Attempt goes on counting while the spec stays the same.
	Retries int `json:"retries,omitempty"`
	Attempt int `json:"attempt,omitempty"`
	// Timer is the seconds that a try may take, for a kind that has no limit of its own.
	Timer int `json:"timer,omitempty"`
	// Job is the UID of the one that may start.
	Job     string `json:"job,omitempty"`
	Failure string `json:"failure,omitempty"`
}

type stage string

const (
	running   stage = "running"
	done      stage = "done"
	failed    stage = "failed"
	reverting stage = "reverting"
	reverted  stage = "reverted"
	// unreverted is a rollback that failed too.
	unreverted stage = "unreverted"
)

func (r *run) underWay() bool { return r.Stage == running || r.Stage == reverting }

// id tells one run from every other, even if a lagging cache has led two calls to begin one.
func (r *run) id() string { return strconv.Itoa(r.Number) + "-" + r.Revision[:min(6, len(r.Revision))] }

// stamp tells one try from every other.
func (r *run) stamp() string { return r.id() + "-" + strconv.Itoa(r.Attempt) }

// annotationRun holds the run's number, revision and attempt on its resource.
const annotationRun = v1alpha1.Group + "/run"

func (r *run) annotation() string {
	return strconv.Itoa(r.Number) + " " + r.Revision + " " + strconv.Itoa(r.Attempt)
}

func (s *set) readRecords() map[string]record {
	records := map[string]record{}
	for name, value := range s.b.Observed[compose.KeyAddonRecord].Child("data") {
		var r record
		if text, _ := value.(string); json.Unmarshal([]byte(text), &r) == nil && (r.Spec == nil || kinds[r.Kind] != nil) {
			records[name] = r
		}
	}
	// A record that is lost or spoilt must not take the resources with it.
	for _, key := range s.b.Observed.KeysFrom(compose.AddonKeys) {
		name, _, _ := strings.Cut(strings.TrimPrefix(key, compose.AddonKeys), ".")
		if r := records[name]; r.Spec == nil {
			if recovered := recoverRecord(s.b.Observed[key].Object); recovered.Spec != nil {
				records[name] = recovered
			}
		}
	}
	return records
}

func recoverRecord(o object.Object) (r record) {
	words := strings.Fields(o.Annotation(annotationRun))
	for name, k := range kinds {
		if k.kind == o.Kind() && len(words) == 3 {
			r.Kind, r.Spec, r.Stage, r.Revision = name, o.Child("spec").Clone(), running, words[1]
			r.Number, _ = strconv.Atoi(words[0])
			r.Attempt, _ = strconv.Atoi(words[2])
			r.HoldsData = o.Annotation(v1alpha1.AnnotationLifecycle) == string(v1alpha1.LifecycleData)
		}
	}
	if r.Kind == v1beta1.AddonJob {
		r.Spec, r.Job = job.SpecOf(o), o.Text("metadata.uid")
	}
	return r
}

func (s *set) addRecord() {
	s.recordObject = object.Object{"apiVersion": "v1", "kind": "ConfigMap"}
	s.recordObject.Set("metadata.name", s.b.ObjectName(compose.KeyAddonRecord, "-addons"))
	s.b.Add(compose.Resource{Key: compose.KeyAddonRecord, Lifecycle: v1alpha1.LifecycleReplaceable, Object: s.recordObject})
}

func (s *set) writeRecords() {
	if s.recordObject == nil {
		return
	}
	data := map[string]any{}
	var wanted, spent []string
	for _, a := range s.all() {
		a.forgetSpent()
		if encoded, _ := json.Marshal(a.now); string(encoded) != "{}" { // It holds only plain values.
			data[a.name] = string(encoded)
		}
		wanted, spent = append(wanted, a.now.Snapshots...), append(spent, a.now.Spent...)
	}
	if len(data) > 0 {
		s.recordObject["data"] = data
	}
	for annotation, labels := range map[string][]string{snapshots.AnnotationWanted: wanted, snapshots.AnnotationSpent: spent} {
		if slices.Sort(labels); len(labels) > 0 {
			s.recordObject.SetAnnotation(annotation, strings.Join(labels, ","))
		}
	}
}
