package cli

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
)

// variables writes a line for each value, by name.
func variables(values map[string]string, line func(key, value string) (string, error)) (string, error) {
	var lines strings.Builder
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if !shellName.MatchString(key) || strings.Contains(values[key], "\x00") {
			return "", fmt.Errorf("a shell variable cannot hold the Secret's key %q; use -o json", key)
		}
		text, err := line(key, values[key])
		if err != nil {
			return "", err
		}
		lines.WriteString(text + "\n")
	}
	return lines.String(), nil
}

var (
	shellName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	bareValue = regexp.MustCompile(`^[\w%+,./:=?@-]+$`)
)

// dotenv keeps to the forms that the common readers agree on. They have no escape in common.
func dotenv(values map[string]string) (string, error) {
	return variables(values, func(key, value string) (string, error) {
		switch {
		case bareValue.MatchString(value):
			return key + "=" + value, nil
		case strings.ContainsAny(value, `'\`) || strings.Contains(value, "${") || strings.ContainsFunc(value, steers):
			return "", fmt.Errorf("%s has a character on which readers of dotenv files disagree; use `appenv run` or -o json", key)
		}
		return key + "='" + value + "'", nil
	})
}

// public matches the keys that are no secret. Masking 5432 or app would garble a whole log.
var public = regexp.MustCompile(`^(PG(HOST|PORT|USER|DATABASE|SSLMODE)|REDIS_(HOST|PORT)|DATABASE_READ_HOSTS|\w+_CA_CERT)$`)

// writeForGitHub has the runner mask the secrets, and only then gives the later steps the variables.
func writeForGitHub(commands io.Writer, values map[string]string) error {
	path := os.Getenv("GITHUB_ENV")
	if path == "" {
		return errors.New("-o github is for GitHub Actions, and GITHUB_ENV is not set")
	}
	var secrets []string
	end := "APPENV_" + rand.Text()
	lines, err := variables(values, func(key, value string) (string, error) {
		if !public.MatchString(key) {
			secrets = append(secrets, value, url.QueryEscape(value), strings.TrimPrefix(url.UserPassword("", value).String(), ":"))
		}
		return key + "<<" + end + "\n" + value + "\n" + end, nil
	})
	if err != nil {
		return err
	}
	escape := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	for _, secret := range slices.Compact(slices.Sorted(slices.Values(secrets))) {
		if err := write(commands, "::add-mask::"+escape.Replace(secret)+"\n"); err != nil {
			return err
		}
	}
	file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600) //nolint:gosec // The runner names it.
	if err != nil {
		return fmt.Errorf("cannot open GITHUB_ENV: %w", err)
	}
	return cmp.Or(write(file, lines), file.Close())
}
