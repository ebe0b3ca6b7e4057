package plan

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/internal/schema"
)

// ANSI colours.
const (
	plain  = ""
	bold   = "1"
	red    = "31"
	green  = "32"
	yellow = "33"
)

var marks = map[restapi.Action]struct{ sign, colour string }{restapi.Create: {"+", green}, restapi.Update: {"~", yellow}, restapi.Delete: {"-", red}}

type page struct {
	strings.Builder
	coloured bool
}

// line adds a line. Its text may come from a cluster, and stays text.
func (pg *page) line(colour, format string, args ...any) {
	text := strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			return ' '
		}
		return r
	}, fmt.Sprintf(format, args...))
	if pg.coloured && colour != plain {
		text = "\x1b[" + colour + "m" + text + "\x1b[0m"
	}
	fmt.Fprintln(&pg.Builder, text)
}

func (pg *page) writeTo(w io.Writer) error {
	if _, err := io.WriteString(w, pg.String()); err != nil {
		return fmt.Errorf("cannot write the plan: %w", err)
	}
	return nil
}

func title(p *restapi.Plan) string { return strings.TrimPrefix(p.Namespace+"/"+p.Name, "/") }

// Write prints a plan for people to read.
func Write(w io.Writer, p *restapi.Plan, colour bool) error {
	pg := &page{coloured: colour}
	switch p.Action {
	case restapi.Refuse:
		pg.line(red, "%s: refused", title(p))
		pg.line(plain, "  %s", p.Refusal.Message)
		return pg.writeTo(w)
	case restapi.Unchanged:
		pg.line(bold, "%s: no changes", title(p))
	default:
		pg.line(bold, "%s: %s", title(p), p.Action)
	}

	if p.Target != "" {
		pg.line(plain, "  On target %s.", p.Target)
	}
	for _, c := range p.Parameters {
		pg.line(plain, "  %s", Show(c))
	}
	if len(p.Resources) > 0 {
		pg.line(plain, "")
	}
	for _, r := range p.Resources {
		pg.resource(r)
	}
	if pg.order(p.Addons); len(p.Consequences) > 0 {
		pg.line(plain, "")
	}
	for _, c := range p.Consequences {
		pg.consequence("  ", c)
	}
	// What is left running has no cost of its own to tell, whatever the prices.
	leaves := p.Action == restapi.Release || (p.Action == restapi.Delete && len(p.Resources) == 0)
	if (p.Action != restapi.Unchanged && !leaves) || p.Cost != nil {
		pg.line(plain, "")
		pg.cost(p.Cost)
	}
	return pg.writeTo(w)
}

// Show returns a change as "path: before -> after".
func Show(c restapi.FieldChange) string {
	return c.Path + ": " + show(c.Before) + " -> " + show(c.After)
}

func show(value any) string {
	if text, _ := value.(string); text == hidden {
		return hidden
	}
	if value == nil {
		return "(unset)"
	}
	return asJSON(value)
}

func (pg *page) resource(r restapi.ResourceChange) {
	mark := marks[r.Action]
	pg.line(mark.colour, "  %s %s (%s)", mark.sign, r.Key, strings.TrimSpace(r.Kind+" "+r.Name))
	for _, field := range r.Fields {
		if r.Action == restapi.Create {
			if !strings.HasPrefix(field.Path, "metadata.") {
				pg.line(plain, "      %s: %s", field.Path, show(field.After))
			}
			continue
		}
		for _, part := range narrow(field) {
			pg.line(plain, "      %s", Show(part))
		}
	}
}

// narrow finds what differs within a list of blocks, such as a pod's containers.
func narrow(c restapi.FieldChange) []restapi.FieldChange {
	var parts []restapi.FieldChange
	within := func(path string, before, after any) {
		if !object.Covers(before, after) {
			parts = append(parts, narrow(restapi.FieldChange{Path: path, Before: before, After: after})...)
		}
	}
	switch after := c.After.(type) {
	case []any:
		if before, _ := c.Before.([]any); len(before) == len(after) {
			for i := range after {
				within(c.Path+"["+strconv.Itoa(i)+"]", before[i], after[i])
			}
		}
	case map[string]any:
		before, _ := c.Before.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(after)) {
			within(c.Path+"."+key, before[key], after[key])
		}
	}
	if parts == nil {
		return []restapi.FieldChange{c}
	}
	return parts
}

