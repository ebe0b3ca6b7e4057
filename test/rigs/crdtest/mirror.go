package crdtest

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
)

// CheckMirror finds what would go wrong in copying the mirrored paths of a managed
// resource's status into its spec, apart from the computed paths within them.
func (p Providers) CheckMirror(group, kind string, mirrored, computed []string) error {
	v, err := p.load(group, kind)
	if err != nil {
		return err
	}
	reported := leaves(v.structural.Properties["status"].Properties["atProvider"], "")
	settable := leaves(v.structural.Properties["spec"].Properties["forProvider"], "")
	within := func(leaf, path string) bool { return strings.HasPrefix(leaf+".", path+".") }

	var errs []error
	for _, path := range slices.Concat(mirrored, computed) {
		if !slices.ContainsFunc(reported, func(leaf string) bool { return within(leaf, path) }) {
			errs = append(errs, fmt.Errorf("%s does not report %s", kind, path))
		}
	}
	for _, leaf := range reported {
		holds := func(path string) bool { return within(leaf, path) }
		if slices.ContainsFunc(mirrored, holds) && !slices.ContainsFunc(computed, holds) && !slices.Contains(settable, leaf) {
			errs = append(errs, fmt.Errorf("the spec of %s has no %s", kind, leaf))
		}
	}
	return errors.Join(errs...)
}

func leaves(s schema.Structural, path string) (all []string) {
	if s.Items != nil {
		return leaves(*s.Items, path)
	}
	if len(s.Properties) == 0 {
		return []string{path[1:]}
	}
	for name, property := range s.Properties {
		all = append(all, leaves(property, path+"."+name)...)
	}
	return all
}
