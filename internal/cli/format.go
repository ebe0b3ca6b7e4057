package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"

	"github.com/acme/function-appenv/internal/object"
	"github.com/acme/function-appenv/internal/schema"
)

// The values of --output.
const (
	formatText     = "text"
	formatWide     = "wide"
	formatName     = "name"
	formatEnv      = "env"
	formatYAML     = "yaml"
	formatJSON     = "json"
	formatTable    = "table"
	formatCSV      = "csv"
	formatDotenv   = "dotenv"
	formatGitHub   = "github"
	formatMarkdown = "markdown"
)

// A choice is a flag with a few allowed values.
type choice struct {
	value   string
	allowed []string
}

func (c *choice) String() string { return c.value }

func (*choice) Type() string { return "string" }

func (c *choice) Set(value string) error {
	if !slices.Contains(c.allowed, value) {
		return errors.New("use " + schema.OneOf(c.allowed))
	}
	c.value = value
	return nil
}

func addChoice(cmd *cobra.Command, name, shorthand, usage string, allowed ...string) *choice {
	c := &choice{allowed: allowed}
	cmd.Flags().VarP(c, name, shorthand, usage+": "+schema.OneOf(allowed))
	completeFlag(cmd, name, cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp))
	return c
}

// addOutput adds --output. The first format is the default.
func addOutput(cmd *cobra.Command, formats ...string) *choice {
	c := addChoice(cmd, "output", "o", "output `format`", formats...)
	c.value, cmd.Flag("output").DefValue = formats[0], formats[0]
	return c
}

func isData(format string) bool { return format == formatYAML || format == formatJSON }

// writeData writes a value as one YAML or JSON document.
func writeData(w io.Writer, format string, value any) error {
	encoded, err := encodeJSON(value)
	if err == nil && format == formatYAML {
		// The YAML library leaves marks of text direction unescaped. JSON is YAML too.
		var converted []byte
		if converted, err = yaml.JSONToYAML(encoded); !bytes.ContainsFunc(converted, steers) {
			encoded = converted
		}
	}
	if err != nil {
		return fmt.Errorf("cannot encode the output: %w", err)
	}
	return write(w, string(encoded))
}

// encodeJSON also escapes what JSON allows in a string and a terminal acts on.
func encodeJSON(value any) ([]byte, error) {
	var plain strings.Builder
	encoder := json.NewEncoder(&plain)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return nil, err
	}
	escaped := make([]byte, 0, plain.Len())
	for _, r := range plain.String() {
		if steers(r) {
			escaped = fmt.Appendf(escaped, `\u%04x`, r)
		} else {
			escaped = append(escaped, string(r)...)
		}
	}
	return escaped, nil
}

// writeObjects writes objects as a YAML stream, or as one JSON array.
func writeObjects(w io.Writer, format string, objects []object.Object) error {
	if format == formatJSON {
		return writeData(w, format, objects)
	}
	for _, o := range objects {
		if err := write(w, "---\n"); err != nil {
			return err
		}
		if err := writeData(w, format, o); err != nil {
			return err
		}
	}
	return nil
}

// withoutManagedFields hides them, as kubectl does.
func withoutManagedFields(o object.Object) object.Object {
	o, metadata := maps.Clone(o), maps.Clone(o.Child("metadata"))
	delete(metadata, "managedFields")
	o["metadata"] = map[string]any(metadata)
	return o
}
