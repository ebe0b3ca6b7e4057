package cli

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/plan"
)

func writeRolloutPlan(cmd *cobra.Command, p *restapi.RolloutPlan) error {
	say(cmd, "Canary: %s", p.Package)
	say(cmd, "")
	// The refused ones come last, with the losses of data.
	accepted := slices.DeleteFunc(slices.Clone(p.Plans), func(p *restapi.Plan) bool { return p.Refusal != nil })
	if err := plan.WriteSummary(cmd.OutOrStdout(), accepted, useColour(cmd)); err != nil {
		return err
	}
	if err := writeWaves(cmd, p.Waves); err != nil {
		return err
	}
	writeNotes(cmd, "Left out", p.LeftOut)
	writeNotes(cmd, "Cannot be undone, and needs --approve "+p.Approval, p.Irreversible)
	writeNotes(cmd, "Stops the rollout", p.Stops)
	return nil
}

func writeRollout(cmd *cobra.Command, r *restapi.Rollout) error {
	rows := [][]string{
		{"Canary:", r.Package},
		{"Phase:", string(r.Phase)},
		{"Message:", r.Message},
		{"Started:", fmt.Sprintf("%s, by %s", r.StartedAt.Format(time.RFC3339), r.StartedBy)},
	}
	if r.RunBy != "" {
		rows = append(rows, []string{"Run by:", r.RunBy})
	}
	if err := writeTable(cmd.OutOrStdout(), rows); err != nil {
		return err
	}
	if err := writeWaves(cmd, r.Waves); err != nil {
		return err
	}
	writeNotes(cmd, "Left out", r.LeftOut)
	writeNotes(cmd, "Findings", r.Findings)
	return nil
}

func writeWaves(cmd *cobra.Command, waves []restapi.RolloutWave) error {
	rows := [][]string{{}, {"WAVE", "STATE", "ENVIRONMENTS", "ON CANARY", "LEFT OUT", "SOAK", "APPROVAL"}}
	for _, w := range waves {
		approval := "no"
		if w.Approval {
			approval = "yes"
		}
		rows = append(rows, []string{w.Name, string(w.State), strconv.Itoa(w.Total), strconv.Itoa(w.Moved), strconv.Itoa(w.LeftOut), w.Soak, approval})
	}
	return writeTable(cmd.OutOrStdout(), rows)
}

func writeNotes(cmd *cobra.Command, heading string, notes []v1alpha1.RolloutNote) {
	if len(notes) > 0 {
		say(cmd, "")
		say(cmd, "%s:", heading)
	}
	for _, n := range notes {
		say(cmd, "  %s: %s", n.Environment, n.Message)
	}
}

func progressLine(r *restapi.Rollout) string {
	moved, total := 0, 0
	for _, w := range r.Waves {
		moved, total = moved+w.Moved, total+w.Total
	}
	return fmt.Sprintf("%d of %d on the canary. %s", moved, total, r.Message)
}
