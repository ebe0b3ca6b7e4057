package environment

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/kube"
	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/internal/schema"
)

var span = regexp.MustCompile(`^[1-9][0-9]{0,4}[mhd]$`)

// keep gives the manifest a ttl that lasts for keepFor from now. live is nil for a new environment.
func (s *Service) keep(ctx context.Context, manifest object.Object, live *kube.Environment, keepFor string, now time.Time) (notes []string, err error) {
	if !span.MatchString(keepFor) {
		return nil, schema.Problems{{Path: "keepFor", Message: fmt.Sprintf("%.80q is not allowed; use minutes, hours or days, such as 90m, 72h or 7d", keepFor)}}
	}
	created, has := now, ""
	if live != nil {
		if created, has = live.CreationTimestamp.Time, live.Spec.Parameters.TTL; has == "" {
			delete(manifest.Child("spec.parameters"), "ttl")
			return []string{"It has no ttl, and none can be added, so it does not expire."}, nil
		}
	}
	limits, err := s.cluster.Guardrails(ctx, manifest.Namespace())
	if err != nil {
		return nil, err
	}
	ttl, capped := lastingTTL(now.Sub(created), keepFor, has, limits.MaxTTL)
	if manifest.Set("spec.parameters.ttl", ttl); capped {
		notes = append(notes, fmt.Sprintf("It expires sooner than in %s, since the team's maxTtl ends an environment %s after its creation.", keepFor, limits.MaxTTL))
	}
	return notes, nil
}

// lastingTTL returns the ttl that outlasts age by keepFor, but none above limit, and none below
// the one that it has. It is rounded up, so that most repeats have nothing to write.
func lastingTTL(age time.Duration, keepFor, has, limit string) (ttl string, capped bool) {
	const largest = 99999
	wanted := max(age, 0) + v1alpha1.Span(keepFor)
	units := "hd"
	if strings.HasSuffix(keepFor, "m") {
		units = "mhd"
	}
	for _, unit := range units {
		step := v1alpha1.Span("1" + string(unit))
		count := int((wanted + step - 1) / step)
		if ttl = strconv.Itoa(min(count, largest)) + string(unit); count <= largest {
			break
		}
	}
	if wanted == v1alpha1.Span(keepFor) {
		ttl = keepFor
	}
	if limit != "" && v1alpha1.Span(ttl) > v1alpha1.Span(limit) {
		ttl = limit
	}
	if v1alpha1.Span(has) >= v1alpha1.Span(ttl) {
		ttl = has
	}
	return ttl, v1alpha1.Span(ttl) < wanted
}
