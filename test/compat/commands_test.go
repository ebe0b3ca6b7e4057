//go:build compat

package compat_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var (
	// Both cobra and kong print a flag as: -s, --long, then its value if it takes one.
	flagLine = regexp.MustCompile(`(?m)^ +(?:(-\w), )?(--[\w-]+)(=\S+| \S+)?(?:  +(.*(?:\n {12,}\S.*)*))?$`)
	// A default of several words is prose.
	printedDefault = regexp.MustCompile(`\(default ("[^"]*"|\S+)\)$`)
	variable       = regexp.MustCompile(`\(\$(\w+)\)`)
	subcommands    = regexp.MustCompile(`(?m)^[\w ]*Commands:\n((?:  \S.*\n)+)`)
	aliases        = regexp.MustCompile(`(?m)^Aliases:\n(.*)`)
)

// kongsPlaceholder is what kong prints for a text with no default.
const kongsPlaceholder = "STRING"

// helpPages returns the help of a program and of every subcommand, by command line.
func helpPages(t *testing.T, programs ...string) map[string]string {
	t.Helper()
	pages := map[string]string{}
	var visit func(program string, words []string)
	visit = func(program string, words []string) {
		page := run(t, ".", program, append(words[:len(words):len(words)], "--help")...)
		pages[strings.Join(append([]string{filepath.Base(program)}, words...), " ")] = page
		for _, list := range subcommands.FindAllStringSubmatch(page, -1) {
			for line := range strings.Lines(list[1]) {
				visit(program, append(words[:len(words):len(words)], strings.Fields(line)[0]))
			}
		}
	}
	for _, program := range programs {
		visit(program, nil)
	}
	return pages
}

func flagsIn(pages map[string]string) facts {
	found := facts{}
	for command, page := range pages {
		found[command] = "a command"
		for _, list := range aliases.FindAllStringSubmatch(page, -1) {
			for alias := range strings.SplitSeq(list[1], ",") {
				found[command+" as "+strings.TrimSpace(alias)] = "an alias"
			}
		}
		_, flags, _ := strings.Cut(page, "\nFlags:\n")
		for _, m := range flagLine.FindAllStringSubmatch(flags, -1) {
			short, name, value, help := m[1], command+" "+m[2], m[3], m[4]
			found[name] = map[bool]string{true: "a switch", false: "takes a value"}[value == ""]
			if short != "" {
				found[command+" "+short] = m[2]
			}
			found[name+"'s default"] = ""
			if kongs, has := strings.CutPrefix(value, "="); has && kongs != kongsPlaceholder {
				found[name+"'s default"] = kongs
			} else if cobras := printedDefault.FindStringSubmatch(help); cobras != nil {
				found[name+"'s default"] = cobras[1]
			}
			if env := variable.FindStringSubmatch(help); env != nil {
				found[name+"'s variable"] = env[1]
			}
		}
	}
	return found
}

func TestCommandsAndFlagsAreKept(t *testing.T) {
	t.Parallel()
	expectNone(t, flagsIn(helpPages(t, release.function(), release.cli())).lostIn(flagsIn(helpPages(t, today.function(), today.cli()))))
}

func TestABreakInTheFlagsIsFound(t *testing.T) {
	t.Parallel()
	pages := helpPages(t, release.function(), release.cli())
	for _, tc := range []struct{ command, old, replacement, want string }{
		{"function-appenv", "--insecure", "--plain", "function-appenv --insecure is gone"},
		{"function-appenv", ":9443", ":9444", "--address's default went"},
		{"function-appenv", "$TLS_SERVER", "$TLS", "--tls-certs-dir's variable went"},
		{"appenv create", "--db-size size", "--size size", "appenv create --db-size is gone"},
		{"appenv create", "--wait ", "--wait time ", `--wait went from "a switch"`},
		{"appenv plan", "-o, ", "    ", "appenv plan -o is gone"},
		{"appenv serve", "(default true)", "", "--expiry's default went"},
		{"appenv list", "list, ls", "list", "appenv list as ls is gone"},
	} {
		old := map[string]string{tc.command: pages[tc.command]}
		now := map[string]string{tc.command: replaced(t, pages[tc.command], tc.old, tc.replacement)}
		expectBreaks(t, flagsIn(old).lostIn(flagsIn(now)), tc.want)
	}
	expectBreaks(t, flagsIn(pages).lostIn(facts{}), "appenv rollback is gone", "appenv completion bash is gone")

	// A flag that the pattern missed could go unnoticed.
	for command, page := range pages {
		_, flags, _ := strings.Cut(page, "\nFlags:\n")
		if printed := regexp.MustCompile(`(?m)^(  -\w, |      )--`).FindAllString(flags, -1); len(printed) != len(flagLine.FindAllString(flags, -1)) {
			t.Errorf("not all of the %d flags of %s were read", len(printed), command)
		}
	}
}

// plans returns the JSON that a tree's CLI prints for the release's examples,
// new and after an edit, by a name for each.
func plans(t *testing.T, tr tree) map[string]string {
	t.Helper()
	printed, scratch := map[string]string{}, t.TempDir()
	empty, edited := filepath.Join(scratch, "empty.yaml"), filepath.Join(scratch, "edited.yaml")
	write(t, empty, "")
	for _, example := range []string{"example", "example/claims", "example/gcp", "example/azure", "example/onprem"} {
		dir := filepath.Join(release.source, example)
		write(t, edited, regexp.MustCompile(`dbSize: \w+`).ReplaceAllString(read(t, dir, "xr.yaml"), "dbSize: large"))
		for name, args := range map[string][]string{
			"new":    {"xr.yaml", "--observed", empty},
			"edited": {edited, "--observed", "observed.yaml", "--secrets", "secrets.yaml"},
		} {
			const changes = 2
			printed[example+" "+name] = runAllowing(t, changes, dir, tr.cli(), append([]string{"plan", "--composition", "composition.yaml", "-o", "json"}, args...)...)
		}
	}
	return printed
}

// fieldsIn returns the JSON type of each field that has a value in any document.
func fieldsIn(t *testing.T, documents map[string]string) facts {
	t.Helper()
	found := facts{}
	var walk func(path string, value any)
	walk = func(path string, value any) {
		switch v := value.(type) {
		case nil:
		case map[string]any:
			for name, child := range v {
				walk(path+"."+name, child)
			}
		case []any:
			for _, item := range v {
				walk(path+"[]", item)
			}
		default:
			found[fmt.Sprintf("%s, a %T,", path, v)] = ""
		}
	}
	for _, document := range documents {
		walk("plan", decode[any](t, document))
	}
	return found
}

func TestThePlansJSONIsKept(t *testing.T) {
	t.Parallel()
	expectNone(t, fieldsIn(t, plans(t, release)).lostIn(fieldsIn(t, plans(t, today))))
}

func TestABreakInThePlansJSONIsFound(t *testing.T) {
	t.Parallel()
	old := map[string]string{"": plans(t, release)["example edited"]}
	now := map[string]string{"": replaced(t, old[""], `"consequences"`, `"impacts"`)}
	expectBreaks(t, fieldsIn(t, old).lostIn(fieldsIn(t, now)), "plan[].consequences[].kind, a string, is gone")
}
