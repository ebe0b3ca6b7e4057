package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/acme/function-appenv/bench/internal/measure"
)

const (
	targetCPU    = 15
	goalCPU      = 30
	targetMemory = 0.4
)

func (f figures) cpu() time.Duration { return measure.Median(f.cpuPerCall) }
func (f figures) p99() time.Duration { return measure.Percentile(f.latencies, 99) }

func (s *server) size() measure.Bytes { return measure.Bytes(len(s.encodings[0])) }

func ratio[T time.Duration | measure.Bytes](a, b T) float64 { return float64(a) / float64(b) }

func (f *field) report(rounds int, turn time.Duration) string {
	var out strings.Builder
	fmt.Fprintf(&out, "## The function\n\n%s. Plaintext gRPC on loopback. CPU is the server's, the median of %d turns of %s.\n\n%s\n%s",
		measure.Hardware(), rounds, turn, f.figures(), f.targets())
	if len(f.ours.response.GetRequirements().GetResources()) > 0 {
		fmt.Fprintf(&out, "\nfunction-appenv asks for required resources, so Crossplane may call it twice in a reconcile. The second call, the larger, is measured here.\n")
	}
	return out.String()
}

func (f *field) figures() *measure.Table {
	crowd := fmt.Sprintf(", %d callers", manyCallers)
	table := measure.NewTable("", "Resources", "Request", "CPU per call", "p50", "p99", "CPU per call"+crowd, "p99"+crowd, "Peak memory"+crowd)
	for _, s := range f.all() {
		row := []any{
			s.name, len(s.request.GetObserved().GetResources()), s.size(),
			measure.Millis(s.alone.cpu()), measure.Millis(measure.Median(s.alone.latencies)), measure.Millis(s.alone.p99()),
		}
		if s.crowded.latencies != nil {
			row = append(row, measure.Millis(s.crowded.cpu()), measure.Millis(s.crowded.p99()), s.peakMemory)
		}
		table.Add(row...)
	}
	return table
}

func (f *field) targets() *measure.Table {
	ours, peer := f.ours, f.patchAndTransform
	table := measure.NewTable("Against patch-and-transform", "Measured", "Target", "")

	var byRound []float64
	for i, cpu := range ours.alone.cpuPerCall {
		byRound = append(byRound, ratio(peer.alone.cpuPerCall[i], cpu))
	}
	cpu := ratio(peer.alone.cpu(), ours.alone.cpu())
	table.Add("CPU per call", fmt.Sprintf("%.1f times less (rounds: %.1f to %.1f)", cpu, slices.Min(byRound), slices.Max(byRound)),
		fmt.Sprintf("at least %d; the goal is %d", targetCPU, goalCPU), measure.Verdict(cpu >= targetCPU))

	alone, crowded := ratio(ours.alone.p99(), peer.alone.p99()), ratio(ours.crowded.p99(), peer.crowded.p99())
	table.Add("p99 latency", fmt.Sprintf("%.2f of its; %.2f at %d callers", alone, crowded, manyCallers), "below 1", measure.Verdict(max(alone, crowded) < 1))

	memory := ratio(ours.peakMemory, peer.peakMemory)
	table.Add("Peak memory", fmt.Sprintf("%.2f of its", memory), fmt.Sprint("at most ", targetMemory), measure.Verdict(memory <= targetMemory))

	size, cost := ratio(f.large.size(), ours.size()), ratio(f.large.alone.cpu(), ours.alone.cpu())
	table.Add("Against itself, grown", fmt.Sprintf("%.1f times the CPU for %.1f times the bytes", cost, size), "no faster than the bytes", measure.Verdict(cost <= size))
	return table
}
