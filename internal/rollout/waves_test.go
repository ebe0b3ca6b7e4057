package rollout

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/acme/function-appenv/internal/kube"
)

func TestWavesAreReadAsTyped(t *testing.T) {
	for typed, want := range map[string]string{
		"dev|staging:1h|prod:approve:24h": "dev 10m, staging 1h, prod 24h approve, rest 10m",
		" 10% : 90s |100%":                "10% 1m30s, 100% 10m, rest 10m",
		"region in (eu, uk):0s|rest:30m":  "region in (eu, uk) 0s, rest 30m",
		"prd":                             "use a tier (dev, staging or prod)",
		"":                                "use a tier",
		"dev:1d":                          `"1d" is neither`,
		"dev:-1h":                         "is neither",
		"0%":                              "from 1% to 100%",
		"12.5%":                           "a whole percentage",
		"50%|25%":                         "larger than the last",
		"dev|dev:1h":                      "an earlier wave has taken",
		"rest|prod":                       "an earlier wave has taken",
		"region=(":                        `cannot use the wave "region=("`,
		strings.Repeat("dev|", MaxWaves):  "at most 50",
	} {
		waves, err := ParseWaves(strings.Split(typed, "|"), 10*time.Minute, DefaultWaves)
		var read []string
		for _, w := range waves {
			if read = append(read, w.Name+" "+brief(w.Soak.Duration)); w.Approval {
				read[len(read)-1] += " approve"
			}
		}
		if got := strings.Join(read, ", "); got != want && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%q gave %q and %v, want %q", typed, got, err, want)
		}
	}
}

func TestAPercentageIsExactAndTakesDevFirst(t *testing.T) {
	var environments []*kube.Environment
	for i := range 30 {
		environments = append(environments, newEnvironment(fmt.Sprint(DefaultWaves[i%3], "-", i)))
	}
	environments[2].Labels = map[string]string{"eager": "yes"}
	waves, err := ParseWaves([]string{"eager=yes", "10%", "50%"}, 0, DefaultWaves)
	if err != nil {
		t.Fatal(err)
	}
	got := make([]string, len(waves))
	for _, m := range newFleet(environments, fixShares(waves, environments)) {
		got[m.wave] += m.Name[:1]
	}
	for i := range got {
		got[i] = string(slices.Sorted(slices.Values([]byte(got[i]))))
	}
	if want := []string{"p", "dd", "ddddddddssss", "pppppppppssssss"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
