package plan_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/internal/plan"
)

func comment(t *testing.T, plans ...*restapi.Plan) string {
	t.Helper()
	var out strings.Builder
	if err := plan.WriteMarkdown(&out, plans); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func planWith(text string) *restapi.Plan {
	change := []restapi.FieldChange{{Path: "note", After: text}}
	return &restapi.Plan{
		Namespace: "payments", Name: "shop", Action: restapi.Update, Parameters: change,
		Resources:    []restapi.ResourceChange{{Key: "web", Kind: "Release", Action: restapi.Update, Fields: change}},
		Consequences: []restapi.Consequence{{Kind: restapi.Restart, Message: text}},
	}
}

func TestTextStaysTextInAComment(t *testing.T) {
	got := comment(t, planWith("a|b ````[x](http://y) @all\n/close"))
	const escaped = "a\\|b \\`\\`\\`\\`\\[x\\](http\\://y) @&#8203;all"
	for _, want := range []string{"| note | (unset) | \"" + escaped + `\\n/close" |`, "\n- **Restart.** " + escaped + " /close\n", "\n`````text\n", "\n`````\n\n</details>"} {
		if !strings.Contains(got, want) {
			t.Errorf("want %s in:\n%s", want, got)
		}
	}
}

func TestALongCommentLosesItsDetailsFirst(t *testing.T) {
	one := []*restapi.Plan{planWith(strings.Repeat("x", 1000))}
	if got := comment(t, slices.Repeat(one, 25)...); strings.Count(got, "###") != 25 || strings.Contains(got, "<details>") {
		t.Errorf("it has %d plans in %d bytes", strings.Count(got, "###"), len(got))
	}
	if got := comment(t, slices.Repeat(one, 100)...); len(got) > 65536 || !strings.Contains(got, "more do not fit") {
		t.Errorf("it has %d bytes, and ends in %s", len(got), got[len(got)-100:])
	}
}
