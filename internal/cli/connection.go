package cli

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/acme/function-appenv/api/v1alpha1"
)

func newConnectionCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "connection NAME",
		Short: "Print an environment's addresses and passwords",
		Long:  "Connection prints the values of the connection Secret, passwords included.",
		Example: `  eval "$(appenv connection shop)" && psql
  appenv connection shop -o json | jq -r .REDIS_URL
  (umask 077 && appenv connection shop -o dotenv > .env)

  # In GitHub Actions: masked, and set for the later steps
  appenv connection shop -o github`,
	}
	output := addOutput(cmd, formatEnv, formatDotenv, formatGitHub, formatYAML, formatJSON)
	cluster := takeName(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		values, lacking, err := cluster.connection(cmd, args[0])
		if err != nil {
			return err
		}
		for _, key := range lacking {
			note(cmd, "warning: %s has no %s yet", args[0], key)
		}
		format := exports
		switch output.value {
		case formatYAML, formatJSON:
			return writeData(cmd.OutOrStdout(), output.value, values)
		case formatGitHub:
			return writeForGitHub(cmd.OutOrStdout(), values)
		case formatDotenv:
			format = dotenv
		}
		lines, err := format(values)
		if err != nil {
			return err
		}
		return write(cmd.OutOrStdout(), lines)
	}
	return cmd
}

// connection returns the Secret's values, and the URL of each service that has none yet.
func (c *cluster) connection(cmd *cobra.Command, name string) (values map[string]string, lacking []string, err error) {
	service, env, err := c.get(cmd, name)
	if err != nil {
		return nil, nil, err
	}
	values, err = service.Connection(cmd.Context(), env)
	p := &env.Spec.Parameters
	if (p.Has(v1alpha1.ServiceDatabase) || p.Lender() != "") && values["DATABASE_URL"] == "" {
		lacking = append(lacking, "DATABASE_URL")
	}
	if p.Has(v1alpha1.ServiceCache) && values["REDIS_URL"] == "" {
		lacking = append(lacking, "REDIS_URL")
	}
	return values, lacking, err
}

func exports(values map[string]string) (string, error) {
	return variables(values, func(key, value string) (string, error) { return "export " + key + "=" + shellQuote(value), nil })
}

// shellQuote quotes for any POSIX shell. Bytes that are not safe to show are
// left to printf, since not every shell has $'...'.
func shellQuote(value string) string {
	var quoted strings.Builder
	for len(value) > 0 {
		r, size := utf8.DecodeRuneInString(value)
		switch {
		case r == '\'':
			quoted.WriteString(`'\''`)
		case steers(r) || r == utf8.RuneError:
			quoted.WriteString(`'"$(printf '`)
			for _, b := range []byte(value[:size]) {
				fmt.Fprintf(&quoted, `\%03o`, b)
			}
			quoted.WriteString(`')"'`)
		default:
			quoted.WriteRune(r)
		}
		value = value[size:]
	}
	return "'" + quoted.String() + "'"
}
