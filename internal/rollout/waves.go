package rollout

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/kube"
	"github.com/acme/function-appenv/internal/schema"
)

// MaxWaves is the most that can be given.
const MaxWaves = 50

// restName is the wave that takes whatever the others leave.
const restName = "rest"

// DefaultWaves are used when none is given.
var DefaultWaves = []string{string(v1alpha1.TierDev), string(v1alpha1.TierStaging), string(v1alpha1.TierProd)}

// ParseWaves reads each as WHO[:SOAK][:approve], where WHO is one of the tiers, a percentage or
// a label selector. It adds a last wave for the rest.
func ParseWaves(texts []string, soak time.Duration, tiers []string) ([]v1alpha1.Wave, error) {
	if len(texts) > MaxWaves {
		return nil, fmt.Errorf("%d waves are too many; use at most %d", len(texts), MaxWaves)
	}
	var waves []v1alpha1.Wave
	for _, text := range append(slices.Clone(texts), restName) {
		wave, err := parseWave(text, soak, tiers)
		switch {
		case len(waves) > 0 && waves[len(waves)-1].Name == restName && len(waves) == len(texts):
			return waves, nil
		case err != nil:
		case slices.ContainsFunc(waves, func(w v1alpha1.Wave) bool { return w.Name == restName || w.Name == wave.Name }):
			err = errors.New("an earlier wave has taken all of its environments")
		case wave.Percent > 0 && slices.ContainsFunc(waves, func(w v1alpha1.Wave) bool { return w.Percent >= wave.Percent }):
			err = errors.New("a percentage counts the earlier waves too, so each must be larger than the last")
		}
		if err != nil {
			return nil, fmt.Errorf("cannot use the wave %.80q: %w", text, err)
		}
		waves = append(waves, wave)
	}
	return waves, nil
}

func parseWave(text string, soak time.Duration, tiers []string) (v1alpha1.Wave, error) {
	parts := strings.Split(text, ":")
	wave := v1alpha1.Wave{Name: strings.TrimSpace(parts[0])}
	wave.Soak.Duration = soak
	for _, option := range parts[1:] {
		if option = strings.TrimSpace(option); option == "approve" {
			wave.Approval = true
		} else if d, err := time.ParseDuration(option); err == nil && d >= 0 {
			wave.Soak.Duration = d
		} else {
			return wave, fmt.Errorf("%.40q is neither `approve` nor a soak time, such as 30m or 24h", option)
		}
	}
	switch digits, isShare := strings.CutSuffix(wave.Name, "%"); {
	case isShare:
		if wave.Percent, _ = strconv.Atoi(digits); wave.Percent < 1 || wave.Percent > 100 {
			return wave, errors.New("use a whole percentage from 1% to 100%")
		}
	case strings.ContainsAny(wave.Name, "=!("):
		wave.Selector = wave.Name
		_, err := labels.Parse(wave.Selector)
		return wave, err
	case wave.Name == restName:
	case slices.Contains(tiers, wave.Name):
		wave.Tier = v1alpha1.Tier(wave.Name)
	default:
		return wave, fmt.Errorf("use a tier (%s), a percentage such as 25%%, labels such as region=eu, or %s", schema.OneOf(tiers), restName)
	}
	return wave, nil
}

// waveOf returns the index of the first wave that takes env.
func waveOf(waves []v1alpha1.Wave, env *kube.Environment) int {
	for i, wave := range waves {
		if takes(wave, env) {
			return i
		}
	}
	return len(waves) - 1
}

func takes(wave v1alpha1.Wave, env *kube.Environment) bool {
	switch {
	case wave.Tier != "":
		return env.Spec.Parameters.Tier == wave.Tier
	case wave.Selector != "":
		selector, err := labels.Parse(wave.Selector)
		return err == nil && selector.Matches(labels.Set(env.Labels))
	case wave.Percent > 0:
		return wave.Percent == 100 || placeInLine(env) <= wave.Until
	}
	return true
}

var tierRank = map[v1alpha1.Tier]string{v1alpha1.TierDev: "1", v1alpha1.TierStaging: "2"}

// placeInLine puts dev first, then staging, then the others. Within those it is as good as
// random, so that a small wave is not all one team's.
func placeInLine(env *kube.Environment) string {
	return fmt.Sprintf("%s-%.8x", cmp.Or(tierRank[env.Spec.Parameters.Tier], "3"), sha256.Sum256([]byte(nameOf(env))))
}

// fixShares turns each percentage into a place in line, so that no environment changes wave
// as others come and go.
func fixShares(waves []v1alpha1.Wave, environments []*kube.Environment) []v1alpha1.Wave {
	waves, waiting := slices.Clone(waves), slices.Clone(environments)
	slices.SortFunc(waiting, func(a, b *kube.Environment) int { return cmp.Compare(placeInLine(a), placeInLine(b)) })
	for i := range waves {
		share := (waves[i].Percent*len(environments) + 99) / 100
		if more := share - (len(environments) - len(waiting)); more > 0 {
			waves[i].Until = placeInLine(waiting[more-1])
		}
		waiting = slices.DeleteFunc(waiting, func(env *kube.Environment) bool { return takes(waves[i], env) })
	}
	return waves
}

// brief prints 1h, where Go prints 1h0m0s.
func brief(d time.Duration) string {
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.String())
}
