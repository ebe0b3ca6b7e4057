package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/component/addons"
)

const formatMermaid = "mermaid"

func newGraphCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "graph NAME|FILE",
		Short: "Show the order of an environment's add-ons",
		Long: `Graph prints the add-ons stage by stage, with what each comes after. Those of one
stage do not depend on each other. For an environment in the cluster it adds
each one's kind and state.

` + nameOrFile,
		Example: `  appenv graph shop
  appenv graph example/addons/environment.yaml -o mermaid`,
	}
	output := addOutput(cmd, formatText, formatMermaid)
	cluster := addCluster(cmd).takeSource(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		s, err := cluster.readSource(cmd, args[0])
		if err != nil {
			return err
		}
		if output.value == formatMermaid {
			return write(cmd.OutOrStdout(), s.mermaid())
		}
		return writeTable(cmd.OutOrStdout(), s.stages())
	}
	return cmd
}

// A vertex is an add-on with its status, if it has one. One that is leaving has no stage.
type vertex struct {
	addons.Node
	status v1alpha1.AddonStatus
}

func (s *source) vertices() []vertex {
	all := make([]vertex, len(s.nodes))
	for i, node := range s.nodes {
		all[i].Node = node
	}
	for _, status := range s.Status.Addons {
		if i := slices.IndexFunc(all, func(v vertex) bool { return v.Name == status.Name }); i >= 0 {
			all[i].status = status
		} else {
			all = append(all, vertex{addons.Node{Name: status.Name, After: status.After}, status})
		}
	}
	return all
}

func (s *source) services() (names []string) {
	for _, service := range []v1alpha1.Service{v1alpha1.ServiceDatabase, v1alpha1.ServiceCache} {
		if p := &s.Spec.Parameters; p.Has(service) || (service == v1alpha1.ServiceDatabase && p.Lender() != "") {
			names = append(names, string(service))
		}
	}
	return names
}

func (s *source) stages() [][]string {
	rows := [][]string{{"STAGE", "ADD-ON", "AFTER", "KIND", "STATE", "MESSAGE"}}
	for _, v := range s.vertices() {
		stage := "-"
		if v.Stage > 0 {
			stage = strconv.Itoa(v.Stage)
		}
		rows = append(rows, []string{stage, v.Name, cmp.Or(withCommas(v.After), withCommas(s.services())), v.status.Kind, string(v.status.State), v.status.Message})
	}
	if len(rows) == 1 {
		return [][]string{{s.Name + " has no add-ons."}}
	}
	for i := range rows {
		if !s.live {
			rows[i] = rows[i][:3]
		}
	}
	return rows
}

// mermaid gives each node an id of its own, since a name such as end is a keyword there.
func (s *source) mermaid() string {
	var out strings.Builder
	out.WriteString("flowchart LR\n")
	for _, service := range s.services() {
		fmt.Fprintf(&out, "  %s[(%[1]s)]\n", service)
	}
	id := func(name string) string { return "addon_" + strings.ReplaceAll(name, "-", "_") }
	for _, v := range s.vertices() {
		label := v.Name
		if v.status.State != "" {
			label += "<br>" + strings.TrimPrefix(v.status.Kind+", "+string(v.status.State), ", ")
		}
		fmt.Fprintf(&out, "  %s[%q]\n", id(v.Name), label)
		from := s.services()
		if len(v.After) > 0 {
			from = nil
		}
		for _, name := range v.After {
			from = append(from, id(name))
		}
		fmt.Fprintf(&out, "  %s --> %s\n", strings.Join(from, " & "), id(v.Name))
	}
	return out.String()
}
