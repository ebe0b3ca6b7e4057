package main

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/acme/function-appenv/bench/internal/measure"
)

// A column is one figure of a result.
type column struct {
	heading, format string
	of              func(result) float64
}

func perEnvironment(heading, format string, of func(counts) float64) column {
	return column{heading, format, func(r result) float64 { return of(r.creation) / float64(r.size) }}
}

var columns = []column{
	{"All Ready", "%.0f s", func(r result) float64 { return r.toReady.Seconds() }},
	perEnvironment("Reconciles", "%.1f", func(c counts) float64 { return c.reconciles }),
	perEnvironment("Calls", "%.1f", func(c counts) float64 { return c.calls }),
	perEnvironment("Write requests", "%.1f", func(c counts) float64 { return c.total().allRequests() }),
	perEnvironment("By Crossplane", "%.1f", func(c counts) float64 { return c.total().requests[byCrossplane] }),
	perEnvironment("By the provider", "%.1f", func(c counts) float64 { return c.total().requests[byProvider] }),
	perEnvironment("Changes", "%.1f", func(c counts) float64 { return c.total().changes }),
	perEnvironment("API server CPU", "%.2f s", func(c counts) float64 { return c.apiServerSeconds }),
	{"Recheck: requests", "%.1f", func(r result) float64 { return r.recheck.total().allRequests() / r.recheck.reconciles }},
	{"Recheck: changes", "%.2f", func(r result) float64 { return r.recheck.total().changes / r.recheck.reconciles }},
}

func (r result) measured() bool { return r.toReady > 0 }

func (r result) rechecked() bool { return r.recheck.reconciles > 0 }

// find returns a contender's figures at a size, if it has any.
func find(results []result, c contender, size int) (result, bool) {
	i := slices.IndexFunc(results, func(r result) bool { return r.contender == c && r.size == size && r.measured() })
	if i < 0 {
		return result{}, false
	}
	return results[i], true
}

// figure leaves out what was not measured, and a ratio to nothing.
func figure(format string, value float64) string {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return ""
	}
	return fmt.Sprintf(format, value)
}

// summary has a row for each result, and one of ratios after each pair.
func summary(results []result) string {
	headings := []string{"Environments", "Function"}
	for _, c := range columns {
		headings = append(headings, c.heading)
	}
	table := measure.NewTable(headings...)
	add := func(size int, name string, cell func(column) string) {
		row := []any{size, name}
		for _, c := range columns {
			row = append(row, cell(c))
		}
		table.Add(row...)
	}

	var problems string
	for i, r := range results {
		if len(r.problems) > 0 {
			problems += fmt.Sprintf("\n%s: %s.\n", r.title(), strings.Join(r.problems, "; "))
		}
		if !r.measured() {
			table.Add(r.size, r.contender.name, "failed")
			continue
		}
		add(r.size, r.contender.name, func(c column) string { return figure(c.format, c.of(r)) })
		ours, haveOurs := find(results[:i+1], appenv, r.size)
		if theirs, haveTheirs := find(results[:i+1], peer, r.size); haveOurs && haveTheirs {
			add(r.size, "appenv ÷ peer", func(c column) string { return figure("%.2f", c.of(ours)/c.of(theirs)) })
		}
	}
	return table.String() + problems
}

func verdicts(results []result) string {
	table := measure.NewTable("Environments", "Target", "Result")
	for _, ours := range results {
		if ours.contender != appenv {
			continue
		}
		table.Add(ours.size, "All Ready, none lost, no password changed, no circuit breaker opened", measure.Verdict(len(ours.problems) == 0))
		if !ours.measured() {
			continue
		}
		if theirs, ok := find(results, peer, ours.size); ok {
			a, b := ours.creation.total(), theirs.creation.total()
			table.Add(ours.size, "All Ready no later than the peer's", measure.Verdict(ours.toReady <= theirs.toReady))
			table.Add(ours.size, "No more write requests than the peer", measure.Verdict(a.allRequests() <= b.allRequests()))
			table.Add(ours.size, "No more changes than the peer", measure.Verdict(a.changes <= b.changes))
		}
		if ours.rechecked() {
			table.Add(ours.size, "No changes when the settled fleet is rechecked", measure.Verdict(ours.recheck.total().changes == 0))
		}
	}
	return table.String()
}

func byKind(r result, period string, c counts) string {
	table := measure.NewTable("Resource", "By Crossplane", "By the provider", "By others", "Changes")
	each := func(n float64) string { return fmt.Sprintf("%.1f", n/float64(r.size)) }
	for _, kind := range slices.Sorted(maps.Keys(c.kinds)) {
		w := c.kinds[kind]
		table.Add(kind, each(w.requests[byCrossplane]), each(w.requests[byProvider]), each(w.requests[byOthers]), each(w.changes))
	}
	return fmt.Sprintf("%s, %s: %s reconciles and these writes for each.\n\n%s", r.title(), period, each(c.reconciles), table)
}

func report(o options, results []result) string {
	crds := "the providers' real CRDs"
	if o.crds == "" {
		crds = "stand-in CRDs"
	}
	parts := []string{
		"## Fleet\n",
		fmt.Sprintf("%s. The cloud is simulated, with %s.\n", measure.Hardware(), crds),
		summary(results),
		"From Reconciles to API server CPU, figures are for each environment, from creation until the fleet has settled. " +
			"Write requests include those that change nothing. The last two are for one recheck of a settled environment, " +
			"in which Crossplane applies everything again: every minute for the peer, and every ten for appenv.\n",
	}
	if slices.Contains(o.contenders, appenv) {
		parts = append(parts, verdicts(results))
	}
	for _, r := range results {
		if !o.kinds || !r.measured() {
			continue
		}
		parts = append(parts, byKind(r, "creation", r.creation))
		if r.rechecked() {
			parts = append(parts, byKind(r, "recheck", r.recheck))
		}
	}
	return strings.Join(parts, "\n")
}
