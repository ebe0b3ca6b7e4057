package onprem

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/component/postgres"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
)

// imageParts splits an image into its repository, its major version and its
// variant. The minor version, its build and the digest belong to one major.
var imageParts = regexp.MustCompile(`^([^@]*):(\d+)(?:(?:\.\d+)+(?:-\d+)?)?([^\d.:/@][^:/@]*)?(?:@.*)?$`)

func majorOf(image string) string {
	if parts := imageParts.FindStringSubmatch(image); parts != nil {
		return parts[2]
	}
	return ""
}

func runningImage(cluster object.Object) string {
	return cmp.Or(cluster.Text("status.pgDataImageInfo.image"), cluster.Text("spec.imageName"))
}

func runningVersion(cluster object.Object) string {
	return compose.Count(cluster.Int("status.pgDataImageInfo.majorVersion"))
}

// upgradedByHand reports whether someone else has started an upgrade that is
// still to finish. Where no version is on record, dbVersion decides.
func upgradedByHand(env *compose.Environment, cluster object.Object) bool {
	asked, running := majorOf(cluster.Text("spec.imageName")), runningVersion(cluster)
	sent, wanted := cluster.Annotation(v1alpha1.AnnotationSentVersion), env.Parameters.DBVersion
	return running != "" && asked > running && asked > wanted && asked != sent && (sent != "" || wanted == "")
}

// version returns the major version to send, and the one to record as ours.
// Putting the image back would kill someone else's pg_upgrade halfway.
func (b *builder) version() (send, ours string) {
	observed, running := b.Observed[keyCluster].Object, b.Database.Running.Version
	asked := majorOf(observed.Text("spec.imageName"))
	if upgradedByHand(b.Env, observed) {
		b.Compare(postgres.Version, running, asked, "")
		b.Notices = append(b.Notices, fmt.Sprintf("The upgrade to PostgreSQL %s was started by a change to the Cluster's imageName, and is left to run.", asked))
		return asked, running
	}
	send = b.gate().Pass(postgres.Version, running, asked, b.Database.SendVersion)
	return send, send
}

// image keeps an existing database on its own line of images: an upgrade needs
// the same operating system on both sides.
func (b *builder) image(version string) string {
	observed := b.Observed[keyCluster]
	existing, ofData := observed.Text("spec.imageName"), observed.Text("status.pgDataImageInfo.image")
	switch {
	case majorOf(existing) == "":
		return strings.Replace(b.Env.Settings.OnPrem.DBImage, "{version}", version, 1)
	case majorOf(existing) == version:
		return existing
	case majorOf(ofData) == version: // An upgrade is taken back.
		return ofData
	}
	return imageParts.ReplaceAllString(existing, "${1}:"+version+"${3}")
}
