package compose

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// maxMessage is in characters. The resource itself has the whole text.
const maxMessage = 600

// requestID differs on every retry, and would rewrite the status each time.
var requestID = regexp.MustCompile(`(?i),? ?\(?request[ _-]?id[:=] ?"?[0-9a-z-]+"?\)?`)

// OneLine makes a cloud's message fit a status.
func OneLine(message string) string {
	if message == "" {
		return ""
	}
	line := []rune(strings.Join(strings.Fields(requestID.ReplaceAllString(message, "")), " "))
	if len(line) > maxMessage {
		return string(line[:maxMessage]) + "…"
	}
	return string(line)
}

// redact removes every known password from a cloud's message, which may quote
// the request that failed.
func (g *graph) redact(message string) string {
	if message == "" {
		return ""
	}
	if g.passwords == nil {
		g.passwords = g.knownPasswords()
	}
	for _, password := range g.passwords {
		quoted := strconv.Quote(password)
		for _, form := range []string{password, Escape(password), quoted[1 : len(quoted)-1]} {
			message = strings.ReplaceAll(message, form, "[redacted]")
		}
	}
	return message
}

func (g *graph) knownPasswords() []string {
	var passwords []string
	for _, n := range g.nodes {
		passwords = append(append(passwords, n.Password), n.Withheld...)
	}
	for _, n := range g.services {
		passwords = append(passwords, g.published[n.Service.PasswordKey])
	}
	passwords = append(passwords, g.published["PGPASSWORD"]) // It may be a lender's.
	for _, p := range g.parts {
		if !p.follows() {
			passwords = append(passwords, g.Observed.Password(p.Key))
		}
	}
	return slices.DeleteFunc(passwords, func(password string) bool { return password == "" })
}
