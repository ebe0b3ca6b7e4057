package cli

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/environment"
	"github.com/acme/function-appenv/internal/kube"
	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/internal/schema"
)

// addonFlags set the parameter addons, which is too deep for one flag.
type addonFlags struct {
	names, texts, values, after, removed []string
}

func (c *cluster) addAddonFlags(cmd *cobra.Command) *addonFlags {
	f, flags := &addonFlags{}, cmd.Flags()
	flags.StringSliceVar(&f.names, "addon", nil, "add these `add-ons` from the platform's catalogue")
	flags.StringArrayVar(&f.texts, "addon-value", nil, "give an add-on some text, as `NAME.KEY=TEXT`")
	flags.StringArrayVar(&f.values, "addon-json", nil, "give it any other value, or null for none, as `NAME.KEY=JSON`")
	flags.StringArrayVar(&f.after, "addon-after", nil, "name all that it must come after, as `NAME=OTHER,…`")
	completeFlag(cmd, "addon", c.completeOffered(func(o environment.Offer) []string { return o.Addons }))
	for _, name := range []string{"addon-value", "addon-json", "addon-after"} {
		completeFlag(cmd, name, cobra.NoFileCompletions)
	}
	return f
}

// addTo puts the flags into parameters, or into a merge patch of them.
func (f *addonFlags) addTo(parameters map[string]any) error {
	chosen := object.Object{}
	for _, name := range words(f.names) {
		chosen[name] = map[string]any{}
	}
	for _, given := range f.after {
		name, others, found := strings.Cut(given, "=")
		if !found || name == "" || strings.Contains(name, ".") {
			return fmt.Errorf("--addon-after: %.80q is not NAME=OTHER, as in web=migrate", given)
		}
		chosen.Set(name+".after", object.ListOf(words(strings.Split(others, ","))...))
	}
	if err := f.addValues(chosen); err != nil {
		return err
	}
	for _, name := range words(f.removed) {
		if chosen[name] != nil {
			return fmt.Errorf("the add-on %s is both set and removed; choose one", name)
		}
		chosen[name] = nil
	}
	if len(chosen) > 0 {
		parameters["addons"] = map[string]any(chosen)
	}
	return nil
}

func (f *addonFlags) addValues(chosen object.Object) error {
	for i, given := range slices.Concat(f.texts, f.values) {
		flag, isJSON := "--addon-value", i >= len(f.texts)
		if isJSON {
			flag = "--addon-json"
		}
		path, text, found := strings.Cut(given, "=")
		name, key, _ := strings.Cut(path, ".")
		if !found || name == "" || slices.Contains(strings.Split(key, "."), "") {
			return fmt.Errorf("%s: %.80q is not NAME.KEY=VALUE, as in web.replicas=2", flag, given)
		}
		value := any(text)
		if isJSON && json.Unmarshal([]byte(text), &value) != nil {
			return fmt.Errorf("%s: %.80q is not JSON; for text, use --addon-value", flag, text)
		}
		chosen.Set(name+".values."+key, value)
	}
	return nil
}

func words(given []string) (names []string) {
	for _, name := range given {
		if name = strings.TrimSpace(name); name != "" {
			names = append(names, name)
		}
	}
	return names
}

// checkRemoved catches a slip, which a merge patch would take in silence.
func (f *addonFlags) checkRemoved(env *kube.Environment) error {
	for _, name := range words(f.removed) {
		if _, has := env.Spec.Parameters.ChosenAddons()[name]; !has {
			return fmt.Errorf("--remove-addon: %s has no add-on %.80q; `appenv graph %[1]s` lists those that it has", env.Name, name)
		}
	}
	return nil
}

func newRetryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "retry NAME",
		Short:   "Run an add-on that has failed again, with the same values",
		Example: "  appenv retry shop --addon migrate --wait",
	}
	var name string
	cmd.Flags().StringVar(&name, "addon", "", "the add-on's `name`, if several have failed")
	completeFlag(cmd, "addon", cobra.NoFileCompletions)
	c := addChange(cmd, untilApplied)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		service, env, err := c.cluster.get(cmd, args[0])
		if err != nil {
			return err
		}
		return c.edit(cmd, service, env, func(env *kube.Environment) (environment.Edit, error) { return retryOf(env, name) })
	}
	return cmd
}

func retryOf(env *kube.Environment, name string) (environment.Edit, error) {
	var names, codes []string
	for _, a := range env.Status.Addons {
		if a.State.Failing() && a.Approval != "" && (name == "" || name == a.Name) {
			names, codes = append(names, a.Name), append(codes, a.Approval)
		}
	}
	switch len(names) {
	case 0:
		return environment.Edit{}, fmt.Errorf("%s has no failed add-on%s to run again; `appenv graph %[1]s` shows their states", env.Name, strings.TrimRight(" "+name, " "))
	case 1:
		return environment.Edit{UpdateRequest: restapi.UpdateRequest{Approve: codes[0]}}, nil
	}
	return environment.Edit{}, fmt.Errorf("%s have failed; choose one with --addon", schema.Join(names, "and"))
}

// addonRows are the table that get prints.
func addonRows(all []v1alpha1.AddonStatus) (rows [][]string) {
	for _, a := range all {
		var d details
		d.add(a.Message != "", "%s", a.Message)
		d.add(a.Snapshot != "", "snapshot %s", a.Snapshot)
		d.add(a.RestoreTime != "", "to undo it, restore to %s", a.RestoreTime)
		outputs, _ := json.Marshal(a.Outputs) // They came from JSON.
		d.add(len(a.Outputs) > 0, "outputs %s", outputs)
		rows = append(rows, []string{a.Name, a.Kind, string(a.State), strings.Join(d, "; ")})
	}
	if rows != nil {
		rows = slices.Insert(rows, 0, []string{}, []string{"ADD-ON", "KIND", "STATE", "MESSAGE"})
	}
	return rows
}
