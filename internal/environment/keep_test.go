package environment

import (
	"testing"
	"time"
)

func TestATTLCountsFromTheLastPush(t *testing.T) {
	const day = 24 * time.Hour
	for _, c := range []struct {
		age                       time.Duration
		keepFor, has, limit, want string
		capped                    bool
	}{
		{0, "3d", "", "", "3d", false},
		{0, "3d", "", "2d", "2d", true},
		{time.Second, "3d", "3d", "", "73h", false},
		{59 * time.Minute, "3d", "73h", "", "73h", false},
		{2 * day, "3d", "73h", "7d", "120h", false},
		{5 * day, "3d", "120h", "7d", "7d", true},
		{day, "1h", "3d", "", "3d", false},
		{5 * day, "3d", "6d", "2d", "6d", true},
		{90 * time.Second, "10m", "10m", "", "12m", false},
		{80 * day, "10m", "80d", "", "1921h", false},
		{-time.Minute, "1h", "1h", "", "1h", false},
	} {
		if got, capped := lastingTTL(c.age, c.keepFor, c.has, c.limit); got != c.want || capped != c.capped {
			t.Errorf("%+v: got %s, %t", c, got, capped)
		}
	}
}