func (pg *page) consequence(indent string, c restapi.Consequence) {
	switch c.Kind {
	case restapi.Irreversible:
		pg.line(red, "%s! %s", indent, c.Message)
	case restapi.Restart, restapi.Risk, restapi.OverBudget:
		pg.line(yellow, "%s! %s", indent, c.Message)
	default:
		pg.line(plain, "%s* %s", indent, c.Message)
	}
}

func (pg *page) cost(c *restapi.CostChange) {
	if c == nil {
		pg.line(plain, "  Monthly cost: unknown, as the platform has set no prices.")
		return
	}
	pg.line(plain, "  Monthly cost: %s -> %s (change: %s)", c.Before, c.After, c.Change)
	missing := c.After.MissingPrices
	if c.Before != nil {
		missing = slices.Compact(slices.Sorted(slices.Values(slices.Concat(missing, c.Before.MissingPrices))))
	}
	if len(missing) > 0 {
		pg.line(plain, "  The settings have no %s.", schema.Join(missing, "or"))
	}
	pg.line(plain, "  It leaves out %s.", c.After.Excludes)
}

// groups are the headings of a summary, in order.
var groups = []struct {
	heading, colour string
	holds           func(*restapi.Plan) bool
}{
	{"Refused", red, func(p *restapi.Plan) bool { return p.Action == restapi.Refuse }},
	{"Restarted", yellow, func(p *restapi.Plan) bool { return p.Has(restapi.Restart) }},
	{"Changed for good, or put at risk", yellow, (*restapi.Plan).Disruptive},
	{"Changed without disruption", bold, func(p *restapi.Plan) bool { return p.Action != restapi.Unchanged }},
}

// WriteSummary prints many plans in brief, with refusals and restarts first.
func WriteSummary(w io.Writer, plans []*restapi.Plan, colour bool) error {
	pg := &page{coloured: colour}
	others := slices.SortedFunc(slices.Values(plans), func(a, b *restapi.Plan) int { return cmp.Compare(title(a), title(b)) })
	for _, group := range groups {
		members := slices.DeleteFunc(slices.Clone(others), func(p *restapi.Plan) bool { return !group.holds(p) })
		if others = slices.DeleteFunc(others, group.holds); len(members) == 0 {
			continue
		}
		pg.line(group.colour, "%s (%d)", group.heading, len(members))
		for _, p := range members {
			pg.brief(p)
		}
		pg.line(plain, "")
	}
	pg.line(bold, "Unchanged (%d)", len(others))
	pg.totalCost(plans)
	return pg.writeTo(w)
}

func (pg *page) brief(p *restapi.Plan) {
	if p.Action == restapi.Refuse {
		pg.line(plain, "  %s: %s", title(p), p.Refusal.Message)
		return
	}
	keys := make([]string, len(p.Resources))
	for i, r := range p.Resources {
		keys[i] = marks[r.Action].sign + r.Key
	}
	pg.line(plain, "  %s: %s", title(p), strings.Join(keys, " "))
	for _, c := range p.Consequences {
		pg.consequence("    ", c)
	}
}

func (pg *page) totalCost(plans []*restapi.Plan) {
	var sum float64
	var unit string
	known, unknown := 0, 0
	for _, p := range plans {
		if p.Action == restapi.Refuse {
			continue
		}
		if unknown++; p.Cost == nil {
			continue
		}
		if change, err := strconv.ParseFloat(p.Cost.Change, 64); err == nil {
			sum, known, unknown = sum+change, known+1, unknown-1
			unit = strings.TrimPrefix(p.Cost.After.String(), p.Cost.After.Amount)
		}
	}
	switch {
	case known == 0:
		pg.line(plain, "Change in monthly cost: unknown")
	case unknown > 0:
		pg.line(plain, "Change in monthly cost: %+.2f%s for %d environments, and unknown for %d", sum, unit, known, unknown)
	default:
		pg.line(plain, "Change in monthly cost: %+.2f%s", sum, unit)
	}
}
